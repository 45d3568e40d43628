#pragma once

#include <unordered_map>

#include "core/krylov/loop.hpp"
#include "cuda/message_memory.hpp"
#include "cuda/transfer.hpp"
#include "gpu/grid_backend.hpp"

namespace hornbeam::detail::cuda {

class Vendors;

/// One GPU, with the stream and the memory pool of one executor.
class Device final : public GridBackend {
public:
    Device(int device, const cudaDeviceProp& properties, const ExecutorOptions& options,
           std::shared_ptr<Backend> master);
    ~Device() override;

    [[nodiscard]] MemorySpace space() const override { return {MemorySpace::Kind::cuda, device_}; }
    [[nodiscard]] Tuning tuning() const override;
    [[nodiscard]] void* stream() const override { return queue(); }
    void synchronize() override;
    void release_memory() override;
    [[nodiscard]] std::shared_ptr<void> borrow_for_messages(Index bytes, bool on_device) override;
    [[nodiscard]] std::shared_ptr<void> pin(void* memory, Index bytes) override;
    [[nodiscard]] std::shared_ptr<void> admit(const void* pointer) override;

    void zero(void* to, Index bytes) override;
    void copy(void* to, const void* from, Index bytes) override;
    void upload(void* to, const void* from_host, Index bytes) override;
    void download(void* to_host, const void* from, Index bytes) override;
    void scan(Index* counts, Index size) override;
    void sort(const Index* keys, Index size, Index bound, Index* order) override;

    [[nodiscard]] bool is_recording() const override;
    void push_label(const char* name) const override;
    void pop_label() const override;
    void call(const std::function<void()>& callback) override;

    [[nodiscard]] int device() const { return device_; }
    /// The stream for new work: the executor's, or the capture stream if this thread is recording a CUDA
    /// graph.
    [[nodiscard]] cudaStream_t queue() const;
    [[nodiscard]] bool uses_graphs() const { return uses_graphs_; }
    /// How many blocks of this kernel can be resident at once. A grid-stride launch should have no more.
    [[nodiscard]] int blocks_at_once(const void* kernel);
    /// The shared memory that a block may have, after allow_most_shared() for its kernel.
    [[nodiscard]] int most_shared_bytes() const { return most_shared_bytes_; }
    void allow_most_shared(const void* kernel) const;
    [[nodiscard]] Vendors& vendors() const { return *vendors_; }

private:
    [[nodiscard]] void* acquire(Index bytes) override;
    void release(void* memory, Index bytes) noexcept override;
    /// Called when the last allocation has been freed.
    void shrink_idle_pool();

    int device_;
    bool uses_graphs_;
    bool has_fast_doubles_ = false;
    int most_shared_bytes_;
    Stream own_stream_;
    cudaStream_t stream_ = nullptr;
    Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
    std::atomic<Index> allocations_ = 0;
    PinnedTransfer transfer_;
    MessageMemory message_memory_;
    std::mutex occupancy_mutex_;
    std::unordered_map<const void*, int> occupancy_;
    std::unique_ptr<Vendors> vendors_;
};

}  // namespace hornbeam::detail::cuda
