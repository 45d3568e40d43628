// What the rounding floor proves, and what it does not.

#include <cmath>

#include "test/support/pde.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

constexpr ValueType single_real{.single = true};

TEST(Rounding, TheFloorMeetsTheDefaultToleranceButNoGivenOne) {
    const Matrix matrix = laplacian({100, 100});
    const Block b(Size{10'000, 1}, 1);
    const Block x = AnySolver(exec(), csr(exec(), matrix), Direct{}).solve(b).x;
    for (const SolverOptions& options :
         {SolverOptions(Auto{}), {Cg{}}, {Direct{}}, {Gmres{.preconditioner = Amg{}}}}) {
        const AnySolver solver(exec(), AnyCsr(exec(), single_real, matrix), options);
        const Solution solution = solver.solve(b);
        EXPECT_TRUE(solution.result.converged()) << solution.result;
        EXPECT_GT(solution.result.relative_residual, 1e-5);
        EXPECT_TRUE(near(solution.x, x, 1e-4));
        EXPECT_EQ(solver.solve(b, {.tolerance = 1e-5}).result.status, Status::stagnated);
    }
}

TEST(Rounding, UnknownsInSmallUnitsDoNotLookLikeANullVector) {
    const auto unit = [](Index row) { return row < 5000 ? 1.0 : 0x1p-14; };
    const Matrix matrix = edited(laplacian({100, 100}), [&](Index row, Index column, Scalar value) {
        return unit(row) * value * unit(column);
    });
    Block b(Size{10'000, 1});
    for (Index row = 0; row < b.size.rows; ++row) b(row) = unit(row);
    const Solution solution = AnySolver(exec(), AnyCsr(exec(), single_real, matrix), Direct{}).solve(b);
    EXPECT_TRUE(solution.result.converged()) << solution.result;
    EXPECT_GT(solution.result.relative_residual, 1e-5);
    EXPECT_EQ(solution.result.warning, "");
    EXPECT_TRUE(near(solution.x, AnySolver(exec(), csr(exec(), matrix), Direct{}).solve(b).x, 1e-4));
}

TEST(Rounding, TheFloorOfASingularMatrixComesWithAWarning) {
    Block b(Size{10'000, 1}, 1);
    for (Index row = 0; row < 5000; ++row) b(row) = -1;
    const AnyCsr matrix(exec(), single_real, laplacian({100, 100}, Boundary::neumann));
    const SolveResult result = AnySolver(exec(), matrix, Direct{.accepts_singular = true}).solve(b).result;
    EXPECT_TRUE(result.converged()) << result;
    EXPECT_TRUE(mentions(result.warning, {"singular", "null vector"}));
}

TEST(Rounding, ASystemWithNoSolutionNeverConverges) {
    const AnySolver tiny(exec(), csr(exec(), from_rows({{3, -3}, {-3, 3}})), Auto{});
    EXPECT_FALSE(tiny.solve({1, 1}).result.converged());

    const Matrix neumann = 0.1 * laplacian({9, 11}, Boundary::neumann);
    for (const double inconsistency : {1.0, 1e-3, 1e-6}) {
        const Block b = neumann * random_block({99, 1}) + Block(Size{99, 1}, inconsistency);
        for (const SolverOptions& options :
             {SolverOptions(Auto{}), {Cg{}}, {Gmres{.preconditioner = Ilut{}}}}) {
            const SolveResult result =
                AnySolver(exec(), csr(exec(), neumann), options).solve(b, {.max_iterations = 500}).result;
            EXPECT_FALSE(result.converged()) << inconsistency << ": " << result;
        }
    }
}

TEST(Rounding, AResidualThatRoundingCouldHaveMadeProvesNothing) {
    const double step = std::ldexp(1.0, -52);
    const AnySolver solver(exec(), csr(exec(), from_rows({{1, -1}, {-1, 1 + step}})), Cg{});
    const SolveResult result = solver.solve_from({1 / step, 1 / step}, {0, 1}).result;
    EXPECT_EQ(result.final_residual, 0);
    EXPECT_EQ(result.status, Status::stagnated);
    EXPECT_TRUE(mentions(result.message, {"b is lost"}));
}

TEST_EACH(Rounding, ATimeLoopOnAHighLevelMovesOn, type, value_types()) {
    constexpr Index rows = 40;
    constexpr int steps = 100;
    const double level = type.single ? 300 : 1e5;
    const double decay = 1 / (1 + 0.01 * (2 - 2 * std::cos(3 * M_PI / rows)));
    Block ripple(Size{rows, 1});
    for (Index i = 0; i < rows; ++i) ripple(i) = std::cos(3 * M_PI * (static_cast<double>(i) + 0.5) / rows);
    const AnyCsr matrix(exec(), type, shifted(0.01 * laplacian({rows}, Boundary::neumann), 1));
    for (const SolverOptions& options : {SolverOptions(Auto{}), {Cg{}}, {Gmres{}}, {Direct{}}}) {
        const AnySolver solver(exec(), matrix, options);
        Block u = Block(ripple.size, level) + ripple;
        for (int step = 0; step < steps; ++step) {
            const Solution next = solver.solve_from(u, u);
            ASSERT_TRUE(next.result.converged()) << next.result;
            u = next.x;
        }
        EXPECT_NEAR((dot(ripple, u - Block(u.size, level)) / dot(ripple, ripple)).real(),
                    std::pow(decay, steps), 2e-3);
    }
}

TEST(Rounding, AChangeInOneRowIsNotLostInTheFloorOfMany) {
    const Matrix matrix = shifted(0 * laplacian({40'000}), 1);
    const Block guess(Size{40'000, 1}, 300);
    Block b = guess;
    b(7) += 0x1p-9;
    EXPECT_TRUE(
        near(AnySolver(exec(), AnyCsr(exec(), single_real, matrix), Cg{}).solve_from(guess, b).x, b, 2e-7));
}

TEST(Rounding, AnEvenChangeIsNotLostBeneathTheFloorOfAStiffMatrix) {
    const AnyCsr matrix(exec(), single_real, shifted(32 * laplacian({20, 20}, Boundary::neumann), 1));
    const Block guess(Size{400, 1}, 300);
    const Block b = guess + Block(guess.size, 0x1p-10);
    for (const SolverOptions& options : {SolverOptions(Direct{}), {Cg{}}})
        EXPECT_TRUE(near(AnySolver(exec(), matrix, options).solve_from(guess, b).x, b, 2e-7));
}

TEST(Rounding, AnEmptyRowEndsTheSolveAndIsNamed) {
    const Matrix matrix = from_rows({{4, -1, 0}, {0, 0, 0}, {0, -1, 4}});
    for (const SolverOptions& options : {SolverOptions(Auto{}), {Gmres{}}}) {
        const AnySolver solver(exec(), csr(exec(), matrix), options);
        const SolveResult result = solver.solve({1, 1, 1}).result;
        EXPECT_EQ(result.status, Status::breakdown);
        EXPECT_EQ(result.iterations, 0);
        EXPECT_TRUE(mentions(result.message, {"row 1", "no solution"}));
        EXPECT_TRUE(solves(solver.solve({1, 0, 1}), real_double, matrix, {1, 0, 1}));
    }
}

TEST(Nullspace, IsRefusedUnlessTheMatrixAnnihilatesIt) {
    const Cg options{.nullspace = dense(exec(), Block(Size{5000, 1}, 1))};
    Matrix pinned = laplacian({5000}, Boundary::neumann);
    const AnyCsr matrix(exec(), real_double, pinned);
    const AnySolver solver(exec(), matrix, options);
    pinned.entry(17, 17) += 0.01;
    matrix.write_values(pinned);
    EXPECT_ERROR(InvalidInput, solver.solve(random_block({5000, 1})), "column 0 of nullspace");
    EXPECT_ERROR(InvalidInput, AnySolver(exec(), matrix, options), "annihilate");
    EXPECT_ERROR(
        InvalidInput,
        AnySolver(exec(), matrix_free(host(), real_double, pinned), Auto{.nullspace = options.nullspace}),
        "annihilate");
}

TEST(Nullspace, TheResultSaysHowMuchOfBWasRemoved) {
    const AnySolver solver(exec(), csr(exec(), laplacian({4}, Boundary::neumann)),
                           Cg{.nullspace = dense(exec(), {1, 1, 1, 1})});
    const SolveResult inconsistent = solver.solve({2, 0, 0, 0}).result;
    EXPECT_NEAR(inconsistent.nullspace_share, 0.5, 1e-15);
    EXPECT_TRUE(mentions(inconsistent.warning, {"0.5", "nullspace"}));
    EXPECT_EQ(solver.solve({1, 0, 0, -1}).result.warning, "");
    EXPECT_TRUE(
        finds(solver.solve_from({99, 100, 100, 101}, {0, 0, 0, 0}), real_double, {100, 100, 100, 100}));
}

TEST(AdjointSolve, NeverRestsOnAGuessThatACallbackIsSymmetric) {
    const Matrix stiff = edited(tridiagonal(10, 3), [](Index row, Index column, Scalar value) {
        return row == column ? value + (row == 0 ? 1e8 : 0.0) : value * (column < row ? 1.5 : 0.5);
    });
    const Dense<double> b = dense(exec(), Block(Size{10, 1}, 1));
    const Dense<double> x(exec(), b.size());
    EXPECT_ERROR(
        Unsupported,
        make_solver(exec(),
                    callback(host(), real_double, stiff.size(), [&](const Block& v) { return stiff * v; })
                        .as<LinOp<double>>(),
                    Gmres{})
            .solve_adjoint(b, x),
        "apply_adjoint");
}

}  // namespace
}  // namespace hornbeam::test
