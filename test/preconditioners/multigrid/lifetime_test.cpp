// A hierarchy over time: new values, repetition, threads and memory.

#include "test/preconditioners/multigrid/suite.hpp"
#include "test/support/allocations.hpp"
#include "test/support/threads.hpp"

namespace hornbeam::test {
namespace {

/// Of the pattern of square_laplacian(), with a coefficient that grows a hundredfold across the square.
Matrix graded() {
    return diffusion({48, 48},
                     [](Index node, Index) { return std::pow(100, static_cast<double>(node % 48) / 48); });
}

/// Of that pattern too, but it wants other coarse points.
Matrix layered() {
    return diffusion({48, 48}, [](Index, Index axis) { return axis == 0 ? 1 : 1e-3; });
}

TEST_EACH(AmgRefresh, KeepsTheLevelsAndFollowsTheValues, amg, default_and_coarsenings()) {
    for (const Executor& home : {exec(), host()}) {
        const AnyCsr matrix = csr(home, square_laplacian());
        const AnySolver solver(exec(), matrix, Cg{.preconditioner = amg.options});
        const std::vector<Index> rows = level_rows(hierarchy_of(solver));
        for (const Matrix& next :
             {graded(), -1e100 * graded(), shifted(square_laplacian(), 0.5), square_laplacian()}) {
            matrix.write_values(next);
            solver.refresh();
            EXPECT_EQ(level_rows(hierarchy_of(solver)), rows);
            const Block b = reachable_rhs(next);
            EXPECT_TRUE(
                solves_within(cg_for(next, amg.options).solve(b).result.iterations + 5, solver, next, b));
        }
    }
}

TEST_EACH(AmgRefresh, ScalesTheCycleAsTheMatrix, amg, coarsenings()) {
    const Csr<double> matrix = csr(exec(), graded());
    const ApproximateInverse<double> cycle = make_preconditioner(exec(), matrix, amg.options);
    const Block b = random_block({matrix.rows(), 1});
    const Block before = AnyOperator(cycle).times(b);
    AnyCsr(matrix).write_values(-4 * graded());
    cycle.refresh();
    EXPECT_TRUE(near(AnyOperator(cycle).times(b), -0.25 * before, 1e-3));
}

TEST(AmgRefresh, WithTheSameValuesChangesNoBit) {
    const Csr<double> matrix = csr(exec(), graded());
    const auto cycle = make_preconditioner(exec(), matrix, Amg{.precision = Precision::working});
    const Block b = random_block({matrix.rows(), 1});
    const Block before = AnyOperator(cycle).times(b);
    cycle.refresh();
    EXPECT_TRUE(equal(AnyOperator(cycle).times(b), before));
}

TEST(AmgRefresh, SeesSymmetryGoAndComeBack) {
    const AnyCsr matrix = csr(exec(), square_laplacian());
    const AnySolver solver(exec(), matrix, Gmres{.preconditioner = Amg{}});
    for (const Matrix& next : {circulation(48, 2), square_laplacian()}) {
        matrix.write_values(next);
        solver.refresh();
        EXPECT_TRUE(solves_within(50, solver, next, reachable_rhs(next)));
    }
}

TEST_EACH(AmgRefresh, SeesZerosFilled, amg, coarsenings()) {
    const AnyCsr matrix =
        csr(exec(), diffusion({48, 48}, [](Index node, Index) { return node % 48 == 20 ? 0 : 1; }));
    const AnySolver solver(exec(), matrix, Cg{.preconditioner = amg.options});
    matrix.write_values(square_laplacian());
    solver.refresh();
    EXPECT_TRUE(solves_within(80, solver, square_laplacian(), reachable_rhs(square_laplacian())));
}

TEST(AmgRefresh, WithoutItOnlyAPreconditionerLags) {
    const Matrix next = -30 * graded();
    const Block b = reachable_rhs(next);
    for (const auto& [options, most] :
         {std::pair<SolverOptions, Index>{Amg{}, 100}, {Cg{.preconditioner = Amg{}}, 300}}) {
        const AnyCsr matrix = csr(exec(), square_laplacian());
        const AnySolver solver(exec(), matrix, options);
        matrix.write_values(next);
        EXPECT_TRUE(solves_within(most, solver, next, b));
    }
}

TEST_EACH(AmgRefresh, RebuildCoarsensAnew, amg, coarsenings()) {
    const AnyCsr matrix = csr(exec(), square_laplacian());
    const AnySolver solver(exec(), matrix, Cg{.preconditioner = with(amg.options, &Amg::strength, 0.25)});
    const std::vector<Index> rows = level_rows(hierarchy_of(solver));
    matrix.write_values(layered());
    solver.refresh();
    EXPECT_EQ(level_rows(hierarchy_of(solver)), rows);
    const Index stale = iterations_of(solver);

    solver.rebuild();
    EXPECT_NE(level_rows(hierarchy_of(solver)), rows);
    EXPECT_LT(iterations_of(solver), stale);
    const Block b = reachable_rhs(layered());
    EXPECT_TRUE(
        same_bits(solver.solve(b).x, cg_for(layered(), with(amg.options, &Amg::strength, 0.25)).solve(b).x));
}

// As when a time step grows, or contact comes and goes.
TEST_EACH(AmgRefresh, CoarsensAnewOnlyWhereTheLevelsAreOfNoUse, amg, coarsenings()) {
    const Matrix pinned = edited(square_laplacian(), [](Index row, Index column, Scalar value) {
        return row == column && row % 47 == 0 ? 1e12 : value;
    });
    const AnyCsr matrix = csr(exec(), shifted(square_laplacian(), 50));
    const AnySolver solver(exec(), matrix, Cg{.preconditioner = amg.options});
    for (const Matrix& next : {square_laplacian(), pinned, square_laplacian()}) {
        matrix.write_values(next);
        solver.refresh();
        EXPECT_EQ(iterations_of(solver), iterations_of(cg_for(next, amg.options)));
    }
}

TEST(AmgRefresh, OneThatFailsHalfWayIsDoneAgain) {
    const AnyCsr matrix = csr(exec(), square_laplacian());
    const AnySolver solver(exec(), matrix, Gmres{.preconditioner = Amg{.smoother = Smoother::gauss_seidel}});
    const Index usual = iterations_of(solver);
    matrix.write_values(edited(square_laplacian(), [](Index row, Index column, Scalar value) {
        return row == 500 && column == 501 ? -1e100 : value;
    }));
    EXPECT_ERROR(SetupFailed, solver.refresh(), "dwarf");
    matrix.write_values(square_laplacian());
    EXPECT_EQ(iterations_of(solver), usual);
}

TEST_EACH(AmgRefresh, AFailedOneLeavesTheSolverUsable, amg, coarsenings()) {
    const Matrix good = square_laplacian();
    const Block b = reachable_rhs(good);
    Matrix bad = graded();
    bad.entry(1234, 1234) = 0;
    const AnyCsr matrix = csr(exec(), good);
    const AnySolver solver(exec(), matrix, Cg{.preconditioner = amg.options});
    matrix.write_values(bad);
    EXPECT_ERROR(SetupFailed, solver.refresh(), "row 1234");
    EXPECT_ERROR(SetupFailed, solver.rebuild(), "row 1234");
    EXPECT_ERROR(SetupFailed, solver.set_matrix(matrix), "row 1234");
    matrix.write_values(good);
    EXPECT_TRUE(solves_within(40, solver, good, b));
    matrix.write_values(graded());
    solver.refresh();
    EXPECT_TRUE(solves_within(40, solver, graded(), b));
}

struct Outcome {
    std::vector<Index> rows;
    Block x;
};

/// A set-up, a refresh and a few iterations.
Outcome outcome_of(const Executor& executor, const std::string& spec, const Amg& amg) {
    const Csr<double> matrix = generate_problem(executor, spec);
    const AnySolver solver(executor, matrix, Cg{.stop = {.max_iterations = 2}, .preconditioner = amg});
    const Block b(Size{matrix.rows(), 1}, 1);
    const Block first = solver.solve(b).x;
    Dense<double>(matrix.values()).scale(1.1);
    solver.refresh();
    return {level_rows(hierarchy_of(solver)), solver.solve_from(first, b).x};
}

void expect_same(const Outcome& actual, const Outcome& expected) {
    EXPECT_EQ(actual.rows, expected.rows);
    EXPECT_TRUE(same_bits(actual.x, expected.x));
}

TEST_EACH(AmgRepeatable, TenTimes, amg, coarsenings()) {
    const Outcome first = outcome_of(exec(), "unstructured:10", amg.options);
    for (int round = 1; round < 10; ++round)
        expect_same(outcome_of(exec(), "unstructured:10", amg.options), first);
}

TEST_EACH(AmgRepeatable, InEightThreadsAtOnce, amg, coarsenings()) {
    const Matrix model = laplacian({30, 30});
    const AnyCsr matrix = csr(exec(), model);
    const Cg cg{.preconditioner = amg.options};
    const Block b = reachable_rhs(model);
    const Block alone = AnySolver(exec(), matrix, cg).solve(b).x;
    in_threads(8, [&](int) { EXPECT_TRUE(same_bits(AnySolver(exec(), matrix, cg).solve(b).x, alone)); });
}

void expect_same_for_any_thread_count(const std::string& spec, const Amg& amg) {
    const Outcome alone = outcome_of(fresh_executor({.threads = 1}), spec, amg);
    for (const int threads : {2, 7}) {
        SCOPED_TRACE(testing::Message() << spec << " on " << threads << " threads");
        expect_same(outcome_of(fresh_executor({.threads = threads}), spec, amg), alone);
    }
}

TEST_EACH(AmgRepeatable, ForAnyThreadCount, amg, coarsenings()) {
    expect_same_for_any_thread_count("diffusion:20", amg.options);
}

// With enough rows for every thread to get some, also below the finest level.
TEST_EACH(LongAmg, SameBitsForAnyThreadCount, amg, default_and_coarsenings()) {
    if (exec().name() == "reference") GTEST_SKIP() << "the reference executor has no threads";
    expect_same_for_any_thread_count("unstructured:42", amg.options);
    expect_same_for_any_thread_count("poisson:42", with(amg.options, &Amg::smoother, Smoother::gauss_seidel));
    if (amg.name != "default") return;
    expect_same_for_any_thread_count("elasticity:20",
                                     {.near_nullspace = problem_near_nullspace(host(), "elasticity:20")});
}

TEST_EACH(AmgMemory, StaysLevel, amg, coarsenings()) {
    const Executor executor = fresh_executor();
    const Matrix model = laplacian({24, 24});
    const Block b = reachable_rhs(model);
    {
        const AnySolver solver(executor, csr(executor, model), Cg{.preconditioner = amg.options});
        std::vector<Index> held;
        for (int round = 0; round < 5; ++round) {
            solver.rebuild();
            solver.refresh();
            EXPECT_TRUE(solver.solve(b).result.converged());
            hierarchy_of(solver);
            held.push_back(executor.memory_in_use());
        }
        EXPECT_EQ(held, std::vector(5, held[0]));
    }
    EXPECT_EQ(executor.memory_in_use(), 0);
}

TEST(LongAmg, MemoryStaysLevelOverTenThousandSolvers) {
    const Executor executor = fresh_executor();
    const AnyCsr matrix = csr(executor, tridiagonal(3, 4));
    const Index level = executor.memory_in_use();
    const std::vector<Recipe> all = multigrid_recipes();
    for (std::size_t round = 0; round < 10'000; ++round) {
        ASSERT_TRUE(AnySolver(executor, matrix, all[round % all.size()].options)
                        .solve(small::b())
                        .result.converged());
        ASSERT_EQ(executor.memory_in_use(), level) << "round " << round;
    }
}

TEST(AmgMemory, SecondSolveAllocatesNothing) {
    const Matrix model = laplacian({30, 30});
    for (const Cycle cycle : {Cycle::v, Cycle::k}) {
        const Executor executor = fresh_executor();
        const AnySolver solver(executor, csr(executor, model),
                               Cg{.preconditioner = Amg{.cycle = cycle, .coarsest_rows = 20}});
        const Dense<double> b = dense(executor, random_block({900, 3}));
        const Dense<double> x(executor, b.size());
        ASSERT_TRUE(solver.solve(b, x).converged());

        const Array<char> held = ballast(executor);
        const Index before = executor.memory_in_use();
        x.fill(0);
        EXPECT_TRUE(solver.solve(b.column(1), x.column(1)).converged());
        EXPECT_TRUE(solver.solve(b, x).converged());
        EXPECT_EQ(executor.peak_memory(), before);
    }
}

TEST_EACH(AmgMemory, RunningOutAtAnyPointLosesNothing, amg, coarsenings()) {
    const Matrix model = laplacian({12, 12});
    const Matrix changed = shifted(3 * model, 0.1);
    const Cg cg{.preconditioner = with(amg.options, &Amg::coarsest_rows, 8)};
    const Block b = random_block({144, 2});
    const auto expect_solved = [&](const AnySolver& solver, const Matrix& matrix) {
        EXPECT_TRUE(solves_within(30, solver, matrix, b));
    };
    refuse_each_allocation([&](const Executor& executor) -> Trial {
        const auto work = [=] { expect_solved({executor, csr(host(), model), cg}, model); };
        return {work, [] {}};
    });
    for (const auto follow : {&AnySolver::refresh, &AnySolver::rebuild}) {
        refuse_each_allocation([&](const Executor& executor) -> Trial {
            const AnyCsr matrix = csr(host(), model);
            const AnySolver solver(executor, matrix, cg);
            matrix.write_values(changed);
            return {[=] { (solver.*follow)(); }, [=] { expect_solved(solver, changed); }};
        });
    }
}

}  // namespace
}  // namespace hornbeam::test
