#pragma once

#include <algorithm>
#include <tuple>

#include "core/matrix/formats/entry_kernels_impl.hpp"
#include "core/matrix/sparse/graphs.hpp"
#include "omp/counting_sort.hpp"

namespace hornbeam::detail::omp {

/// A CPU sorts CSC and COO by rows, with one counting sort, and then each row by itself while it is in cache.
template <class On>
class HostEntries final : public PortableEntries<On> {
public:
    using PortableEntries<On>::PortableEntries;

    [[nodiscard]] Compression compress_values(Entries entries, Size size, bool mirrors) const override {
        // Compressed arrays that are not transposed hold blocks or a triangle.
        if (!mirrors && (!entries.compressed || entries.transposed)) {
            Compression result = sort_by_rows(entries, size.rows);
            if (ascends(result)) return result;
            if (!has_hubs(result)) {
                merge_duplicates(result, sort_each_row(result));
                return result;
            }
        }
        return PortableEntries<On>::compress_values(entries, size, mirrors);
    }

private:
    /// Calls visit(row, column, value) for one of so many parts of the values.
    template <class Visit>
    [[gnu::flatten]] static void for_each_value(Entries entries, Index part, Index parts, Visit visit) {
        const Pattern& a = entries.pattern;
        const Index count = entries.compressed ? a.size.rows : entries.count();
        const Index first = count * part / parts;
        const Index last = count * (part + 1) / parts;
        if (entries.has_faces) {
            for (Index k = first; k < last; ++k) visit(entries[k].row, entries[k].column, k);
        } else if (!entries.compressed) {
            for (Index k = first; k < last; ++k) visit(a.row_ptrs[k], a.col_idxs[k], k);
        } else {
            for (Index column = first; column < last; ++column) {
                for (Index k = a.row_ptrs[column], end = a.row_ptrs[column + 1]; k < end; ++k)
                    visit(a.col_idxs[k], column, k);
            }
        }
    }

    [[nodiscard]] Compression sort_by_rows(Entries entries, Index rows) const {
        Backend& backend = this->on().backend();
        const Index count = entries.count();
        Compression result{{backend, rows + 1}, {backend, count}, {{backend, count}, {}, count, count}};
        Index* columns = result.col_idxs.data();
        Index* sources = result.map.sources.data();
        counting_sort(
            this->on(), count, rows, result.row_ptrs.data(),
            [&](Index part, Index parts, auto visit) { for_each_value(entries, part, parts, visit); },
            [=](Index entry, Index column, Index value) {
                columns[entry] = column;
                sources[entry] = value;
            });
        return result;
    }

    /// Returns how many different columns each row has.
    [[nodiscard]] Buffer<Index> sort_each_row(const Compression& rows) const {
        Buffer<Index> lengths(this->on().backend(), rows.row_ptrs.size());
        const Index* starts = rows.row_ptrs.data();
        this->on().for_each_row(lengths.size() - 1, rows.map.count, [&](SerialTeam /*team*/, Index row) {
            Index* columns = rows.col_idxs.data() + starts[row];
            const Index length = starts[row + 1] - starts[row];
            sort_row(columns, rows.map.sources.data() + starts[row], length);
            Index distinct = 0;
            for (Index k = 0; k < length; ++k) distinct += k == 0 || columns[k] != columns[k - 1] ? 1 : 0;
            lengths.data()[row] = distinct;
        });
        return lengths;
    }

    /// Shell's sort, which needs no memory, and is an insertion sort for a short row. The sources ascend at
    /// first, so they break ties.
    static void sort_row(Index* columns, Index* sources, Index length) {
        Index gap = 1;
        while (gap < length / 9) gap = 3 * gap + 1;
        for (; gap > 0; gap /= 3) {
            for (Index k = gap; k < length; ++k) {
                const std::pair own{columns[k], sources[k]};
                Index place = k;
                for (; place >= gap && own < std::pair{columns[place - gap], sources[place - gap]};
                     place -= gap) {
                    columns[place] = columns[place - gap];
                    sources[place] = sources[place - gap];
                }
                std::tie(columns[place], sources[place]) = own;
            }
        }
    }

    void merge_duplicates(Compression& rows, Buffer<Index> lengths) const {
        Backend& backend = this->on().backend();
        const Index distinct = accumulate_lengths(backend, lengths);
        if (distinct == rows.map.count) return;
        Buffer<Index> merged(backend, distinct);
        rows.map.firsts = {backend, distinct + 1};
        const Index* starts = rows.row_ptrs.data();
        const Index* columns = rows.col_idxs.data();
        this->on().for_each_row(lengths.size() - 1, rows.map.count, [&](SerialTeam /*team*/, Index row) {
            Index entry = lengths.data()[row];
            for (Index k = starts[row]; k < starts[row + 1]; ++k) {
                if (k > starts[row] && columns[k] == columns[k - 1]) continue;
                merged.data()[entry] = columns[k];
                rows.map.firsts.data()[entry++] = k;
            }
        });
        rows.map.firsts.data()[distinct] = rows.map.count;
        rows.map.entries = distinct;
        rows.row_ptrs = std::move(lengths);
        rows.col_idxs = std::move(merged);
    }

    /// A second counting sort of all values is quicker than a sort of so long a row.
    [[nodiscard]] bool has_hubs(const Compression& sorted) const {
        constexpr Index longest_row = 4096;
        const Index rows = sorted.row_ptrs.size() - 1;
        const Index* starts = sorted.row_ptrs.data();
        return find_first(this->on(), rows,
                          [=](Index row) { return starts[row + 1] - starts[row] > longest_row; }) < rows;
    }

    [[nodiscard]] bool ascends(const Compression& sorted) const {
        const Index rows = sorted.row_ptrs.size() - 1;
        return GraphKernels::of(this->on().backend())
            .is_sorted({{rows, 0}, sorted.map.entries, {sorted.row_ptrs.data()}, {sorted.col_idxs.data()}});
    }
};

}  // namespace hornbeam::detail::omp
