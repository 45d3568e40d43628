#pragma once

#include <algorithm>
#include <limits>
#include <mutex>

#include "core/runtime/backend.hpp"

// This folder is compiled once for each GPU backend, into that backend's namespace.
#ifdef HB_OPENCL
#define HB_GPU opencl
#else
#define HB_GPU cuda
#endif

namespace hornbeam::detail::HB_GPU {

inline constexpr int warp_size = 32;
inline constexpr int block_size = 256;
inline constexpr int warps_per_block = block_size / warp_size;
inline constexpr unsigned all_lanes = ~0U;
inline constexpr Index most_blocks = (Index{1} << 31) - 1;

/// The shared memory that every device has for a block.
inline constexpr int least_shared_bytes = 32 << 10;

/// The rows that a block of project() holds in registers.
inline constexpr int projection_rows = 4 * block_size;

/// At least one block, and at most `most`.
inline unsigned blocks_for(Index items, Index items_per_block, Index most) {
    return static_cast<unsigned>(larger<Index>(smaller(divide_up(items, items_per_block), most), 1));
}

/// Scratch for single-launch reductions: each block leaves its partial sum here for the last block to add up.
/// Kernels on one stream run in sequence, so one scratch serves the executor.
struct SumScratch {
    static constexpr int most_blocks = 2048;
    static constexpr int most_columns = 8;
    static constexpr int most_bytes = 32;  ///< Of one sum.

    void* parts;
    unsigned* arrivals;  ///< One for each column, and zero between kernels.
};

/// What launches are sized by.
struct Hardware {
    int multiprocessors;
    int resident_blocks;  ///< On the whole device, of a kernel that needs few registers.
    /// A warp, or 1 where the threads of a block can exchange values only all together.
    int widest_team;
    Index total_memory;
    std::uint64_t id;  ///< See Backend::hardware_id().
};

/// What the backends that launch grids of blocks have in common.
class GridBackend : public Backend {
public:
    [[nodiscard]] Backend& master() final { return *master_; }
    [[nodiscard]] int threads() const final { return master_->threads(); }
    [[nodiscard]] std::uint64_t hardware_id() const final { return hardware_.id; }
    void parallel_for(Index tasks, const std::function<void(Index)>& task) final {
        master_->parallel_for(tasks, task);
    }

    void fetch(void* result, Index bytes, const std::function<void(void*)>& produce) final {
        const std::scoped_lock lock(result_mutex_);
        produce(result_);
        download(result, result_, bytes);
    }
    [[nodiscard]] Index projection_scratch(Index rows, Index vectors) const final {
        return projection_blocks(rows) * vectors;
    }

    [[nodiscard]] int multiprocessors() const { return hardware_.multiprocessors; }
    [[nodiscard]] int widest_team() const { return hardware_.widest_team; }
    [[nodiscard]] int projection_blocks(Index rows) const {
        return static_cast<int>(blocks_for(rows, projection_rows, resident_blocks() / 2));
    }
    [[nodiscard]] SumScratch sum_scratch() const { return scratch_; }

protected:
    static constexpr Index part_bytes =
        Index{SumScratch::most_columns} * SumScratch::most_blocks * SumScratch::most_bytes;
    static constexpr Index arrival_bytes = SumScratch::most_columns * sizeof(unsigned);
    static constexpr Index scratch_bytes = part_bytes + most_result_bytes + arrival_bytes;

    GridBackend(std::string name, const ExecutorOptions& options, const Hardware& hardware,
                std::shared_ptr<Backend> master)
        : Backend(std::move(name), options.memory_limit), hardware_(hardware), master_(std::move(master)) {}

    [[nodiscard]] static Tuning gpu_tuning() {
        return {.scratch_bytes = 1 << 26,
                .rounds_per_wait = 3,
                .least_packed_entries = 500'000,
                .least_rows_per_rank = 20'000,
                .stretches = 32'768,
                .least_stretch_rows = 32,
                .single_precision_intensity = std::numeric_limits<double>::infinity(),
                .suits_deep_trees = false,
                .has_quick_plain_products = false,
                .speeds = gpu_speeds,
                .worth_slicing = {8'000'000, 4, 40}};
    }
    [[nodiscard]] Tuning masters_tuning() const { return master_->tuning(); }
    [[nodiscard]] Index total_memory() const final { return hardware_.total_memory; }
    [[nodiscard]] int resident_blocks() const {
        return std::min(hardware_.resident_blocks, SumScratch::most_blocks);
    }

    /// Takes `scratch_bytes` of the device's memory, whose last `arrival_bytes` the caller must clear.
    void use_as_scratch(void* memory) {
        result_ = static_cast<std::byte*>(memory) + part_bytes;
        scratch_ = {memory, reinterpret_cast<unsigned*>(result_ + most_result_bytes)};
    }

private:
    Hardware hardware_;
    std::shared_ptr<Backend> master_;
    SumScratch scratch_{};
    std::mutex result_mutex_;
    std::byte* result_ = nullptr;
};

class Device;

/// As Backend::sort(), and it also writes the sorted keys. Each backend has it for Index, and for keys and
/// places of 32 bits, which need less memory.
template <class Key, class Place>
void sort_positions(Device& device, const Key* keys, Index size, Index bound, Key* sorted, Place* order);

// Each fills in its part of the table, from a file of its own so that they compile side by side.
void install_dense(KernelTable& table, Device& device);
void install_matrices(KernelTable& table, Device& device);
void install_solvers(KernelTable& table, Device& device);
void install_sparse(KernelTable& table, Device& device);
void install_multigrid(KernelTable& table, Device& device);
void install_preconditioners(KernelTable& table, Device& device);
void install_assembly(KernelTable& table, Device& device);
void install_batches(KernelTable& table, Device& device);

inline void install_kernels(KernelTable& table, Device& device) {
    for (const auto install : {install_dense, install_matrices, install_solvers, install_sparse,
                               install_multigrid, install_preconditioners, install_assembly, install_batches})
        install(table, device);
}

}  // namespace hornbeam::detail::HB_GPU
