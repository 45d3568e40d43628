#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "test/cuda/runtime.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

using namespace std::chrono_literals;

void delay(cudaStream_t stream) {
    const auto sleep = [](void*) { std::this_thread::sleep_for(50ms); };
    check(cudaLaunchHostFunc(stream, sleep, nullptr));
}

/// Fills b on `stream`, behind a pause, so that work out of order with that stream would find zeros there.
void expect_ordered_after(cudaStream_t stream, const Executor& executor) {
    const UserBuffer staged(MemoryKind::device, {2, 4, 10});
    const UserBuffer b(MemoryKind::device, {0, 0, 0});
    const UserBuffer x(MemoryKind::device, {0, 0, 0});
    const Dense<double> b_view = dense_view(executor, b.span());
    const Dense<double> x_view = dense_view(executor, x.span());
    const Solver<double> solver = make_solver(csr(executor, small::t()), Cg{});
    const auto fill_late = [&] {
        b_view.fill(0);
        x_view.fill(0);
        executor.synchronize();
        delay(stream);
        check(cudaMemcpyAsync(b.data(), staged.data(), b.bytes(), cudaMemcpyDeviceToDevice, stream));
    };
    // The first round loads kernels, which may wait for the whole device and hide a fault.
    for (int round = 0; round < 2; ++round) {
        fill_late();
        const SolveResult result = solver.solve(b_view, x_view);
        const std::vector<double> found = peek(x);
        EXPECT_TRUE(finds({result, {found[0], found[1], found[2]}}, real_double, small::x()));
        fill_late();
        EXPECT_EQ(b_view.to_vector(), (std::vector<double>{2, 4, 10}));
        fill_late();
        EXPECT_EQ(b_view.dot(b_view), 120);
    }
}

TEST(CudaStream, OwnStreamIsOrderedAfterTheDefaultStream) { expect_ordered_after(nullptr, exec()); }

TEST(CudaStream, CallersStreamCarriesAllWork) {
    const UserStream stream;
    {
        const Executor executor = fresh_executor({.stream = stream.get()});
        EXPECT_EQ(executor.stream(), stream.get());
        expect_ordered_after(stream.get(), executor);
    }
    EXPECT_EQ(cudaStreamSynchronize(stream.get()), cudaSuccess) << "the caller's stream was destroyed";
}

// The legacy default stream cannot be captured into a graph.
TEST(CudaStream, CallerMayNameADefaultStream) {
    for (cudaStream_t stream : {cudaStream_t{}, cudaStreamLegacy, cudaStreamPerThread}) {
        expect_ordered_after(stream, fresh_executor({.stream = stream}));
    }
}

TEST_EACH(CudaStream, EveryMethodRunsOnACallersStream, recipe, methods()) {
    const UserStream stream;
    const Matrix model = grid(2003);
    const Block b = random_block({2003, 1});
    const Solution expected = recipe.solver(exec(), model).solve(b);
    for (cudaStream_t chosen : {stream.get(), cudaStream_t{}}) {
        EXPECT_TRUE(
            same_bits(recipe.solver(fresh_executor({.stream = chosen}), model).solve(b).x, expected.x));
    }
}

TEST(CudaStream, DataPassesInOrderBetweenExecutorsOnOneDevice) {
    const UserStream stream;
    const Executor slow = fresh_executor({.stream = stream.get()});
    const Dense<double> b(slow, {3, 1});
    const Dense<double> source = dense(slow, small::b());
    const Solver<double> solver = make_solver(csr(exec(), small::t()), Cg{});
    for (int round = 0; round < 2; ++round) {
        const Dense<double> x(exec(), {3, 1});
        b.fill(0);
        delay(stream.get());
        b.copy_from(source);
        const SolveResult result = solver.solve(b, x);
        EXPECT_TRUE(finds({result, read(x)}, real_double, small::x()));
        EXPECT_EQ(result.transferred_bytes, 0);
    }
}

/// Keeps a stream busy while it lives. Whoever waits for that stream is let go after ten seconds.
class BusyStream {
public:
    BusyStream() { check(cudaLaunchHostFunc(stream_.get(), wait, this)); }
    BusyStream(const BusyStream&) = delete;
    BusyStream& operator=(const BusyStream&) = delete;
    ~BusyStream() {
        released_ = true;
        cudaStreamSynchronize(stream_.get());
    }

    [[nodiscard]] bool was_waited_for() const { return gave_up_; }

private:
    static void wait(void* self) {
        auto& busy = *static_cast<BusyStream*>(self);
        for (int pause = 0; pause < 1000 && !busy.released_; ++pause) std::this_thread::sleep_for(10ms);
        busy.gave_up_ = !busy.released_;
    }

    UserStream stream_;
    std::atomic<bool> released_ = false;
    std::atomic<bool> gave_up_ = false;
};

TEST(CudaGuest, NeverWaitsForTheWholeDevice) {
    const Matrix model = grid(2003);
    const AnyCsr matrix(host(), real_double, model);
    const AnySolver solver(exec(), matrix, Cg{.preconditioner = Jacobi{}});
    const Dense<double> b = dense(host(), random_block({2003, 1}));
    const auto time_step = [&](double factor) {
        matrix.write_values(factor * model);
        solver.refresh();
        EXPECT_TRUE(solver.solve(b, Dense<double>(host(), b.size())).converged());
        exec().synchronize();
    };
    // Loading a kernel waits for the device, and is CUDA's doing.
    time_step(2);
    time_step(3);
    const BusyStream busy;
    time_step(4);
    EXPECT_FALSE(busy.was_waited_for());
}

int device_count() {
    int count = 0;
    check(cudaGetDeviceCount(&count));
    return count;
}

TEST(CudaGuest, MissingDeviceIsAnError) {
    const std::string number = std::to_string(device_count());
    EXPECT_ERROR(DeviceError, make_executor("cuda:" + number), number);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST(CudaGuest, LeavesTheCurrentDeviceAsFound) {
    if (device_count() < 2) GTEST_SKIP() << "with one GPU the current device cannot change";
    check(cudaSetDevice(0));
    int current = -1;
    {
        const Executor other = make_executor("cuda:1");
        EXPECT_FALSE(other.shares_memory_with(exec()));
        const AnySolver solver(other, csr(exec(), small::t()), Cg{});
        EXPECT_TRUE(finds(solver.solve(small::b()), real_double, small::x()));
        EXPECT_ERROR(OutOfMemory, Array<char>(other, Index{1} << 42));
        check(cudaGetDevice(&current));
        EXPECT_EQ(current, 0);
    }
    check(cudaGetDevice(&current));
    EXPECT_EQ(current, 0);
}

}  // namespace
}  // namespace hornbeam::test
