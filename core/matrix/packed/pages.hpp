#pragma once

// Finds the pages of the windowed layout.

#include "core/matrix/packed/layouts.hpp"

namespace hornbeam::detail {

/// Which of 64 consecutive pages have been seen, and the lowest one seen beyond those.
struct PageSpan {
    static constexpr unsigned none = ~0U;

    std::uint64_t seen = 0;
    unsigned beyond = none;

    /// Pages count from the span's first, so earlier ones are negative.
    HB_INLINE void insert(int page) {
        seen |= static_cast<unsigned>(page) < 64 ? std::uint64_t{1} << page : 0;
        beyond = smaller(beyond, page >= 64 ? static_cast<unsigned>(page) : none);
    }
    HB_INLINE PageSpan& operator+=(const PageSpan& other) {
        seen |= other.seen;
        beyond = smaller(beyond, other.beyond);
        return *this;
    }
};

/// Lists the lowest pages that a window's rows refer to, leaving out longer rows. None may lie below
/// `lowest_column`. Returns whether there was room for all.
template <class Team>
HB_KERNEL bool list_pages(Team team, const Pattern& a, Index window, Index longest_row, Index lowest_column,
                          std::int32_t* pages) {
    const Index first_row = window * window_rows;
    const Index end_row = smaller(first_row + window_rows, a.size.rows);
    const auto count_long = [&](int& count, Index i) {
        count += a.length(first_row + i) > longest_row ? 1 : 0;
    };
    const bool has_long_rows = team.template fold<int>(end_row - first_row, count_long) > 0;
    int count = 0;
    std::int32_t last = -window_columns;
    for (auto first = static_cast<int>(lowest_column >> page_bits);;) {
        PageSpan span;
        // Each stretch of rows ends at a long one, or with the window.
        for (Index begin = first_row, end = 0; begin < end_row; begin = end + 1) {
            end = has_long_rows ? begin : end_row;
            while (end < end_row && a.length(end) <= longest_row) ++end;
            const Index entry = a.row_ptrs[begin];
            span += team.template fold<PageSpan>(a.row_ptrs[end] - entry, [&](PageSpan& own, Index k) {
                own.insert(static_cast<int>(a.col_idxs[entry + k] >> page_bits) - first);
            });
        }
        for (int page = first; span.seen != 0; ++page, span.seen >>= 1U) {
            if ((span.seen & 1U) == 0) continue;
            if (count == window_pages) return false;
            last = page * page_columns;
            if (team.leads()) pages[count] = last;
            ++count;
        }
        if (span.beyond == PageSpan::none) break;
        first += static_cast<int>(span.beyond);
    }
    // The spare places ascend too, and make no list look consecutive. Packed columns end 2^16 short of 2^31.
    team.for_each(window_pages - count, [&](Index k) { pages[count + k] = last + window_columns; });
    return true;
}

}  // namespace hornbeam::detail
