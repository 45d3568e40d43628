// The opencl executor beside a program that uses OpenCL itself.

#include <chrono>
#include <csignal>
#include <thread>

#include "opencl/runtime.hpp"
#include "test/support/fork.hpp"

namespace hornbeam::test {
namespace {

/// A context and a queue of the program's own, on the device under test.
struct UserQueue {
    explicit UserQueue(cl_command_queue_properties properties = 0)
        : device(cl::CommandQueue(static_cast<cl_command_queue>(exec().stream()), true)
                     .getInfo<CL_QUEUE_DEVICE>()),
          context(device),
          queue(context, device, properties) {}

    [[nodiscard]] Executor executor() const { return make_executor("opencl", {.stream = queue()}); }

    [[nodiscard]] std::shared_ptr<double> allocate(const std::vector<double>& values) const {
        auto* memory = static_cast<double*>(clSVMAlloc(context(), CL_MEM_READ_WRITE, values.size() * 8, 0));
        copy(memory, values.data(), values.size());
        return {memory, [this](double* freed) { queue.finish(), clSVMFree(context(), freed); }};
    }
    void copy(double* to, const double* from, std::size_t count) const {
        EXPECT_EQ(clEnqueueSVMMemcpy(queue(), CL_TRUE, to, from, count * 8, 0, nullptr, nullptr), CL_SUCCESS);
    }

    cl::Device device;
    cl::Context context;
    cl::CommandQueue queue;
};

TEST(OpenCl, SolvesInACallersMemoryAfterTheWorkOnItsQueue) {
    const UserQueue user;
    const auto staged = user.allocate({2, 4, 10});
    const auto b = user.allocate({0, 0, 0});
    const auto x = user.allocate({0, 0, 0});
    const Executor executor = user.executor();
    EXPECT_EQ(executor.stream(), user.queue());
    const Solver<double> solver = make_solver(csr(executor, small::t()), Cg{});
    const Dense<double> b_view = dense_view(executor, std::span(b.get(), 3));
    const Dense<double> x_view = dense_view(executor, std::span(x.get(), 3));
    // The first round builds kernels, which takes long enough to hide work that is out of order.
    for (int round = 0; round < 2; ++round) {
        b_view.fill(0);
        x_view.fill(0);
        cl::UserEvent late(user.context);
        ASSERT_EQ(clEnqueueSVMMemcpy(user.queue(), CL_FALSE, b.get(), staged.get(), 24, 1, &late(), nullptr),
                  0);
        const std::jthread releaser([&] {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
            late.setStatus(CL_COMPLETE);
        });
        const SolveResult result = solver.solve(b_view, x_view);
        std::array<double, 3> found{};
        user.copy(found.data(), x.get(), 3);
        EXPECT_TRUE(finds({result, {found[0], found[1], found[2]}}, real_double, small::x()));
        EXPECT_EQ(result.transferred_bytes, 0);
    }
}

TEST(OpenCl, ContextsShareNoMemoryAndCopiesCross) {
    const UserQueue user;
    const Executor theirs = user.executor();
    EXPECT_TRUE(theirs.shares_memory_with(user.executor()));
    EXPECT_TRUE(exec().shares_memory_with(fresh_executor()));
    EXPECT_FALSE(exec().shares_memory_with(theirs));
    EXPECT_FALSE(exec().device());

    const Dense<double> x(Array<double>(theirs, 3));
    const SolveResult result = make_solver(csr(exec(), small::t()), Cg{}).solve(dense(theirs, {2, 4, 10}), x);
    const std::vector<double> found = x.to_vector();
    EXPECT_TRUE(finds({result, {found[0], found[1], found[2]}}, real_double, small::x()));
    EXPECT_GT(result.transferred_bytes, 0);
    EXPECT_ERROR(WrongMemory, dense_view(exec(), std::span(x.data(), 3)), "context");
}

TEST(OpenCl, RefusesHostMemoryAndQueuesThatCannotServe) {
    std::vector<double> on_host(100);
    EXPECT_ERROR(WrongMemory, dense_view(exec(), on_host), "master");
    EXPECT_ERROR(InvalidInput, make_executor("opencl", {.stream = nullptr}), "null");
    EXPECT_ERROR(InvalidInput, UserQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).executor(), "in order");
    EXPECT_ERROR(DeviceError, make_executor("opencl:99"), "opencl:99");
}

template <class V>
void expect_whole_scalars(std::initializer_list<V> values) {
    const Dense<V> x(exec(), {300, 1});
    for (const V value : values) {
        x.fill(value);
        for (const V found : x.to_vector()) {
            ASSERT_EQ((std::bit_cast<std::array<std::uint8_t, sizeof(V)>>(found)),
                      (std::bit_cast<std::array<std::uint8_t, sizeof(V)>>(value)));
        }
    }
}

TEST(OpenCl, ScalarsArriveBitForBit) {
    expect_whole_scalars<double>(
        {0x1.0000000000001p0, -0.0, 0x1p-1074, 0x1.fffffffffffffp1023, std::nan("5")});
    expect_whole_scalars<float>({0x1.000002p0F, -0.0F, 0x1p-149F, std::nanf("5")});
    expect_whole_scalars<std::complex<double>>({{1.0 / 3, -0x1p-1074}});
    expect_whole_scalars<std::complex<float>>({{-0.0F, 1.0F / 3}});
}

TEST(OpenCl, LeavesTheProgramsSignalHandlers) {
    EXPECT_EQ(dense(exec(), {3, 4}).norm(), 5);
    for (const int signal : {SIGUSR1, SIGTERM, SIGSEGV}) {
        struct sigaction action {};
        sigaction(signal, nullptr, &action);
        EXPECT_EQ(action.sa_handler, SIG_DFL) << signal;
    }
}

TEST(OpenCl, ANewKernelAtExitIsRefused) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto exit_and_launch = [] {
        static const Dense<std::complex<float>> x(exec(), {3, 1});
        std::atexit(
            [] { _exit(throws<DeviceError>([] { static_cast<void>(x.norm()); }, {"exiting"}) ? 0 : 1); });
        x.fill(1);
        std::exit(2);
    };
    EXPECT_EXIT(exit_and_launch(), testing::ExitedWithCode(0), "");
}

TEST(OpenCl, AForkedChildIsRefusedAndSolvesOnTheCpu) {
    expect_refusal_after_fork("opencl", [] {});
}

}  // namespace
}  // namespace hornbeam::test
