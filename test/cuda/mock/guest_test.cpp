// Each test runs in a child of a process that never starts CUDA, and so begins on an untouched machine.

#include <cuda_runtime_api.h>

#include <optional>
#include <thread>
#include <vector>

#include "test/cuda/mock/machine.hpp"
#include "test/support/fork.hpp"

namespace hornbeam::test {
namespace {

int current_device() {
    int device = -1;
    EXPECT_EQ(cudaGetDevice(&device), cudaSuccess);
    return device;
}

/// Enough values to travel through the pinned buffers.
void use(const Executor& gpu) {
    const std::vector<double> values(1 << 18, 3.0);
    const Array<double> array(gpu, values);
    EXPECT_TRUE(array_view(gpu, std::span(array.data(), values.size())).to_vector() == values);
    gpu.release_memory();
}

TEST(MockGpus, UsingTheSecondStartsNothingOnTheFirst) {
    in_child([] {
        std::optional<Executor> gpu = make_executor("cuda:1");
        use(*gpu);
        EXPECT_EQ(current_device(), 0);
        std::thread([&] {
            use(*gpu);
            gpu.reset();
            EXPECT_EQ(current_device(), 0);
        }).join();
        EXPECT_EQ(mock_live_pools(), 0);
        EXPECT_EQ(mock_started_contexts(), 0b10);
    });
}

TEST(MockGpus, TheCallersDeviceStaysCurrent) {
    in_child([] {
        EXPECT_EQ(cudaSetDevice(1), cudaSuccess);
        use(make_executor("cuda:0"));
        EXPECT_EQ(current_device(), 1);
    });
}

TEST(MockGpus, OneBeforeVoltaIsRefusedByName) {
    in_child([] {
        EXPECT_ERROR(DeviceError, make_executor("cuda:2"), "Mock Pascal", "sm_61", "sm_70");
        EXPECT_EQ(mock_started_contexts(), 0);
    });
}

TEST(MockGpus, AnExecutorKeepsLittleOnceItsDataIsGone) {
    in_child([] {
        constexpr Index megabyte = 1 << 20;
        const Executor gpu = make_executor("cuda");
        std::optional<Array<char>> last(std::in_place, gpu, 1);
        static_cast<void>(Array<char>(gpu, 100 * megabyte));
        EXPECT_GE(mock_reserved_bytes(), 100 * megabyte);
        last.reset();
        EXPECT_LT(mock_reserved_bytes(), megabyte);
        static_cast<void>(Array<char>(gpu, 10 * megabyte));
        EXPECT_GE(mock_reserved_bytes(), 10 * megabyte);
    });
}

TEST(MockGpus, AForkedChildIsToldWhyAndCallsNothing) {
    in_child([] { expect_refusal_after_fork("cuda", [] { EXPECT_EQ(mock_calls_after_fork(), 0); }); });
}

TEST(MockGpus, AChildIsAlsoToldIfAnotherLibraryStartedCuda) {
    in_child([] {
        EXPECT_EQ(cudaSetDevice(0), cudaSuccess);
        in_child([] {
            EXPECT_ERROR(DeviceError, make_executor("cuda"), "forked");
            EXPECT_TRUE(make_executor("auto").is_host());
        });
    });
}

}  // namespace
}  // namespace hornbeam::test
