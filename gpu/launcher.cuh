#pragma once

#include "core/matrix/packed/packing_kernels.hpp"
#include "gpu/project.cuh"
#include "gpu/rows.cuh"

namespace hornbeam::detail::HB_GPU {

template <class Kernel>
__global__ void __launch_bounds__(block_size) run_entries(Size size, Kernel kernel) {
    for (Index column = blockIdx.y; column < size.columns; column += gridDim.y) {
        const auto f =
            kernel.bind(column);  // before the test, so that the loads of both are under way together
        if (kernel.skips(column)) continue;
#pragma unroll 1
        for (Index row = blockIdx.x * Index{block_size} + threadIdx.x; row < size.rows;
             row += gridDim.x * Index{block_size})
            f(row);
    }
}

template <class S, class Kernel, class Then>
__global__ void __launch_bounds__(block_size)
    sum_entries(Index rows, Index first_column, Kernel kernel, Then then, SumScratch scratch) {
    const Index column = first_column + blockIdx.y;
    const auto f = kernel.bind(column);
    const bool skips = kernel.skips(column);
    if (has_warps && skips) return;
    S sum{};
#pragma unroll 1
    for (Index row = blockIdx.x * Index{block_size} + threadIdx.x; row < rows && !skips;
         row += gridDim.x * Index{block_size})
        sum += f(row);
    grid_sum(sum, scratch, [&](const S& total) {
        if (!skips) then(column, total);
    });
}

template <class F>
__global__ void run_teams(Index count, F f) {
    const Index team = (blockIdx.x * Index{blockDim.x} + threadIdx.x) / WarpTeam::lanes;
    if (team < count) f(WarpTeam{}, team);
}

template <class F>
__global__ void __launch_bounds__(block_size) run_rows(Index rows, int lane_bits, F f) {
    const Index row = (blockIdx.x * Index{block_size} + threadIdx.x) >> lane_bits;
    if (row < rows) f(LaneTeam(1 << lane_bits), row);
}

/// Adapts a task to a team of one lane.
template <class F>
struct Alone {
    F f;
    __device__ void operator()(LaneTeam /*team*/, Index i) const { f(i); }
};

/// The launcher for GPUs, with grid-stride loops over the rows.
class Grid : public Launcher<Grid> {
public:
    using Team = WarpTeam;
    using RowTeam = LaneTeam;
    static constexpr LayoutPreferences layout_preferences{warp_size, 2'000'000, 2.2};

    explicit Grid(Device& device) : Launcher(device), device_(&device) {}

    [[nodiscard]] Device& device() const { return *device_; }

    template <class Kernel>
    void run(Size size, Kernel kernel) const {
        if (size.rows == 0 || size.columns == 0) return;
        // Several waves, so that a slow block holds up little. They would only delay a kernel that does
        // nothing.
        constexpr Index blocks_per_multiprocessor = requires { Kernel::seldom_runs; } ? 2 : 64;
        const dim3 blocks(
            blocks_for(size.rows, block_size, blocks_per_multiprocessor * device_->multiprocessors()),
            blocks_for(size.columns, 1, 1024));
        launch(*device_, run_entries<Kernel>, blocks, block_size, size, kernel);
    }

    template <class S, class Kernel, class Then>
    void sum(Size size, Kernel kernel, Then then) const {
        const auto entries = sum_entries<S, Kernel, Then>;
        for (Index first = 0; first < size.columns; first += SumScratch::most_columns) {
            const dim3 blocks(blocks_for(size.rows, block_size,
                                         device_->blocks_at_once(reinterpret_cast<const void*>(entries))),
                              blocks_for(size.columns - first, 1, SumScratch::most_columns));
            launch(*device_, entries, blocks, block_size, size.rows, first, kernel, then,
                   device_->sum_scratch());
        }
    }

    template <class T, class Kernel, class Bases>
    void project(Size size, Kernel kernel, Bases bases, Pair<T>* scratch, Index most_vectors) const {
        if (most_vectors == 0) return;
        const int blocks = device_->projection_blocks(size.rows);
        const auto columns = static_cast<unsigned>(size.columns);
        const auto groups = static_cast<unsigned>(device_->widest_team() > 1 ? 1 : most_vectors);
        launch(*device_, project_blocks<T, Kernel, Bases>, dim3(blocks * groups, columns), block_size,
               size.rows, kernel, bases, scratch, most_vectors);
        launch(*device_, project_finish<T, Kernel, Bases>, dim3(static_cast<unsigned>(most_vectors), columns),
               device_->widest_team(), kernel, bases, scratch, most_vectors, blocks);
    }

    template <class F>
    void for_each_team(Index count, F f) const {
        constexpr int threads = 2 * warp_size;
        if (count > 0)
            launch(*device_, run_teams<F>, blocks_for(count * device_->widest_team(), threads, most_blocks),
                   threads, count, f);
    }

    template <class F>
    void for_each_row(Index rows, Index entries, F f) const {
        launch_teams(run_rows<F>, rows, entries, rows, f);
    }

    template <class Picks, class F>
    void for_each_row_where(Index rows, Index entries, Picks picks, F f) const {
        if (rows == 0) return;
        const int bits = lane_bits_for(rows, entries);
        // A warp takes more rows only while the warps still fill the GPU twice.
        const Index share = rows / (Index{device_->multiprocessors()} * 16 * warps_per_block);
        const auto span = static_cast<int>(std::bit_floor<unsigned>(
            std::clamp<Index>(share, warp_size >> bits, smaller(most_rows_per_picker, 512 >> bits))));
        launch(*device_, run_picked_rows<Picks, F>, blocks_for(rows, span * warps_per_block, most_blocks),
               block_size, rows, bits, span, picks, f);
    }

    template <class Picks, class F>
    void for_each_task_where(Index count, Picks picks, F f) const {
        for_each_row_where(count, 0, picks, Alone<F>{f});
    }

    template <class F>
    void for_each_row_of(const Pattern& a, F f) const {
        launch_teams(run_rows_of<F>, a.size.rows, a.entries, a, f);
    }

    template <class S, class F>
    [[nodiscard]] S total_over_rows(const Pattern& a, F f) const {
        static_assert(sizeof(S) <= Backend::most_result_bytes);
        const auto kernel = sum_rows_of<S, F>;
        const Index at_once = device_->blocks_at_once(reinterpret_cast<const void*>(kernel));
        S result{};
        device_->fetch(&result, sizeof(S), [&](void* place) {
            launch(*device_, kernel, blocks_for(a.size.rows, block_size, at_once), block_size, a, f,
                   static_cast<S*>(place), device_->sum_scratch());
        });
        return result;
    }

    template <class F>
    void for_each_task(Index count, F f) const {
        for_each(count, f);
    }

    template <class Body>
    void repeat(Loop& loop, const Body& body) const {
        HB_GPU::repeat(*device_, loop, std::cref(body));
    }

private:
    [[nodiscard]] int lane_bits_for(Index rows, Index entries) const {
        // If the rows alone fill the GPU, smaller teams waste fewer lanes.
        const bool many = rows > Index{device_->multiprocessors()} * 8 * block_size;
        return bits_for(lanes_for(*device_, rows, many ? entries / 2 : entries));
    }

    template <class Kernel, class Rows, class F>
    void launch_teams(Kernel kernel, Index rows, Index entries, const Rows& which, const F& f) const {
        const int bits = lane_bits_for(rows, entries);
        if (rows > 0)
            launch(*device_, kernel, blocks_for(rows << bits, block_size, most_blocks), block_size, which,
                   bits, f);
    }

    Device* device_;
};

}  // namespace hornbeam::detail::HB_GPU
