#pragma once

// Reductions over warps, blocks and grids, for any plain type with +=. The order of additions depends only on
// the launch's shape.

#include "gpu/platform.cuh"

namespace hornbeam::detail::HB_GPU {

/// Builds an S from its 32-bit words.
template <class S, class F>
__device__ __forceinline__ S from_words(F word) {
    static_assert(sizeof(S) % sizeof(int) == 0);
    int words[sizeof(S) / sizeof(int)];
#pragma unroll
    for (int k = 0; k < static_cast<int>(sizeof(S) / sizeof(int)); ++k) words[k] = word(k);
    S value;
    memcpy(&value, words, sizeof(S));
    return value;
}

template <class S>
__device__ __forceinline__ S shuffle_xor(const S& value, int lanes_apart) {
    int words[sizeof(S) / sizeof(int)];
    memcpy(words, &value, sizeof(S));
    return from_words<S>([&](int k) { return __shfl_xor_sync(all_lanes, words[k], lanes_apart); });
}

/// Reads what another block of this kernel wrote, past the first-level cache.
template <class S>
__device__ __forceinline__ S load_from_other_block(const S* from) {
    return from_words<S>([&](int k) { return __ldcg(reinterpret_cast<const int*>(from) + k); });
}

/// Every lane gets the sum of its group of `lanes`, a power of two. The whole warp must call.
template <class S>
__device__ __forceinline__ S lane_sum(S value, int lanes = warp_size) {
    for (int apart = lanes / 2; apart > 0; apart /= 2) value += shuffle_xor(value, apart);
    return value;
}

/// Thread 0 gets the sum. A barrier must come between two calls.
template <class S>
__device__ __forceinline__ S block_sum(S value) {
    if constexpr (has_warps) {
        __shared__ S of_warps[warps_per_block];
        value = lane_sum(value);
        if (threadIdx.x % warp_size == 0) of_warps[threadIdx.x / warp_size] = value;
        __syncthreads();
        if (threadIdx.x < warp_size)
            value = lane_sum(of_warps[threadIdx.x % warps_per_block], warps_per_block);
    } else {
        __shared__ S terms[block_size];
        const auto add_up = [&](unsigned step, unsigned end) {
#pragma unroll 1
            for (unsigned k = threadIdx.x + step; k < end; k += step) value += terms[k];
        };
        terms[threadIdx.x] = value;
        __syncthreads();
        if (threadIdx.x < warp_size) add_up(warp_size, block_size), terms[threadIdx.x] = value;
        __syncthreads();
        if (threadIdx.x == 0) add_up(1, warp_size);
    }
    return value;
}

/// Every thread gets the sum.
template <class S>
__device__ __forceinline__ S block_sum_for_all(S value) {
    __shared__ S total;
    __syncthreads();
    value = block_sum(value);
    if (threadIdx.x == 0) total = value;
    __syncthreads();
    return total;
}

/// Sums `value` over the blocks that share blockIdx.y. One thread of the last block to finish calls
/// then(total), which saves a second launch.
template <class S, class Then>
__device__ __forceinline__ void grid_sum(S value, SumScratch scratch, Then then) {
    static_assert(sizeof(S) <= SumScratch::most_bytes);
    S* parts = static_cast<S*>(scratch.parts) + blockIdx.y * gridDim.x;
    const auto arrives_last = [&] {
        parts[blockIdx.x] = value;
        __threadfence();
        const bool last = atomicInc(scratch.arrivals + blockIdx.y, gridDim.x - 1) == gridDim.x - 1;
        if (last) __threadfence();
        return last;
    };
    const auto add_parts = [&](unsigned count) {
        value = {};
#pragma unroll 4
        for (unsigned block = threadIdx.x; block < count; block += block_size)
            value += load_from_other_block(parts + block);
        value = block_sum(value);
    };
    value = block_sum(value);
    if constexpr (has_warps) {
        if (gridDim.x > 1) {
            if (__syncthreads_or(threadIdx.x == 0 && arrives_last()) == 0) return;
            add_parts(gridDim.x);
        }
        if (threadIdx.x == 0) then(value);
    } else {
        // Every block passes every barrier: see platform.cuh.
        __shared__ bool is_last;
        if (threadIdx.x == 0) is_last = arrives_last();
        __syncthreads();
        add_parts(is_last ? gridDim.x : 0);
        if (threadIdx.x == 0 && is_last) then(value);
    }
}

/// The lanes of one warp, at work on one small problem.
struct WarpTeam {
    static constexpr int lanes = has_warps ? warp_size : 1;

    [[nodiscard]] __device__ static bool leads() { return threadIdx.x % lanes == 0; }
    __device__ static void wait() { __syncwarp(); }

    template <class F>
    __device__ static void for_each(Index count, F f) {
        for (Index k = threadIdx.x % lanes; k < count; k += lanes) f(k);
    }
    template <class S, class F>
    __device__ static S fold(Index count, F f) {
        S total{};
        for_each(count, [&](Index k) { f(total, k); });
        wait();
        if constexpr (has_warps) total = lane_sum(total);
        return total;
    }
};

}  // namespace hornbeam::detail::HB_GPU
