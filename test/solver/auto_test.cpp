#include "test/support/preconditioner_suite.hpp"

namespace hornbeam::test {
namespace {

template <class Method, class Inner>
bool is(const SolverOptions& options) {
    return options.get_if<Method>() != nullptr && options.preconditioner().get_if<Inner>() != nullptr;
}

/// Large enough for multigrid to be quicker than factors, on any executor.
Matrix cube(Boundary boundary = Boundary::dirichlet) { return laplacian({26, 26, 26}, boundary); }

/// A limit that rules out Jacobi, which a small solid would get first.
Auto briefly() { return {.stop = {.max_iterations = 999}}; }

/// Symmetric with a positive diagonal, but far from definite.
Matrix waves() { return shifted(cube(), -1.3); }

/// Solves, and then again with the JSON of the decision.
Decision solve_and_reproduce(const Matrix& matrix, const Auto& options = {}, ValueType type = real_double) {
    const Block b = reachable_rhs(matrix, type);
    const AnySolver solver = solver_for(matrix, options, type);
    const Solution solution = solver.solve(b);
    EXPECT_TRUE(solves(solution, type, type.rounded(matrix), b));
    const Decision decision = decision_of(solver);
    const SolverOptions read_back = options_from_json(to_json(decision.options));
    EXPECT_TRUE(same_bits(solver_for(matrix, read_back, type).solve(b).x, solution.x)) << to_json(decision);
    return decision;
}

TEST_EACH(Automatic, ChoosesFromTheMatrix, type, value_types()) {
    const auto choice = [&](const Matrix& matrix) { return solve_and_reproduce(matrix, {}, type); };
    EXPECT_TRUE((is<Cg, Jacobi>(choice(shifted(grid(2000, type.complex), 20)).options)));
    EXPECT_TRUE((is<Gmres, Direct>(choice(laplacian({9, 9})).options)));
    if (exec().is_host()) {
        EXPECT_TRUE((is<Gmres, Direct>(choice(laplacian({50, 50})).options)));
    }
    EXPECT_TRUE((is<Cg, Jacobi>(choice(-1 * cube()).options)));
    EXPECT_TRUE((is<Cg, Amg>(choice(-1 * laplacian({32, 32, 32})).options)));
    const Matrix skewed = edited(cube(), [](Index row, Index column, Scalar value) {
        return row == column ? value : value * (row < column ? 0.8 : 1.2);
    });
    EXPECT_TRUE((is<Gmres, Amg>(choice(skewed).options)));
    const Decision saddle = choice(stokes(20));
    EXPECT_TRUE((is<Gmres, Direct>(saddle.options)));
    EXPECT_TRUE(mentions(saddle.reason, {"symmetric", "zeros on its diagonal"}));
    if (!type.complex) return;
    const Decision damped = choice(shifted(square_laplacian(), {1, 3}));
    EXPECT_TRUE((is<Cocr, Jacobi>(damped.options)));
    EXPECT_TRUE(mentions(damped.reason, {"complex symmetric"}));
}

TEST_EACH(Automatic, SeesSymmetryThroughRoundingAndScaling, type, value_types()) {
    Matrix matrix = badly_scaled(grid(1500, type.complex), 20, true);
    for (std::size_t k = 0; k < matrix.values.size(); k += 3) matrix.values[k] *= 1 + 2 * type.epsilon();
    EXPECT_TRUE(mentions(decision_of(solver_for(matrix, Auto{}, type)).reason, {"symmetric or Hermitian"}));
    matrix = grid(1500, type.complex);
    matrix.entry(700, 701) *= 1.1;
    EXPECT_TRUE(mentions(decision_of(solver_for(matrix, Auto{}, type)).reason, {"nonsymmetric"}));
}

TEST(Automatic, IsTheDefault) {
    const auto solver = make_solver(csr(exec(), small::t()));
    EXPECT_NE(solver.options().get_if<Auto>(), nullptr);
    EXPECT_TRUE((is<Cg, Jacobi>(solver.decision().options)));
    EXPECT_TRUE((is<Cg, None>(make_solver(csr(exec(), small::t()), Cg{}).decision().options)));
}

TEST(Automatic, LeavesAMethodThatStallsAndStaysWithTheNext) {
    const Matrix matrix = waves();
    const Decision decision = solve_and_reproduce(matrix, briefly());
    ASSERT_EQ(decision.abandoned.size(), 1);
    EXPECT_TRUE((is<Cg, Amg>(decision.abandoned[0].options)));
    EXPECT_LT(decision.abandoned[0].iterations, 300);
    EXPECT_TRUE(
        mentions(to_json(decision), {R"("abandoned":[{"solver":{"method":"cg")", R"("reason":"the matrix)"}));

    const AnySolver solver = solver_for(matrix, briefly());
    const Convergence history;
    solver.add_logger(history);
    const Block b = reachable_rhs(matrix);
    const SolveResult first = solver.solve(b).result;
    EXPECT_GT(first.iterations, decision.abandoned[0].iterations);
    EXPECT_EQ(std::ssize(history.residual_norms()), first.iterations + 1);
    EXPECT_DOUBLE_EQ(first.initial_residual, norm(b));
    EXPECT_TRUE(solves_within(2, solver, matrix, reachable_rhs(matrix, real_double, 10)));
}

TEST(Automatic, ASmallSolidGetsMultigridIfJacobiIsSlowOrTheLimitIsLow) {
    const Matrix easy = cube();
    const AnySolver solver = solver_for(easy, Auto{});
    EXPECT_TRUE(solver.solve(reachable_rhs(easy), {.max_iterations = 30}).result.converged());
    EXPECT_TRUE((is<Cg, Amg>(decision_of(solver).options)));

    // Some links are a million times as stiff as the others.
    Matrix layered = edited(easy, [](Index row, Index column, Scalar value) {
        return std::min(row, column) * 7919 % 5 == 0 && std::abs(row - column) <= 26 ? 1e6 * value : value;
    });
    for (Index row = 0; row < layered.rows(); ++row) layered.entry(row, row) = 0;
    const Block sums = layered * Block(Size{layered.rows(), 1}, 1);
    for (Index row = 0; row < layered.rows(); ++row) layered.entry(row, row) = 1e-3 - sums(row);
    const Decision decision = solve_and_reproduce(layered);
    ASSERT_FALSE(decision.abandoned.empty());
    EXPECT_TRUE((is<Cg, Jacobi>(decision.abandoned[0].options)));
    EXPECT_LE(decision.abandoned[0].iterations, 300);
}

TEST(Automatic, KeepsToTheCallersLimits) {
    const Matrix matrix = waves();
    const Block b = reachable_rhs(matrix);
    const Solution limited = solver_for(matrix, Auto{}).solve(b, {.max_iterations = 3});
    EXPECT_TRUE(truthful(limited, real_double, matrix, b));
    EXPECT_EQ(limited.result.status, Status::max_iterations);
    EXPECT_EQ(limited.result.iterations, 3);
    EXPECT_EQ(solver_for(matrix, Auto{}).solve(b, {.time_limit = 0}).result.status, Status::time_limit);
    const SolveResult stopped =
        solver_for(matrix, Auto{})
            .solve(b, {.criterion = [](const Iteration& now) { return now.number == 2; }})
            .result;
    EXPECT_EQ(stopped.status, Status::stopped);
    EXPECT_EQ(stopped.iterations, 2);
}

TEST(Automatic, KeepsToItsMemoryBudget) {
    const Matrix matrix = laplacian({20, 20, 20});
    const Index bytes = 12 * std::ssize(matrix.values);
    EXPECT_TRUE((is<Cg, Ic>(solve_and_reproduce(matrix, {.memory_budget = 3 * bytes}).options)));
    EXPECT_TRUE((is<Cg, Jacobi>(solve_and_reproduce(matrix, {.memory_budget = bytes}).options)));
}

TEST(Automatic, ChoosesAgainWhenTheValuesCallForIt) {
    const Matrix elliptic = cube();
    const AnyCsr matrix(exec(), real_double, elliptic);
    const AnySolver solver(exec(), matrix, briefly());
    const Matrix skewed = edited(
        elliptic, [](Index row, Index column, Scalar value) { return row < column ? 0.5 * value : value; });
    for (const Matrix& now :
         {elliptic, skewed, shifted(elliptic, -6.01), -1 * badly_scaled(elliptic, 8, true), elliptic}) {
        matrix.write_values(now);
        EXPECT_TRUE(solves_within(600, solver, now, reachable_rhs(now)));
    }
    EXPECT_TRUE((is<Cg, Amg>(decision_of(solver).options)));
}

TEST(Automatic, IsNotFooledByPenaltyRows) {
    for (const Index rows : {100, 3000}) {
        Matrix matrix = tridiagonal(rows, 2);
        Block b(Size{rows, 1});
        b(0) = b(rows - 1) = matrix.entry(0, 0) = matrix.entry(rows - 1, rows - 1) = 1e30;
        const AnySolver solver = solver_for(matrix, Auto{});
        for (int repeat = 0; repeat < 2; ++repeat) {
            const Solution solution = solver.solve(b);
            EXPECT_TRUE(solves(solution, real_double, matrix, b));
            EXPECT_TRUE(near(solution.x, Block(b.size, 1), 1e-4));
            EXPECT_EQ(solution.result.warning, "");
            EXPECT_TRUE(same_bits(solver_for(matrix, decision_of(solver).options).solve(b).x, solution.x));
        }
    }
}

TEST(Automatic, MovesOnWhenOnlyPenaltyRowsConverge) {
    Matrix matrix = waves();
    for (Index row = 0; row < matrix.rows(); row += 97) matrix.entry(row, row) = 1e30;
    const Block ones(Size{matrix.rows(), 1}, 1);
    const Block b = matrix * ones;
    const AnySolver solver = solver_for(matrix, Auto{});
    const Solution solution = solver.solve(b);
    EXPECT_TRUE(solves(solution, real_double, matrix, b));
    EXPECT_TRUE(near(solution.x, ones, 1e-6));
    EXPECT_TRUE(same_bits(solver_for(matrix, decision_of(solver).options).solve(b).x, solution.x));
}

TEST(Automatic, KeepsTheLimitOfOneCallOutOfItsDecision) {
    const AnySolver solver = solver_for(waves(), Auto{});
    EXPECT_EQ(solver.solve(reachable_rhs(waves()), {.max_iterations = 2}).result.iterations, 2);
    EXPECT_EQ(decision_of(solver).options.stop().max_iterations, 10'000);
}

TEST(Automatic, SaysSoWhenNothingHelps) {
    // Its null vector is not a constant.
    const Matrix singular = badly_scaled(square_laplacian(Boundary::neumann), 2, true);
    const Block inconsistent(Size{singular.rows(), 1}, 1);
    // The second budget leaves no room for exact factors.
    for (const Auto& options : {Auto{}, Auto{.memory_budget = 120 * std::ssize(singular.values)}}) {
        const AnySolver solver = solver_for(singular, options);
        const Solution solution = solver.solve(inconsistent);
        EXPECT_TRUE(truthful(solution, real_double, singular, inconsistent));
        EXPECT_FALSE(solution.result.converged());
        EXPECT_LE(solution.result.relative_residual, 1 + 1e-12);
        EXPECT_TRUE(mentions(solution.result.message,
                             {options.memory_budget ? "may be singular" : "depends on other rows"}));
        EXPECT_EQ(decision_of(solver).abandoned.size() >= 3, options.memory_budget.has_value());
        // That was the fault of b, and should not cost the next solve its method.
        EXPECT_TRUE(solves_within(200, solver, singular, reachable_rhs(singular)));
    }

    const Matrix matrix = square_laplacian();
    const AnySolver demanding = solver_for(matrix, Auto{});
    const SolveResult result = demanding.solve(inconsistent, {.tolerance = 1e-17}).result;
    EXPECT_EQ(result.status, Status::stagnated);
    EXPECT_LT(result.relative_residual, 1e-11);
    EXPECT_LE(decision_of(demanding).abandoned.size(), 2);
}

TEST(Automatic, TakesCallbacksAndServesAsAPreconditioner) {
    for (const Matrix& matrix : {laplacian({15, 15}), circulation(15, 1)}) {
        const AnySolver solver(exec(), matrix_free(host(), real_double, matrix), Auto{});
        EXPECT_TRUE(solves_within(200, solver, matrix, reachable_rhs(matrix)));
        EXPECT_TRUE(converges_within(2, matrix, Gmres{.preconditioner = Auto{}}));
    }
}

TEST(Automatic, ServesInsideRefinementAndFollowsTheMatrix) {
    const Matrix elliptic = cube();
    const AnyCsr matrix(exec(), real_double, elliptic);
    const AnySolver solver(exec(), matrix, Ir{});
    const Matrix skewed = edited(
        elliptic, [](Index row, Index column, Scalar value) { return row < column ? 0.2 * value : value; });
    for (const Matrix& now : {elliptic, skewed}) {
        matrix.write_values(now);
        EXPECT_TRUE(solves_within(4, solver, now, reachable_rhs(now)));
    }
    EXPECT_TRUE(converges_within(4, stokes(20), Ir{}));
}

TEST(Automatic, TakesFactorsOnceTheyPayForTheRightHandSides) {
    const Matrix matrix = laplacian({24, 24, 24});
    const AnyCsr stored(exec(), real_double, matrix);
    const AnySolver solver(exec(), stored, briefly());
    const Block b = reachable_rhs(matrix);
    EXPECT_TRUE(solves(solver.solve(b), real_double, matrix, b));
    EXPECT_TRUE((is<Cg, Amg>(decision_of(solver).options)));
    for (int repeat = 0; repeat < 40 && !is<Gmres, Direct>(decision_of(solver).options); ++repeat)
        EXPECT_TRUE(solves(solver.solve(b), real_double, matrix, b));
    EXPECT_TRUE(solves_within(3, solver, matrix, b));

    // Factors stay for the next values, but not once these have served only one solve.
    const Matrix stiffer = 2 * matrix;
    stored.write_values(3 * matrix);
    EXPECT_TRUE(solves_within(3, solver, 3 * matrix, b));
    stored.write_values(stiffer);
    EXPECT_TRUE(solves(solver.solve(b), real_double, stiffer, b));
    EXPECT_TRUE((is<Cg, Amg>(decision_of(solver).options)));
    EXPECT_TRUE(solves_within(3, solver, stiffer, reachable_rhs(stiffer, real_double, 64)));
}

TEST(Automatic, StaysWithASlowMultigridWhereNothingIsQuicker) {
    const Matrix matrix = shifted(cube(), -0.25);
    const Index bytes = 12 * std::ssize(matrix.values);
    const AnySolver solver = solver_for(matrix, Auto{.stop = briefly().stop, .memory_budget = 6 * bytes});
    EXPECT_TRUE(solves_within(600, solver, matrix, reachable_rhs(matrix)));
    EXPECT_TRUE((is<Cg, Amg>(decision_of(solver).options)));
}

TEST(Automatic, ChecksHintsThatItDoesNotUse) {
    const Matrix matrix = laplacian({5, 5});
    const Dense<double> points(exec(), {25, 4});
    const Array<int> labels(exec(), std::vector<int>(24));
    EXPECT_ERROR(InvalidInput, solver_for(matrix, Auto{.fields = labels}), "fields has 24 rows");
    EXPECT_ERROR(InvalidInput, solver_for(matrix, Auto{.coordinates = points}), "2 or 3");
    EXPECT_ERROR(InvalidInput, solver_for(matrix, Auto{.discrete_gradient = csr(exec(), matrix)}),
                 "coordinates");
}

/// Adds `load` to rows [first, first + count) of every column.
Block with_load(Block b, Index first, Index count, Scalar load) {
    for (Index row = first; row < first + count; ++row) b(row) += load;
    return b;
}

TEST_EACH(Automatic, FindsTheLeastSquaresSolutionOfFloatingParts, type, value_types()) {
    const Matrix part = laplacian({12, 12, 12}, Boundary::neumann);
    const Index rows = part.rows();
    const Scalar load = type.complex ? Scalar{0.01, -0.02} : 0.01;
    for (const Boundary other : {Boundary::neumann, Boundary::dirichlet}) {
        const Matrix matrix = side_by_side(laplacian({40, 30}, other), part);
        const Block consistent = reachable_rhs(matrix, type);
        const Block b = with_load(consistent, 1200, rows, load);
        const Solution solution = solver_for(matrix, Auto{}, type).solve(b);
        EXPECT_EQ(solution.result.status, Status::stagnated);
        EXPECT_TRUE(mentions(solution.result.message, {"nullspace", "least-squares"}));
        EXPECT_TRUE(truthful(solution, type, matrix, b));
        const double share = std::abs(load) * std::sqrt(static_cast<double>(rows)) / norm(b);
        EXPECT_NEAR(solution.result.nullspace_share, share, 1e-3 * share);
        EXPECT_TRUE(near(matrix * solution.x, consistent, 1e3 * std::sqrt(type.epsilon()) * share));
        if (other == Boundary::neumann) {
            EXPECT_LT(solution.result.iterations, 30);
        }
    }
}

TEST(Automatic, AcceptsAnInconsistencyWithinTheTolerance) {
    const Matrix matrix = cube(Boundary::neumann);
    const Block consistent = reachable_rhs(matrix);
    const double unit = norm(consistent) / std::sqrt(static_cast<double>(matrix.rows()));
    const AnySolver solver = solver_for(matrix, Auto{});
    EXPECT_TRUE(solves_within(30, solver, matrix, with_load(consistent, 0, matrix.rows(), 5e-9 * unit)));
    EXPECT_FALSE(solver.solve(with_load(consistent, 0, matrix.rows(), 2e-8 * unit)).result.converged());
}

TEST(Automatic, SeesFloatingPartsJoin) {
    constexpr Index rows = 40;
    const auto path = [](double valve) {
        Matrix matrix = laplacian({rows}, Boundary::neumann);
        matrix.entry(19, 20) = matrix.entry(20, 19) = -valve;
        matrix.entry(19, 19) = matrix.entry(20, 20) = 1 + valve;
        return matrix;
    };
    const AnyCsr matrix(exec(), real_double, path(0));
    const AnySolver solver(exec(), matrix, Auto{});
    Block through(Size{rows, 1});
    through(0) = 1;
    through(rows - 1) = -1;
    EXPECT_FALSE(solver.solve(through).result.converged());
    matrix.write_values(path(1));
    EXPECT_TRUE(solves(solver.solve(through), real_double, path(1), through));
}

TEST(Automatic, FindsTheConstantPressureOfAnEnclosedFlow) {
    // Fluxes between the cells of a tube with closed ends, and then the cells' pressures.
    constexpr Index fluxes = 30;
    std::vector<std::vector<Scalar>> rows(2 * fluxes + 1, std::vector<Scalar>(2 * fluxes + 1));
    for (Index i = 0; i < fluxes; ++i) {
        rows[i][i] = 2;
        rows[i][fluxes + i] = rows[fluxes + i][i] = -0.3;
        rows[i][fluxes + i + 1] = rows[fluxes + i + 1][i] = 0.3;
    }
    const Matrix matrix = from_rows(rows);
    const Block consistent = reachable_rhs(matrix);
    const Solution solution =
        solver_for(matrix, Auto{}).solve(with_load(consistent, fluxes, fluxes + 1, 1e-5));
    EXPECT_TRUE(mentions(solution.result.message, {"least-squares"}));
    EXPECT_TRUE(near(matrix * solution.x, consistent, 1e-7));
}

TEST(Automatic, TakesNoDriftOfANonsymmetricSystemForConvergence) {
    const Matrix matrix =
        edited(laplacian({20, 20, 20}, Boundary::neumann),
               [](Index row, Index, Scalar value) { return value / (1 + static_cast<double>(row) / 4000); });
    const Block b = with_load(reachable_rhs(matrix), 0, matrix.rows(), 1e-6);
    for (const SolverOptions& options :
         {SolverOptions(Auto{}), SolverOptions(Direct{}), SolverOptions(Gmres{.preconditioner = Amg{}})})
        EXPECT_FALSE(solver_for(matrix, options).solve(b, {.max_iterations = 200}).result.converged());
}

TEST(Automatic, LetsNoLargePartHideOneWithoutASolution) {
    const Matrix small_part = laplacian({5, 5}, Boundary::neumann);
    const Matrix matrix = side_by_side(1e-9 * small_part, laplacian({12, 12, 12}, Boundary::neumann));
    const Block b = with_load(reachable_rhs(matrix), 0, 25, 3e-8);
    EXPECT_FALSE(solver_for(matrix, Auto{}).solve(b).result.converged());
}

TEST(LongAutomatic, SolvesALargeSaddlePointInLittleMemory) {
    const Matrix flow = stokes(440);
    const AnySolver solver = solver_for(flow, Auto{.memory_budget = 150 * std::ssize(flow.values)});
    EXPECT_TRUE(solves_within(150, solver, flow, reachable_rhs(flow)));
    EXPECT_TRUE((is<Gmres, FieldSplit>(decision_of(solver).options)));
}

}  // namespace
}  // namespace hornbeam::test
