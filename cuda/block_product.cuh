#pragma once

// The values of a sparse product, on a known pattern. A few lanes take the entries of a row of a in turn, and
// share the row of b that each one names. No two of them then meet in one sum, so the order of the additions
// is fixed and no atomics are needed.

#include <bit>

#include "core/sparse/graph.hpp"
#include "cuda/launcher.cuh"

namespace hornbeam::detail::cuda {

inline constexpr int block_product_threads = 128;

/// The position of a column that a sorted row is known to hold.
__device__ __forceinline__ int place_in(const Node* columns, int length, Node column) {
    int place = 0;
    for (int half = length / 2; half > 0; length -= half, half = length / 2) {
        if (columns[place + half] <= column) place += half;
    }
    return place;
}

/// A row of up to `room` entries is searched, and if Scalar also summed, in shared memory.
template <class T, bool Scalar>
__global__ void __launch_bounds__(block_product_threads)
    multiply_blocks(Blocks<const T> a, Filter filter, Blocks<const T> b, Blocks<T> c, int lanes, int room) {
    extern __shared__ __align__(16) std::byte shared[];
    if constexpr (Scalar) a.height = a.width = b.height = b.width = c.height = c.width = 1;
    const LaneTeam team(lanes);
    const Index row = (blockIdx.x * Index{block_product_threads} + threadIdx.x) / lanes;
    if (row >= a.graph.rows) return;
    const int length = c.graph.length(row);
    const int own = static_cast<int>(threadIdx.x) / lanes * room;
    const bool staged = length <= room;
    const Node* columns = c.graph.targets + c.graph.begin(row);
    T* const result = c.line(row, 0);
    T* const sums = Scalar && staged ? reinterpret_cast<T*>(shared) + own : result;
    if (staged) {
        const int sum_bytes = Scalar ? block_product_threads / lanes * room * sizeof(T) : 0;
        Node* copy = reinterpret_cast<Node*>(shared + sum_bytes) + own;
        team.for_each(length, [&](Index k) { copy[k] = columns[k]; });
        columns = copy;
    }
    team.for_each(Index{length} * c.height * c.width, [&](Index k) { sums[k] = T{0}; });
    team.wait();

    const Position begin = a.graph.begin(row);
    const int terms = a.graph.length(row);
    const T* left = a.line(row, 0);
    for (int first = 0; first < terms; first += lanes) {
        // Each lane looks up one entry for all, so that those loads are under way together.
        const int k = first + team.lane();
        const bool live = k < terms && filter.keeps(begin + k);
        const Node middle = live ? a.graph.targets[begin + k] : 0;
        const Position own_start = live ? b.graph.begin(middle) : 0;
        const int own_count = live ? b.graph.length(middle) : 0;
        const T own_factor = Scalar && live ? left[k] : T{0};
        for (int step = 0; step < smaller(lanes, terms - first); ++step) {
            const Position start = team.broadcast(own_start, step);
            const int count = team.broadcast(own_count, step);
            const T* right = b.values + Index{start} * b.height * b.width;
            if constexpr (Scalar) {
                const T factor = team.broadcast(own_factor, step);
                for (int l = team.lane(); l < count; l += lanes) {
                    const T term = factor * right[l];
                    sums[place_in(columns, length, b.graph.targets[start + l])] += term;
                }
            } else {
                for (int l = team.lane(); l < count * b.width; l += lanes) {
                    T* sum = sums + place_in(columns, length, b.graph.targets[start + l / b.width]) * c.width + l % b.width;
                    for (int i = 0; i < c.height; ++i) {
                        const T* factors = left + (Index{i} * terms + first + step) * a.width;
                        T total = sum[Index{i} * length * c.width];
                        for (int m = 0; m < a.width; ++m) total += factors[m] * right[Index{m} * count * b.width + l];
                        sum[Index{i} * length * c.width] = total;
                    }
                }
            }
            team.wait();
        }
    }
    if (sums != result) team.for_each(length, [&](Index k) { result[k] = sums[k]; });
}

template <class T>
void multiply_blocks_on(Device& device, Blocks<const T> a, Filter filter, Blocks<const T> b, Blocks<T> c) {
    if (c.graph.entries == 0) return;
    const bool scalar = a.height * a.width * b.width == 1;
    const int lanes = lanes_for(b.graph.rows, 3 * b.graph.entries * b.width);
    const int teams = block_product_threads / lanes;
    const int entry_bytes = static_cast<int>(sizeof(Node) + (scalar ? sizeof(T) : 0));
    constexpr int shared_bytes = 24 << 10;
    const auto room = static_cast<int>(
        smaller<Index>(2 * divide_up(c.graph.entries, c.graph.rows) + 4, shared_bytes / (teams * entry_bytes)) | 1);
    launch_shared(device, scalar ? multiply_blocks<T, true> : multiply_blocks<T, false>,
                  blocks_for(c.graph.rows, teams, most_blocks), block_product_threads, teams * room * entry_bytes, a,
                  filter, b, c, lanes, room);
}

}  // namespace hornbeam::detail::cuda
