#pragma once

// Numeric SpGEMM, on a known pattern. A team of lanes goes through a row of a entry by entry, and splits the
// matching row of b among its lanes. No two lanes then update the same sum at once, so the order of additions
// is fixed and no atomics are needed.

#include <bit>

#include "core/matrix/sparse/spgemm_kernels.hpp"
#include "gpu/launcher.cuh"
#include "gpu/load.cuh"

namespace hornbeam::detail::HB_GPU {

inline constexpr int block_product_threads = 128;

/// The shared memory of a block whose teams compute so many lines each.
template <int Lines>
inline constexpr int most_sum_bytes = Lines > 1 ? 32 << 10 : 20 << 10;

/// The position of a column that a sorted row is known to hold.
__device__ __forceinline__ int place_in(const Node* columns, int length, Node column) {
    int place = 0;
    for (int half = length / 2; half > 0; length -= half, half = length / 2) {
        if (columns[place + half] <= column) place += half;
    }
    return place;
}

/// One scalar column of a row of b, whose blocks are `Inner` high. A kernel that knows that
/// height loads it a step ahead. With 0 it does not, which is quicker for single entries.
template <class T, int Inner>
struct RightColumn {
    Node column;
    T values[Inner > 0 ? Inner : 1];
};

/// Each team computes `Lines` scalar rows of c, which share the search for each column. A row with at most
/// `room` blocks is accumulated in shared memory.
template <class T, bool Scalar, int Lines, int Inner>
__global__ void __launch_bounds__(block_product_threads)
    multiply_blocks(const Spgemm<T> product, int lanes, int room) {
    std::byte* shared = sized_shared<most_sum_bytes<Lines>>();
    BlockCsrView<const T> a = product.a;
    BlockCsrView<const T> b = product.b;
    BlockCsrView<T> c = product.c;
    if constexpr (Scalar) a.height = a.width = b.height = b.width = c.height = c.width = 1;
    if constexpr (Inner > 0) a.width = b.height = Inner;
    const LaneTeam team(lanes);
    const int teams = block_product_threads / lanes;
    const int own = static_cast<int>(threadIdx.x) / lanes;
    const unsigned whole_row = (blockIdx.x * teams + own) * Lines;
    const Index row = Index{product.rows.first} + whole_row / a.height;
    if (row >= product.last_row() || product.skips(row)) return;
    const int length = c.graph.length(row);
    const Node* columns = c.graph.targets + c.graph.begin(row);
    T* const result = c.line(row, whole_row % a.height);
    T* sums = result;
    if (length <= room) {
        T* all_sums = reinterpret_cast<T*>(shared);
        Node* copy = reinterpret_cast<Node*>(all_sums + teams * room * c.width * Lines) + own * room;
        team.for_each(length, [&](Index k) { copy[k] = columns[k]; });
        columns = copy;
        sums = all_sums + own * room * c.width * Lines;
    }
    team.for_each(Index{length} * c.width * Lines,
                  [&](Index k) { sums[k] = product.adds ? result[k] : T{0}; });
    team.wait();

    const Position begin = a.graph.begin(row);
    const int terms = a.graph.length(row);
    const T* left = a.line(row, whole_row % a.height);
    const float inverse_width = 1.0F / static_cast<float>(b.width);
    const auto block_of = [&](int l) {
        return Scalar          ? l
               : l < (1 << 16) ? static_cast<int>((static_cast<float>(l) + 0.5F) * inverse_width)
                               : l / b.width;
    };
    const auto values_of = [&](Position start) {
        return b.values + Index{start - b.first_entry} * b.height * b.width;
    };
    const auto load = [&](Position start, int count, int l) {
        RightColumn<T, Inner> right{};
        if constexpr (Inner > 0) {
            right.column = load_if<CacheUse::often>(l < count, b.graph.targets + start + block_of(l));
            for (int m = 0; m < Inner; ++m)
                right.values[m] =
                    load_if<CacheUse::often>(l < count, values_of(start) + Index{m} * count + l);
        }
        return right;
    };
    for (int first = 0; first < terms; first += lanes) {
        // Each lane loads one entry's data for the whole team, so that those loads are in flight together.
        const int k = first + team.lane();
        const bool live = k < terms && product.takes(begin + k);
        const Node middle = live ? a.graph.targets[begin + k] : 0;
        const Position own_start = live ? b.graph.begin(middle) : 0;
        const int own_count = live ? b.graph.length(middle) * b.width : 0;
        const T own_factor = Scalar && live ? left[k] : T{0};
        const auto load_step = [&](int step) {
            if (Inner == 0 || step >= lanes) return RightColumn<T, Inner>{};
            return load(team.broadcast(own_start, step), team.broadcast(own_count, step), team.lane());
        };
        RightColumn<T, Inner> next = load_step(0);
        for (int step = 0; step < smaller(lanes, terms - first); ++step) {
            const Position start = team.broadcast(own_start, step);
            const int count = team.broadcast(own_count, step);
            RightColumn<T, Inner> right = next;
            next = load_step(step + 1);
            const T factor = Scalar ? team.broadcast(own_factor, step) : T{0};
            for (int l = team.lane(); l < count; l += lanes) {
                const RightColumn<T, Inner> later = load(start, count, l + lanes);
                if constexpr (Inner == 0) right.column = b.graph.targets[start + block_of(l)];
                Sums<T, Lines> products{Scalar ? factor * values_of(start)[l] : T{0}};
                for (int m = 0; !Scalar && m < a.width; ++m) {
                    const T value = Inner > 0 ? right.values[m] : values_of(start)[Index{m} * count + l];
                    for (int i = 0; i < Lines; ++i)
                        products[i] += left[(Index{i} * terms + first + step) * a.width + m] * value;
                }
                T* sum = sums + (place_in(columns, length, right.column) - block_of(l)) * c.width + l;
                for (int i = 0; i < Lines; ++i) sum[Index{i} * length * c.width] += products[i];
                right = later;
            }
            team.wait();
        }
    }
    if (sums != result) team.for_each(Index{length} * c.width * Lines, [&](Index k) { result[k] = sums[k]; });
}

template <class T>
void multiply_blocks_on(Device& device, const Spgemm<T>& product) {
    const BlockCsrView<const T>& b = product.b;
    const BlockCsrView<T>& c = product.c;
    if (c.graph.entries == 0) return;
    const int lanes = lanes_for(device, b.graph.rows, 3 * b.graph.entries * b.width);
    const int teams = block_product_threads / lanes;
    const Index scalar_rows = Index{product.last_row() - product.rows.first} * c.height;
    // Fewer teams must still fill the GPU.
    const bool has_many = scalar_rows * lanes >= Index{device.multiprocessors()} * 8192;
    const int lines = has_many && c.height % 3 == 0 && b.height == 3 ? 3 : 1;
    const int block_bytes = static_cast<int>(sizeof(Node) + lines * c.width * sizeof(T));
    const int shared_bytes = lines > 1 ? most_sum_bytes<3> : most_sum_bytes<1>;
    const auto room = static_cast<int>(smaller<Index>(2 * divide_up(c.graph.entries, c.graph.rows) + 5,
                                                      shared_bytes / (teams * block_bytes)));
    auto kernel = multiply_blocks<T, false, 1, 0>;
    if (b.height == 3)
        kernel = lines == 1 ? multiply_blocks<T, false, 1, 3> : multiply_blocks<T, false, 3, 3>;
    if (b.height == 6) kernel = multiply_blocks<T, false, 1, 6>;
    if (c.height * b.height * b.width == 1) kernel = multiply_blocks<T, true, 1, 0>;
    launch_shared(device, kernel, blocks_for(scalar_rows / lines, teams, most_blocks), block_product_threads,
                  teams * room * block_bytes, product, lanes, room);
}

}  // namespace hornbeam::detail::HB_GPU
