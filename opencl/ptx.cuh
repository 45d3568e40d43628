#pragma once

// CUDA's built-ins, for NVIDIA's OpenCL, which takes PTX.

#include <__clang_cuda_builtin_vars.h>

#define HB_MATH(libdevice, spirv) asm(libdevice)

inline constexpr bool has_warps = true;

__device__ inline void __threadfence() { __nvvm_membar_gl(); }
__device__ inline int __syncthreads_or(int is_set) { return __nvvm_bar0_or(is_set); }
__device__ inline void __syncwarp(unsigned lanes = ~0U) { __nvvm_bar_warp_sync(lanes); }
__device__ inline unsigned __activemask() { return __nvvm_activemask(); }
__device__ inline unsigned __ballot_sync(unsigned lanes, bool is_set) {
    return __nvvm_vote_ballot_sync(lanes, is_set);
}

// The last argument of each holds the lanes' width, and the bound at which a shuffle is clamped.
__device__ inline int __shfl_sync(unsigned lanes, int value, int from, int width = 32) {
    return __nvvm_shfl_sync_idx_i32(lanes, value, from, (32 - width) << 8 | 31);
}
__device__ inline int __shfl_xor_sync(unsigned lanes, int value, int apart) {
    return __nvvm_shfl_sync_bfly_i32(lanes, value, apart, 31);
}
__device__ inline int __shfl_up_sync(unsigned lanes, int value, int apart) {
    return __nvvm_shfl_sync_up_i32(lanes, value, apart, 0);
}
