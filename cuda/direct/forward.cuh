#pragma once

#include "cuda/direct/sweep.cuh"

namespace hornbeam::detail::cuda {

/// A task of the forward sweep, for `Vectors` right-hand sides. A row's sum is its right-hand side and what
/// the children hand over, less its product with the pivots' results. Update rows hand theirs on.
template <class T, int Vectors>
class ForwardTask {
    static constexpr int width = tile_width<T>;
    /// The threads that share a row of a tile. The first of them also own one right-hand side each.
    static constexpr int groups = block_size / width;
    static constexpr int part = width / groups;
    static_assert(Vectors <= groups);

public:
    static constexpr int sweep = 0;

    struct Shared {
        /// The results of two tiles of pivots, which take turns.
        alignas(16) T known[narrow_tiles][Vectors][width];
        T parts[groups][Vectors][width];
    };

    __device__ ForwardTask(const Solving<T>& solving, const PlacedFront& front, Shared& shared)
        : solving_(solving),
          front_(front),
          side_(solving.columns(front, solving.forward_side)),
          shared_(shared),
          line_(thread_in_block() % width),
          group_(thread_in_block() / width) {}

    __device__ __forceinline__ void run(Range rows) const {
        const Node pivots = front_.pivots;
        const bool has_pivots = rows.begin < pivots;
        const bool is_narrow = pivots <= narrow_tiles * width;
        const Node reach = has_pivots ? smaller(rows.begin + width, pivots) : pivots;
        // A wide front's entries stream in by themselves, but its diagonal tile is wanted at once.
        prefetch(side_, rows, {is_narrow ? 0 : rows.begin, reach});
        if (has_pivots || !is_narrow) {
            const Node end = has_pivots ? reach : rows.end;
            run_tile({rows.begin, end}, has_pivots ? rows.begin : pivots, reach);
            rows.begin = end;
        } else {
            for (int turn = 0; turn < narrow_tiles; ++turn) await_tile(turn * width, pivots, turn);
        }
        if (rows.size() == 0) return;
        __syncthreads();
        for (Node row = rows.begin + thread_in_block(); row < rows.end; row += block_size) run_row(row);
    }

private:
    __device__ bool owns_column() const { return group_ < Vectors; }

    __device__ __forceinline__ T handed_to(Node row, int column) const {
        const Position* starts = solving_.handover_starts + front_.first_row + row;
        const Position end = starts[1];
        T sum{0};
        for (Position k = starts[0]; k < end; ++k) sum += OrderedGrid::await(solving_.handed_over(k, column));
        return sum;
    }

    __device__ Position place_of(Node row) const {
        return solving_.handover_places[front_.first_update + (row - front_.pivots)];
    }

    __device__ __forceinline__ void await_tile(Node first, Node end, int turn) const {
        if (!owns_column()) return;
        const Node pivot = first + line_;
        shared_.known[turn][group_][line_] =
            pivot < end ? OrderedGrid::await(solving_.halfway(front_.first_pivot + pivot, group_)) : T{0};
    }

    __device__ __forceinline__ void multiply(const T (&entries)[part], int turn, int first,
                                             T (&sums)[Vectors]) const {
#pragma unroll
        for (int c = 0; c < Vectors; ++c) {
#pragma unroll
            for (int j = 0; j < part; ++j)
                sums[c] = multiply_add(entries[j], shared_.known[turn][c][first + j], sums[c]);
        }
    }

    /// The owner of a right-hand side gets its sum over the groups.
    __device__ __forceinline__ T add_groups(const T (&sums)[Vectors]) const {
#pragma unroll
        for (int c = 0; c < Vectors; ++c) shared_.parts[group_][c][line_] = sums[c];
        __syncthreads();
        T total{0};
        if (owns_column()) {
#pragma unroll
            for (int group = 0; group < groups; ++group) total += shared_.parts[group][group_][line_];
        }
        return total;
    }

    /// For at most a tile of rows, which need the pivots before `known`. Their entries end at column `reach`.
    __device__ __forceinline__ void run_tile(Range rows, Node known, Node reach) const {
        const Node row = rows.begin + line_;
        const bool is_live = row < rows.end;
        const bool is_owner = is_live && owns_column();
        const bool has_pivots = known < reach;
        T sum{0};
        if (is_owner && has_pivots && group_ < solving_.x.size.columns)
            sum = solving_.x(front_.first_pivot + row, group_);
        const Position place = is_owner && !has_pivots ? place_of(row) : 0;
        if (is_owner) sum += handed_to(row, group_);

        T entries[part];
        T products[Vectors]{};
        int turn = 0;
#pragma unroll 1
        for (Node first = 0; first < known; first += width, turn ^= 1) {
            load_row(side_, row, first + group_ * part, is_live ? known : 0, entries);
            await_tile(first, known, turn);
            __syncthreads();
            multiply(entries, turn, group_ * part, products);
        }
        load_row(side_, row, known + group_ * part, is_live ? reach : 0, entries);
        if (known > 0) sum -= add_groups(products);
        if (!has_pivots) {
            if (is_owner) OrderedGrid::publish(solving_.handed_over(place, group_), sum);
            return;
        }

        if (owns_column()) shared_.known[0][group_][line_] = is_live ? sum : T{0};
        __syncthreads();
        T results[Vectors]{};
        multiply(entries, 0, group_ * part, results);
        const T result = add_groups(results);
        if (is_owner) OrderedGrid::publish(solving_.halfway(front_.first_pivot + row, group_), result);
        if (owns_column()) shared_.known[0][group_][line_] = is_live ? result : T{0};
    }

    /// For an update row of a narrow front, all of whose results are known.
    __device__ __forceinline__ void run_row(Node row) const {
        const Position place = place_of(row);
        T products[Vectors]{};
#pragma unroll 1
        for (Node first = 0; first < front_.pivots; first += part) {
            T entries[part];
            load_row(side_, row, first, front_.pivots, entries);
            multiply(entries, first / width, first % width, products);
        }
#pragma unroll
        for (int c = 0; c < Vectors; ++c)
            OrderedGrid::publish(solving_.handed_over(place, c), handed_to(row, c) - products[c]);
    }

    const Solving<T>& solving_;
    const PlacedFront& front_;
    Columns<T> side_;
    Shared& shared_;
    int line_;
    int group_;
};

}  // namespace hornbeam::detail::cuda
