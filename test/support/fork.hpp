#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <optional>

#include "test/support/suite.hpp"

namespace hornbeam::test {

/// Fails if the work does, in a forked child, or if it crashes or hangs there.
inline void in_child(const std::function<void()>& work) {
    std::fflush(nullptr);
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
        alarm(120);
        EXPECT_NO_THROW(work());
        std::fflush(nullptr);
        _exit(testing::Test::HasFailure() ? 1 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

/// Uses the GPU, and forks. The child tries to as well, destroys what it inherited, and calls `last`.
inline void expect_refusal_after_fork(std::string_view name, const std::function<void()>& last) {
    const std::vector<double> values(1 << 18, 3.0);
    std::optional<Array<double>> array(std::in_place, make_executor(name, {.threads = 1}), values);
    in_child([&] {
        EXPECT_ERROR(DeviceError, make_executor(name), "forked", "spawn");
        EXPECT_ERROR(DeviceError, array->to_vector(), "forked");
        EXPECT_ERROR(DeviceError, Array<double>(array->executor(), 1), "forked");
        EXPECT_ERROR(DeviceError, Dense(*array).norm(), "forked");
        array.reset();

        const Executor cpu = make_executor("auto", {.threads = 1});
        EXPECT_NE(cpu.name(), name);
        EXPECT_TRUE(name != "cuda" || mentions(cpu.description(), {"forked"}));
        const Dense<double> x(Array<double>(cpu, 3));
        EXPECT_TRUE(make_solver(csr(cpu, small::t())).solve(dense(cpu, {2, 4, 10}), x).converged());
        last();
    });
    EXPECT_TRUE(array->to_vector() == values);
}

}  // namespace hornbeam::test
