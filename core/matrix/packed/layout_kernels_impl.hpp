#pragma once

#include "core/matrix/packed/dictionary.hpp"
#include "core/runtime/launcher.hpp"

namespace hornbeam::detail {

/// Calls f(row, entry, position) for each entry of one lane, with its position in the slices.
template <int SliceRows, class F>
HB_KERNEL void walk_lane(const Pattern& a, const Selection& selection, const Slices& slices, Index lane,
                         F f) {
    if (slices.lanes[lane].length == 0) return;
    const Index first = lane / SliceRows * SliceRows;
    const Index row = first + slices.lanes[lane].row;
    Index position = slices.starts[lane / SliceRows] + lane - first;
    int live = SliceRows;
    int shortest = slices.lanes[first + live - 1].length;
    int step = 0;
    selection.for_entries(a, row, true, [&](Index entry) {
        while (shortest <= step) shortest = slices.lanes[first + --live - 1].length;
        f(row, entry, position);
        position += live;
        ++step;
    });
}

/// The `window_pages` lowest pages inserted, in ascending order. The order of insertion does not matter.
struct PageSet {
    std::int32_t pages[window_pages];
    std::int32_t count;

    HB_KERNEL void insert(std::int32_t page) {
        int place = 0;
        for (int k = 0; k < count; ++k) place += pages[k] < page ? 1 : 0;
        if (place == window_pages || (place < count && pages[place] == page)) return;
        count = smaller(count + 1, window_pages);
        for (int k = count - 1; k > place; --k) pages[k] = pages[k - 1];
        pages[place] = page;
    }
    HB_KERNEL PageSet& operator+=(const PageSet& other) {
        for (int k = 0; k < other.count; ++k) insert(other.pages[k]);
        return *this;
    }
};

template <class On>
class PortableLayout final : public LayoutKernels {
    static constexpr int slice_rows = On::layout_preferences.slice_rows;

public:
    explicit PortableLayout(On on) : on_(on) {}

    [[nodiscard]] LayoutPreferences preferences() const override { return On::layout_preferences; }

    [[nodiscard]] std::vector<std::int32_t> sample(Pattern a, Index count, Index width) const override {
        const Buffer<std::int32_t> buffer(on_.backend(), count * (1 + width));
        std::int32_t* numbers = buffer.data();
        on_.backend().zero(numbers, buffer.bytes());
        on_.for_each(count, [=] HB_KERNEL(Index i) {
            const Index row = sampled_row(a.size.rows, count, i);
            const Index first = a.row_ptrs[row];
            const Index length = a.length(row) > width ? -1 : a.length(row);
            std::int32_t* own = numbers + i * (1 + width);
            own[0] = static_cast<std::int32_t>(length);
            for (Index k = 0; k < length; ++k)
                own[1 + k] = static_cast<std::int32_t>(a.col_idxs[first + k] - row);
        });
        return buffer.to_vector();
    }

    [[nodiscard]] Buffer<std::int32_t> choose_pages(Pattern a, Index longest_row) const override {
        const Index windows = divide_up(a.size.rows, window_rows);
        Buffer<std::int32_t> buffer(on_.backend(), windows * window_pages);
        std::int32_t* pages = buffer.data();
        on_.for_each_team(windows, [=] HB_KERNEL(typename On::Team team, Index window) {
            const Index first_row = window * window_rows;
            const Index rows = smaller(Index{window_rows}, a.size.rows - first_row);
            const PageSet found = team.template fold<PageSet>(rows, [&](PageSet& set, Index i) {
                const Index row = first_row + i;
                if (a.length(row) > longest_row) return;
                std::int32_t last = -1;
                for (Index k = a.row_ptrs[row], end = a.row_ptrs[row + 1]; k < end; ++k) {
                    const auto page = static_cast<std::int32_t>(a.col_idxs[k] & ~Index{page_columns - 1});
                    if (page != last) set.insert(page);
                    last = page;
                }
            });
            team.for_each(window_pages, [&](Index page) {
                pages[window * window_pages + page] = page < found.count ? found.pages[page] : 0;
            });
        });
        return buffer;
    }

    [[nodiscard]] LaneOrder order_lanes(Pattern a, Selection selection) const override {
        const Index slices = divide_up(a.size.rows, slice_rows);
        LaneOrder order{{on_.backend(), slices * slice_rows}, {on_.backend(), slices + 1}};
        const Buffer<std::uint8_t> buffer(on_.backend(), slices * slice_rows);
        std::uint8_t* lengths = buffer.data();
        Lane* lanes = order.lanes.data();
        Index* starts = order.starts.data();
        on_.for_each(buffer.size(), [=] HB_KERNEL(Index row) {
            int length = 0;
            if (row < a.size.rows && a.length(row) <= selection.longest_row) {
                selection.for_entries(a, row, true, [&](Index /*entry*/) { ++length; });
            }
            lengths[row] = static_cast<std::uint8_t>(length);
        });
        on_.for_each(buffer.size(), [=] HB_KERNEL(Index row) {
            const Index first = row / slice_rows * slice_rows;
            const int own = static_cast<int>(row - first);
            const std::uint8_t length = lengths[row];
            int rank = 0;
            for (int other = 0; other < slice_rows; ++other) {
                rank += lengths[first + other] + (other < own ? 1 : 0) > length ? 1 : 0;
            }
            lanes[first + rank] = {static_cast<std::uint8_t>(own), length};
        });
        const auto totals = on_.template total<Pair<Index>>(slices + 1, [=] HB_KERNEL(Index slice) {
            Index entries = 0;
            for (int lane = 0; lane < slice_rows && slice < slices; ++lane)
                entries += lengths[slice * slice_rows + lane];
            starts[slice] = entries;
            return Pair<Index>{entries,
                               entries == 0 ? 0 : Index{lanes[slice * slice_rows].length} * slice_rows};
        });
        on_.backend().scan(starts, slices + 1);
        order.entries = totals[0];
        order.lane_steps = totals[1];
        return order;
    }

    void write_columns(Pattern a, Selection selection, Slices slices, std::int32_t* columns,
                       std::uint16_t* codes) const override {
        on_.for_each(slices.count * slice_rows, [=] HB_KERNEL(Index lane) {
            walk_lane<slice_rows>(a, selection, slices, lane, [&](Index row, Index entry, Index position) {
                const Index column = a.col_idxs[entry];
                if (selection.pages == nullptr) {
                    columns[position] = static_cast<std::int32_t>(column);
                } else {
                    codes[position] = static_cast<std::uint16_t>(
                        Index{selection.page_of(row, column)} * page_columns + column % page_columns);
                }
            });
        });
    }

    [[nodiscard]] std::optional<Dictionary> find_patterns(Pattern a, Slices slices) const override {
        return make_dictionary<slice_rows>(on_, a, slices);
    }

    [[nodiscard]] RemainderPattern remainder_pattern(Pattern a, Selection selection) const override {
        Backend& backend = on_.backend();
        const Index rows = a.size.rows;
        const Buffer<Index> entries_buffer(backend, rows + 1);
        const Buffer<Index> rows_buffer(backend, rows + 1);
        Index* entries_before = entries_buffer.data();
        Index* rows_before = rows_buffer.data();
        on_.for_each(rows + 1, [=] HB_KERNEL(Index row) {
            Index count = 0;
            if (row < rows) selection.for_entries(a, row, false, [&](Index /*entry*/) { ++count; });
            entries_before[row] = count;
            rows_before[row] = count > 0 ? 1 : 0;
        });
        backend.scan(entries_before, rows + 1);
        backend.scan(rows_before, rows + 1);

        const Index kept_rows = rows_buffer.read(rows);
        const Index entries = entries_buffer.read(rows);
        RemainderPattern rest{
            {backend, kept_rows}, {backend, kept_rows + 1}, {backend, entries}, {backend, entries}};
        Index* row_ids = rest.row_ids.data();
        Index* row_ptrs = rest.row_ptrs.data();
        std::int32_t* col_idxs = rest.col_idxs.data();
        Index* sources = rest.sources.data();
        on_.for_each(rows + 1, [=] HB_KERNEL(Index row) {
            if (row < rows && rows_before[row + 1] == rows_before[row]) return;
            Index position = entries_before[row];
            row_ptrs[rows_before[row]] = position;
            if (row == rows) return;
            row_ids[rows_before[row]] = row;
            selection.for_entries(a, row, false, [&](Index entry) {
                col_idxs[position] = static_cast<std::int32_t>(a.col_idxs[entry]);
                sources[position++] = entry;
            });
        });
        return rest;
    }

private:
    On on_;
};

}  // namespace hornbeam::detail
