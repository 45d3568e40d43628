#include <atomic>
#include <cmath>

#include "test/support/suite.hpp"
#include "test/support/threads.hpp"

namespace hornbeam::test {
namespace {

TEST(Executor, DescribesItself) {
    EXPECT_NE(exec().description(), "");
    EXPECT_EQ(exec().is_host(), exec().name() == "reference" || exec().name() == "omp");
    EXPECT_EQ(exec().is_host(), exec() == host());
    EXPECT_EQ(exec().is_host(), exec().stream() == nullptr);
    EXPECT_EQ(exec().is_host(), exec().shares_memory_with(make_executor("reference")));
    EXPECT_TRUE(exec().shares_memory_with(fresh_executor()));
    EXPECT_NE(exec(), fresh_executor());
    EXPECT_EQ(host().master(), host());
    EXPECT_EQ(fresh_executor({.threads = 3}).threads(), host().name() == "reference" ? 1 : 3);
}

TEST(Executor, PrintsNothing) {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const Executor executor = fresh_executor();
    const AnySolver solver(executor, csr(executor, from_rows({{0, 1}, {-1, 0}})), Cg{});
    const bool converged = solver.solve({1, 2}).result.converged();
    executor.synchronize();
    const std::string printed =
        testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr();
    EXPECT_FALSE(converged);
    EXPECT_EQ(printed, "");
}

// Enough rows for every thread to get some.
constexpr Index large = 70'001;

TEST_EACH(Repeatable, SumsForAnyThreadCount, type, value_types()) {
    const Block u = std::sqrt(0.7) * random_block({large, 2}, type.complex, 1);
    const Block v = std::sqrt(0.3) * random_block({large, 2}, type.complex, 2);
    const auto sums = [&](int threads) -> Block {
        const Executor executor = fresh_executor({.threads = threads});
        const AnyDense left(executor, type, u);
        const AnyDense right(executor, type, v);
        return {left.dot(right), left.column_dots(right).at(1), left.norm(), left.column_norms().at(1)};
    };
    const Block expected = sums(1);
    for (const int threads : {2, 3, 7})
        EXPECT_TRUE(same_bits(sums(threads), expected)) << threads << " threads";
}

TEST_EACH(Repeatable, SolvesForAnyThreadCount, recipe, common(methods())) {
    const Matrix model = grid(large);
    const Block b = random_block({large, 1});
    const auto solve = [&](int threads) {
        return recipe.solver(fresh_executor({.threads = threads}), model).solve(b, {.tolerance = 1e-2});
    };
    const Solution expected = solve(1);
    EXPECT_TRUE(solves(expected, real_double, model, b, 1e-2));
    for (const int threads : {2, 7}) {
        const Solution solution = solve(threads);
        EXPECT_TRUE(same_bits(solution.x, expected.x)) << threads << " threads";
        EXPECT_EQ(solution.result.final_residual, expected.result.final_residual);
    }
}

TEST_EACH(Repeatable, SolvesAgainAndAgain, recipe, typed_methods()) {
    const AnySolver solver = recipe.solver(exec(), recipe.easy_grid(1001));
    const Block b = random_block({1001, 1}, recipe.type.complex);
    const Solution first = solver.solve(b);
    for (int round = 0; round < 3; ++round) {
        EXPECT_TRUE(solver.solve(random_block({1001, round + 1}, recipe.type.complex, 9)).result.converged());
        EXPECT_TRUE(same_bits(solver.solve(b).x, first.x));
    }
}

TEST_EACH(Threads, EachWithItsOwnSolverOnOneMatrix, recipe, common(methods())) {
    const Matrix model = grid(2003);
    const AnyCsr matrix(exec(), real_double, model);
    const AnyPacked packed(exec(), matrix);
    const Block b = random_block({2003, 1});
    for (const AnyOperator& shared : {AnyOperator(matrix), AnyOperator(packed)}) {
        const Solution alone = AnySolver(exec(), shared, recipe.options).solve(b);
        in_threads(8, [&](int) {
            for (int round = 0; round < 2; ++round) {
                EXPECT_TRUE(same_bits(AnySolver(exec(), shared, recipe.options).solve(b).x, alone.x));
            }
        });
    }
}

TEST(Threads, ShareOperatorsAndAnExecutor) {
    const Executor executor = fresh_executor();
    const Matrix model = grid(2003, false, Symmetry::general);
    {
        const AnyCsr matrix(executor, real_double, model);
        const std::vector<AnyOperator> operators{matrix, AnyPacked(executor, matrix),
                                                 matrix_free(executor, real_double, model)};
        in_threads(8, [&](int number) {
            const Block x = random_block({2003, 1}, false, number);
            const Block product = model * x;
            for (int round = 0; round < 15; ++round) {
                const AnyDense y = poisoned(host(), real_double, x.size, Arrangement::framed_rows);
                operators[round % 3].apply(2, dense(host(), x), 0, y);
                EXPECT_TRUE(equal(y.read(), 2 * product));
                EXPECT_EQ(dense(executor, x).dot(dense(executor, product)), dot(x, product).real());
            }
            EXPECT_TRUE(equal(matrix.adjoint_times(x), adjoint(model) * x));
        });
    }
    EXPECT_EQ(executor.memory_in_use(), 0);
}

TEST_EACH(Threads, AllOnOneSolverGetAnswersOrErrors, recipe, common(methods())) {
    const Matrix model = grid(2003);
    const AnySolver solver = recipe.solver(exec(), model);
    std::atomic<int> answers = 0;
    in_threads(8, [&](int number) {
        const Block b = random_block({2003, 1}, false, number);
        for (int round = 0; round < 5; ++round) {
            const auto refusal = message_of<InvalidInput>([&] {
                EXPECT_TRUE(solves(solver.solve(b), real_double, model, b));
                ++answers;
            });
            EXPECT_TRUE(!refusal || mentions(*refusal, {"solver"})) << refusal.value_or("");
        }
    });
    EXPECT_GT(answers, 0);
}

TEST(Threads, SolverEnteredTwiceThrowsAndGoesOn) {
    const Csr<double> matrix = csr(exec(), small::t());
    const AnySolver solver(exec(), matrix, Cg{});
    int intrusions = 0;
    const auto intrude = [&](int) {
        EXPECT_ERROR(InvalidInput, solver.solve(small::b()));
        EXPECT_ERROR(InvalidInput, solver.times(small::b()));
        EXPECT_ERROR(InvalidInput, solver.refresh());
        EXPECT_ERROR(InvalidInput, solver.rebuild());
        EXPECT_ERROR(InvalidInput, solver.set_matrix(matrix));
        ++intrusions;
    };
    const Stop stop{.criterion = [&](const Iteration&) {
        intrude(0);
        in_threads(1, intrude);
        return false;
    }};
    EXPECT_TRUE(finds(solver.solve(small::b(), stop), real_double, small::x()));
    EXPECT_GT(intrusions, 0);
}

}  // namespace
}  // namespace hornbeam::test
