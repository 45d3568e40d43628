#pragma once

// Packs slices a window at a time, in the order that omp/simd/window.hpp describes.

#include <algorithm>
#include <numeric>

#include "core/matrix/packed/layout_kernels_impl.hpp"
#include "omp/launcher.hpp"

namespace hornbeam::detail::omp {

/// Calls f(begin, end) on the rows of each window.
template <class F>
void for_each_window(const Threads& threads, const Pattern& a, const F& f) {
    const auto begin = [&](Index window) { return smaller(window * window_rows, a.size.rows); };
    threads.share_by_cost(
        divide_up(a.size.rows, window_rows),
        Threads::gather_cost * a.entries >= Threads::least_shared_entries,
        [&](Index window) { return a.row_ptrs[begin(window)] + begin(window); },
        [&](Index first, Index last) {
            for (Index window = first; window < last; ++window) f(begin(window), begin(window + 1));
        });
}

/// Calls bind(the window's first row)(entry, position) for each entry that the slices hold.
template <class Bind>
void for_held_entries(const Threads& threads, const Pattern& a, const Selection& selection,
                      const Slices& slices, const Bind& bind) {
    for_each_window(threads, a, [&](Index begin, Index end) {
        const auto f = bind(begin);
        for (Index first = begin; first < end; first += slice_rows) {
            const Lane* lanes = slices.lanes + first;
            std::array<Index, longest_sliced_row> steps;
            Index position = slices.starts[first / slice_rows];
            for (int live = slice_rows, step = 0; live > 0; --live) {
                for (const int last = lanes[live - 1].length; step < last; ++step, position += live)
                    steps[step] = position;
            }
            for (int lane = 0; lane < slice_rows && lanes[lane].length > 0; ++lane) {
                const Index row = begin + lanes[lane].row;
                const Index entry = a.row_ptrs[row];
                const int length = lanes[lane].length;
                if (a.length(row) == length) {
                    for (int step = 0; step < length; ++step) f(entry + step, steps[step] + lane);
                } else {
                    int step = 0;
                    selection.for_entries(a, row, true, [&](Index held) { f(held, steps[step++] + lane); });
                }
            }
        }
    });
}

class WindowLayout final : public LayoutKernels {
public:
    explicit WindowLayout(const Parallel& on) : on_(on), portable_(on) {}

    [[nodiscard]] LayoutPreferences preferences() const override { return portable_.preferences(); }

    [[nodiscard]] std::vector<std::int32_t> sample(Pattern a, Index count, Index width) const override {
        return portable_.sample(a, count, width);
    }

    [[nodiscard]] RemainderPattern remainder_pattern(Pattern a, Selection selection) const override {
        return portable_.remainder_pattern(a, selection);
    }

    /// Takes consecutive pages wherever they reach all of a window's columns.
    [[nodiscard]] Pages choose_pages(Pattern a, Index longest_row) const override {
        std::atomic<bool> reach_all = true;
        Buffer<std::int32_t> buffer(on_.backend(), divide_up(a.size.rows, window_rows) * window_pages);
        for_each_window(on_.threads(), a, [&](Index begin, Index end) {
            std::int32_t* pages = buffer.data() + begin / window_rows * window_pages;
            const Range range = range_of(a, begin, end);
            if (range.last - page_start(range.first) < window_columns) {
                for (int page = 0; page < window_pages; ++page)
                    pages[page] = page_start(range.first) + page * page_columns;
                return;
            }
            if (!list_pages(SerialTeam{}, a, begin / window_rows, longest_row, range.first, pages))
                reach_all = false;
        });
        return {std::move(buffer), reach_all};
    }

    [[nodiscard]] LaneOrder order_lanes(Pattern a, Selection selection) const override {
        const Index slices = divide_up(a.size.rows, slice_rows);
        LaneOrder order{{on_.backend(), slices * slice_rows}, {on_.backend(), slices + 1}};
        Index* starts = order.starts.data();
        for_each_window(on_.threads(), a, [&](Index begin, Index end) {
            Lane* lanes = order.lanes.data() + begin;
            sort_lanes(held_lengths(a, selection, begin, end), round_up(end - begin, slice_rows), lanes);
            for (Index first = 0; first < end - begin; first += slice_rows) {
                Index entries = 0;
                for (int lane = 0; lane < slice_rows; ++lane) entries += lanes[first + lane].length;
                starts[(begin + first) / slice_rows] = entries;
            }
        });
        for (Index slice = 0; slice < slices; ++slice) {
            order.entries += std::exchange(starts[slice], order.entries);
            order.lane_steps += Index{order.lanes.data()[slice * slice_rows].length} * slice_rows;
        }
        starts[slices] = order.entries;
        return order;
    }

    void write_columns(Pattern a, Selection selection, Slices slices, std::int32_t* columns,
                       std::uint16_t* codes) const override {
        if (slices.layout != Layout::windowed) {
            for_held_entries(on_.threads(), a, selection, slices, [&](Index /*window*/) {
                return [=](Index entry, Index position) {
                    columns[position] = static_cast<std::int32_t>(a.col_idxs[entry]);
                };
            });
            return;
        }
        for_held_entries(on_.threads(), a, selection, slices, [&](Index window) {
            const std::int32_t* pages = pages_of_window(slices.table, window);
            return [=, near = are_consecutive(pages), first = pages[0]](Index entry, Index position) {
                const Index column = a.col_idxs[entry];
                codes[position] = static_cast<std::uint16_t>(
                    near ? column - first : window_code(slices.table, window, column));
            };
        });
    }

    /// Unlike the portable version, this indexes the codes by row, not by lane.
    [[nodiscard]] std::optional<Dictionary> find_patterns(Pattern a, Slices slices) const override {
        const Buffer<Lane> by_row(on_.backend(), slices.count * slice_rows);
        for (Index lane = 0; lane < by_row.size(); ++lane) {
            const Lane own = slices.lanes[lane];
            by_row.data()[window_start(lane) + own.row] = {static_cast<std::uint8_t>(own.row % slice_rows),
                                                           own.length};
        }
        Slices unsorted = slices;
        unsorted.lanes = by_row.data();
        std::optional<Dictionary> dictionary = make_dictionary<slice_rows>(on_, a, unsorted);
        if (!dictionary || slices.entries > most_cached_entries) return dictionary;

        // For a matrix that fits in cache, saving bytes gains nothing, and only stencil slices beat the
        // windowed layout.
        slices.codes = dictionary->codes.data();
        Index in_stencils = 0;
        for (Index slice = 0; slice < slices.count; ++slice) {
            if (is_stencil(slices, slice * slice_rows))
                in_stencils += slices.starts[slice + 1] - slices.starts[slice];
        }
        if (2 * in_stencils < slices.entries) return {};
        return dictionary;
    }

private:
    static constexpr Index most_cached_entries = 500'000;

    using Lengths = std::array<std::uint8_t, window_rows>;

    struct Range {
        Index first;
        Index last;
    };

    static std::int32_t page_start(Index column) {
        return static_cast<std::int32_t>(column) & ~(page_columns - 1);
    }

    /// A range that contains the columns of these rows. It is not tight if one window covers all columns
    /// anyway.
    static Range range_of(const Pattern& a, Index begin, Index end) {
        const Index first = a.row_ptrs[begin];
        const Index last = a.row_ptrs[end];
        if (a.size.columns <= window_columns) return {0, a.size.columns - 1};
        if (first == last) return {0, 0};
        std::int32_t lowest = std::numeric_limits<std::int32_t>::max();
        std::int32_t highest = 0;
        for (Index k = first; k < last; ++k) {
            const auto column = static_cast<std::int32_t>(a.col_idxs[k]);
            lowest = std::min(lowest, column);
            highest = std::max(highest, column);
        }
        return {lowest, highest};
    }

    static Lengths held_lengths(const Pattern& a, Selection selection, Index begin, Index end) {
        if (selection.pages != nullptr) {
            const std::int32_t* pages = pages_of_window(selection.pages, begin);
            const Range range = range_of(a, begin, end);
            if (are_consecutive(pages) && range.first >= pages[0] && range.last - pages[0] < window_columns)
                selection.pages = nullptr;
        }
        const bool whole_rows = selection.pages == nullptr && selection.diagonals.count == 0;
        Lengths lengths{};
        for (Index row = begin; row < end; ++row) {
            Index length = 0;
            if (!whole_rows) {
                selection.for_entries(a, row, true, [&](Index /*entry*/) { ++length; });
            } else if (a.length(row) <= selection.longest_row) {
                length = a.length(row);
            }
            lengths[row - begin] = static_cast<std::uint8_t>(length);
        }
        return lengths;
    }

    /// A stable counting sort by decreasing length.
    static void sort_lanes(const Lengths& lengths, Index count, Lane* lanes) {
        std::array<int, longest_sliced_row + 1> next{};
        for (Index row = 0; row < count; ++row) ++next[lengths[row]];
        std::exclusive_scan(next.rbegin(), next.rend(), next.rbegin(), 0);
        for (Index row = 0; row < count; ++row)
            lanes[next[lengths[row]]++] = {static_cast<std::uint8_t>(row), lengths[row]};
    }

    Parallel on_;
    PortableLayout<Parallel> portable_;
};

}  // namespace hornbeam::detail::omp
