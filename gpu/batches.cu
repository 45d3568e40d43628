#include <bit>

#include "core/batch/krylov_job.hpp"
#include "core/batch/lu_job.hpp"
#include "core/batch/pivoting_job.hpp"
#include "core/batch/serial_group.hpp"
#include "gpu/block_group.cuh"
#include "gpu/lane_team.cuh"

namespace hornbeam::detail::HB_GPU {
namespace {

constexpr Index most_spilled_bytes = Index{1} << 30;

struct GroupShape {
    int lanes;
    int threads;
};

/// Complex values need more registers than 1,024 threads leave.
template <class T>
constexpr int most_group_threads = smaller(is_complex<T> ? 512 : 1024, most_block_threads);

/// A kernel that knows its slots to be in shared memory reads them a little faster. Each takes seconds to
/// compile, so only the common jobs have one.
template <class T, class Job>
constexpr bool has_shared_kernel = !is_complex<T> && !std::is_same_v<Job, PivotingJob<T>>;

/// The slots are in each block's part of `spilled`, or if that is null in shared memory, after the room for
/// folds. Without warps, each thread is a group of its own.
template <class T, class Job, bool InShared>
__global__ void __launch_bounds__(most_group_threads<T>)
    run_block_groups(const __grid_constant__ Job job, int lane_bits, int first_shared_slot, T* spilled,
                     Index slots) {
    if constexpr (has_warps) {
        auto* shared = reinterpret_cast<unsigned char*>(sized_shared<least_shared_bytes>());
        T* scratch = InShared || spilled == nullptr ? reinterpret_cast<T*>(shared) + first_shared_slot
                                                    : spilled + blockIdx.x * slots;
        for (Index place = blockIdx.x; place << lane_bits < job.systems.count; place += gridDim.x) {
            run_job(BlockGroup<T>(job.systems, place, lane_bits, scratch, shared), job);
            __syncthreads();
        }
    } else if constexpr (!InShared) {
        const Index thread = blockIdx.x * Index{blockDim.x} + threadIdx.x;
        for (Index place = thread; place < job.systems.count; place += gridDim.x * Index{blockDim.x})
            run_job(SerialGroup<T>(job.systems, place, spilled + thread * slots), job);
    }
}

template <class T>
class DeviceBatches final : public BatchKernels<T> {
public:
    explicit DeviceBatches(Device& device) : device_(device) {}

    [[nodiscard]] double lu_advantage(int slot_count) const override {
        return is_serial() || systems_in_shared(slot_count) > 0 ? 1 : 0.1;
    }
    [[nodiscard]] int slice_rows() const override { return device_.widest_team(); }

    void run(const LuJob<T>& job, Buffer<std::byte>& scratch) const override {
        launch_groups(job, lu_shape(job.slot_count()), scratch);
    }
    void run(const PivotingJob<T>& job, Buffer<std::byte>& scratch) const override {
        run_alone(job, scratch);
    }
    void run(const KrylovJob<T>& job, Buffer<std::byte>& scratch) const override { run_alone(job, scratch); }

private:
    [[nodiscard]] bool is_serial() const { return device_.widest_team() == 1; }

    [[nodiscard]] Index systems_in_shared(int slot_count) const {
        return (device_.most_shared_bytes() - 3 * fold_bytes(256, 2)) / (slot_count * Index{sizeof(T)});
    }

    /// More workers would mostly wait. Small blocks hide each other's waits, so a block has few lanes, and
    /// three should fit a multiprocessor. In global memory, a warp's lanes read whole lines.
    [[nodiscard]] GroupShape lu_shape(int slot_count) const {
        const auto workers =
            static_cast<int>(std::min(std::bit_ceil(static_cast<unsigned>(slot_count) / 40), 128U));
        const Index systems = systems_in_shared(slot_count);
        if (systems == 0) return {BatchKernels<T>::most_lanes, smaller(512, most_block_threads)};
        const auto lanes = static_cast<int>(std::bit_floor(
            static_cast<unsigned>(std::clamp<Index>(systems / 3, 1, std::max(warp_size / workers, 2)))));
        return {lanes, std::max(lanes * workers, warp_size)};
    }

    template <class Job>
    void run_alone(const Job& job, Buffer<std::byte>& scratch) const {
        const Index threads = round_up(job.systems.rows, warp_size);
        launch_groups(job, {1, static_cast<int>(std::min<Index>(threads, most_group_threads<T>))}, scratch);
    }

    template <class Job>
    void launch_threads(const Job& job, Buffer<std::byte>& scratch) const {
        const Index slots = job.slot_count();
        const Index bytes = warp_size * slots * Index{sizeof(T)};
        const unsigned blocks =
            blocks_for(job.systems.count, warp_size,
                       std::min<Index>(16 * device_.multiprocessors(), most_spilled_bytes / bytes));
        launch(device_, run_block_groups<T, Job, false>, blocks, warp_size, job, 0, 0,
               reinterpret_cast<T*>(scratch.reserve(device_, blocks * bytes)), slots);
    }

    template <class Job>
    void launch_groups(const Job& job, GroupShape shape, Buffer<std::byte>& scratch) const {
        if (is_serial()) return launch_threads(job, scratch);
        const Index groups = divide_up(job.systems.count, shape.lanes);
        const Index slots = Index{job.slot_count()} * shape.lanes;
        const Index bytes = slots * Index{sizeof(T)};
        const int for_folds = fold_bytes(shape.threads, shape.lanes);
        const int lane_bits = bits_for(shape.lanes);
        if (for_folds + bytes > device_.most_shared_bytes()) {
            const unsigned blocks = blocks_for(
                groups, 1, std::min<Index>(4 * device_.multiprocessors(), most_spilled_bytes / bytes));
            return launch_shared(device_, run_block_groups<T, Job, false>, blocks, shape.threads, for_folds,
                                 job, lane_bits, 0,
                                 reinterpret_cast<T*>(scratch.reserve(device_, blocks * bytes)), slots);
        }
        const auto kernel = run_block_groups<T, Job, has_shared_kernel<T, Job>>;
        device_.allow_most_shared(reinterpret_cast<const void*>(kernel));
        launch_shared(device_, kernel, blocks_for(groups, 1, most_blocks), shape.threads, for_folds + bytes,
                      job, lane_bits, for_folds / static_cast<int>(sizeof(T)), static_cast<T*>(nullptr),
                      slots);
    }

    Device& device_;
};

}  // namespace

void install_batches(KernelTable& table, Device& device) {
    KernelTable::for_each_type([&]<class T>() { table.add<DeviceBatches<T>>(device); });
}

}  // namespace hornbeam::detail::HB_GPU
