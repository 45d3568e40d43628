// Preconditioners that lag behind the values: the grades of renewal, and who decides on them.

#include <algorithm>

#include "test/support/pde.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

constexpr Index side = 48;
constexpr Index unknowns = side * side;

/// Stripes that conduct `contrast` times as well as the rest, and move with the phase.
Matrix stripes(double contrast, double phase = 0) {
    return diffusion({side, side}, [=](Index node, Index) {
        const Index row = node / side;
        const double place = 0.4 * static_cast<double>(node % side) + 0.2 * static_cast<double>(row);
        return std::pow(contrast, std::sin(place + phase) / 2);
    });
}

Index iterations_on(const AnySolver& solver, const Matrix& matrix) {
    const Block x = random_block({matrix.rows(), 1});
    const Solution solution = solver.solve(matrix * x, {.tolerance = 1e-12});
    EXPECT_TRUE(solves(solution, real_double, matrix, matrix * x, 1e-12));
    EXPECT_TRUE(near(solution.x, x, 1e-4));
    return solution.result.iterations;
}

TEST(Renewal, EachGradeSavesIterationsAndTheLastIsANewSetUp) {
    const Matrix later = stripes(300);
    Index before = 0;
    for (const Renewal grade :
         {Renewal::smoothers, Renewal::coarse_matrices, Renewal::interpolation, Renewal::everything}) {
        const AnyCsr matrix(exec(), real_double, stripes(1));
        const Cg options{.preconditioner = Amg{.renewal = grade}};
        const AnySolver solver(exec(), matrix, options);
        matrix.write_values(later);
        if (grade == Renewal::smoothers) before = iterations_on(solver, later);
        solver.refresh();
        const Index iterations = iterations_on(solver, later);
        EXPECT_LE(iterations, before + 3);
        before = iterations;
        if (grade != Renewal::everything) continue;
        EXPECT_EQ(iterations, iterations_on(AnySolver(exec(), matrix, options), later));
    }
    EXPECT_LT(before, 40);
}

TEST(Renewal, NoGradeChangesTheCycleOfTheSameValues) {
    const Block r = random_block({unknowns, 1});
    for (const Coarsening coarsening :
         {Coarsening::classical, Coarsening::aggregation, Coarsening::plain_aggregation}) {
        for (const Renewal grade : {Renewal::smoothers, Renewal::coarse_matrices}) {
            const auto cycle = make_preconditioner(exec(), csr(exec(), stripes(30)),
                                                   Amg{.coarsening = coarsening, .renewal = grade});
            const Block expected = AnyOperator(cycle).times(r);
            cycle.refresh();
            EXPECT_TRUE(near(AnyOperator(cycle).times(r), expected, 1e-5));
        }
    }
}

/// The iterations of a sequence in which the stripes move, with no call of refresh().
Index iterations_of_drift(const SolverOptions& options) {
    const AnyCsr matrix(exec(), real_double, stripes(100));
    const AnySolver solver(exec(), matrix, options);
    Index total = 0;
    for (int step = 0; step < 10; ++step) {
        const Matrix values = stripes(100, 0.3 * step);
        matrix.write_values(values);
        total += iterations_on(solver, values);
    }
    return total;
}

TEST(Renewal, ANamedMethodFollowsADriftIfAskedTo) {
    const Index lagging = iterations_of_drift(Cg{.preconditioner = Amg{}});
    EXPECT_LT(iterations_of_drift(Cg{.preconditioner = Amg{}, .auto_refresh = true}), lagging / 2);
    EXPECT_LT(iterations_of_drift(Auto{}), lagging / 2);
}

TEST(Renewal, ASolveThatAnOldPreconditionerWouldSpoilBeginsAgain) {
    for (const SolverOptions& options : {SolverOptions(Cg{.preconditioner = Amg{}, .auto_refresh = true}),
                                         SolverOptions(Auto{.memory_budget = 1000 * unknowns})}) {
        const AnyCsr matrix(exec(), real_double, stripes(1e4));
        const AnySolver solver(exec(), matrix, options);
        const Index fresh = iterations_on(solver, stripes(1e4));
        matrix.write_values(stripes(1e4, 3));
        EXPECT_LT(iterations_on(solver, stripes(1e4, 3)), 5 * fresh + 50);
    }
}

TEST(Renewal, AutoFollowsAChangeOfKindAfterManyShortSolves) {
    const Matrix skewed = edited(stripes(2), [](Index row, Index column, Scalar value) {
        return row == column ? value : value * (column < row ? 1.5 : 0.5);
    });
    for (const Matrix& last : {skewed, shifted(stripes(2), -1), laplacian({side, side}, Boundary::neumann)}) {
        const AnyCsr matrix(exec(), real_double, stripes(2));
        const AnySolver solver(exec(), matrix, Auto{.memory_budget = 1000 * unknowns});
        const Block x = random_block({unknowns, 1});
        for (int step = 0; step < 6; ++step) {
            matrix.write_values(stripes(2, 0.01 * step));
            ASSERT_TRUE(solver.solve(x, {.tolerance = 0.1}).result.converged());
        }
        matrix.write_values(last);
        EXPECT_TRUE(solves(solver.solve(last * x, {.tolerance = 1e-10}), real_double, last, last * x, 1e-10));
    }
}

TEST(Renewal, ValuesThatStayCauseNone) {
    const AnyCsr matrix(exec(), real_double, stripes(30));
    const AnySolver solver(exec(), matrix, Cg{.preconditioner = Amg{}, .auto_refresh = true});
    const Profile profile;
    solver.add_logger(profile);
    const auto has_renewed = [&] {
        return std::ranges::any_of(profile.sections(),
                                   [](const Section& each) { return each.path.ends_with("renewal"); });
    };
    const Index first = iterations_on(solver, stripes(30));
    for (int step = 0; step < 3; ++step) EXPECT_EQ(iterations_on(solver, stripes(30)), first);
    EXPECT_FALSE(has_renewed());
    matrix.write_values(stripes(1e4, 3));
    iterations_on(solver, stripes(1e4, 3));
    EXPECT_TRUE(has_renewed());
}

}  // namespace
}  // namespace hornbeam::test
