#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "core/matrix/sparse/graph.hpp"

namespace hornbeam::detail::omp {

/// The terms of one row of a sparse product a · b, with their values unless T is void.
///
/// A loop over a short row of b costs less than the mispredicted branch that ends it. So `Width` entries are
/// copied at a time, whatever the row's length, and one long loop then takes the whole list.
template <int Width, class T = void>
class TermList {
    static constexpr bool has_values = !std::is_void_v<T>;
    using Value = std::conditional_t<has_values, T, char>;

public:
    /// Calls take(column) or take(column, value) for each term, in order. `for_each_row(add)` must call
    /// add(columns, length) or add(columns, length, values, factor) for each row of b. Nothing is read from
    /// `end` on, nor from its counterpart among the values.
    template <class Rows, class Take>
    [[gnu::always_inline]] void for_each(const Node* end, Rows for_each_row, Take take) {
        Index size = 0;
        const auto take_all = [&](const Node* columns, Index count, [[maybe_unused]] auto value) {
            for (Index k = 0; k < count; ++k) {
                if constexpr (has_values) {
                    take(columns[k], value(k));
                } else {
                    take(columns[k]);
                }
            }
        };
        const auto flush = [&] {
            take_all(columns_.data(), std::exchange(size, 0), [&](Index k) { return values_[k]; });
        };
        for_each_row(
            [&](const Node* columns, Index length, const Value* values = nullptr, Value factor = {}) {
                if (size + length > capacity || length > longest_listed || length + Width > end - columns)
                    [[unlikely]] {
                    flush();
                    return take_all(columns, length, [&](Index k) { return factor * values[k]; });
                }
                Index k = 0;
                do {
                    std::memcpy(&columns_[size + k], columns + k, Width * sizeof(Node));
                    if constexpr (has_values) {
#pragma omp simd
                        for (int lane = 0; lane < Width; ++lane)
                            values_[size + k + lane] = factor * values[k + lane];
                    }
                } while ((k += Width) < length);
                size += length;
            });
        flush();
    }

private:
    static constexpr Index capacity = 1024;
    static constexpr Index longest_listed = 32;

    std::array<Node, capacity + Width> columns_;
    std::array<Value, has_values ? capacity + Width : 1> values_;
};

}  // namespace hornbeam::detail::omp
