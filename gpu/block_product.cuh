#pragma once

// Numeric SpGEMM, on a known pattern. A team of lanes goes through a row of a entry by entry, and splits the
// matching row of b among its lanes. No two lanes then update the same sum at once, so the order of additions
// is fixed and no atomics are needed.

#include "core/matrix/sparse/spgemm_kernels.hpp"
#include "gpu/launcher.cuh"
#include "gpu/load.cuh"

namespace hornbeam::detail::HB_GPU {

inline constexpr int most_product_threads = 128;

/// The shared memory of a block whose teams compute so many lines each.
template <int Lines>
inline constexpr int most_sum_bytes = Lines > 1 ? 32 << 10 : 20 << 10;

/// The scalar rows of c that one team computes.
template <class T>
struct RowOfSums {
    const Node* columns;
    int length;  ///< In blocks.
    T* sums;
};

/// Replaces each column by its position in the row, which must hold it.
template <class T, int Count>
__device__ __forceinline__ void place_in(const RowOfSums<T>& row, Node (&columns)[Count]) {
    int places[Count]{};
#pragma unroll 1
    for (int length = row.length, half = length / 2; half > 0; length -= half, half = length / 2) {
        for (int i = 0; i < Count; ++i) places[i] += row.columns[places[i] + half] <= columns[i] ? half : 0;
    }
    for (int i = 0; i < Count; ++i) columns[i] = places[i];
}

/// Calls add(team, row, first line, RowOfSums) for this team's `Lines` scalar rows of c. A row with at most
/// `room` blocks is accumulated in shared memory.
template <int Lines, class T, class Add>
__device__ __forceinline__ void accumulate_row(const Spgemm<T>& product, int height, int width, int lane_bits,
                                               int room, Add add) {
    const LaneTeam team(1 << lane_bits);
    const int teams = static_cast<int>(blockDim.x) >> lane_bits;
    const int own = static_cast<int>(threadIdx.x) >> lane_bits;
    const unsigned whole_row = (blockIdx.x * teams + own) * Lines;
    const Index row = Index{product.rows.first} + whole_row / height;
    if (row >= product.last_row() || product.skips(row)) return;
    const BlockCsrView<T> c{product.c.graph, height, width, product.c.values, product.c.first_entry};
    const int line = static_cast<int>(whole_row % height);
    const RowOfSums<T> result{c.graph.targets + c.graph.begin(row), c.graph.length(row), c.line(row, line)};
    const Index count = Index{result.length} * width * Lines;
    if (result.length > room) {
        if (!product.adds) team.for_each(count, [&](Index k) { result.sums[k] = T{0}; });
        team.wait();
        return add(team, row, line, result);
    }
    T* all_sums = reinterpret_cast<T*>(sized_shared<most_sum_bytes<Lines>>());
    T* sums = all_sums + own * room * width * Lines;
    Node* columns = reinterpret_cast<Node*>(all_sums + teams * room * width * Lines) + own * room;
    team.for_each(result.length, [&](Index k) { columns[k] = result.columns[k]; });
    team.for_each(static_cast<int>(count), [&](Index k) { sums[k] = product.adds ? result.sums[k] : T{0}; });
    team.wait();
    add(team, row, line, RowOfSums<T>{columns, result.length, sums});
    team.for_each(static_cast<int>(count), [&](Index k) { result.sums[k] = sums[k]; });
}

/// For blocks of one entry. The loads for several entries of a are in flight together.
template <class T>
__global__ void __launch_bounds__(most_product_threads)
    multiply_entries(const __grid_constant__ Spgemm<T> product, int lane_bits, int room) {
    constexpr int batch = 4;
    const int lanes = 1 << lane_bits;
    const BlockCsrView<const T>& a = product.a;
    const Graph& b = product.b.graph;
    const T* b_values = product.b.values - product.b.first_entry;
    accumulate_row<1>(
        product, 1, 1, lane_bits, room, [&](LaneTeam team, Index row, int /*line*/, RowOfSums<T> c) {
            const Position begin = a.graph.begin(row);
            const int terms = a.graph.length(row);
            const int lane = team.lane();
            const T* left = a.values + (begin - a.first_entry);
#pragma unroll 1
            for (int first = 0; first < terms; first += batch) {
                T factors[batch];
                Position starts[batch];
                int lengths[batch];
                Node columns[batch];
                T values[batch];
#pragma unroll
                for (int i = 0; i < batch; ++i) {
                    const int k = smaller(first + i, terms - 1);
                    const Node middle = __ldg(a.graph.targets + begin + k);
                    const bool live =
                        first + i < terms && product.inner.holds(middle) && product.filter.keeps(begin + k);
                    factors[i] = load_often(left + k);
                    starts[i] = __ldg(b.starts + middle);
                    const Position end = __ldg(b.starts + middle + 1);
                    lengths[i] = live ? static_cast<int>(end - starts[i]) : 0;
                }
#pragma unroll
                for (int i = 0; i < batch; ++i) {
                    columns[i] = load_if<CacheUse::often>(lane < lengths[i], b.targets + (starts[i] + lane));
                    values[i] = load_if<CacheUse::often>(lane < lengths[i], b_values + (starts[i] + lane));
                }
                place_in(c, columns);
#pragma unroll
                for (int i = 0; i < batch; ++i) {
                    if (lane < lengths[i]) c.sums[columns[i]] += factors[i] * values[i];
#pragma unroll 1
                    for (int l = lane + lanes; l < lengths[i]; l += lanes) {
                        Node column[]{__ldg(b.targets + (starts[i] + l))};
                        place_in(c, column);
                        c.sums[column[0]] += factors[i] * load_often(b_values + (starts[i] + l));
                    }
                    team.wait();
                }
            }
        });
}

/// Each team computes `Lines` scalar rows of c, which share the search for each column. `Inner` is the height
/// of b's blocks, or 0 if that is not known. A lane loads `Batch` of b's columns at once.
template <class T, int Lines, int Inner, int Batch>
__global__ void __launch_bounds__(most_product_threads)
    multiply_blocks(const __grid_constant__ Spgemm<T> product, int lane_bits, int room) {
    const unsigned lanes = 1U << lane_bits;
    const BlockCsrView<const T>& a = product.a;
    const BlockCsrView<const T>& b = product.b;
    const unsigned inner = Inner > 0 ? Inner : b.height;
    const unsigned width = b.width;
    // Multiplying by the rounded-up reciprocal is much faster than dividing, and exact below 2^31 / width.
    const unsigned inverse_width = (1U << 31U) / width + 1;
    const auto block_of = [=](unsigned l) {
        return static_cast<unsigned>(std::uint64_t{l} * inverse_width >> 31U);
    };
    accumulate_row<Lines>(
        product, a.height, b.width, lane_bits, room, [&](LaneTeam team, Index row, int line, RowOfSums<T> c) {
            const Position begin = a.graph.begin(row);
            const unsigned terms = a.graph.length(row);
            const T* lefts[Lines];
            for (int i = 0; i < Lines; ++i) lefts[i] = opaque(a.line(row, line + i));
#pragma unroll 1
            for (unsigned first = 0; first < terms; first += lanes) {
                // Each lane looks up one row of b for the whole team: where it starts, and its scalar
                // columns.
                Pair<Position> own{};
                if (const unsigned k = first + team.lane(); k < terms && product.takes(begin + k)) {
                    const Node middle = a.graph.targets[begin + k];
                    own = {b.graph.begin(middle), b.graph.length(middle) * width};
                }
#pragma unroll 1
                for (unsigned k = first, last = smaller(first + lanes, terms); k < last; ++k) {
                    const Pair<Position> part = team.broadcast(own, k - first);
                    const unsigned count = part[1];
                    const Node* columns = opaque(b.graph.targets + part[0]);
                    const T* values =
                        opaque(b.values + std::uint64_t{part[0] - b.first_entry} * (inner * width));
                    T factors[Lines][Inner > 0 ? Inner : 1];
                    for (int i = 0; i < Lines; ++i) {
                        for (int m = 0; m < Inner; ++m) factors[i][m] = load_often(lefts[i] + k * inner + m);
                    }
#pragma unroll 1
                    for (unsigned start = team.lane(); start < count; start += Batch * lanes) {
                        Node targets[Batch];
                        Sums<T, Lines> products[Batch]{};
#pragma unroll
                        for (int n = 0; n < Batch; ++n) {
                            const unsigned l = n == 0 ? start : smaller(start + n * lanes, count - 1);
                            targets[n] = __ldg(columns + block_of(l));
                            for (unsigned m = 0; m < inner; ++m) {
                                const T value = load_often(values + (m * count + l));
                                for (int i = 0; i < Lines; ++i)
                                    products[n][i] +=
                                        (Inner > 0 ? factors[i][m] : lefts[i][k * inner + m]) * value;
                            }
                        }
                        place_in(c, targets);
#pragma unroll
                        for (int n = 0; n < Batch; ++n) {
                            const unsigned l = start + n * lanes;
                            T* sum = c.sums + ((targets[n] - block_of(l)) * width + l);
                            for (int i = 0; i < Lines && l < count; ++i)
                                sum[i * c.length * width] += products[n][i];
                        }
                    }
                    team.wait();
                }
            }
        });
}

template <class T>
void multiply_blocks_on(Device& device, const Spgemm<T>& product) {
    const BlockCsrView<const T>& b = product.b;
    const BlockCsrView<T>& c = product.c;
    if (c.graph.entries == 0) return;
    const bool is_scalar = c.height * b.height * b.width == 1;
    const Index columns = b.graph.entries * b.width;
    const int lanes = lanes_for(device, b.graph.rows, (is_scalar && b.graph.rows < 20'000 ? 5 : 3) * columns);
    const Index scalar_rows = Index{product.last_row() - product.rows.first} * c.height;
    // Fewer teams must still fill the GPU.
    const bool has_many = scalar_rows * lanes >= Index{device.multiprocessors()} * 8192;
    const int lines = has_many && c.height % 3 == 0 && b.height == 3 ? 3 : 1;
    const Index block_bytes = sizeof(Node) + lines * c.width * sizeof(T);
    const Index shared_bytes = lines > 1 ? most_sum_bytes<3> : most_sum_bytes<1>;
    // In half mean rows. More room lets fewer teams run at once. An odd number avoids bank conflicts.
    const Index halves = lines > 1 ? 3 : has_many ? 4 : 8;
    const Index wanted = (halves * divide_up(c.graph.entries, c.graph.rows) / 2 + 5) | 1;
    int teams = most_product_threads / lanes;
    while (teams * lanes > warp_size && teams * wanted * block_bytes > shared_bytes) teams /= 2;
    const auto room = static_cast<int>(smaller(wanted, shared_bytes / (teams * block_bytes)));

    const bool is_long = 2 * columns > 3 * Index{lanes} * b.graph.rows;
    auto kernel = is_scalar ? multiply_entries<T> : multiply_blocks<T, 1, 0, 1>;
    if (b.height == 3) kernel = multiply_blocks<T, 1, 3, 1>;
    if (lines == 3) kernel = is_long ? multiply_blocks<T, 3, 3, 3> : multiply_blocks<T, 3, 3, 1>;
    if (b.height == 6) kernel = is_long ? multiply_blocks<T, 1, 6, 4> : multiply_blocks<T, 1, 6, 1>;
    launch_shared(device, kernel, blocks_for(scalar_rows / lines, teams, most_blocks), teams * lanes,
                  teams * room * block_bytes, product, bits_for(lanes), room);
}

}  // namespace hornbeam::detail::HB_GPU
