// Graphs with hubs and small worlds: plain aggregation, and when Auto needs no multigrid.

#include "test/preconditioners/multigrid/graphs.hpp"

#include "test/preconditioners/multigrid/suite.hpp"
#include "test/support/preconditioner_suite.hpp"

namespace hornbeam::test {
namespace {

const Amg plain_amg{.coarsening = Coarsening::plain_aggregation};

Matrix weighted_hubs(double held = 1) { return WeightedGraph(12'000, 6).with_hubs(3).laplacian(held); }
Matrix even_hubs() { return WeightedGraph(12'000).with_hubs(4).laplacian(); }

void expect_bounded_levels(const Hierarchy& hierarchy) {
    ASSERT_GE(hierarchy.levels.size(), 2U);
    for (std::size_t l = 1; l < hierarchy.levels.size(); ++l)
        EXPECT_LE(hierarchy.levels[l].nonzeros, hierarchy.levels[0].nonzeros) << hierarchy;
    EXPECT_LT(hierarchy.operator_complexity, 3) << hierarchy;
}

void expect_finds_known_solution(const AnySolver& solver, const Matrix& matrix, Index iterations) {
    const Block x = random_block({matrix.rows(), 1});
    const Solution solution = solver.solve(matrix * x, {.tolerance = 1e-11});
    EXPECT_TRUE(solution.result.converged()) << solution.result;
    EXPECT_LE(solution.result.iterations, iterations);
    EXPECT_TRUE(near(solution.x, x, 1e-5));
}

TEST(AmgGraphs, SmallWorldsTakePlainAggregation) {
    for (const Matrix& matrix : {weighted_hubs(), even_hubs(),
                                 WeightedGraph(12'000, 4).with_ring().with_shortcuts(30'000).laplacian()}) {
        const AnySolver solver = cg_for(matrix, {});
        expect_finds_known_solution(solver, matrix, 40);
        EXPECT_EQ(hierarchy_of(solver).coarsening, Coarsening::plain_aggregation);
        expect_bounded_levels(hierarchy_of(solver));
    }
}

TEST(AmgGraphs, MeshesStayClassical) {
    for (const Matrix& matrix : {laplacian({130, 130}), laplacian({24, 24, 24})})
        EXPECT_EQ(hierarchy_of(cg_for(matrix, {})).coarsening, Coarsening::classical);
}

// The graph is too small for the random walks.
TEST(AmgGraphs, ALevelThatTurnsDenseIsChosenAgain) {
    const Matrix matrix = WeightedGraph(5000, 2).with_hubs(4).laplacian();
    EXPECT_GT(hierarchy_of(cg_for(matrix, {.coarsening = Coarsening::classical})).operator_complexity, 3);
    const AnySolver solver = cg_for(matrix, {});
    expect_bounded_levels(hierarchy_of(solver));
    solver.refresh();
    expect_finds_known_solution(solver, matrix, 30);
}

TEST(AmgGraphs, HubsKeepTheirOwnLeaves) {
    const Matrix matrix = WeightedGraph(6000).with_stars(60).laplacian();
    const AnySolver solver = cg_for(matrix, plain_amg);
    EXPECT_EQ(level_rows(hierarchy_of(solver)), (std::vector<Index>{6000, 60}));
    expect_finds_known_solution(solver, matrix, 20);
}

TEST(AmgGraphs, SingularLaplaciansOfSeveralPartsConverge) {
    const Matrix scattered = WeightedGraph(2000).with_shortcuts(700).laplacian(0);
    EXPECT_TRUE(
        converges_within(35, side_by_side(weighted_hubs(0), scattered), Cg{.preconditioner = plain_amg}));
}

TEST_EACH(AmgGraphs, EveryValueTypeConverges, type, value_types()) {
    const Matrix matrix = WeightedGraph(3000, 2).with_hubs(2).laplacian();
    EXPECT_TRUE(converges_within(30, matrix, Cg{.preconditioner = plain_amg}, type));
}

TEST(AmgGraphs, NormalisedLaplaciansFollowTheRootsOfTheDegrees) {
    const Matrix matrix = WeightedGraph(4000, 1).with_hubs(1).laplacian();
    Block roots = diagonal(matrix);
    for (Scalar& root : roots.entries) root = std::sqrt(root);
    const Matrix normalised = edited(
        matrix, [&](Index row, Index column, Scalar value) { return value / (roots(row) * roots(column)); });
    expect_finds_known_solution(cg_for(normalised, plain_amg), normalised, 60);
    const Amg hinted = with(plain_amg, &Amg::near_nullspace, basis(exec(), real_double, roots));
    expect_finds_known_solution(cg_for(normalised, hinted), normalised, 40);
}

TEST(AmgGraphs, PageRankConverges) {
    const Matrix matrix = even_hubs();
    const Block degrees = diagonal(matrix);
    const Matrix pagerank = edited(matrix, [&](Index row, Index column, Scalar value) {
        return row == column ? 1 : 0.99 * value / degrees(column);
    });
    const AnySolver solver = solver_for(pagerank, Bicgstab{.preconditioner = Amg{}});
    expect_finds_known_solution(solver, pagerank, 25);
    expect_bounded_levels(hierarchy_of(solver));
}

TEST(AmgGraphs, ARefreshKeepsTheAggregatesAndFollowsTheValues) {
    const Matrix before = WeightedGraph(3000, 2).with_hubs(2).laplacian(1);
    const Matrix after = 50 * WeightedGraph(3000, 2).with_hubs(2).laplacian(0.01);
    const AnyCsr a(exec(), real_double, before);
    const AnySolver solver(exec(), a, Cg{.preconditioner = plain_amg});
    const std::vector<Index> rows = level_rows(hierarchy_of(solver));
    a.write_values(after);
    solver.refresh();
    EXPECT_EQ(level_rows(hierarchy_of(solver)), rows);
    expect_finds_known_solution(solver, after, 35);
}

TEST(AmgGraphs, PlainAggregationRefusesBlocks) {
    EXPECT_THROW(cg_for(square_laplacian(), with(plain_amg, &Amg::block_size, 2)), InvalidInput);
}

// A hub's row adds up so many equal terms that single precision keeps few digits of their sum.
TEST(AmgGraphs, ACycleThatRoundingSpoilsIsBuiltInTheWorkingPrecision) {
    const WeightedGraph stars = WeightedGraph(100'000).with_stars(2);
    const Matrix matrix = shifted(stars.laplacian(0), 1e-9);
    const Block b(Size{matrix.rows(), 1}, 1);
    const Amg working{.precision = Precision::working};
    const Block expected = cycle_for(matrix, working).times(b);
    EXPECT_TRUE(near(expected, 1e9 * b, 1e-2));
    EXPECT_TRUE(near(cycle_for(matrix, {}).times(b), expected, 1e-3));

    const AnyCsr a(exec(), real_double, shifted(stars.laplacian(0), 1e-2));
    const AnySolver solver(exec(), a, Cg{.stop = {.tolerance = 1e-2}, .preconditioner = Amg{}});
    const Index single_bytes = hierarchy_of(solver).bytes;
    EXPECT_LT(single_bytes, hierarchy_of(cg_for(matrix, working)).bytes);
    a.write_values(matrix);
    solver.refresh();
    EXPECT_TRUE(near(solver.solve(b).x, 1e9 * b, 1e-2));
}

TEST(AutoGraphs, JacobiServesAWellMixedGraph) {
    const Matrix matrix = even_hubs();
    const AnySolver solver = solver_for(matrix, Auto{});
    expect_finds_known_solution(solver, matrix, 60);
    EXPECT_NE(decision_of(solver).options.preconditioner().get_if<Jacobi>(), nullptr);
    EXPECT_TRUE(decision_of(solver).abandoned.empty());
}

TEST(AutoGraphs, WeightsAndMeshesSpareTheAttempt) {
    for (const Matrix& matrix : {weighted_hubs(), laplacian({32, 32, 32})}) {
        const AnySolver solver = solver_for(matrix, Auto{});
        expect_finds_known_solution(solver, matrix, 40);
        EXPECT_EQ(decision_of(solver).options.preconditioner().get_if<Jacobi>(), nullptr);
        EXPECT_TRUE(decision_of(solver).abandoned.empty());
    }
}

}  // namespace
}  // namespace hornbeam::test
