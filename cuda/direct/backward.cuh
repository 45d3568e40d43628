#pragma once

#include "cuda/direct/sweep.cuh"

namespace hornbeam::detail::cuda {

/// Sums each of `Count` values over a warp, in few shuffles: lanes pass on half of their values and keep the
/// other half. Lane l gets the sum of value l · Count / warp_size.
template <int Count, class T>
__device__ __forceinline__ T sum_each_over_warp(const T (&values)[Count], int lanes = warp_size) {
    if constexpr (Count == 1) {
        return lane_sum(values[0], lanes);
    } else {
        const bool keeps_upper = (lane_in_warp() & lanes / 2) != 0;
        T kept[Count / 2];
#pragma unroll
        for (int k = 0; k < Count / 2; ++k) {
            const T lower = values[k];
            const T upper = values[k + Count / 2];
            kept[k] = (keeps_upper ? upper : lower) + shuffle_xor(keeps_upper ? lower : upper, lanes / 2);
        }
        return sum_each_over_warp(kept, lanes / 2);
    }
}

/// A task of the backward sweep: one tile of pivots, for `Vectors` right-hand sides. It goes up the pivots'
/// columns, since the solution is known first at their far end. Each warp takes some of them.
template <class T, int Vectors>
class BackwardTask {
    static constexpr int width = tile_width<T>;
    static constexpr int own_rows = width / warp_size;
    static constexpr int part = width / warps_per_block;

public:
    static constexpr int sweep = 1;

    struct Shared {
        /// The solution at two stretches of rows, which take turns.
        T known[2][Vectors][block_size];
    };

    __device__ BackwardTask(const Solving<T>& solving, const PlacedFront& front, Shared& shared)
        : solving_(solving),
          front_(front),
          side_(solving.columns(front, 1 - solving.forward_side)),
          shared_(shared) {}

    __device__ __forceinline__ void run(Range pivots) const {
        constexpr int lanes = warp_size / part;
        const Node pivot = pivots.begin + warp_in_block() * part + lane_in_warp() / lanes;
        const Node unknown = front_.first_pivot + pivot;
        const bool is_owner = lane_in_warp() % lanes == 0 && pivot < pivots.end;
        prefetch(side_, pivots, pivots);
        if (front_.pivots <= narrow_tiles * width)
            prefetch(side_, {larger(pivots.end, front_.rows() - 3 * width), front_.rows()}, pivots);
        T scaled[Vectors];
#pragma unroll
        for (int c = 0; c < Vectors; ++c)
            scaled[c] = is_owner ? solving_.halfway(unknown, c) * solving_.inverse_diagonal[unknown] : T{0};

        T products[Vectors][part]{};
        const int turn = multiply_later_rows(pivots, products) ^ 1;
        T entries[own_rows][part];
        load(pivots, pivots, entries);
#pragma unroll
        for (int c = 0; c < Vectors; ++c) {
            const T sum = scaled[c] - sum_each_over_warp(products[c]);
            if (is_owner) shared_.known[turn][c][pivot % block_size] = sum;
        }
        __syncthreads();
        T results[Vectors][part]{};
        multiply(entries, pivots, turn, results);
#pragma unroll
        for (int c = 0; c < Vectors; ++c) {
            const T result = sum_each_over_warp(results[c]);
            if (is_owner) OrderedGrid::publish(solving_.solution(unknown, c), result);
            if (is_owner && c < solving_.x.size.columns) solving_.x(unknown, c) = result;
        }
    }

private:
    /// Adds this thread's part of the pivots' products with the solution. Returns the turn that it used last.
    __device__ __forceinline__ int multiply_later_rows(Range pivots, T (&products)[Vectors][part]) const {
        int turn = 0;
        Node known = front_.rows();
#pragma unroll 1
        for (Node end = front_.rows(); end > pivots.end;) {
            const Range rows = rows_before(end, width);
            T entries[own_rows][part];
            load(rows, pivots, entries);
            if (end == known) {
                // The front's own pivots are found a tile at a time, and its update rows mostly long before.
                const Range stretch = end > front_.pivots ? rows_before(end, block_size) : rows;
                if (stretch.begin > pivots.end + 2 * width)
                    doze_until(solving_.solution(solving_.unknown(front_, stretch.begin), 0));
                await_rows(stretch, turn ^= 1);
                known = stretch.begin;
            }
            multiply(entries, rows, turn, products);
            end = rows.begin;
        }
        return turn;
    }

    /// They begin at a multiple of `most`, or at the first update row.
    __device__ Range rows_before(Node end, int most) const {
        return {larger((end - 1) & -most, end > front_.pivots ? front_.pivots : 0), end};
    }

    /// −1 if it is not among these rows of one tile.
    __device__ static Node own_row(Range rows, int i) {
        const Node row = (rows.begin & -width) + lane_in_warp() + i * warp_size;
        return row >= rows.begin && row < rows.end ? row : -1;
    }

    __device__ __forceinline__ void load(Range rows, Range pivots, T (&entries)[own_rows][part]) const {
#pragma unroll
        for (int i = 0; i < own_rows; ++i) {
            const Node row = own_row(rows, i);
            load_row(side_, row, pivots.begin + warp_in_block() * part, row < 0 ? 0 : pivots.end, entries[i]);
        }
    }

    __device__ __forceinline__ void await_rows(Range rows, int turn) const {
        const Node row = (rows.begin & -block_size) + thread_in_block();
        if (row >= rows.begin && row < rows.end) {
            const Node unknown = solving_.unknown(front_, row);
#pragma unroll
            for (int c = 0; c < Vectors; ++c)
                shared_.known[turn][c][threadIdx.x] = OrderedGrid::await(solving_.solution(unknown, c));
        }
        __syncthreads();
    }

    __device__ __forceinline__ void multiply(const T (&entries)[own_rows][part], Range rows, int turn,
                                             T (&sums)[Vectors][part]) const {
#pragma unroll
        for (int i = 0; i < own_rows; ++i) {
            const Node row = own_row(rows, i);
#pragma unroll
            for (int c = 0; c < Vectors; ++c) {
                const T known = row < 0 ? T{0} : shared_.known[turn][c][row % block_size];
#pragma unroll
                for (int j = 0; j < part; ++j)
                    sums[c][j] = multiply_add(solving_.mirrored(entries[i][j]), known, sums[c][j]);
            }
        }
    }

    const Solving<T>& solving_;
    const PlacedFront& front_;
    Columns<T> side_;
    Shared& shared_;
};

}  // namespace hornbeam::detail::cuda
