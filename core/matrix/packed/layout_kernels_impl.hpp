#pragma once

#include "core/matrix/packed/dictionary.hpp"
#include "core/matrix/packed/pages.hpp"
#include "core/runtime/launcher.hpp"
#include "core/runtime/row_launcher.hpp"

namespace hornbeam::detail {

/// Stores read(row, entry) for each entry of one lane, at its position in the slices.
template <int SliceRows, class U, class Read>
HB_KERNEL void fill_lane(const Pattern& a, const Selection& selection, const Slices& slices, Index lane,
                         U* to, Read read) {
    const int length = slices.lanes[lane].length;
    if (length == 0) return;
    const Index first = lane / SliceRows * SliceRows;
    const Index row = first + slices.lanes[lane].row;
    to += slices.starts[lane / SliceRows] + lane - first;
    int live = SliceRows;
    int shortest = slices.lanes[first + live - 1].length;
    int step = 0;
    const auto store = [&](U item) {
        while (shortest <= step) shortest = slices.lanes[first + --live - 1].length;
        *to = item;
        to += live;
        ++step;
    };
    if (a.length(row) != length)
        return selection.for_entries(a, row, true, [&](Index k) { store(read(row, k)); });
    // Read several entries at once, before other lanes' reads evict their cache line.
    constexpr int batch = 8;
    const Index begin = a.row_ptrs[row];
    for (int done = 0; done < length; done += batch) {
        U items[batch];
        for (int b = 0; b < batch; ++b) items[b] = read(row, begin + smaller(done + b, length - 1));
        for (int b = 0; b < batch; ++b) {
            if (done + b < length) store(items[b]);
        }
    }
}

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

    [[nodiscard]] Pages choose_pages(Pattern a, Index longest_row) const override {
        const Index windows = divide_up(a.size.rows, window_rows);
        Buffer<std::int32_t> table(on_.backend(), windows * window_pages);
        std::int32_t* pages = table.data();
        const Flag overflow(on_.backend());
        const Flag::Raiser raise = overflow.raiser();
        on_.for_each_team(windows, [=] HB_KERNEL(typename On::Team team, Index window) {
            if (!list_pages(team, a, window, longest_row, 0, pages + window * window_pages)) raise();
        });
        return {std::move(table), !overflow.raised()};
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
            if (slices.layout == Layout::windowed) {
                fill_lane<slice_rows>(a, selection, slices, lane, codes, [&](Index row, Index entry) {
                    return static_cast<std::uint16_t>(window_code(slices.table, row, a.col_idxs[entry]));
                });
            } else {
                fill_lane<slice_rows>(a, selection, slices, lane, columns, [&](Index /*row*/, Index entry) {
                    return static_cast<std::int32_t>(a.col_idxs[entry]);
                });
            }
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
