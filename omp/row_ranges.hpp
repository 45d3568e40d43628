#pragma once

#include <algorithm>
#include <atomic>

#include "core/matrix/sparse/graph.hpp"
#include "omp/launcher.hpp"

namespace hornbeam::detail::omp {

/// Ranges of a matrix's rows, which are scheduled dynamically on the threads.
class RowRanges {
public:
    /// `terms` measures the work.
    RowRanges(const Parallel& on, Size size, Index terms)
        : on_(on), rows_(size.rows), columns_(size.columns) {
        // Each thread must first clear a table of `columns_` elements, so a small job uses fewer threads.
        teams_ = std::clamp<Index>(terms / (Threads::least_shared_entries / 4 + columns_), 1,
                                   on.threads().count());
        length_ = std::clamp<Index>(rows_ / (16 * teams_), teams_ > 1 ? 16 : 1024, 4096);
    }

    /// For a · b.
    RowRanges(const Parallel& on, const Graph& a, const Graph& b)
        : RowRanges(on, {a.rows, b.columns}, a.entries * divide_up(b.entries, std::max(b.rows, 1))) {}

    [[nodiscard]] Index count() const { return divide_up(rows_, length_); }
    [[nodiscard]] Node begin(Index range) const {
        return static_cast<Node>(std::min(range * length_, rows_));
    }

    /// Each thread calls make_work() once, and then the result with its table and with each of its ranges.
    /// The table has an element for each column, which starts as `blank`.
    template <class Element, class MakeWork>
    void with_tables(Element blank, const MakeWork& make_work) const {
        std::atomic<Index> next = 0;
        on_.threads().deal(teams_, [&](Index /*team*/) {
            const Buffer<Element> table(on_.backend(), columns_);
            std::fill_n(table.data(), columns_, blank);
            auto work = make_work();
            for (Index range = 0; (range = next++) < count();) work(table.data(), range);
        });
    }

private:
    const Parallel& on_;
    Index rows_;
    Index columns_;
    Index teams_;
    Index length_;
};

}  // namespace hornbeam::detail::omp
