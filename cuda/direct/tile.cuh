#pragma once

#include "cuda/direct/launches.hpp"
#include "gpu/reduce.cuh"

namespace hornbeam::detail::cuda {

__device__ __forceinline__ int thread_in_block() { return static_cast<int>(threadIdx.x); }
__device__ __forceinline__ int lane_in_warp() { return static_cast<int>(threadIdx.x % warp_size); }
__device__ __forceinline__ int warp_in_block() { return static_cast<int>(threadIdx.x / warp_size); }

/// A square in shared memory, padded so that neither its rows nor its columns meet in one bank.
template <class T>
struct alignas(16) Tile {
    static constexpr int width = tile_width<T>;
    /// A thread's part of it: lanes go down the columns, and warps across them.
    static constexpr int own_rows = width / warp_size;
    static constexpr int own_columns = width / warps_per_block;

    __device__ static int own_row(int i) { return lane_in_warp() + i * warp_size; }
    __device__ static int own_column(int j) { return warp_in_block() + j * warps_per_block; }

    __device__ T& operator()(int row, int column) { return entries[column][row]; }

    /// Calls `f(row, column)` for this thread's part of the first rows and columns.
    template <class F>
    __device__ static void for_each(int rows, int columns, F f) {
        for (int column = warp_in_block(); column < columns; column += warps_per_block) {
#pragma unroll
            for (int i = 0; i < own_rows; ++i) {
                if (own_row(i) < rows) f(own_row(i), column);
            }
        }
    }

    T entries[width][width + 1];
};

/// sum + a b, in fused multiply-adds alone.
template <class T>
__device__ __forceinline__ T multiply_add(T a, T b, T sum) {
    if constexpr (is_complex<T>) {
        return {fma(-a.im, b.im, fma(a.re, b.re, sum.re)), fma(a.im, b.re, fma(a.re, b.im, sum.im))};
    } else {
        return fma(a, b, sum);
    }
}

}  // namespace hornbeam::detail::cuda
