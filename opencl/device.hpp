#pragma once

#include <span>

#include "core/krylov/loop.hpp"
#include "gpu/grid_backend.hpp"
#include "opencl/launch_shape.hpp"

namespace hornbeam::detail::opencl {

class Queue;

/// One OpenCL device, with the queue and the memory of one executor.
class Device final : public GridBackend {
public:
    Device(std::unique_ptr<Queue> queue, const ExecutorOptions& options, std::shared_ptr<Backend> master);
    ~Device() override;

    [[nodiscard]] MemorySpace space() const override;
    [[nodiscard]] Tuning tuning() const override;
    [[nodiscard]] void* stream() const override;
    void synchronize() override;
    void release_memory() override;
    [[nodiscard]] std::shared_ptr<void> admit(const void* pointer) override;

    void zero(void* to, Index bytes) override;
    void copy(void* to, const void* from, Index bytes) override;
    void upload(void* to, const void* from_host, Index bytes) override;
    void download(void* to_host, const void* from, Index bytes) override;
    void scan(Index* counts, Index size) override;
    void sort(const Index* keys, Index size, Index bound, Index* order) override;
    void call(const std::function<void()>& callback) override { callback(); }

    /// `kernel` is the host's address of a __global__ function.
    void launch(const void* kernel, LaunchShape shape, std::span<const Argument> arguments) const;

    /// OpenCL does not tell how many blocks of a kernel are resident.
    [[nodiscard]] int blocks_at_once(const void* /*kernel*/) const { return resident_blocks(); }
    [[nodiscard]] static int most_shared_bytes() { return least_shared_bytes; }
    static void allow_most_shared(const void* /*kernel*/) {}

private:
    [[nodiscard]] void* acquire(Index bytes) override;
    void release(void* memory, Index bytes) noexcept override;

    std::unique_ptr<Queue> queue_;
    std::atomic<Index> allocations_ = 0;
};

/// Runs a method's loop. The host tests it, since OpenCL has no graph that a device repeats by itself.
inline void repeat(Device& /*device*/, Loop& loop, const std::function<void()>& body) {
    while (loop.poll()) {
        for (int pass = 0; pass < (loop.can_be_recorded() ? loop.unroll() : 1); ++pass) body();
    }
}

}  // namespace hornbeam::detail::opencl
