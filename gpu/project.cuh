#pragma once

// The dot products of two vectors with a whole basis, in one pass over each.

#include "core/runtime/launcher.hpp"
#include "gpu/reduce.cuh"

namespace hornbeam::detail::HB_GPU {

/// The basis vectors whose sums a block keeps in shared memory at a time.
inline constexpr int projection_group = 64;

/// Two warp reductions for the price of one: lanes 0 to 15 get the sum of the first term, and the others that
/// of the second.
template <class T>
__device__ __forceinline__ T split_lane_sum(const Pair<T>& terms) {
    const bool second = threadIdx.x % warp_size >= warp_size / 2;
    const T received = shuffle_xor(second ? terms[0] : terms[1], warp_size / 2);
    return lane_sum((second ? terms[1] : terms[0]) + received, warp_size / 2);
}

/// Leaves each block's part of the sums in parts[(column · most_vectors + k) · blocks + block].
template <class T, class Kernel, class Bases>
__device__ __forceinline__ void project_all_vectors(Index rows, const Kernel& kernel, const Bases& bases,
                                                    Pair<T>* parts, Index most_vectors) {
    constexpr int own_rows = projection_rows / block_size;
    constexpr int batch = sizeof(T) > 8 ? 2 : 4;
    __shared__ Pair<T> of_warps[warps_per_block][projection_group];
    const Index column = blockIdx.y;
    if (kernel.skips(column)) return;
    const auto f = kernel.bind(column);
    const BasisView<T> basis = bases(column);
    const int lane = threadIdx.x % warp_size;
    Pair<T>* own = of_warps[threadIdx.x / warp_size];

    for (Index group = 0; group < basis.count; group += projection_group) {
        const int count = static_cast<int>(smaller<Index>(projection_group, basis.count - group));
        for (int k = lane; k < projection_group; k += warp_size) own[k] = {};
        __syncwarp();
        for (Index tile = blockIdx.x * Index{projection_rows}; tile < rows;
             tile += gridDim.x * Index{projection_rows}) {
            const Index first = tile + threadIdx.x;
            Pair<T> values[own_rows];
#pragma unroll
            for (int i = 0; i < own_rows; ++i)
                values[i] = first + i * block_size < rows ? f(first + i * block_size) : Pair<T>{};
            for (int k = 0; k < count; k += batch) {
                T entries[batch][own_rows];
#pragma unroll
                for (int b = 0; b < batch; ++b) {
                    const T* vector = basis.vectors + (group + k + b) * basis.stride + first;
#pragma unroll
                    for (int i = 0; i < own_rows; ++i) {
                        entries[b][i] =
                            k + b < count && first + i * block_size < rows ? vector[i * block_size] : T{0};
                    }
                }
#pragma unroll
                for (int b = 0; b < batch; ++b) {
                    Pair<T> terms{};
#pragma unroll
                    for (int i = 0; i < own_rows; ++i)
                        terms += {conj(entries[b][i]) * values[i][0], conj(entries[b][i]) * values[i][1]};
                    const T sum = split_lane_sum(terms);
                    if (lane % (warp_size / 2) == 0) own[k + b][lane / (warp_size / 2)] += sum;
                }
            }
        }
        __syncthreads();
        if (threadIdx.x < count) {
            Pair<T> sum{};
            for (int warp = 0; warp < warps_per_block; ++warp) sum += of_warps[warp][threadIdx.x];
            parts[(column * most_vectors + group + threadIdx.x) * gridDim.x + blockIdx.x] = sum;
        }
        __syncthreads();
    }
}

/// The same without warps. Each block takes one basis vector, and so needs only one sum.
template <class T, class Kernel, class Bases>
__device__ __forceinline__ void project_one_vector(Index rows, Kernel kernel, Bases bases, Pair<T>* parts,
                                                   Index most_vectors) {
    const Index column = blockIdx.y;
    const Index blocks = gridDim.x / most_vectors;
    const Index k = blockIdx.x / blocks;
    const BasisView<T> basis = bases(column);
    if (kernel.skips(column) || k >= basis.count) rows = 0;
    const auto f = kernel.bind(column);
    Pair<T> sum{};
    for (Index row = blockIdx.x % blocks * block_size + threadIdx.x; row < rows; row += blocks * block_size) {
        const T entry = conj(basis.vectors[k * basis.stride + row]);
        const Pair<T> values = f(row);
        sum += {entry * values[0], entry * values[1]};
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) parts[column * gridDim.x + blockIdx.x] = sum;
}

template <class T, class Kernel, class Bases>
__global__ void __launch_bounds__(block_size, 4)
    project_blocks(Index rows, Kernel kernel, Bases bases, Pair<T>* parts, Index most_vectors) {
    if constexpr (has_warps) {
        project_all_vectors(rows, kernel, bases, parts, most_vectors);
    } else {
        project_one_vector(rows, kernel, bases, parts, most_vectors);
    }
}

/// One team for each basis vector.
template <class T, class Kernel, class Bases>
__global__ void project_finish(Kernel kernel, Bases bases, const Pair<T>* parts, Index most_vectors,
                               int blocks) {
    const Index column = blockIdx.y;
    if (kernel.skips(column)) return;
    const BasisView<T> basis = bases(column);
    const Index k = blockIdx.x;
    if (k >= basis.count) return;
    Pair<T> sum{};
#pragma unroll 8
    for (int block = threadIdx.x; block < blocks; block += WarpTeam::lanes)
        sum += parts[(column * most_vectors + k) * blocks + block];
    if constexpr (has_warps) sum = lane_sum(sum);
    if (threadIdx.x == 0) basis.pairs[k] = sum;
}

}  // namespace hornbeam::detail::HB_GPU
