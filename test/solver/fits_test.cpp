// Auto on matrices that are not square, and Lsmr with a preconditioner or damping, against dense solutions.

#include "test/support/dense_models.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

Matrix sparse_of(const Block& dense) {
    Matrix matrix{.columns = dense.size.columns};
    for (Index i = 0; i < dense.size.rows; ++i) {
        for (Index j = 0; j < dense.size.columns; ++j) {
            if (dense(i, j) != 0.0) matrix.add(j, dense(i, j));
        }
        matrix.end_row();
    }
    return matrix;
}

/// Of a matrix with independent columns, or independent rows.
Block pseudo_inverse(const Matrix& a, double damping = 0) {
    const Block turned = whole(adjoint(a));
    if (a.rows() < a.columns && damping == 0) return turned * inverse_of(a * turned);
    return inverse_of(turned * whole(a) + damping * damping * identity(a.columns)) * turned;
}

/// Its columns are independent. Its rows are unsorted, and may hold duplicates.
Matrix tall_matrix(Size size, bool complex, std::uint64_t seed = 1) {
    Random random(seed);
    Matrix matrix{.columns = size.columns};
    for (Index i = 0; i < size.rows; ++i) {
        if (i < size.columns) matrix.add(i, 16);
        for (int k = 0; k < 3; ++k) matrix.add(random.below(size.columns), random.small(complex));
        matrix.end_row();
    }
    return matrix;
}

/// The product of a tall and a wide matrix, each of full rank.
struct Deficient {
    Matrix matrix;
    Block inverse;

    Deficient(const Matrix& left, const Matrix& right)
        : matrix(sparse_of(left * whole(right))), inverse(pseudo_inverse(right) * pseudo_inverse(left)) {}
    Deficient(Size size, Index rank, bool complex, std::uint64_t seed = 1)
        : Deficient(tall_matrix({size.rows, rank}, complex, seed),
                    adjoint(tall_matrix({size.columns, rank}, complex, seed + 1))) {}

    [[nodiscard]] Block nearest(const Block& guess, const Block& b) const {
        return guess + inverse * (b - matrix * guess);
    }
};

testing::AssertionResult fits(const Solution& solution, ValueType type, const Block& expected) {
    if (!solution.result.converged() || !solution.result.warning.empty())
        return testing::AssertionFailure() << solution.result;
    return near(solution.x, expected, type.single ? 1e-3 : 1e-6) << ": " << solution.result;
}

Decision decision_of(const AnySolver& solver) { return solver.as<Solver<double>>().decision(); }

bool has_factors(const AnySolver& solver) {
    return decision_of(solver).options.preconditioner().get_if<Direct>() != nullptr;
}

TEST_EACH(Fits, EveryPreconditionerFindsTheSolution, type, value_types()) {
    const Matrix matrix = tall_matrix({150, 60}, type.complex);
    const Block b = random_block({150, 10}, type.complex);
    const AnyCsr stored(exec(), type, matrix);
    const Block normal = whole(adjoint(matrix)) * whole(matrix);
    const Preconditioner own = AnyCsr(exec(), type, sparse_of(inverse_of(normal))).as_preconditioner();
    for (const double damping : {0.0, 7.0}) {
        for (const Preconditioner& preconditioner : {Preconditioner{},
                                                     {Jacobi{}},
                                                     {Ic{}},
                                                     {Fsai{}},
                                                     {Amg{}},
                                                     {Direct{}},
                                                     {Direct{.factorization = Factorization::ldl}},
                                                     own}) {
            const Lsmr options{.preconditioner = preconditioner, .damping = damping};
            EXPECT_TRUE(
                fits(AnySolver(exec(), stored, options).solve(b), type, pseudo_inverse(matrix, damping) * b))
                << to_json(Decision{options, ""});
        }
    }
    for (const Preconditioner& exact : {own, {Direct{}}})
        EXPECT_LE(AnySolver(exec(), stored, Lsmr{.preconditioner = exact}).solve(b).result.iterations, 3);
}

TEST_EACH(Fits, DampingHoldsForACallbackAndFromAnyGuess, type, value_types()) {
    const Matrix matrix = adjoint(tall_matrix({90, 40}, type.complex));
    const Block b = random_block({40, 2}, type.complex);
    const Block guess = random_block({90, 2}, type.complex, 2);
    for (const AnyOperator& op :
         {AnyOperator(AnyCsr(host(), type, matrix)), matrix_free(host(), type, matrix)}) {
        for (const Preconditioner& preconditioner : {Preconditioner{}, {Jacobi{}}}) {
            const AnySolver solver(exec(), op, Lsmr{.preconditioner = preconditioner, .damping = 3});
            EXPECT_TRUE(fits(solver.solve_from(guess, b), type, pseudo_inverse(matrix, 3) * b));
        }
    }
}

TEST(Fits, WeakDampingStillRemovesTheGuessFromTheNullspace) {
    const Deficient fit({80, 30}, 28, false);
    const Block b = random_block({80, 1});
    const Solution solution = AnySolver(exec(), csr(exec(), fit.matrix), Lsmr{.damping = 1e-2})
                                  .solve_from(random_block({30, 1}), b);
    ASSERT_TRUE(solution.result.converged()) << solution.result;
    EXPECT_TRUE(near(solution.x, fit.inverse * b, 1e-4));
}

TEST(Fits, DampingHoldsAsAnOperatorAndInTheAdjoint) {
    const Matrix matrix = grid(50, false, Symmetry::general);
    const Block b = random_block({50, 1});
    const AnySolver solver(exec(), csr(exec(), matrix), Lsmr{.preconditioner = Direct{}, .damping = 5});
    EXPECT_TRUE(near(solver.times(b), pseudo_inverse(matrix, 5) * b, 1e-6));
    const AnyDense x(exec(), real_double, Block(b.size));
    EXPECT_TRUE(solver.as<Solver<double>>().solve_adjoint(dense(exec(), b), x.as<double>()).converged());
    EXPECT_TRUE(near(x.read(), pseudo_inverse(adjoint(matrix), 5) * b, 1e-6));
}

TEST_EACH(Fits, AutoFindsTheNearestSolutionForAnyShapeAndRank, type, value_types()) {
    for (std::uint64_t seed = 1; seed <= 12; ++seed) {
        Random random(seed);
        const Size size{2 * random.below(50) + 11, 2 * random.below(50) + 10};
        const Index full = std::min(size.rows, size.columns);
        const Deficient fit(size, seed % 3 == 0 ? full : full - random.below(full / 2), type.complex, seed);
        const Block b = random_block({size.rows, 3}, type.complex, seed);
        const Block guess = 0.01 * random_block({size.columns, 3}, type.complex, seed + 1);
        const AnySolver solver(exec(), AnyCsr(host(), type, fit.matrix), Auto{});
        EXPECT_TRUE(fits(solver.solve(b), type, fit.inverse * b)) << "seed " << seed;
        EXPECT_TRUE(fits(solver.solve_from(guess, b), type, fit.nearest(guess, b))) << "seed " << seed;
    }
}

// The factors can magnify a null vector a million times, and single precision then leaves much of it behind.
TEST(Fits, NothingOfAMagnifiedNullVectorStays) {
    const ValueType type{.single = true, .complex = false};
    for (std::uint64_t seed = 1; seed <= 100; ++seed) {
        const Deficient fit({30, 12}, 11, false, seed);
        const Block b = random_block({30, 3}, false, seed);
        const Solution solution = AnySolver(exec(), AnyCsr(host(), type, fit.matrix), Auto{}).solve(b);
        if (!solution.result.warning.empty()) continue;
        EXPECT_TRUE(fits(solution, type, fit.inverse * b)) << "seed " << seed;
    }
}

TEST_EACH(Fits, AutoFitsAtAnyScale, type, value_types()) {
    const double big = type.single ? 1e25 : 1e170;
    for (const Size size : {Size{50, 20}, Size{20, 50}}) {
        const Deficient fit(size, 18, type.complex);
        const Block b = random_block({size.rows, 1}, type.complex);
        for (const double scale : {big, std::sqrt(big), 1 / std::sqrt(big), 1 / big}) {
            const double exact = std::exp2(std::round(std::log2(scale)));
            const AnySolver solver(exec(), AnyCsr(exec(), type, exact * fit.matrix), Auto{});
            EXPECT_TRUE(fits(solver.solve(exact * b), type, fit.inverse * b)) << scale << ", " << size.rows;
        }
    }
}

TEST(Fits, AutoSetsDenseAndHeavyRowsApart) {
    constexpr Index unknowns = 400;
    Matrix matrix = tall_matrix({900, unknowns}, false);
    for (Index j = 0; j < unknowns; ++j) matrix.add(j, 1);
    matrix.end_row();
    for (Index k = 0; k < 3; ++k) matrix.add(k, 1e8), matrix.add(k + 100, -2e8), matrix.end_row();
    const Block x = random_block({unknowns, 1});
    const AnySolver solver(exec(), csr(exec(), matrix), Auto{});
    EXPECT_TRUE(fits(solver.solve(matrix * x), real_double, x));
    EXPECT_TRUE(mentions(decision_of(solver).reason, {"normal equations", "4 dense or heavy rows"}));
}

TEST(Fits, AutoTellsASmallSingularValueFromAZero) {
    // The last column repeats the first, and the others are nearly parallel.
    Matrix matrix{.columns = 4};
    for (Index i = 0; i < 40; ++i) {
        const double year = 4000 + static_cast<double>(i);
        for (const auto& [j, value] : {std::pair{0, 1.0}, {1, year}, {2, year * year}, {3, 1.0}})
            matrix.add(j, value);
        matrix.end_row();
    }
    const Block x{8e6, -4000, 1, 8e6};
    EXPECT_TRUE(fits(AnySolver(exec(), csr(exec(), matrix), Auto{}).solve(matrix * x), real_double, x));
}

TEST(Fits, AutoFollowsNewValuesToAnotherNullspace) {
    const AnyCsr matrix(host(), real_double, from_rows({{1, 1}, {2, 2}, {1, 1}}));
    for (const SolverOptions& options : {SolverOptions{}, {Lsmr{.preconditioner = Direct{}}}}) {
        const AnySolver solver(exec(), matrix, options);
        const auto solve = [&](const Matrix& values, const Block& x) {
            matrix.write_values(values);
            return fits(solver.solve(values * x), real_double, x);
        };
        EXPECT_TRUE(solve(from_rows({{1, 1}, {2, 2}, {1, 1}}), {1, 1}));
        EXPECT_TRUE(solve(from_rows({{1, 9}, {2, 18}, {1, 9}}), {1, 9}));
        EXPECT_TRUE(solve(from_rows({{1, 2}, {3, 1}, {1e9, 1e9}}), {5, -1}));
        solver.refresh();
        EXPECT_TRUE(solve(from_rows({{1, 2}, {3, 1}, {1, 1}}), {5, -1}));
    }
}

TEST(Fits, AutoIteratesWhereItCannotFactor) {
    const Deficient fit({120, 50}, 45, false);
    const Block b = random_block({120, 1});
    for (const AnySolver& solver :
         {AnySolver(exec(), matrix_free(host(), real_double, fit.matrix), Auto{}),
          AnySolver(exec(), csr(exec(), fit.matrix), Auto{.memory_budget = 1000})}) {
        EXPECT_TRUE(fits(solver.solve(b), real_double, fit.inverse * b));
        EXPECT_FALSE(has_factors(solver));
    }
}

TEST(Fits, AutoIteratesWhereFactorsWouldFill) {
    const Matrix matrix = tall_matrix({60'000, 20'000}, false);
    const Block x = random_block({20'000, 1});
    const AnySolver solver(exec(), csr(exec(), matrix), Auto{});
    EXPECT_TRUE(fits(solver.solve(matrix * x), real_double, x));
    EXPECT_FALSE(has_factors(solver));
}

TEST(Fits, AutoSolvesOrThrowsUnderAnyMemoryLimit) {
    const Deficient fit({240, 100}, 98, false);
    const Block b = random_block({240, 1});
    int solved = 0;
    for (Index limit = 100'000; limit < 6'000'000; limit += limit / 8) {
        const Executor small = fresh_executor({.memory_limit = limit});
        try {
            EXPECT_TRUE(fits(AnySolver(small, csr(host(), fit.matrix), Auto{}).solve(b), real_double,
                             fit.inverse * b))
                << limit;
            ++solved;
        } catch (const OutOfMemory&) {
            EXPECT_EQ(solved, 0) << "a smaller limit than " << limit << " was enough";
        }
    }
    EXPECT_GT(solved, 0);
}

TEST(Fits, AutoKeepsItsLimitsAndNamesEveryEnd) {
    const Matrix matrix = tall_matrix({150, 60}, false);
    Block b = random_block({150, 1});
    const Block x = pseudo_inverse(matrix) * b;
    const AnySolver solver(exec(), csr(exec(), matrix), Auto{});
    EXPECT_EQ(solver.solve(b, {.max_iterations = 0}).result.status, Status::max_iterations);
    EXPECT_EQ(solver.solve(b, {.time_limit = 1e-9}).result.status, Status::time_limit);
    const Solution exact = solver.solve(b, {.tolerance = 0});
    EXPECT_EQ(exact.result.status, Status::stagnated);
    EXPECT_TRUE(near(exact.x, x, 1e-12));
    EXPECT_TRUE(fits(solver.solve(b), real_double, x));
    EXPECT_TRUE(has_factors(solver));
    EXPECT_TRUE(fits(solver.solve(Block(b.size)), real_double, Block(x.size)));

    Matrix spoilt = matrix;
    spoilt.values[5] = nan;
    EXPECT_EQ(AnySolver(exec(), csr(exec(), spoilt), Auto{}).solve(b).result.status, Status::non_finite);
    b(7) = nan;
    EXPECT_EQ(solver.solve(b).result.status, Status::non_finite);
    for (const Matrix& empty : {Matrix{.columns = 2}, transpose(Matrix{.columns = 2}), from_rows({{0, 0}})})
        EXPECT_TRUE(AnySolver(exec(), csr(exec(), empty), Auto{})
                        .solve(Block(Size{empty.rows(), 1}, 1))
                        .result.converged());
}

TEST(Fits, WhatCannotServeIsRefusedByName) {
    const Matrix matrix = tall_matrix({9, 4}, false);
    const Csr<double> stored = csr(exec(), matrix);
    const AnyOperator bare =
        callback(host(), real_double, matrix.size(), [&](const Block& x) { return matrix * x; });
    EXPECT_ERROR(Unsupported, AnySolver(exec(), bare, Auto{}), "adjoint");
    EXPECT_ERROR(Unsupported,
                 AnySolver(exec(), matrix_free(host(), real_double, matrix), Lsmr{.preconditioner = Ic{}}),
                 "entries");
    EXPECT_ERROR(InvalidInput, make_solver(stored, Auto{.ordering = Ordering::rcm}), "ordering", "square");
    EXPECT_ERROR(InvalidInput, make_solver(stored, Lsmr{.damping = -1}), "damping");
    const Lsmr negative{.preconditioner = csr(exec(), sparse_of(-1 * identity(4)))};
    const SolveResult result = AnySolver(exec(), stored, negative).solve(random_block({9, 1})).result;
    EXPECT_EQ(result.status, Status::breakdown);
    EXPECT_TRUE(mentions(result.message, {"not positive definite"}));
}

}  // namespace
}  // namespace hornbeam::test
