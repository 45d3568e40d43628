#pragma once

// Loops over the rows of a matrix. A launcher may have members of these names, to suit the rows' lengths: a
// CPU takes rows of one length in turn, and a GPU gives a very long row a larger team. One whose RowTeam has
// several lanes must have total_over_rows.

#include "core/base/views.hpp"
#include "core/runtime/launcher.hpp"

namespace hornbeam::detail {

/// Calls f(RowTeam, row).
template <class On, class F>
void for_each_row_of(const On& on, const Pattern& a, F f) {
    if constexpr (requires { on.for_each_row_of(a, f); }) {
        on.for_each_row_of(a, f);
    } else {
        on.for_each_row(a.size.rows, a.entries, f);
    }
}

/// Returns Σ f(RowTeam, row) to the host. Of each team, only the leader's value counts.
template <class S, class On, class F>
S total_over_rows(const On& on, const Pattern& a, F f) {
    if constexpr (requires { on.template total_over_rows<S>(a, f); }) {
        return on.template total_over_rows<S>(a, f);
    } else {
        return on.template total<S>(a.size.rows, [=](Index row) { return f(SerialTeam{}, row); });
    }
}

}  // namespace hornbeam::detail
