#pragma once

#include <array>
#include <numeric>

#include "core/base/views.hpp"

namespace hornbeam::detail::omp {

/// The most rows that for_rows_by_length() takes.
inline constexpr Index most_sorted_rows = 256;

/// Calls visit(i) for each of `count` rows, where row i has the entries from starts[i] to starts[i + 1].
///
/// In a network, the loop over a short row costs less than the mispredicted branch that ends it. So rows of
/// the same length come in turn, unless they nearly do already, or their mean length is over `longest_mean`.
template <class Visit>
[[gnu::always_inline]] inline void for_rows_by_length(const Index* starts, Index count, Visit visit,
                                                      Index longest_mean = most_sorted_rows) {
    constexpr Index longest = 31;
    const auto length = [=](Index i) { return smaller(starts[i + 1] - starts[i], longest); };
    constexpr Index sample = 32;
    Index changes = 0;
    for (Index i = 1; i < smaller(count, sample); ++i) changes += length(i) != length(i - 1) ? 1 : 0;

    std::array<std::uint8_t, most_sorted_rows> order;
    if (changes < sample / 4 || starts[count] - starts[0] > longest_mean * count) {
        std::iota(order.begin(), order.end(), std::uint8_t{0});
    } else {
        std::array<std::uint32_t, longest + 2> places{};
        for (Index i = 0; i < count; ++i) ++places[length(i) + 1];
        std::partial_sum(places.begin(), places.end(), places.begin());
        for (Index i = 0; i < count; ++i) order[places[length(i)]++] = static_cast<std::uint8_t>(i);
    }
    for (Index k = 0; k < count; ++k) visit(Index{order[k]});
}

/// The same for any number of rows, by their own numbers.
template <class Visit>
[[gnu::flatten]] void for_rows_by_length(Indices row_ptrs, Index first, Index last, Visit visit) {
    // Longer rows in a scattered order would lose more, since the hardware could not prefetch them.
    constexpr Index longest_mean = 8;
    std::array<Index, most_sorted_rows + 1> starts;
    for (Index top = first; top < last; top += most_sorted_rows) {
        const Index count = smaller(most_sorted_rows, last - top);
        for (Index i = 0; i <= count; ++i) starts[i] = row_ptrs[top + i];
        for_rows_by_length(
            starts.data(), count, [&](Index i) { visit(top + i); }, longest_mean);
    }
}

}  // namespace hornbeam::detail::omp
