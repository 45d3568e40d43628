// These hold for MUMPS and for the gathered factors, but for the tests of what only MUMPS reports.

#include <filesystem>
#include <numbers>

#include "test/mpi/spread.hpp"
#include "test/support/dense_models.hpp"

namespace hornbeam::test {
namespace {

/// MUMPS is loaded at run time, and may be missing on another machine.
bool uses_mumps() { return std::filesystem::exists(HORNBEAM_TEST_MUMPS) && ranks() > 1; }

Factors factors_of(const AnySolver& solver) {
    return solver.type().visit([&]<class V>() { return solver.as<Solver<V>>().factors(); });
}

AnySolver direct_solver(const Matrix& model, const SolverOptions& options, ValueType type = real_double) {
    return {exec(), Spread(evenly(), model.rows()).matrix(exec(), type, model), options};
}

TEST_EACH(DistributedDirect, InvertsEverySymmetryAndFollowsItsChanges, type, value_types()) {
    constexpr Index rows = 200;
    const Block x = random_block({rows, 11}, type.complex);
    const double tolerance = type.default_tolerance();
    for (const Dealing& dealing : dealings()) {
        SCOPED_TRACE(dealing.name);
        const Spread spread(dealing, rows);
        const AnyOperator a = spread.matrix(exec(), type, grid(rows, type.complex));
        const AnyOperator inverse = any_preconditioner(exec(), a, Direct{});
        for (const Symmetry symmetry : {Symmetry::hermitian, Symmetry::general, Symmetry::symmetric}) {
            const Matrix model = grid(rows, type.complex, symmetry);
            spread.write_values(a, model);
            type.visit([&]<class V>() { inverse.as<ApproximateInverse<V>>().refresh(); });
            EXPECT_TRUE(near(spread.whole(inverse.times(spread.own(model * x))), x, tolerance));
            EXPECT_TRUE(
                near(spread.whole(inverse.adjoint_times(spread.own(adjoint(model) * x))), x, tolerance));
        }
    }
}

TEST(DistributedDirect, SolvesASaddlePoint) {
    const Matrix model = stokes(24);
    const Block x = random_block({model.rows(), 1});
    const Solution solution = Spread(evenly(), model.rows()).solve(direct_solver(model, Direct{}), model * x);
    EXPECT_TRUE(finds(solution, real_double, x));
}

// Without a matching, so many pivots are delayed that MUMPS asks for more workspace.
TEST(DistributedDirect, FindsPivotsOffTheDiagonal) {
    constexpr Index rows = 600;
    const Matrix model = permuted(tridiagonal(rows, 4), random_order(rows, 1), random_order(rows, 2));
    const Block x = random_block({rows, 1});
    const Spread spread(with_empty_ranks(), rows);
    const AnyOperator a = spread.matrix(exec(), real_double, model);
    const AnySolver matched(exec(), a, Direct{});
    const AnySolver delayed(exec(), a, Direct{.scaling = Scaling::none});
    EXPECT_TRUE(finds(spread.solve(matched, model * x), real_double, x));
    EXPECT_TRUE(finds(spread.solve(delayed, model * x), real_double, x));
    EXPECT_LE(factors_of(matched).nonzeros * (uses_mumps() ? 2 : 0), factors_of(delayed).nonzeros);
    spread.write_values(a, 2 * model);
    matched.refresh();
    EXPECT_TRUE(finds(spread.solve(matched, model * x), real_double, 0.5 * x));
}

TEST(DistributedDirect, ServesMoreRanksThanRows) {
    const Solution solution = Spread(evenly(), 3).solve(direct_solver(small::t(), Direct{}), small::b());
    EXPECT_TRUE(finds(solution, real_double, small::x()));
}

TEST(DistributedDirect, RefusesOnAllRanks) {
    const Matrix singular = side_by_side(tridiagonal(20, 4), from_rows({{1, 1}, {1, 1}}));
    EXPECT_ERROR(SetupFailed, direct_solver(singular, Direct{}), "singular");
    const Direct cholesky{.factorization = Factorization::cholesky};
    EXPECT_ERROR(SetupFailed, direct_solver(tridiagonal(20, 1.5), cholesky), "definite");
    EXPECT_ERROR(SetupFailed, direct_solver(grid(50, false, Symmetry::general), cholesky), "symmetric");
    EXPECT_ERROR(SetupFailed, direct_solver(laplacian({20, 20}), Direct{.max_fill = 1.5}), "max_fill");
}

TEST(DistributedDirect, SolvesAfterARefreshThatFailed) {
    const Matrix model = side_by_side(tridiagonal(20, 4), from_rows({{2, 1}, {1, 1}}));
    const Spread spread(evenly(), 22);
    const AnyOperator a = spread.matrix(exec(), real_double, model);
    const AnySolver solver(exec(), a, Direct{});
    spread.write_values(a, side_by_side(tridiagonal(20, 4), from_rows({{1, 1}, {1, 1}})));
    EXPECT_ERROR(SetupFailed, solver.refresh(), "singular");
    spread.write_values(a, model);
    const Block x = random_block({22, 1});
    EXPECT_TRUE(finds(spread.solve(solver, model * x), real_double, x));
}

TEST(DistributedDirect, IsDestroyedByEachRankInItsOwnTime) {
    const Matrix model = laplacian({12, 12});
    const Block x = random_block({144, 1});
    std::optional<AnySolver> first = direct_solver(model, Direct{});
    const AnySolver second = direct_solver(model, Direct{});
    if (is_last_rank()) first.reset();
    EXPECT_TRUE(finds(Spread(evenly(), 144).solve(second, model * x), real_double, x));
}

TEST(DistributedDirect, GatheredGivesTheSerialFactors) {
    const Matrix model = tridiagonal(101, 0.5);
    const Direct gathered{.gathered = true};
    const Factors factors = factors_of(direct_solver(model, gathered));
    EXPECT_TRUE(factors.inertia.has_value());
    EXPECT_EQ(to_json(factors), to_json(make_solver(csr(exec(), model), gathered).factors()));
}

TEST_EACH(Mumps, ReportsTheDeterminantAndTheInertia, type, value_types()) {
    if (!uses_mumps()) GTEST_SKIP() << "it needs MUMPS, and several ranks";
    constexpr Index rows = 101;
    const Scalar phase = type.complex ? Scalar(0.6, 0.8) : 1;
    Inertia inertia;
    Determinant determinant;
    for (Index k = 1; k <= rows; ++k) {
        const double eigenvalue = 0.5 - 2 * std::cos(std::numbers::pi * static_cast<double>(k) / (rows + 1));
        ++(eigenvalue > 0 ? inertia.positive : inertia.negative);
        determinant.sign *= eigenvalue > 0 ? phase : -phase;
        determinant.log_abs += std::log(std::abs(eigenvalue));
    }
    for (const Factorization kind : {Factorization::automatic, Factorization::lu}) {
        const Factors factors =
            factors_of(direct_solver(phase * tridiagonal(rows, 0.5), Direct{.factorization = kind}, type));
        const bool is_lu = kind == Factorization::lu;
        EXPECT_EQ(factors.factorization, is_lu ? Factorization::lu : Factorization::ldl);
        EXPECT_GE(factors.nonzeros, 3 * rows - 2);
        const Determinant found = factors.determinant.value_or(Determinant{0});
        EXPECT_LT(std::abs(found.sign - determinant.sign), 100 * type.default_tolerance());
        EXPECT_NEAR(found.log_abs, determinant.log_abs, 100 * type.default_tolerance());
        EXPECT_EQ(factors.inertia.has_value(), !is_lu && !type.complex);
        EXPECT_EQ(factors.inertia.value_or(inertia).positive, inertia.positive);
        EXPECT_EQ(factors.inertia.value_or(inertia).negative, inertia.negative);
    }
}

TEST(Mumps, CountsNullPivots) {
    if (!uses_mumps()) GTEST_SKIP() << "it needs MUMPS, and several ranks";
    const Matrix nearly_singular = side_by_side(tridiagonal(200, 4), from_rows({{1, 1}, {1, 1 + 1e-14}}));
    const Factors factors = factors_of(direct_solver(nearly_singular, Direct{}));
    EXPECT_EQ(factors.null_pivots, 1);
    EXPECT_EQ(factors.inertia.value_or(Inertia{}).zero, 1);
    EXPECT_EQ(factors.inertia.value_or(Inertia{}).positive, 201);
}

TEST(Mumps, KeepsToTheMemoryLimit) {
    if (!uses_mumps()) GTEST_SKIP() << "it needs MUMPS, and several ranks";
    if (!exec().is_host()) GTEST_SKIP() << "a GPU's limit does not hold for the host";
    const Matrix model = laplacian({20, 20, 20});
    const Executor limited = fresh_executor({.memory_limit = is_last_rank() ? 2'000'000 : 200'000'000});
    const AnyOperator a = Spread(evenly(), model.rows()).matrix(exec(), real_double, model);
    EXPECT_ERROR(OutOfMemory, any_preconditioner(limited, a, Direct{}), "the factors need");
}

}  // namespace
}  // namespace hornbeam::test
