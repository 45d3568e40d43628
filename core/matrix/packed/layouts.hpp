#pragma once

// The packed layouts, as kernels see them. doc/internals/packing.md draws them.

#include <span>

#include "core/base/views.hpp"
#include "hornbeam/packed.hpp"

namespace hornbeam::detail {

inline constexpr int most_diagonals = 128;

/// Ascending values of column − row.
struct Diagonals {
    const std::int32_t* offsets = nullptr;
    int count = 0;

    /// The position of `offset`, or −1. The search starts at `guess`, since in a sorted row the next entry
    /// usually lies on one of the next few diagonals.
    [[nodiscard]] HB_KERNEL int find(Index offset, int guess = 0) const {
        for (int d = guess; d < smaller(guess + 4, count); ++d) {
            if (offsets[d] == offset) return d;
        }
        const Index position = first_where(count, [&](Index d) { return offsets[d] >= offset; });
        return position < count && offsets[position] == offset ? static_cast<int>(position) : -1;
    }
};

/// One diagonal's contribution to SpMV: y[i] += values[shift + i] · x[i + offset], if that column exists. In
/// a mirrored matrix, two terms read the same stored diagonal.
struct Term {
    Index shift;
    std::int32_t offset;
    bool conjugate;
};

/// A matrix stored by diagonals (DIA). A position without an entry is a hole, stored as −0, so that SpMV can
/// keep an infinity in x out of rows that have no entry in its column. Explicit zeros are stored as +0.
template <class T>
struct Band {
    Size size;
    const T* values;
    std::span<const Term> terms;  ///< In host memory.
};

template <class T>
HB_INLINE T hole() {
    return from_parts<T>(-Real<T>{0}, 0);
}
template <class T>
HB_INLINE bool is_hole(T value) {
    return bits_of(real(value)) == bits_of(-Real<T>{0}) && imag(value) == 0;
}

/// A term that ignores holes, for recomputing a row whose sum is not finite: hole · infinity would be a
/// spurious NaN.
template <class T>
HB_INLINE T term_unless_hole(T value, bool conjugate, T x) {
    return is_hole(value) ? T{0} : (conjugate ? conj(value) : value) * x;
}

/// The windowed layout has 16-bit column indices. Each window of rows lists up to 16 pages of columns, and an
/// index is a page number (4 bits) and an offset within that page (12 bits).
inline constexpr int window_rows = 256;
inline constexpr int window_pages = 16;
inline constexpr int page_bits = 12;
inline constexpr int page_columns = 1 << page_bits;

inline constexpr int window_columns = window_pages * page_columns;

/// `table` has each window's pages, in ascending order.
HB_INLINE const std::int32_t* pages_of_window(const std::int32_t* table, Index row) {
    return table + row / window_rows * window_pages;
}

/// A column's index in the row's window, or −1.
HB_INLINE int window_code(const std::int32_t* table, Index row, Index column) {
    const std::int32_t* pages = pages_of_window(table, row);
    const auto wanted = static_cast<std::int32_t>(column);
    int page = 0;
    for (int step = window_pages / 2; step > 0; step /= 2) page += pages[page + step] <= wanted ? step : 0;
    const auto offset = static_cast<unsigned>(wanted - pages[page]);
    return offset < page_columns ? page * page_columns + static_cast<int>(offset) : -1;
}

inline constexpr int longest_sliced_row = 255;

/// A pattern's code is its offset in the dictionary, divided by this.
inline constexpr int pattern_step = 4;

/// The row that one SIMD lane or GPU thread handles within a slice.
struct alignas(2) Lane {
    std::uint8_t row;  ///< Within the slice.
    std::uint8_t length;
};

/// Sliced ELLPACK without padding. A slice is a few consecutive rows, assigned to lanes by decreasing length.
/// It stores the first entry of every lane, then the second of each lane that has one, and so on, so the
/// active lanes at each step come first.
struct Slices {
    Layout layout = Layout::sliced;
    Index rows = 0;
    Index entries = 0;
    Index count = 0;
    const Index* starts = nullptr;  ///< Each slice's first entry, and then the number of entries.
    const Lane* lanes = nullptr;
    /// sliced: each entry's column. windowed: each window's pages, by their first columns. patterned: the
    /// dictionary of column − row.
    const std::int32_t* table = nullptr;
    /// windowed: one for each entry. patterned: one for each lane.
    const std::uint16_t* codes = nullptr;
};

/// Arrays of entries are padded by this many elements, since a SIMD load may read past the last entry.
inline constexpr Index spare_entries = 256;

/// Which entries a layout holds. The others, if any, are multiplied separately as CSR.
struct Selection {
    Diagonals diagonals{};
    Index longest_row = largest_index;
    const std::int32_t* pages = nullptr;

    /// Calls f(entry) for each entry of a row that the layout holds or, if `held` is false, that it leaves
    /// out.
    template <class F>
    HB_KERNEL void for_entries(const Pattern& a, Index row, bool held, F f) const {
        const Index begin = a.row_ptrs[row];
        const Index end = a.row_ptrs[row + 1];
        const bool fits = end - begin <= longest_row;
        for (Index k = begin; k < end; ++k) {
            const bool holds = fits && (diagonals.count == 0 || diagonals.find(a.col_idxs[k] - row) >= 0) &&
                               (pages == nullptr || window_code(pages, row, a.col_idxs[k]) >= 0);
            if (holds == held) f(k);
        }
    }
};

}  // namespace hornbeam::detail
