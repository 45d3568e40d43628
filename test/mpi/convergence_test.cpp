// All ranks see the same groups of rows, wherever those lie.

#include <chrono>
#include <cmath>
#include <thread>

#include "test/mpi/spread.hpp"

namespace hornbeam::test {
namespace {

TEST_EACH(DistributedConvergence, PenaltyRowsOnOneRankHideNothingOnAnother, dealing, dealings()) {
    Matrix model = laplacian({20, 20});
    for (Index row = 0; row < 20; ++row) model.entry(row, row) = 1e30;
    const Block x = Block(Size{400, 1}, 9) + random_block({400, 1});
    const Spread spread(dealing, 400);
    for (const SolverOptions& options : {SolverOptions(), {Cg{.preconditioner = Amg{}}}, {Gmres{}}}) {
        const Solution solution =
            spread.solve({exec(), spread.matrix(exec(), real_double, model), options}, model * x);
        EXPECT_TRUE(solution.result.converged()) << solution.result;
        EXPECT_TRUE(near(solution.x, x, 1e-5));
    }
}

TEST_EACH(DistributedConvergence, AComponentThatSpansRanksIsOneField, dealing, dealings()) {
    const Matrix chain = shifted(laplacian({100}), 0.5);
    const Spread spread(dealing, 200);
    const AnySolver solver(exec(),
                           spread.matrix(exec(), real_double, side_by_side(shifted(chain, 20), chain)), Cg{});
    Block b(Size{200, 1});
    b(10) = 1;
    EXPECT_EQ(spread.solve(solver, b).result.iterations,
              spread.solve(solver, b, {.absolute_tolerance = 1e-8}).result.iterations);
    b(150) = 1e-9;
    // On an endless chain, the solution at a unit source is 1 / √(2.5² − 4).
    EXPECT_NEAR(spread.solve(solver, b).x(150).real(), 1e-9 / 1.5, 1e-15);
}

TEST_EACH(DistributedConvergence, ColumnsInRawUnitsAreScaled, dealing, dealings()) {
    const auto unit = [](Index column) { return std::pow(10.0, column % 9); };
    const Matrix model =
        edited(grid(90), [&](Index /*row*/, Index column, Scalar value) { return value * unit(column); });
    Block x = random_block({90, 1});
    for (Index j = 0; j < 90; ++j) x(j) /= unit(j);
    const Spread spread(dealing, 90);
    const Solution solution =
        spread.solve({exec(), spread.matrix(exec(), real_double, model), Lsmr{}}, model * x);
    EXPECT_TRUE(solution.result.converged()) << solution.result;
    EXPECT_TRUE(near(divide_rows(solution.x, x), Block(x.size, 1), 1e-5));
}

TEST_EACH(DistributedConvergence, AnEmptyRowIsNamedOnAllRanks, dealing, dealings()) {
    const Matrix model =
        edited(grid(40), [](Index row, Index /*column*/, Scalar value) { return row == 31 ? 0 : value; });
    const Spread spread(dealing, 40);
    const SolveResult result =
        spread.solve({exec(), spread.matrix(exec(), real_double, model), Gmres{}}, random_block({40, 1}))
            .result;
    EXPECT_EQ(result.iterations, 0);
    EXPECT_TRUE(mentions(result.message, {"row 31"}));
}

TEST(DistributedConvergence, AFalseNullspaceIsRefusedOnAllRanks) {
    const Spread spread(evenly(), 50);
    Matrix model = laplacian({50}, Boundary::neumann);
    model.entry(49, 49) = 2;
    const Cg options{.nullspace = dense(exec(), spread.own(Block(Size{50, 1}, 1)))};
    EXPECT_ERROR(InvalidInput, AnySolver(exec(), spread.matrix(exec(), real_double, model), options),
                 "annihilate");
}

TEST(DistributedConvergence, OneRanksInterruptEndsANestedSolveOnAll) {
    const Spread spread(evenly(), 600);
    const Matrix model = laplacian({600});
    const Block b = random_block({600, 1});
    const AnySolver solver(exec(), spread.matrix(exec(), real_double, model), Gmres{.preconditioner = Cg{}});
    solver.add_logger(
        {.on_start = [](Size /*size*/) { std::this_thread::sleep_for(std::chrono::milliseconds(60)); }});
    {
        const InterruptCheck check([] {
            if (is_last_rank()) throw InvalidInput("interrupted");
        });
        EXPECT_ERROR(InvalidInput, spread.solve(solver, b), "interrupted");
    }
    EXPECT_EQ(spread.solve(solver, b, {.time_limit = 0.01}).result.status, Status::time_limit);
    EXPECT_TRUE(solves(spread.solve(solver, b), real_double, model, b));
}

}  // namespace
}  // namespace hornbeam::test
