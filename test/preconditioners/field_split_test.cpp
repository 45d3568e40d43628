#include <algorithm>
#include <numeric>

#include "test/support/coupled.hpp"
#include "test/support/preconditioner_suite.hpp"

namespace hornbeam::test {
namespace {

FieldSplit labelled(const std::vector<int>& labels, std::vector<Preconditioner> solvers = {}) {
    return {.fields = Array<int>(exec(), labels), .solvers = std::move(solvers)};
}

Index iterations_for(const AnySolver& solver, const Coupled& problem, double tolerance = 1e-4) {
    const Solution solution = solver.solve(problem.matrix * problem.solution, {.max_iterations = 300});
    EXPECT_TRUE(finds_each_field(solution, problem, tolerance));
    return solution.result.iterations;
}

Index iterations_for(const Coupled& problem, const FieldSplit& split) {
    // The default tolerance would also iterate on for the multipliers.
    return iterations_for(
        solver_for(problem.matrix, Gmres{.stop = {.tolerance = 1e-8}, .preconditioner = split}), problem);
}

TEST_EACH(FieldSplits, SolveInIterationsThatHardlyGrow, physics, coupled_physics()) {
    for (const Index side : {24, 64}) {
        const Coupled problem = physics.make(side);
        EXPECT_LE(iterations_for(problem, labelled(problem.labels)), physics.most_iterations) << side;
    }
}

TEST_EACH(FieldSplits, NeedNoLabelsInAnyNumbering, physics, coupled_physics()) {
    const Coupled problem = interleaved(physics.make(40), random_order(1600, 3));
    EXPECT_LE(iterations_for(problem, {}), physics.most_iterations);
}

TEST(FieldSplits, TakeLabelsInAnyOrderAndGrouping) {
    const Coupled problem = flow(24, 1, 0, 2);
    const Block x = random_block({problem.matrix.rows(), 1});
    const Block expected = inverse_for(problem.matrix, labelled(problem.labels)).times(x);
    for (const std::array<int, 3> names : {std::array{5, 5, 9}, {7, -3, 2}, {1, 1, 0}}) {
        std::vector<int> labels = problem.labels;
        for (int& label : labels) label = names.at(label);
        EXPECT_TRUE(same_bits(inverse_for(problem.matrix, labelled(labels)).times(x), expected));
    }
}

TEST(FieldSplits, DoNotDependOnTheUnitsOrTheSign) {
    const Coupled plain = flow(24);
    const Index iterations = iterations_for(plain, {});
    for (const double unit : {1e-9, 1e9}) {
        Coupled problem = in_units(plain, {unit, unit, 1 / unit});
        problem.matrix = -1 * problem.matrix;
        EXPECT_LE(iterations_for(problem, {}), iterations * 3 / 2);
    }
}

TEST_EACH(FieldSplits, ServeEachValueType, type, value_types()) {
    const Coupled problem = flow(20, 1, 0.1);
    const Matrix matrix = (type.complex ? Scalar{0.8, 0.6} : 1) * problem.matrix;
    const AnySolver solver = solver_for(matrix, Gmres{.preconditioner = FieldSplit{}}, type);
    const Solution solution = solver.solve(matrix * problem.solution, {.max_iterations = 60});
    EXPECT_TRUE(finds_each_field(solution, problem, 1e-2));
}

TEST_EACH(FieldSplits, HaveTheirAdjoint, physics, coupled_physics()) {
    const Coupled problem = physics.make(12);
    const Index rows = problem.matrix.rows();
    const std::vector<Preconditioner> solvers(std::ranges::max(problem.labels) + 1, Direct{});
    const Matrix matrix = Scalar{0.8, 0.6} * problem.matrix;
    const AnyOperator inverse = inverse_for(matrix, labelled(problem.labels, solvers), complex_double);
    const Block x = random_block({rows, 9}, true, 1);
    const Block y = random_block({rows, 9}, true, 2);
    const Scalar forward = dot(y, inverse.times(x));
    EXPECT_LE(std::abs(dot(inverse.adjoint_times(y), x) - forward), 1e-8 * std::abs(forward));
}

TEST_EACH(FieldSplits, PreconditionTheAdjointSystem, physics, coupled_physics()) {
    Coupled problem = physics.make(24);
    const AnyOperator inverse = inverse_for(problem.matrix, FieldSplit{});
    problem.matrix = adjoint(problem.matrix);
    const AnyOperator turned = callback(exec(), real_double, inverse.size(),
                                        [&](const Block& x) { return inverse.adjoint_times(x); });
    const Gmres options{.preconditioner = turned.as_preconditioner(), .flexible = true};
    EXPECT_LE(iterations_for(solver_for(problem.matrix, options), problem), physics.most_iterations * 3 / 2);
}

TEST(FieldSplits, GiveTheSolversToTheLabelsInAscendingOrder) {
    const Coupled problem = one_way(8);
    EXPECT_TRUE(inverts(
        inverse_for(in_units(problem, {1e-6, 1}).matrix, labelled(problem.labels, {Direct{}, Direct{}})),
        whole(in_units(problem, {1e-6, 1}).matrix)));

    // The pressure comes first, and has the caller's operator for the inverse of its mass matrix.
    const Coupled stokes_flow = flow(16);
    std::vector<int> labels = stokes_flow.labels;
    for (int& label : labels) label = label == 2 ? -1 : 4;
    const auto mass =
        csr(exec(), edited(tridiagonal(256, 1), [](Index i, Index j, Scalar) { return i == j ? 1 : 0; }));
    EXPECT_LE(iterations_for(stokes_flow, labelled(labels, {mass, Direct{}})), 25);
    EXPECT_ERROR(InvalidInput, inverse_for(stokes_flow.matrix, labelled(labels, {Direct{}, mass})), "256",
                 "512");
}

TEST(FieldSplits, RefreshAsIfSetUpAnew) {
    // From one to the next, the values change alone, then the kind of each block, and then the convection.
    const std::vector<Coupled> steps{flow(32), in_units(flow(32, 1, 0.05), {3, 3, 0.1}), flow(32, 1, 100),
                                     flow(32, 1, 0, 2)};
    const AnyCsr matrix(exec(), real_double, steps[0].matrix);
    const AnySolver solver(exec(), matrix, Gmres{.preconditioner = FieldSplit{}});
    for (const Coupled& step : steps) {
        matrix.write_values(step.matrix);
        solver.refresh();
        EXPECT_LE(iterations_for(solver, step), iterations_for(step, {}) + 3);
    }
}

TEST(FieldSplits, NoticeValuesWhereTheyDroppedZeros) {
    const Coupled problem = in_units(one_way(8), {1e-6, 1});
    const AnyCsr matrix(exec(), real_double, edited(problem.matrix, [](Index i, Index j, Scalar value) {
                            return i == j ? value : 0;
                        }));
    const AnyOperator inverse =
        any_preconditioner(exec(), matrix, labelled(problem.labels, {Direct{}, Direct{}}));
    matrix.write_values(problem.matrix);
    refresh(inverse);
    EXPECT_TRUE(inverts(inverse, whole(problem.matrix)));
}

TEST(FieldSplits, HandTheRigidBodyModesToTheSolid) {
    const Body body = elastic_body({60, 6});
    const Index nodes = body.coordinates.size.rows;
    const Matrix matrix = side_by_side(-1e-9 * laplacian({60, 6}), body.stiffness);
    Block modes(Size{3 * nodes, 4});
    for (Index node = 0; node < nodes; ++node) {
        const Index row = nodes + 2 * node;
        modes(row, 0) = modes(row + 1, 1) = modes(node, 3) = 1;
        modes(row, 2) = -body.coordinates(node, 1);
        modes(row + 1, 2) = body.coordinates(node, 0);
    }
    Block positions(Size{3 * nodes, 2});
    for (Index row = 0; row < 3 * nodes; ++row) {
        for (const Index axis : {0, 1})
            positions(row, axis) = body.coordinates(row < nodes ? row : (row - nodes) / 2, axis);
    }
    for (const FieldSplit& split :
         {FieldSplit{.near_nullspace = basis(exec(), real_double, modes)},
          FieldSplit{.coordinates = basis(exec(), real_double, positions)},
          FieldSplit{.coordinates = basis(exec(), real_double, body.coordinates)}}) {
        const AnySolver solver = solver_for(matrix, Gmres{.preconditioner = split});
        EXPECT_TRUE(solves_within(40, solver, matrix, reachable_rhs(matrix)));
        EXPECT_EQ(hierarchy_of(solver).levels.at(1).block_size, 3);
    }
}

TEST(FieldSplits, TakeUnitRowsInAnyField) {
    for (Coupled problem : {flow(32), darcy(32), piezoelectric(32), flow(32, 1, 0, 2)}) {
        const auto is_held = [](Index row) { return row < 32 || row == 2048; };
        problem.matrix = edited(problem.matrix, [&](Index i, Index j, Scalar value) {
            return is_held(i) ? Scalar(i == j ? 1 : 0) : value;
        });
        if (problem.matrix.row_ptrs[2049] - problem.matrix.row_ptrs[2048] == 2) {
            // This pressure has no diagonal entry, so one of its others moves there.
            problem.matrix.col_idxs[problem.matrix.row_ptrs[2048]] = 2048;
            problem.matrix.entry(2048, 2048) = 1;
        }
        EXPECT_LE(iterations_for(problem, labelled(problem.labels)), 60);
        EXPECT_LE(iterations_for(problem, {}), 60);
    }
}

TEST(FieldSplits, ServeASingleFieldOfAnySize) {
    for (const Matrix& matrix : {Matrix{}, laplacian({1}), laplacian({2}), square_laplacian()})
        EXPECT_TRUE(converges_within(15, matrix, Gmres{.preconditioner = FieldSplit{}}));
}

TEST(FieldSplits, RefuseBadInput) {
    const Coupled problem = flow(5);
    const auto set_up = [&](const FieldSplit& split) { return inverse_for(problem.matrix, split); };
    std::vector<int> numbers(75);
    std::iota(numbers.begin(), numbers.end(), 0);
    EXPECT_ERROR(InvalidInput, set_up(labelled({0, 1})), "2 labels", "75 rows");
    EXPECT_ERROR(InvalidInput, set_up(labelled(numbers)), "over 64");
    EXPECT_ERROR(InvalidInput, set_up(labelled(problem.labels, {Amg{}, Amg{}})), "2 solvers", "3 fields");
    EXPECT_ERROR(InvalidInput, set_up({.near_nullspace = Dense<double>(exec(), {50, 3})}), "near_nullspace",
                 "75");
    const Matrix zero_row =
        edited(problem.matrix, [](Index row, Index, Scalar value) { return row == 60 ? 0 : value; });
    EXPECT_ERROR(SetupFailed, inverse_for(zero_row, FieldSplit{}), "row 60", "zero");
    EXPECT_ERROR(Unsupported,
                 any_preconditioner(exec(), matrix_free(exec(), real_double, problem.matrix), FieldSplit{}),
                 "FieldSplit");
}

}  // namespace
}  // namespace hornbeam::test
