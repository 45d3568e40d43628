#pragma once

// Symbolic SpGEMM. A team of lanes collects a row's columns in a hash table in shared memory. A row that
// overflows the table goes to a second kernel, in which a whole block marks its columns in a bitmap.

#include <array>
#include <bit>

#include "core/matrix/sparse/graphs.hpp"
#include "core/matrix/sparse/spgemm_kernels.hpp"
#include "gpu/launcher.cuh"

namespace hornbeam::detail::HB_GPU {

inline constexpr int most_hashing_threads = 128;
inline constexpr int most_table_bytes = 30 << 10;  ///< Of one block.

struct Hashing {
    int lane_bits;  ///< Of the lanes for one row of the result.
    int term_bits;  ///< Of those among them that share one row of b.
    int slot_bits;
    int likely_length;  ///< More than the mean row of most products.

    [[nodiscard]] HB_INLINE int lanes() const { return 1 << lane_bits; }
    [[nodiscard]] HB_INLINE int slots() const { return 1 << slot_bits; }
    /// Each lane may add one more column before it sees that the table is full.
    [[nodiscard]] HB_INLINE int capacity() const { return smaller(slots() * 3 / 4, slots() - lanes() - 1); }
    /// Shared memory per row: the table, the list of its columns, and their count. It is odd, to avoid bank
    /// conflicts.
    [[nodiscard]] HB_INLINE int words() const { return (slots() + capacity() + 1) | 1; }

    /// In one block.
    [[nodiscard]] int teams() const {
        const unsigned fitting = most_table_bytes / (words() * sizeof(Node));
        return std::min(most_hashing_threads / lanes(), static_cast<int>(std::bit_floor(fitting)));
    }

    /// Sizes the table from the mean number of terms in a row. In most products, a third or fewer of those
    /// are distinct.
    static Hashing choose(const Graph& a, const Graph& b, int widest_team) {
        const auto mean = [](const Graph& graph) {
            return static_cast<double>(graph.entries) / std::max(graph.rows, 1);
        };
        const auto power_above = [](double size, int least, int most) {
            return static_cast<int>(
                std::bit_ceil(static_cast<unsigned>(std::clamp<double>(size, least, most))));
        };
        const double terms = mean(a) * mean(b);
        const int slots = power_above(
            std::min({16 + terms, 12 * std::sqrt(terms) + mean(b), 2.0 * b.columns + 40}), 32, 1024);
        const int lanes = std::min(widest_team, a.rows < 20'000                    ? slots / 4
                                                : a.rows < 1'000'000 && slots > 64 ? slots / 8
                                                                                   : slots / 16);
        return {bits_for(lanes), bits_for(power_above(mean(b) / 2, 1, lanes)), bits_for(slots),
                static_cast<int>(std::min<double>(2 + std::max(terms / 2, 1.1 * mean(b)), slots))};
    }
};

/// Keeps the columns that the count has found, so that no row is hashed twice. Warps take their room from
/// one of several regions, since one counter would hold them all up.
struct Stash {
    static constexpr unsigned regions = 64;
    static constexpr Position absent = ~Position{0};

    Node* columns = nullptr;
    Position* places = nullptr;   ///< Of each row.
    Position* demands = nullptr;  ///< On each region. They may exceed its room.
    Position room = 0;

    /// The place for the team's row. The whole warp must call.
    [[nodiscard]] __device__ Position claim(const LaneTeam& team, int length) const {
        constexpr int lanes = WarpTeam::lanes;
        const int lane = static_cast<int>(threadIdx.x) % lanes;
        Position end = team.leads() ? length : 0;
        for (int apart = 1; apart < lanes; apart *= 2) {
            const Position earlier = __shfl_up_sync(all_lanes, end, apart);
            if (lane >= apart) end += earlier;
        }
        const unsigned region = blockIdx.x % regions;
        end += LaneTeam(lanes).broadcast(lane == lanes - 1 ? atomicAdd(demands + region, end) : 0, lanes - 1);
        return end <= room ? region * room + end - length : absent;
    }
};

/// Where a product's pattern goes: its rows' lengths and perhaps a stash, or else its columns.
struct PatternTarget {
    Index* lengths = nullptr;
    const Position* starts = nullptr;
    Node* targets = nullptr;
    Stash stash{};
};

/// Returns whether the column is new. The table must have a free slot.
__device__ __forceinline__ bool insert(Node* table, int slot_bits, Node column) {
    for (unsigned slot = static_cast<unsigned>(column) * 0x9e3779b9U >> (32 - slot_bits);;
         slot = (slot + 1) & ((1U << slot_bits) - 1)) {
        const Node held = atomicCAS(table + slot, -1, column);
        if (held == -1 || held == column) return held == -1;
    }
}

/// Appends to `overflows` the rows that do not fit the table.
__global__ void __launch_bounds__(most_hashing_threads)
    hash_rows(GraphProduct product, Hashing hashing, PatternTarget target, Node* overflows,
              unsigned* overflow_count) {
    Node* tables = reinterpret_cast<Node*>(sized_shared<most_table_bytes>());
    const LaneTeam team(hashing.lanes());
    const Index row = (blockIdx.x * Index{blockDim.x} + threadIdx.x) >> hashing.lane_bits;
    const Graph& a = product.a;
    const Graph& b = product.b;
    const bool is_row = row < a.rows;
    const int capacity = hashing.capacity();
    Node* table = tables + (threadIdx.x >> hashing.lane_bits) * hashing.words();
    Node* list = table + hashing.slots();
    int* count = list + capacity;
    team.for_each(hashing.slots(), [&](Index slot) { table[slot] = -1; });
    if (team.leads()) *count = 0;
    team.wait();

    const Position begin = is_row ? a.begin(row) : 0;
    int terms = is_row ? a.length(row) : 0;
    const int term_lanes = 1 << hashing.term_bits;
#pragma unroll 1
    for (int k = team.lane() >> hashing.term_bits; k < terms; k += hashing.lanes() >> hashing.term_bits) {
        if (!product.filter.keeps(begin + k)) continue;
        const Node middle = a.targets[begin + k];
        const Node* columns = b.targets + b.begin(middle);
#pragma unroll 1
        for (int l = team.lane() & (term_lanes - 1), length = b.length(middle); l < length; l += term_lanes) {
            const Node column = columns[l];
            if (!insert(table, hashing.slot_bits, column)) continue;
            if (const int place = atomicAdd(count, 1); place < capacity) {
                list[place] = column;
            } else {
                terms = length = 0;
            }
        }
    }
    team.wait();

    const int length = *count;
    const bool fits = length <= capacity;
    const Stash& stash = target.stash;
    const Position place = stash.columns != nullptr ? stash.claim(team, fits ? length : 0) : Stash::absent;
    if (!is_row) return;
    if (team.leads()) {
        if (!fits) overflows[atomicAdd(overflow_count, 1)] = static_cast<Node>(row);
        if (target.lengths != nullptr) target.lengths[row] = length;
        if (stash.columns != nullptr) stash.places[row] = fits ? place : Stash::absent;
    }
    if (!fits || (target.targets == nullptr && place == Stash::absent)) return;
    Node* sorted = target.targets != nullptr ? target.targets + target.starts[row] : stash.columns + place;
    team.for_each(length, [&](Index k) {
        const Node column = list[k];
        int rank = 0;
#pragma unroll 4
        for (int other = 0; other < length; ++other) rank += list[other] < column ? 1 : 0;
        sorted[rank] = column;
    });
}

/// Each block has a bitmap of `words` words, which it finds clear and leaves clear.
__global__ void __launch_bounds__(block_size)
    mark_rows(GraphProduct product, PatternTarget target, const Node* rows, unsigned row_count,
              unsigned* bitmaps, Index words) {
    __shared__ int lowest;
    __shared__ int highest;
    __shared__ int found[block_size];
    const Graph& a = product.a;
    const Graph& b = product.b;
    unsigned* bitmap = bitmaps + blockIdx.x * words;
    const int thread = static_cast<int>(threadIdx.x);
    for (unsigned task = blockIdx.x; task < row_count; task += gridDim.x) {
        const Node row = rows[task];
        if (thread == 0) lowest = static_cast<int>(words), highest = 0;
        __syncthreads();
        int low = static_cast<int>(words);
        int high = 0;
        for (Index k = Index{a.begin(row)} + thread / warp_size; k < a.end(row); k += warps_per_block) {
            if (!product.filter.keeps(static_cast<Position>(k))) continue;
            const Node middle = a.targets[k];
            for (Index l = Index{b.begin(middle)} + thread % warp_size; l < b.end(middle); l += warp_size) {
                const Node column = b.targets[l];
                atomicOr(bitmap + column / 32, 1U << (column % 32));
                low = smaller(low, column / 32);
                high = larger(high, column / 32 + 1);
            }
        }
        atomicMin(&lowest, low);
        atomicMax(&highest, high);
        __syncthreads();

        // Each thread reads a stretch of the words, so that their columns come out in order.
        const auto share = static_cast<int>(divide_up(highest - lowest, block_size));
        const int first = smaller(lowest + thread * share, highest);
        const int last = smaller(first + share, highest);
        int own = 0;
        for (int word = first; word < last; ++word) own += __popc(__ldcg(bitmap + word));
        found[thread] = own;
        __syncthreads();
        Index before = 0;
        for (int other = 0; other < thread; ++other) before += found[other];
        if (target.lengths != nullptr && thread == block_size - 1) target.lengths[row] = before + own;
        for (int word = first; word < last; ++word) {
            for (unsigned bits = __ldcg(bitmap + word); bits != 0 && target.lengths == nullptr;
                 bits &= bits - 1)
                target.targets[target.starts[row] + before++] = word * 32 + __ffs(static_cast<int>(bits)) - 1;
            bitmap[word] = 0;
        }
    }
}

/// The search for the pattern of one product.
class ProductSearch {
public:
    ProductSearch(Device& device, const GraphProduct& product)
        : device_(device),
          product_(product),
          hashing_(Hashing::choose(product.a, product.b, device.widest_team())),
          overflows_(device, product.a.rows),
          counters_(device, 1 + Stash::regions) {}

    /// Hashes each row into `target`, and marks those that overflow.
    void run(PatternTarget target) {
        if (product_.a.rows == 0) return;
        device_.zero(counters_.data(), counters_.bytes());
        target.stash.demands = counters_.data() + 1;
        launch_shared(device_, hash_rows, blocks(), teams() * hashing_.lanes(),
                      teams() * hashing_.words() * sizeof(Node), product_, hashing_, target,
                      overflows_.data(), counters_.data());
        // No row can overflow a table that has room for every column, nor a stash that has room for the
        // tables.
        const bool must_look = product_.b.columns > hashing_.capacity() ||
                               (target.stash.columns != nullptr && stashed_length() < hashing_.capacity());
        if (must_look) counters_.download(counts_);
        mark_overflows(target);
    }

    /// The whole pattern, from one pass if the stash holds it.
    [[nodiscard]] OwnedGraph pattern() {
        const Index rows = product_.a.rows;
        const Index room = divide_up(blocks(), Stash::regions) * teams() * stashed_length();
        const Index size = room * smaller(blocks(), Stash::regions);
        const bool affords_stash =
            size < Stash::absent && 4 * (size + rows) * Index{sizeof(Node)} < device_.memory_left();
        const Buffer<Node> columns(device_, affords_stash ? size : 0);
        const Buffer<Position> places(device_, affords_stash ? rows : 0);
        const Stash stash{columns.data(), places.data(), nullptr, static_cast<Position>(room)};
        const Buffer<Index> lengths(device_, rows + 1);
        run({.lengths = lengths.data(), .stash = stash});
        OwnedGraph result = graph_with_lengths(device_, lengths, product_.b.columns);
        const PatternTarget target{nullptr, result.starts, result.own_targets.data()};
        if (!affords_stash || std::ranges::max(std::span(counts_).subspan(1)) > room) {
            run(target);
            return result;
        }
        Grid(device_).for_each_row(rows, 2 * result.entries, [=] __device__(LaneTeam team, Index row) {
            const Position place = stash.places[row];
            const Position start = target.starts[row];
            team.for_each(place == Stash::absent ? 0 : target.starts[row + 1] - start,
                          [&](Index k) { target.targets[start + k] = stash.columns[place + k]; });
        });
        mark_overflows(target);
        return result;
    }

private:
    [[nodiscard]] int teams() const { return hashing_.teams(); }
    [[nodiscard]] unsigned blocks() const { return blocks_for(product_.a.rows, teams(), most_blocks); }

    /// A few rows may be far from the mean, and cost little room.
    [[nodiscard]] int stashed_length() const {
        constexpr Index few_rows = 2000;
        return product_.a.rows <= few_rows ? hashing_.capacity()
                                           : smaller(hashing_.likely_length, hashing_.capacity());
    }

    void mark_overflows(const PatternTarget& target) const {
        const unsigned count = counts_[0];
        if (count == 0) return;
        constexpr Index most_bitmap_words = Index{16} << 20;
        const Index words = divide_up(product_.b.columns, 32);
        const unsigned markers =
            blocks_for(count, 1, smaller<Index>(8 * device_.multiprocessors(), most_bitmap_words / words));
        const auto bitmaps = Buffer<unsigned>::zeros(device_, markers * words);
        launch(device_, mark_rows, markers, block_size, product_, target, overflows_.data(), count,
               bitmaps.data(), words);
    }

    Device& device_;
    GraphProduct product_;
    Hashing hashing_;
    Buffer<Node> overflows_;
    /// The number of those rows, and then the stash's demands. The host has a copy from the last run.
    Buffer<unsigned> counters_;
    std::array<unsigned, 1 + Stash::regions> counts_{};
};

}  // namespace hornbeam::detail::HB_GPU
