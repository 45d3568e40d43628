#pragma once

#include <unordered_map>

#include "core/krylov/loop.hpp"
#include "cuda/message_memory.hpp"
#include "cuda/transfer.hpp"

namespace hornbeam::detail::cuda {

inline constexpr int warp_size = 32;
inline constexpr int block_size = 256;

/// Scratch for single-launch reductions: each block leaves its partial sum here for the last block to add up.
/// Kernels on one stream run in sequence, so one scratch serves the executor.
struct SumScratch {
    static constexpr int most_blocks = 2048;
    static constexpr int most_columns = 8;
    static constexpr int most_bytes = 32;  ///< Of one sum.

    void* parts;
    unsigned* arrivals;  ///< One for each column, and zero between kernels.
};

/// The rows that a block of project() holds in registers.
inline constexpr int projection_rows = 4 * block_size;

class Vendors;

/// One GPU, with the stream and the memory pool of one executor.
class Device final : public Backend {
public:
    Device(int device, const cudaDeviceProp& properties, const ExecutorOptions& options,
           std::shared_ptr<Backend> master);
    ~Device() override;

    [[nodiscard]] int device() const override { return device_; }
    [[nodiscard]] Tuning tuning() const override {
        Speeds speeds = gpu_speeds;
        if (!has_fast_doubles_) speeds.seconds_per_byte = 1 / 4e11;
        return {
            .scratch_bytes = 1 << 26,
            .rounds_per_wait = 3,
            .least_packed_entries = 500'000,
            .least_rows_per_rank = 20'000,
            .stretches = 32'768,
            .least_stretch_rows = 32,
            .single_precision_intensity = has_fast_doubles_ ? std::numeric_limits<double>::infinity() : 50,
            .suits_deep_trees = false,
            .has_quick_plain_products = false,
            .speeds = speeds};
    }
    [[nodiscard]] Backend& master() override { return *master_; }
    [[nodiscard]] int threads() const override { return master_->threads(); }
    [[nodiscard]] void* stream() const override { return queue(); }
    void synchronize() override;
    void release_memory() override;
    [[nodiscard]] std::shared_ptr<void> borrow_for_messages(Index bytes, bool on_device) override;
    [[nodiscard]] std::uint64_t hardware_id() const override { return hardware_id_; }
    [[nodiscard]] std::shared_ptr<void> pin(void* memory, Index bytes) override;
    void check_pointer(const void* pointer) const override;

    void zero(void* to, Index bytes) override;
    void copy(void* to, const void* from, Index bytes) override;
    void upload(void* to, const void* from_host, Index bytes) override;
    void download(void* to_host, const void* from, Index bytes) override;
    void fetch(void* result, Index bytes, const std::function<void(void*)>& produce) override;
    void scan(Index* counts, Index size) override;
    void sort(const Index* keys, Index size, Index bound, Index* order) override;
    /// As sort(), in a quarter of the memory. It also writes the sorted keys.
    void sort_narrow(const std::int32_t* keys, Index size, Index bound, std::int32_t* sorted,
                     std::uint32_t* order);
    [[nodiscard]] Index projection_scratch(Index rows, Index vectors) const override {
        return projection_blocks(rows) * vectors;
    }

    [[nodiscard]] bool is_recording() const override;
    void push_label(const char* name) const override;
    void pop_label() const override;
    void call(const std::function<void()>& callback) override;
    void parallel_for(Index tasks, const std::function<void(Index)>& task) override {
        master_->parallel_for(tasks, task);
    }

    /// The stream for new work: the executor's, or the capture stream if this thread is recording a CUDA
    /// graph.
    [[nodiscard]] cudaStream_t queue() const;
    [[nodiscard]] bool uses_graphs() const { return uses_graphs_; }
    [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
    /// How many blocks of this kernel can be resident at once. A grid-stride launch should have no more.
    [[nodiscard]] int blocks_at_once(const void* kernel);
    [[nodiscard]] int projection_blocks(Index rows) const;
    [[nodiscard]] SumScratch sum_scratch() const { return scratch_; }
    [[nodiscard]] Vendors& vendors() const { return *vendors_; }

private:
    [[nodiscard]] Index total_memory() const override { return total_memory_; }
    [[nodiscard]] void* acquire(Index bytes) override;
    void release(void* memory, Index bytes) noexcept override;
    /// Called when the last allocation has been freed.
    void shrink_idle_pool();

    int device_;
    std::uint64_t hardware_id_;
    std::shared_ptr<Backend> master_;
    bool uses_graphs_;
    int multiprocessors_ = 0;
    int resident_blocks_ = 0;
    bool has_fast_doubles_ = false;
    Index total_memory_ = 0;
    Stream own_stream_;
    cudaStream_t stream_ = nullptr;
    Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
    std::atomic<Index> allocations_ = 0;
    SumScratch scratch_{};
    std::mutex result_mutex_;
    void* result_ = nullptr;
    PinnedTransfer transfer_;
    MessageMemory message_memory_;
    std::mutex occupancy_mutex_;
    std::unordered_map<const void*, int> occupancy_;
    std::unique_ptr<Vendors> vendors_;
};

// Each fills in its part of the table, from a file of its own so that they compile side by side.
void install_dense(KernelTable& table, Device& device);
void install_matrices(KernelTable& table, Device& device);
void install_sparse(KernelTable& table, Device& device);
void install_multigrid(KernelTable& table, Device& device);
void install_preconditioners(KernelTable& table, Device& device);
void install_assembly(KernelTable& table, Device& device);
void install_solvers(KernelTable& table, Device& device);
void install_batches(KernelTable& table, Device& device);

}  // namespace hornbeam::detail::cuda
