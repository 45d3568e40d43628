#include <stdexcept>

#include "test/cuda/kernels.hpp"
#include "test/cuda/runtime.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

constexpr Index n = 1001;
constexpr double centre = 2.01;

Matrix model() { return tridiagonal(n, centre); }
Block rhs() { return random_block({n, 1}); }

/// model() as a kernel of the caller's. `before_launch` returns the size of the blocks.
LinOp<double> kernel_operator(bool capturable, const std::function<int()>& before_launch) {
    const auto apply = [before_launch](const Dense<double>& x, Dense<double>& y) {
        const int block_size = before_launch();
        launch_tridiagonal(exec().stream(), n, centre, x.data(), y.mutable_data(), block_size);
    };
    return make_operator<double>(
        exec(), {n, n}, apply,
        {.apply_adjoint = apply, .diagonal = dense(exec(), diagonal(model())), .capturable = capturable});
}

bool is_capturing() {
    cudaStreamCaptureStatus status{};
    check(cudaStreamIsCapturing(static_cast<cudaStream_t>(exec().stream()), &status));
    return status != cudaStreamCaptureStatusNone;
}

TEST_EACH(CudaCallback, IsReplayedOnlyIfCapturable, recipe, methods()) {
    for (const bool capturable : {false, true}) {
        SCOPED_TRACE(capturable ? "capturable" : "not capturable");
        Index calls = 0;
        Index captured_calls = 0;
        const LinOp<double> op = kernel_operator(capturable, [&] {
            ++calls;
            captured_calls += is_capturing() ? 1 : 0;
            return 128;
        });
        const AnySolver solver(exec(), op, recipe.options);
        const Solution first = solver.solve(rhs());
        EXPECT_TRUE(solves(first, real_double, model(), rhs()));
        EXPECT_EQ(first.result.transferred_bytes, 0);
        EXPECT_EQ(captured_calls > 0, capturable);

        calls = captured_calls = 0;
        EXPECT_TRUE(same_bits(solver.solve(rhs()).x, first.x));

        EXPECT_EQ(calls < 40, capturable) << calls << " calls";
    }
}

TEST(CudaCallback, IsRecordedAgainWhenItMayHaveChanged) {
    for (const Values values : {Values::checked, Values::on_refresh}) {
        double now = centre;
        Index recordings = 0;
        const auto apply = [&](const Dense<double>& x, Dense<double>& y) {
            recordings += is_capturing() ? 1 : 0;
            launch_tridiagonal(exec().stream(), n, now, x.data(), y.mutable_data());
        };
        const AnySolver solver(exec(), make_operator<double>(exec(), {n, n}, apply, {.capturable = true}),
                               Cg{.values = values});
        EXPECT_TRUE(solves(solver.solve(rhs()), real_double, model(), rhs()));
        EXPECT_TRUE(solves(solver.solve(rhs()), real_double, model(), rhs()));
        EXPECT_EQ(recordings, values == Values::checked ? 2 : 1);

        now = 2.5;
        if (values == Values::on_refresh) solver.refresh();
        const Solution changed = solver.solve(rhs());
        EXPECT_TRUE(solves(changed, real_double, tridiagonal(n, now), rhs()));
        EXPECT_LT(changed.result.iterations, 40);
    }
}

TEST_EACH(CudaCallback, ServesAsAPreconditioner, recipe, plain_methods()) {
    for (const bool capturable : {false, true}) {
        const auto smooth = [](const Dense<double>& x, Dense<double>& y) {
            launch_tridiagonal(exec().stream(), n, 10, x.data(), y.mutable_data());
        };
        const LinOp<double> op = make_operator<double>(exec(), {n, n}, smooth,
                                                       {.apply_adjoint = smooth, .capturable = capturable});
        EXPECT_TRUE(
            solves(recipe.with(op).solver(exec(), model()).solve(rhs()), real_double, model(), rhs()));
    }
}

TEST(CudaCallback, MayAllocateAndWaitUnlessCapturable) {
    const LinOp<double> op = kernel_operator(false, [] {
        EXPECT_EQ(dense(exec(), {3, 4}).norm(), 5);
        check(cudaDeviceSynchronize());
        return 128;
    });
    EXPECT_TRUE(solves(AnySolver(exec(), op, Cg{}).solve(rhs()), real_double, model(), rhs()));
}

TEST_EACH(CudaCallback, ExceptionEndsTheCapture, recipe, methods()) {
    bool armed = true;
    const LinOp<double> op = kernel_operator(true, [&] {
        if (armed && is_capturing()) throw std::range_error("the caller's own");
        return 128;
    });
    const AnySolver solver(exec(), op, recipe.options);
    EXPECT_ERROR(std::range_error, solver.solve(rhs()), "the caller's own");
    ASSERT_FALSE(is_capturing());
    armed = false;
    EXPECT_TRUE(solves(solver.solve(rhs()), real_double, model(), rhs()));
}

// The calls that fail in CudaFailure are meant to, so leave that suite out under compute-sanitizer.
constexpr int too_many_threads = 4096;

TEST(CudaFailure, LaunchInACallbackThrows) {
    int block_size = too_many_threads;
    const AnyOperator op = kernel_operator(false, [&] { return block_size; });
    EXPECT_ERROR(DeviceError, op.times(rhs()));
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    block_size = 128;
    EXPECT_TRUE(near(op.times(rhs()), model() * rhs(), 1e-14));
}

TEST_EACH(CudaFailure, LaunchInASolveThrows, recipe, methods()) {
    for (const bool capturable : {false, true}) {
        int calls_left = 0;
        bool armed = false;
        const LinOp<double> op = kernel_operator(capturable, [&] {
            const bool fails = armed && (capturable ? is_capturing() : --calls_left == 0);
            return fails ? too_many_threads : 128;
        });
        const AnySolver solver(exec(), op, recipe.options);
        armed = true;
        calls_left = 5;
        EXPECT_ERROR(DeviceError, solver.solve(rhs()));
        ASSERT_FALSE(is_capturing());
        armed = false;
        EXPECT_TRUE(solves(solver.solve(rhs()), real_double, model(), rhs()));
    }
}

}  // namespace
}  // namespace hornbeam::test
