#include <gtest/gtest.h>

#include <algorithm>
#include <hornbeam/hornbeam.hpp>

#include "test/support/checks.hpp"
#include "test/support/scoped_variable.hpp"

namespace hornbeam::test {
namespace {

TEST(MakeExecutor, ReferenceIsAlwaysThere) {
    const Executor reference = make_executor("reference");
    EXPECT_EQ(reference.name(), "reference");
    EXPECT_EQ(reference.master(), reference);
    EXPECT_EQ(reference.threads(), 1);
    EXPECT_TRUE(reference.is_host());
}

TEST(MakeExecutor, UnknownNameSuggestsTheNearest) {
    EXPECT_ERROR(InvalidInput, make_executor("refrence"), "refrence", "reference");
    for (const char* name : {"", "CUDA", "cuda:", "cuda:-1", "cuda:x", "cuda:0:0", "cuda0", "omp:2",
                             "cuda:4294967296", "opencl:", "opencl:gpu"}) {
        EXPECT_ERROR(InvalidInput, make_executor(name), name);
    }
}

TEST(MakeExecutor, CpuIsTheFastestOnTheHost) {
    const std::vector<ExecutorInfo> all = list_executors();
    const auto best = std::ranges::find_if(
        all, [](const ExecutorInfo& info) { return info.available && make_executor(info.name).is_host(); });
    EXPECT_EQ(make_executor("cpu").name(), best->name);
}

TEST(RepaysGpu, OnlyFromSomeSizeOn) {
    for (const int threads : {1, 64}) {
        const Executor cpu = make_executor("cpu", {.threads = threads});
        EXPECT_FALSE(repays_gpu(cpu, 0, 0));
        EXPECT_FALSE(repays_gpu(cpu, 1000, 5000));
        EXPECT_TRUE(repays_gpu(cpu, 1'000'000, 7'000'000));
        EXPECT_ERROR(InvalidInput, repays_gpu(cpu, -1, 0), "rows");
    }
}

TEST(MakeExecutor, BadOptionsAreRefusedByName) {
    EXPECT_ERROR(InvalidInput, make_executor("reference", {.threads = -1}), "threads");
    EXPECT_ERROR(InvalidInput, make_executor("reference", {.memory_limit = -1}), "memory_limit");
}

TEST(MakeExecutor, OnlyAutoFallsBack) {
    for (const ExecutorInfo& info : list_executors()) {
        EXPECT_NE(info.description, "") << info.name;
        if (info.available) {
            EXPECT_TRUE(info.name.starts_with(make_executor(info.name).name())) << info.name;
        } else {
            EXPECT_ERROR(Error, make_executor(info.name));
        }
    }
    EXPECT_ERROR(Error, make_executor("cuda:9999"));
}

TEST(MakeExecutor, AutoTakesTheFastestThatWorksAndSaysWhy) {
    const std::vector<ExecutorInfo> all = list_executors();
    const auto best = std::ranges::find_if(all, [](const ExecutorInfo& info) {
        return info.available && (!info.name.starts_with("opencl") || mentions(info.description, {", GPU,"}));
    });
    ASSERT_NE(best, all.end());
    EXPECT_EQ(all.back().name, "reference");
    const Executor automatic = make_executor();
    EXPECT_TRUE(best->name.starts_with(automatic.name())) << best->name;
    if (best != all.begin()) {
        EXPECT_TRUE(mentions(automatic.description(), {all.front().description}));
    }
}

TEST(MakeExecutor, InstructionSetCanBeLimited) {
    if (message_of<Unsupported>([] { make_executor("omp"); })) GTEST_SKIP() << "this build has no OpenMP";
    const char* const variable = "HORNBEAM_CPU_ISA";
    const ScopedVariable known(variable, "portable");
    EXPECT_TRUE(mentions(make_executor("omp").description(), {"portable"}));
    const ScopedVariable unknown(variable, "avx3");
    EXPECT_ERROR(InvalidInput, make_executor("omp"), variable, "avx3");
}

}  // namespace
}  // namespace hornbeam::test
