#include <gtest/gtest.h>

#include <cmath>
#include <sstream>

#include "benchmark/checks.hpp"
#include "benchmark/peers/peers.hpp"
#include "benchmark/peers/sliced_ell.hpp"
#include "benchmark/plan.hpp"
#include "hornbeam/problems.hpp"

namespace hornbeam::bench {
namespace {

class BenchParts : public testing::Test {
protected:
    [[nodiscard]] Csr<double> generate(const char* spec) const { return generate_problem(exec, spec); }

    /// A contender that claims these seconds for one run, a value for each call, without taking them.
    static Runner claiming(std::vector<double> seconds) {
        return [seconds = std::move(seconds), call = 0U](const Job& job) mutable {
            return Timing{job.repeats * seconds[call++ % seconds.size()]};
        };
    }

    Executor exec = make_executor("reference");
    std::ostringstream out;
    std::ostringstream errors;
    Report report{{}, exec, out, errors};
    Bench bench{{}, exec, report};
};

TEST_F(BenchParts, ARaceScoresTheFastestRoundOfTheFastestSetting) {
    Race race(bench, {"spmv", "A"});
    race.enter("peer", "slow", [] { return claiming({4}); });
    race.enter("peer", "fast", [] { return claiming({1, 5, 2, 3}); });  // The first is the warm-up.
    const std::vector<Score> scores = race.run({.rounds = 3});
    ASSERT_EQ(scores.size(), 1U);
    EXPECT_EQ(scores[0].setting, "fast");
    EXPECT_EQ(scores[0].seconds, 2);
}

TEST_F(BenchParts, ShortWorkIsTimedInBatches) {
    int largest_batch = 0;
    Race race(bench, {"spmv", "A"});
    race.add("quick", [&](const Job& job) {
        largest_batch = std::max(largest_batch, job.repeats);
        return Timing{1e-5 + job.repeats * 1e-6};
    });
    EXPECT_NEAR(race.run({.rounds = 2}).at(0).seconds, 1e-6, 1e-9);
    EXPECT_GT(largest_batch, 10'000);
}

TEST_F(BenchParts, AWrongResultFailsTheRunAndGetsNoTime) {
    Race race(bench, {"spmv", "A"});
    race.add("wrong", claiming({1}));
    race.add("right", claiming({2}));
    const std::vector<Score> scores = race.run({.check = [](const std::string& name) {
        return name == "right" ? 0.0 : throw WrongResult("off by one");
    }});
    ASSERT_EQ(scores.size(), 1U);
    EXPECT_EQ(scores[0].name, "right");
    EXPECT_TRUE(report.failed());
    EXPECT_EQ(errors.str(), "FAILED spmv A wrong: off by one\n");
}

TEST_F(BenchParts, TheProductCheckSeesOneBadEntry) {
    const Csr<double> matrix = generate("diffusion:5");
    const Dense<double> x = probe_vector<double>(exec, matrix.rows(), 1);
    const Dense<double> y(exec, x.size());
    matrix.apply(x, y);
    const ProductCheck<double> check(matrix, x);
    EXPECT_NO_THROW(check(y));
    EXPECT_THROW(check(y, 2), WrongResult);
    for (const double bad : {y.at(77) * (1 + 1e-9), std::nan("")}) {
        y.set(77, 0, bad);
        EXPECT_THROW(check(y), WrongResult);
    }
}

TEST_F(BenchParts, SlicedEllHoldsTheSameEntries) {
    const Csr<double> matrix = generate("mesh:5");
    const CsrArrays<double> a(matrix);
    const SlicedEll<double> ell = to_sliced_ell(matrix);
    ASSERT_EQ(ell.slice_offsets.size(), 5);
    ASSERT_EQ(ell.slice_offsets.at(4), ell.values.size());
    for (int row = 0; row < a.rows; ++row) {
        for (int k = 0; k < a.row_length(row); ++k) {
            const int slot = ell.slice_offsets.at(row / 32) + 32 * k + row % 32;
            ASSERT_EQ(ell.col_idxs.at(slot), a.col_idxs[a.row_ptrs[row] + k]);
            ASSERT_EQ(ell.values.at(slot), a.values[a.row_ptrs[row] + k]);
        }
    }
    EXPECT_EQ(std::ranges::count(ell.col_idxs.to_vector(), -1), ell.values.size() - a.nonzeros);
}

TEST_F(BenchParts, ShufflingOnlyRenamesTheUnknowns) {
    const Csr<double> matrix = generate("convection:5");
    const Csr<double> other = shuffled(matrix);
    // The norm of A² · 1 depends on which entries meet, and not on the numbers of their rows.
    const auto fingerprint = [&](const Csr<double>& a) {
        const Dense<double> x(exec, {a.rows(), 1});
        const Dense<double> y(exec, x.size());
        x.fill(1);
        a.apply(x, y);
        a.apply(y, x);
        return x.norm();
    };
    EXPECT_NEAR(fingerprint(other), fingerprint(matrix), 1e-10);
    EXPECT_NE(other.col_idxs().to_vector(), matrix.col_idxs().to_vector());
    EXPECT_EQ(other.col_idxs().to_vector(), shuffled(matrix).col_idxs().to_vector());
}

TEST_F(BenchParts, BlocksAreFound) {
    EXPECT_EQ(block_size(CsrArrays<double>(generate("elasticity:3"))), 3);
    EXPECT_EQ(block_size(CsrArrays<double>(shuffled(generate("elasticity:3")))), 1);
    EXPECT_EQ(block_size(CsrArrays<double>(generate("poisson:6"))), 1);
}

TEST_F(BenchParts, TheTextbookMethodsSolve) {
    const Csr<double> matrix = generate("diffusion:10");
    const CsrArrays<double> a(matrix);
    const auto new_vector = [&] { return Dense<double>(exec, {a.rows, 1}); };
    SolveTask task{{"", matrix, matrix}, "", new_vector(), new_vector(), new_vector()};
    const std::vector<int> diagonal = diagonal_positions(a);
    for (int row = 0; row < a.rows; ++row) task.inverse_diagonal.set(row, 0, 1 / a.values[diagonal[row]]);
    task.b.fill(1);
    for (const char* method : {"cg", "bicgstab", "gmres"}) {
        task.method = method;
        plain_solver(task, 1)({.iterations = 200});
        EXPECT_LT(relative_residual(a, task.b.data(), task.x.data()), 1e-9) << method;
    }
}

TEST_F(BenchParts, SuitesShareTheirProblems) {
    const std::vector<PlannedProblem> plan = make_plan({}, false);
    EXPECT_EQ(plan.size(), 9U);
    EXPECT_EQ(plan.front().spec, "diffusion:256");
    EXPECT_EQ(plan.front().suites, (std::vector<std::string>{"spmv", "step"}));
}

}  // namespace
}  // namespace hornbeam::bench
