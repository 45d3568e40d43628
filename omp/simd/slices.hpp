#pragma once

#include "omp/simd/gather.hpp"

namespace hornbeam::detail::omp::HORNBEAM_ISA {

/// The sums of a slice's lanes.
template <class T>
class SliceSums {
    using Vectors = SliceVectors<T>;
    using V = typename Vectors::V;
    using Bits = std::conditional_t<sizeof(Real<T>) == 4, std::int32_t, std::int64_t>;
    using Mask = typename VectorOf<Bits, Vectors::bytes>::type;
    static constexpr int width = Vectors::width;

public:
    /// Adds values[lane] · xs[lane] for the first `live` lanes. The others' values belong to later steps.
    template <bool AllLive>
    void add(const T* values, const Vectors& xs, int live) {
        unrolled<Vectors::count>([&](int part) {
            V terms = times(load<V>(values + part * width), xs.vectors[part]);
            if constexpr (!AllLive) {
                const Mask lanes =
                    generate<Mask>([&](int i) { return Bits{part * width + i / Vectors::parts_per_value}; });
                terms = lanes < Bits{live} ? terms : V{};
            }
            sums_.vectors[part] += terms;
        });
    }

    void store_to(T* by_row, const Lane* lanes) const {
        std::array<T, slice_rows> by_lane;
        unrolled<Vectors::count>([&](int part) { store(&by_lane[part * width], sums_.vectors[part]); });
        unrolled<slice_rows>([&](int lane) { by_row[lanes[lane].row] = by_lane[lane]; });
    }

private:
    static V times(V a, V b) {
        if constexpr (is_complex<T>) {
            const V sign = generate<V>([](int i) { return Real<T>(i % 2 == 0 ? -1 : 1); });
            return generate<V>([&](int i) { return a[i & ~1]; }) * b +
                   sign * generate<V>([&](int i) { return a[i | 1]; }) *
                       generate<V>([&](int i) { return b[i ^ 1]; });
        } else {
            return a * b;
        }
    }

    Vectors sums_{};
};

template <class T, Layout Kind>
[[gnu::flatten, gnu::noinline]] void slices_tile(const Slices& slices, const T* values, const T* x,
                                                 Index begin, Index count, Tile<T>& tile) {
    for (Index first = begin; first < begin + count; first += slice_rows) {
        const Lane* lanes = slices.lanes + first;
        const Gather<T, Kind> gather(slices, first);
        Index position = slices.starts[first / slice_rows];
        const auto look_ahead = [&] {
            unrolled<divide_up(slice_rows * sizeof(T), cache_line)>(
                [&](int line) { prefetch(values + position, 2048 + line * cache_line); });
            if constexpr (Kind == Layout::windowed) prefetch(slices.codes + position, 512);
            if constexpr (Kind == Layout::sliced) prefetch(slices.table + position, 1024);
        };
        SliceSums<T> sums;
        int step = 0;

        for (const int shortest = lanes[slice_rows - 1].length; step < shortest;
             ++step, position += slice_rows) {
            look_ahead();
            sums.template add<true>(values + position,
                                    gather.template fetch<true>(x, position, step, slice_rows), slice_rows);
        }
        for (const int longest = lanes[0].length; step < longest; ++step) {
            const int live = gather.live_lanes(step);
            look_ahead();
            sums.template add<false>(values + position, gather.template fetch<false>(x, position, step, live),
                                     live);
            position += live;
        }
        sums.store_to(&tile.sums[first - begin], lanes);
    }
}

template <class T>
ProductDots<T> multiply_slices(const Slices& slices, const T* values, const Product<T>& product, Index begin,
                               Index end) {
    const auto kernel = slices.layout == Layout::windowed    ? slices_tile<T, Layout::windowed>
                        : slices.layout == Layout::patterned ? slices_tile<T, Layout::patterned>
                                                             : slices_tile<T, Layout::sliced>;
    ProductDots<T> dots{};
    Tile<T> tile;
    for (Index row = begin; row < end; row += tile_rows) {
        const Index count = smaller(tile_rows, end - row);
        // Later columns find the tile's entries in cache.
        for (Index column = 0; column < product.x.size.columns; ++column) {
            kernel(slices, values, product.x.column(column), row, count, tile);
            if (product.dots != nullptr) dots += tile.dots(product, row, count);
            tile.store_to(product, column, row, count);
        }
    }
    return dots;
}

}  // namespace hornbeam::detail::omp::HORNBEAM_ISA
