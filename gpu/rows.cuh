#pragma once

// Kernels over the rows of a matrix. A hub in a network, or a dense column, may be a million times as long as
// the usual row, so a row that would keep its small team for long is left to the whole block.

#include "core/base/views.hpp"
#include "gpu/lane_team.cuh"

namespace hornbeam::detail::HB_GPU {

/// Calls f(team, row) for the block's rows, from `first` on.
template <class F>
__device__ __forceinline__ void visit_rows(const Pattern& a, Index first, int lane_bits, const F& f) {
    constexpr Index most_entries_per_lane = 256;
    const LaneTeam team(1 << lane_bits);
    const Index row = first + (threadIdx.x >> lane_bits);
    const bool is_long = has_warps && row < a.size.rows && a.length(row) > most_entries_per_lane << lane_bits;
    if (row < a.size.rows && !is_long) f(team, row);
    if (!has_warps || __syncthreads_or(is_long) == 0) return;

    __shared__ unsigned leaders[warps_per_block];
    leaders[threadIdx.x / warp_size] = __ballot_sync(all_lanes, is_long && team.leads());
    __syncthreads();
#pragma unroll 1
    for (int warp = 0; warp < warps_per_block; ++warp) {
        for (unsigned left = leaders[warp]; left != 0; left &= left - 1)
            f(LaneTeam::whole_block(), first + ((warp * warp_size + __ffs(left) - 1) >> lane_bits));
    }
}

template <class F>
__global__ void __launch_bounds__(block_size) run_rows_of(Pattern a, int lane_bits, F f) {
    visit_rows(a, blockIdx.x * Index{block_size} >> lane_bits, lane_bits, f);
}

inline constexpr int most_rows_per_picker = 8 * warp_size;

/// Each warp lists the rows that it picks among `span` of them, and then shares those among its teams.
template <class Picks, class F>
__global__ void __launch_bounds__(block_size)
    run_picked_rows(Index rows, int lane_bits, int span, Picks picks, F f) {
    const int lane = static_cast<int>(threadIdx.x) % warp_size;
    const Index first = (blockIdx.x * Index{warps_per_block} + threadIdx.x / warp_size) * span;
    const auto is_picked = [&](int i) { return i < span && first + i < rows && picks(first + i); };
    if constexpr (has_warps) {
        __shared__ std::uint8_t lists[warps_per_block][most_rows_per_picker];
        std::uint8_t* list = lists[threadIdx.x / warp_size];
        unsigned own = 0;
#pragma unroll
        for (int k = 0; k < most_rows_per_picker / warp_size; ++k)
            own |= unsigned{is_picked(k * warp_size + lane)} << k;
        int count = 0;
        for (int i = lane; i - lane < span; i += warp_size, own >>= 1U) {
            const unsigned picked = __ballot_sync(all_lanes, (own & 1U) != 0);
            if ((own & 1U) != 0)
                list[count + __popc(picked & ((1U << lane) - 1))] = static_cast<std::uint8_t>(i);
            count += __popc(picked);
        }
        __syncwarp();
#pragma unroll 1
        for (int k = lane >> lane_bits; k < count; k += warp_size >> lane_bits)
            f(LaneTeam(1 << lane_bits), first + list[k]);
    } else {
#pragma unroll 1
        for (int i = lane; i < span; i += warp_size) {
            if (is_picked(i)) f(LaneTeam(1), first + i);
        }
    }
}

template <class S, class F>
__global__ void __launch_bounds__(block_size) sum_rows_of(Pattern a, F f, S* total, SumScratch scratch) {
    S sum{};
    for (Index first = blockIdx.x * Index{block_size}; first < a.size.rows;
         first += gridDim.x * Index{block_size}) {
        visit_rows(a, first, 0, [&](LaneTeam team, Index row) {
            const S own = f(team, row);
            if (team.leads()) sum += own;
        });
    }
    __syncthreads();
    grid_sum(sum, scratch, [&](const S& all) { *total = all; });
}

}  // namespace hornbeam::detail::HB_GPU
