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
