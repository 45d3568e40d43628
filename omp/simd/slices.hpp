#pragma once

#include "omp/simd/vector.hpp"

namespace hornbeam::detail::omp::HORNBEAM_ISA {

/// The columns of one slice's entries. Lanes that have ended read on into other entries, so their columns are
/// wrong.
template <Layout Kind>
class SliceColumns {
public:
    SliceColumns(const Slices& slices, Index slice) : table_(slices.table), codes_(slices.codes) {
        const Index first = slice * slice_rows;
        if constexpr (Kind == Layout::windowed) table_ += first / window_rows * window_pages;
        if constexpr (Kind == Layout::patterned) {
            unrolled<slice_rows>([&](int lane) {
                offsets_[lane] = table_ + Index{codes_[first + lane]} * pattern_step;
                rows_[lane] = static_cast<std::int32_t>(first) + slices.lanes[first + lane].row;
            });
        }
    }

    [[nodiscard]] std::uint32_t at(Index position, int step, int lane) const {
        if constexpr (Kind == Layout::windowed) {
            const std::uint32_t code = codes_[position + lane];
            return table_[code / page_columns] + code % page_columns;
        } else if constexpr (Kind == Layout::patterned) {
            return static_cast<std::uint32_t>(rows_[lane]) + offsets_[lane][step];
        } else {
            return table_[position + lane];
        }
    }

    void prefetch_from(Index position) const {
        if constexpr (Kind == Layout::windowed) prefetch(codes_ + position, 512);
        if constexpr (Kind == Layout::sliced) prefetch(table_ + position, 1024);
    }

private:
    const std::int32_t* table_;
    const std::uint16_t* codes_;
    std::array<const std::int32_t*, slice_rows> offsets_{};
    std::array<std::int32_t, slice_rows> rows_{};
};

/// The sums of a slice's lanes.
template <class T>
class SliceSums {
    static constexpr int bytes = smaller<int>(vector_bytes, slice_rows * sizeof(T));
    static constexpr int width = bytes / sizeof(T);
    static constexpr int parts_per_value = is_complex<T> ? 2 : 1;
    using V = Vector<T, bytes>;
    using Bits = std::conditional_t<sizeof(Real<T>) == 4, std::int32_t, std::int64_t>;
    using Mask = typename VectorOf<Bits, bytes>::type;

public:
    /// Adds values[lane] · x[column(lane)] for the first `live` lanes.
    template <bool AllLive, class Column>
    void add(const T* values, const T* x, int live, Column column) {
        unrolled<slice_rows / width>([&](int part) {
            std::array<const Real<T>*, width> sources{};
            unrolled<width>([&](int i) {
                const int lane = part * width + i;
                const std::uint32_t keep = AllLive || lane < live ? ~0U : 0U;
                sources[i] = reinterpret_cast<const Real<T>*>(x + (column(lane) & keep));
            });
            const V gathered =
                generate<V>([&](int i) { return sources[i / parts_per_value][i % parts_per_value]; });
            V terms = times(load<V>(values + part * width), gathered);
            if constexpr (!AllLive) {
                const Mask lanes =
                    generate<Mask>([&](int i) { return Bits{part * width + i / parts_per_value}; });
                terms = lanes < Bits{live} ? terms : V{};
            }
            sums_[part] += terms;
        });
    }

    void store_to(T* by_row, const Lane* lanes) const {
        std::array<T, slice_rows> by_lane;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled at once
        unrolled<slice_rows / width>([&](int part) { store(&by_lane[part * width], sums_[part]); });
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

    // NOLINTNEXTLINE(modernize-avoid-c-arrays): as a template's argument, V would lose its attribute
    V sums_[slice_rows / width]{};
};

/// Counts the lanes that are longer than a step, without a branch: lengths are no guide for a predictor.
class LiveLanes {
public:
    explicit LiveLanes(const Lane* lanes) {
        unrolled<4>([&](int i) {
            low_ |= std::uint64_t{lanes[i].length} << (16 * i);
            high_ |= std::uint64_t{lanes[4 + i].length} << (16 * i);
        });
    }

    [[nodiscard]] int at(int step) const {
        constexpr std::uint64_t ones = 0x0001000100010001;
        const std::uint64_t to_carry = (255 - step) * ones;
        const std::uint64_t carries =
            (((low_ + to_carry) >> 8U) & ones) + (((high_ + to_carry) >> 8U) & ones);
        return static_cast<int>((carries * ones) >> 48U);
    }

private:
    std::uint64_t low_ = 0;
    std::uint64_t high_ = 0;
};

template <class T, Layout Kind>
[[gnu::flatten, gnu::noinline]] void slices_tile(const Slices& slices, const T* values, const T* x,
                                                 Index begin, Index count, Tile<T>& tile) {
    for (Index first = begin; first < begin + count; first += slice_rows) {
        const Lane* lanes = slices.lanes + first;
        const SliceColumns<Kind> columns(slices, first / slice_rows);
        Index position = slices.starts[first / slice_rows];
        SliceSums<T> sums;
        int step = 0;
        const auto column = [&](int lane) { return columns.at(position, step, lane); };
        const auto look_ahead = [&] {
            unrolled<divide_up(slice_rows * sizeof(T), cache_line)>(
                [&](int line) { prefetch(values + position, 2048 + line * cache_line); });
            columns.prefetch_from(position);
        };
        for (const int shortest = lanes[slice_rows - 1].length; step < shortest;
             ++step, position += slice_rows) {
            look_ahead();
            sums.template add<true>(values + position, x, slice_rows, column);
        }
        if (const int longest = lanes[0].length; step < longest) {
            for (const LiveLanes live_lanes(lanes); step < longest; ++step) {
                const int live = live_lanes.at(step);
                look_ahead();
                sums.template add<false>(values + position, x, live, column);
                position += live;
            }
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
    Tile<T> tile;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled before use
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
