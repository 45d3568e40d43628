#pragma once

// On a CPU, lanes are sorted over a whole window of rows, and Lane::row counts from the window's first.
// Nearly every slice then has rows of one length, which keeps its lanes busy and its branches predictable.

#include "core/matrix/packed/layouts.hpp"

namespace hornbeam::detail::omp {

inline constexpr int slice_rows = 8;

/// The first row of the window that holds this row, or this lane.
constexpr Index window_start(Index row) { return row & ~Index{window_rows - 1}; }

/// Whether a window's pages are consecutive, so that a code is simply the column's offset from the first
/// page.
inline bool are_consecutive(const std::int32_t* pages) {
    return pages[window_pages - 1] - pages[0] == (window_pages - 1) * page_columns;
}

/// Whether a patterned slice holds consecutive rows of one pattern, so that each step reads a stretch of x.
inline bool is_stencil(const Slices& slices, Index first_lane) {
    const Lane* lanes = slices.lanes + first_lane;
    // The sort is stable, so rows of equal length are in ascending order.
    if (lanes[slice_rows - 1].length != lanes[0].length ||
        lanes[slice_rows - 1].row - lanes[0].row != slice_rows - 1) {
        return false;
    }
    const std::uint16_t* codes = slices.codes + window_start(first_lane) + lanes[0].row;
    return std::memcmp(codes, codes + 1, (slice_rows - 1) * sizeof(*codes)) == 0;
}

}  // namespace hornbeam::detail::omp
