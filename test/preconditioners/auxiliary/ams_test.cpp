// Jacobi takes several hundred iterations on these systems, and thousands where the mass term is small.

#include "test/preconditioners/auxiliary/edge_elements.hpp"
#include "test/support/allocations.hpp"

namespace hornbeam::test {
namespace {

struct EdgeCase {
    std::string name;
    EdgeProblem problem;
    Index iterations;
};

/// A source whose solution is smooth in part, and zero on penalised edges.
Block source_for(const EdgeSystem& system) {
    Block x = random_block({system.matrix.rows(), 1});
    const Block tangents = system.gradient * system.coordinates;
    const Block sizes = row_maxima(system.matrix);
    for (Index edge = 0; edge < x.size.rows; ++edge) {
        const Index vertex = system.gradient.col_idxs[system.gradient.row_ptrs[edge]];
        x(edge) += 100.0 * tangents(edge, 0) * system.coordinates(vertex, 1);
        if (sizes(edge).real() > 1e20) x(edge) = 0;
    }
    return system.matrix * x;
}

/// Against a direct solve, since a small residual says little where the mass term is small.
void expect_right_within(Index iterations, const EdgeSystem& system, const SolverOptions& options,
                         ValueType type) {
    const Block b = source_for(system);
    const Solution solution = solver_for(system.matrix, options, type).solve(b);
    EXPECT_TRUE(solution.result.converged()) << solution.result;
    EXPECT_LE(solution.result.iterations, iterations);
    EXPECT_TRUE(near(solution.x,
                     solver_for(system.matrix, Direct{.precision = Precision::working}, type).solve(b).x,
                     1e-3));
}

std::vector<EdgeCase> definite_cases() {
    return {{"uniform", {}, 30},
            {"free_walls", {.walls = Walls::free}, 30},
            {"identity_rows", {.walls = Walls::identity}, 30},
            {"penalty_rows", {.walls = Walls::penalty}, 30},
            {"iron_in_air", {.mass = 1e-5, .inner_reluctivity = 1e-3}, 40},
            {"copper", {.inner_mass = 1e8}, 40},
            {"triangles", {.cells = 40, .dimensions = 2, .mass = 1e-2}, 30}};
}

TEST_EACH(AmsSolves, DefiniteSystems, given, definite_cases()) {
    const EdgeSystem system = edge_system(given.problem);
    expect_right_within(given.iterations, system, Cg{.preconditioner = ams_for(system)}, real_double);
}

std::vector<EdgeCase> complex_cases() {
    return {{"eddy_currents", {.mass = {0, 1e-2}, .inner_mass = {0, 100}}, 60},
            {"skin_effect", {.mass = 1e-2, .inner_mass = {0, 2000}}, 60},
            {"triangles", {.cells = 40, .dimensions = 2, .mass = {0, 1}, .inner_mass = {0, 1000}}, 60},
            {"waves", {.cells = 12, .mass = {-60, 6}, .inner_mass = {-100, 10}}, 200},
            {"waves_of_the_other_sign", {.cells = 12, .mass = {-60, -6}, .inner_mass = {-100, -10}}, 200}};
}

TEST_EACH(LongAmsSolves, ComplexSymmetricSystems, given, complex_cases()) {
    const EdgeSystem system = edge_system(given.problem);
    const Ams ams = ams_for(system);
    for (const SolverOptions& options :
         {SolverOptions(Cocg{.preconditioner = ams}), SolverOptions(Cocr{.preconditioner = ams}),
          SolverOptions(Gmres{.preconditioner = ams, .restart = 100})})
        expect_right_within(given.iterations, system, options, complex_double);
}

std::vector<EdgeCase> singular_cases() {
    return {{"floating_conductor", {.mass = 0, .inner_reluctivity = 1e-2}, 40},
            {"cavity", {.walls = Walls::identity, .inner_mass = 0}, 40},
            {"magnetostatics", {.mass = 0, .inner_mass = 0}, 40},
            {"free_magnetostatics", {.walls = Walls::free, .mass = 0, .inner_mass = 0}, 40},
            {"triangles", {.cells = 40, .dimensions = 2, .mass = 0}, 40}};
}

/// The solution is not unique, so this checks what is: its error's energy. It must not drift along the
/// kernel.
TEST_EACH(AmsSolves, SystemsWithRegionsThatDoNotConduct, given, singular_cases()) {
    const EdgeSystem system = edge_system(given.problem);
    const Block x = random_block({system.matrix.rows(), 1});
    const Block b = system.matrix * x;
    const Solution solution = solver_for(system.matrix, Cg{.preconditioner = ams_for(system)}).solve(b);
    EXPECT_TRUE(solves(solution, real_double, system.matrix, b));
    EXPECT_LE(solution.result.iterations, given.iterations);
    const Block error = solution.x - x;
    EXPECT_LT(std::abs(dot(error, system.matrix * error)), 1e-12 * std::abs(dot(x, b)));
    EXPECT_LT(norm(solution.x), 10 * norm(x));
}

TEST_EACH(AmsSolves, InEachValueType, type, value_types()) {
    const EdgeSystem system = edge_system({.mass = type.scalar(10, 10), .inner_mass = type.scalar(10, 100)});
    EXPECT_TRUE(converges_within(40, system.matrix, Gmres{.preconditioner = ams_for(system)}, type));
}

Index cg_iterations(const EdgeSystem& system, const Ams& options) {
    const SolveResult result =
        solver_for(system.matrix, Cg{.preconditioner = options}).solve(source_for(system)).result;
    EXPECT_TRUE(result.converged()) << result;
    return result.iterations;
}

TEST(AmsSolves, InIterationsThatHardlyGrow) {
    const EdgeSystem coarse = edge_system({.cells = 16, .dimensions = 2});
    const EdgeSystem fine = edge_system({.cells = 96, .dimensions = 2});
    EXPECT_LE(cg_iterations(fine, ams_for(fine)), cg_iterations(coarse, ams_for(coarse)) * 3 / 2);
}

TEST(AmsSolves, AlikeInAnyUnitsAndNumbering) {
    const EdgeSystem plain = edge_system({.mass = 1e-2});
    const std::vector<Index> edges = random_order(plain.matrix.rows(), 1);
    const std::vector<Index> vertices = random_order(plain.gradient.columns, 2);
    EdgeSystem other{-1e12 * permuted(plain.matrix, edges, edges), permuted(plain.gradient, edges, vertices),
                     plain.coordinates};
    for (Index k = 0; k < std::ssize(vertices); ++k) {
        for (const Index axis : {0, 1, 2})
            other.coordinates(k, axis) = 1e-6 * plain.coordinates(vertices[k], axis) + 1e-3;
    }
    EXPECT_LE(cg_iterations(other, ams_for(other)), cg_iterations(plain, ams_for(plain)) + 4);
}

TEST(AmsSolves, WithoutTheWallsVerticesInTheGradient) {
    EdgeSystem system = edge_system({});
    system.gradient = edited(system.gradient, [&](Index /*edge*/, Index vertex, Scalar value) {
        const auto is_inside = [&](Index axis) {
            return std::abs(system.coordinates(vertex, axis) - 0.5) < 0.499;
        };
        return is_inside(0) && is_inside(1) && is_inside(2) ? value : 0;
    });
    EXPECT_LE(cg_iterations(system, ams_for(system)), 40);
}

TEST(AmsSolves, WithTheSolversAndSweepsThatAreNamed) {
    const EdgeSystem system = edge_system({});
    Ams options = ams_for(system);
    const Index usual = cg_iterations(system, options);
    options.sweeps = 1;
    EXPECT_GT(cg_iterations(system, options), usual);
    for (const auto solver : {&Ams::gradient_solver, &Ams::vector_solver}) {
        options = ams_for(system);
        options.*solver = Jacobi{};
        const Index weak = cg_iterations(system, options);
        options.*solver = Direct{};
        EXPECT_LT(cg_iterations(system, options), weak);
        options.*solver = Cg{.stop = {.tolerance = 1e-6}, .preconditioner = Jacobi{}};
        EXPECT_LT(cg_iterations(system, options), weak);
    }
}

TEST(AmsOperator, IsSymmetricAndDefinite) {
    const EdgeSystem system = edge_system({.cells = 4, .walls = Walls::identity, .mass = 1e-2});
    const AnyOperator inverse = inverse_for(system.matrix, in_working_precision(ams_for(system)));
    const Block unit = identity(system.matrix.rows());
    const Block m = inverse.times(unit);
    for (Index i = 0; i < m.size.rows; ++i) {
        for (Index j = 0; j < i; ++j)
            ASSERT_LE(std::abs(m(i, j) - m(j, i)), 1e-8 * std::sqrt(std::abs(m(i, i) * m(j, j))));
    }
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
        const Block r = system.matrix * random_block({m.size.rows, 1}, false, seed);
        EXPECT_GT(dot(r, m * r).real(), 0);
    }
}

TEST_EACH(AmsOperator, HasItsAdjointForAnyMatrix, type, (std::vector{real_double, complex_double})) {
    EdgeSystem system = edge_system({.mass = type.scalar(50, 20), .inner_mass = 50});
    system.matrix = edited(system.matrix, [](Index row, Index column, Scalar value) {
        return column < row ? 0.99 * value : value;
    });
    const AnyOperator inverse = inverse_for(system.matrix, in_working_precision(ams_for(system)), type);
    const Block u = random_block({system.matrix.rows(), 11}, type.complex, 1);
    const Block v = random_block(u.size, type.complex, 2);
    const Block mv = inverse.times(v);
    EXPECT_LT(std::abs(dot(u, mv) - dot(inverse.adjoint_times(u), v)), 1e-10 * norm(u) * norm(mv));
    EXPECT_TRUE(near(inverse.times(v.column(9)), mv.column(9), 1e-10));
}

/// The new values switch conductors on and off, and fix the walls.
TEST(AmsOperator, FollowsARefresh) {
    const std::vector<EdgeProblem> steps{{.walls = Walls::free, .mass = 0},
                                         {.walls = Walls::free, .inner_mass = 1e4},
                                         {.walls = Walls::identity, .inner_mass = 0}};
    const EdgeSystem first = edge_system(steps.back());
    const AnyCsr matrix(exec(), real_double, first.matrix);
    const AnySolver solver(exec(), matrix, Cg{.preconditioner = ams_for(first)});
    for (const EdgeProblem& step : steps) {
        const Matrix values = edge_system(step).matrix;
        matrix.write_values(values);
        solver.refresh();
        EXPECT_TRUE(solves_within(40, solver, values, reachable_rhs(values)));
    }
}

TEST(AmsOperator, AgreesWithTheReferenceAndRepeats) {
    const EdgeSystem system = edge_system({.cells = 96, .dimensions = 2, .mass = 100});
    const Block x = random_block({system.matrix.rows(), 2});
    const auto result_on = [&](const Executor& where) {
        return any_preconditioner(where, AnyCsr(where, real_double, system.matrix),
                                  in_working_precision(ams_for(system, where)))
            .times(x);
    };
    const Block result = result_on(fresh_executor({.threads = 3}));
    EXPECT_TRUE(same_bits(result, result_on(fresh_executor({.threads = 1}))));
    EXPECT_TRUE(near(result, result_on(make_executor("reference")), 1e-6));
}

TEST(AmsOperator, SurvivesARefreshThatRunsOutOfMemory) {
    const EdgeSystem system = edge_system({.cells = 4});
    refuse_each_allocation([&](const Executor& where) {
        const AnySolver solver(where, AnyCsr(where, real_double, system.matrix),
                               Cg{.preconditioner = ams_for(system, where)});
        return Trial{
            [=] { solver.refresh(); },
            [=, &system] { EXPECT_TRUE(solves_within(30, solver, system.matrix, source_for(system))); }};
    });
}

}  // namespace
}  // namespace hornbeam::test
