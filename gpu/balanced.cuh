#pragma once

// Merge-path SpMV on unpacked CSR arrays. A block spreads a tile's entries evenly over its threads, stores
// their products in shared memory, and then sums those row by row.

#include "core/matrix/csr/tiles.hpp"
#include "gpu/launcher.cuh"
#include "gpu/product.cuh"

namespace hornbeam::detail::HB_GPU {

inline constexpr int entries_per_thread = 8;
inline constexpr int tile_entries = entries_per_thread * block_size;
/// Rows up to this length are never split between tiles. With small tiles, the limit is higher.
inline constexpr int short_row = 256;

template <class T>
struct BalancedArguments {
    CsrData<T> matrix;
    const Cut* cuts;
    Index tiles;
    Index work;
    /// For rows split between tiles. `pieces` has each tile's partial sums of the row that it ends and of the
    /// row that it leaves open. `arrivals`, at a row's first tile, counts the tiles that have delivered. Both
    /// are per column.
    Pair<T>* pieces;
    unsigned* arrivals;
};

template <class T>
struct RowSum {
    T value;
    bool whole;
};

/// Stores a tile's partial sum of a long row. The last tile to arrive adds the parts in a fixed order, and
/// gets the total.
template <class T>
__device__ __forceinline__ RowSum<T> deliver_piece(const BalancedArguments<T>& a, Index tile, Index row,
                                                   int column, T sum) {
    const Index first = (a.matrix.pattern.row_ptrs[row] + row) / a.work;
    const Index last = (a.matrix.pattern.row_ptrs[row + 1] + row) / a.work;
    const auto piece = [&](Index t) {
        return &a.pieces[t * most_product_columns + column][t == last ? 0 : 1];
    };
    *piece(tile) = sum;
    __threadfence();
    const auto others = static_cast<unsigned>(last - first);
    if (atomicInc(a.arrivals + first * most_product_columns + column, others) != others) return {sum, false};
    __threadfence();
    sum = T{0};
#pragma unroll 4
    for (Index t = first; t <= last; ++t) sum += load_from_other_block(piece(t));
    return {sum, true};
}

/// A row's entries within a tile.
struct RowSegment {
    int begin = 0;
    int end = 0;
    bool shared = false;  ///< With other tiles.
};

/// The first lane of each group of `lanes` gets the sum of its segment. A very long segment is summed by the
/// whole warp.
template <class T>
__device__ __forceinline__ T sum_segment(const T* terms, RowSegment segment, int lanes) {
    const int lane = static_cast<int>(threadIdx.x) % warp_size;
    const bool heavy = has_warps && lanes < warp_size && segment.end - segment.begin > 24 * lanes;
    T sum{0};
    for (int k = segment.begin + (lane & (lanes - 1)); k < segment.end && !heavy; k += lanes) sum += terms[k];
    if constexpr (!has_warps) return sum;
    sum = lane_sum(sum, lanes);
    for (unsigned waiting = __ballot_sync(all_lanes, heavy && (lane & (lanes - 1)) == 0); waiting != 0;
         waiting &= waiting - 1) {
        const int owner = __ffs(static_cast<int>(waiting)) - 1;
        const int end = __shfl_sync(all_lanes, segment.end, owner);
        T part{0};
        for (int k = __shfl_sync(all_lanes, segment.begin, owner) + lane; k < end; k += warp_size)
            part += terms[k];
        part = lane_sum(part);
        if (lane == owner) sum = part;
    }
    return sum;
}

template <class T, class Column>
__global__ void __launch_bounds__(block_size, sizeof(T) + sizeof(Column) > 16 ? 2 : 4)
    balanced_product(const __grid_constant__ BalancedArguments<T> a,
                     const __grid_constant__ Product<T> product, SumScratch scratch) {
    __shared__ T terms[tile_entries];
    const Indices row_ptrs = a.matrix.pattern.row_ptrs;
    const int thread = static_cast<int>(threadIdx.x);
    RowWriter<T> writer(product);

    for (Index tile = blockIdx.x; tile < a.tiles; tile += gridDim.x) {
        const Cut from = a.cuts[tile];
        const Cut to = a.cuts[tile + 1];
        // Loads begin on a cache line, and the entries before the tile are skipped.
        const Index origin = from.entry / warp_size * warp_size;
        const int skipped = static_cast<int>(from.entry - origin);
        const int count = static_cast<int>(to.entry - origin);
        const auto holds = [&](int i) {
            return i * block_size < count - thread && (i > 0 || thread >= skipped);
        };
        const Column* columns =
            opaque(static_cast<const Column*>(a.matrix.pattern.col_idxs.data) + origin + thread);
        const T* values = opaque(a.matrix.values + origin + thread);

        // The last is the row that the tile leaves open, which may have no entry here.
        const int rows = static_cast<int>(smaller(to.row + 1, a.matrix.pattern.size.rows) - from.row);
        const int lanes_log = smaller(larger(31 - __clz(block_size / larger(rows, 1)), 0), has_warps ? 5 : 0);
        const auto segment_of = [&](int i) {
            if (i >= rows) return RowSegment{};
            const Index begin = row_ptrs[from.row + i] - origin;
            const Index end = row_ptrs[from.row + i + 1] - origin;
            return RowSegment{static_cast<int>(larger<Index>(begin, skipped)),
                              static_cast<int>(smaller<Index>(end, count)),
                              begin < skipped || (from.row + i == to.row && begin < count)};
        };
        const RowSegment first_segment = segment_of(thread >> lanes_log);

        for (int column = 0; !has_warps || column < product.x.size.columns; ++column) {
            // Later columns find the tile in cache.
            const T* x = opaque(product.x.column(column) - row_ptrs.base);
            T own[entries_per_thread];
            Column places[entries_per_thread];
#pragma unroll
            for (int i = 0; i < entries_per_thread; ++i) {
                places[i] = load_if<CacheUse::once>(holds(i), columns + i * block_size);
            }
#pragma unroll
            for (int i = 0; i < entries_per_thread; ++i) {
                const bool live = holds(i);
                own[i] = load_if<CacheUse::once>(live, values + i * block_size) *
                         load_if<CacheUse::often>(live, x + places[i]);
            }
            __syncthreads();
#pragma unroll
            for (int i = 0; i < entries_per_thread; ++i) terms[thread + i * block_size] = own[i];
            __syncthreads();

            for (int first = 0; first < rows; first += block_size >> lanes_log) {
                const int i = first + (thread >> lanes_log);
                const Index row = from.row + i;
                const RowSegment segment = first == 0 ? first_segment : segment_of(i);
                const bool leads =
                    i < rows && (thread & ((1 << lanes_log) - 1)) == 0 && (row < to.row || segment.shared);
                const T partner = writer.partner(leads, leads ? a.matrix.result_row(row) : 0);
                RowSum<T> sum{sum_segment(terms, segment, 1 << lanes_log), leads};
                if (leads && segment.shared) sum = deliver_piece(a, tile, row, column, sum.value);
                if (sum.whole) writer.write(a.matrix.result_row(row), column, sum.value, partner);
            }
            // One tile and one column, so that no barrier is in a loop.
            if constexpr (!has_warps) return;
        }
        if constexpr (!has_warps) return;
    }
    writer.finish(scratch);
}

template <class T>
class Balanced final : public Multiplier<T> {
public:
    Balanced(Device& device, CsrData<T> matrix) : device_(device) {
        const Pattern a = matrix.pattern;
        // A small matrix takes small tiles, to reach all multiprocessors.
        const Index share = divide_up(a.entries + a.size.rows, Index{4} * device.multiprocessors());
        constexpr Index room = tile_entries - warp_size;
        const Index work = std::clamp<Index>(round_up(share, block_size), block_size, room - short_row);
        const Tiling tiling{work, room - work};
        const Index tiles = tiling.tiles(a);
        cuts_ = Buffer<Cut>(device, tiles + 1);
        if (cut(tiling, a) > 0) {
            pieces_ = Buffer<Pair<T>>(device, tiles * most_product_columns);
            arrivals_ = Buffer<unsigned>::zeros(device, tiles * most_product_columns);
        }
        arguments_ = {matrix, cuts_.data(), tiles, tiling.work, pieces_.data(), arrivals_.data()};
    }

    /// Returns the number of cuts that fall within a row.
    Index cut(Tiling tiling, Pattern a) {
        Cut* cuts = cuts_.data();
        return Grid(device_).total<Sums<Index, 1>>(cuts_.size(), [=] __device__(Index tile) {
            const Cut cut = tiling.cut(a, tile);
            cuts[tile] = cut;
            return Sums<Index, 1>{cut.entry == a.row_ptrs[cut.row] ? 0 : 1};
        })[0];
    }

    bool multiply(const Product<T>& product) override {
        // Which block finishes a split row depends on timing, so fused dot products would not be
        // reproducible.
        Product<T> whole = product;
        if (pieces_.size() > 0) whole.dots = nullptr;
        const bool narrow = width_of(arguments_.matrix.pattern.col_idxs.type) == 4;
        const auto kernel = narrow ? balanced_product<T, std::uint32_t> : balanced_product<T, std::int64_t>;
        const auto launch_part = [&](const Product<T>& part) {
            launch(device_, kernel, product_blocks(device_, kernel, arguments_.tiles, part), block_size,
                   arguments_, part, device_.sum_scratch());
        };
        in_column_groups(device_, whole, launch_part, device_.widest_team() > 1 ? most_product_columns : 1);
        return whole.dots != nullptr;
    }

private:
    Device& device_;
    Buffer<Cut> cuts_;
    Buffer<Pair<T>> pieces_;
    Buffer<unsigned> arrivals_;
    BalancedArguments<T> arguments_{};
};

}  // namespace hornbeam::detail::HB_GPU
