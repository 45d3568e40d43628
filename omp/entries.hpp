#pragma once

#include <numeric>

#include "core/matrix/formats/entry_kernels_impl.hpp"
#include "core/matrix/sparse/spgemm_kernels.hpp"
#include "omp/threads.hpp"

namespace hornbeam::detail::omp {

/// Most arrays in CSC or COO have no duplicates, and give each row its entries from left to right. One
/// counting sort by rows then makes CSR.
template <class On>
class HostEntries final : public PortableEntries<On> {
public:
    using PortableEntries<On>::PortableEntries;

    [[nodiscard]] Compression compress_values(Entries entries, Size size, bool mirrors) const override {
        if (!mirrors && entries.block == 1) {
            Compression sorted = sort_by_rows(entries, size.rows);
            if (ascends(sorted)) return sorted;
        }
        return PortableEntries<On>::compress_values(entries, size, mirrors);
    }

private:
    /// Calls visit(value, place) for one of so many parts of the values.
    template <class Visit>
    [[gnu::flatten]] static void for_each_value(Entries entries, Index part, Index parts, Visit visit) {
        const Pattern& a = entries.pattern;
        const Index count = entries.compressed ? a.size.rows : entries.count();
        for (Index i = count * part / parts, last = count * (part + 1) / parts; i < last; ++i) {
            if (!entries.compressed) {
                visit(i, entries[i]);
                continue;
            }
            for (Index k = a.row_ptrs[i], end = a.row_ptrs[i + 1]; k < end; ++k)
                visit(k, entries.place(k, i));
        }
    }

    /// Each part of the values counts its own rows, and so knows where its entries go.
    [[nodiscard]] Compression sort_by_rows(Entries entries, Index rows) const {
        Backend& backend = this->on().backend();
        const Threads& threads = this->on().threads();
        const Index count = entries.count();
        const Index parts =
            std::clamp<Index>(count / (2 * rows + Threads::least_shared_entries), 1, threads.count());
        const auto counts = Buffer<Index>::zeros(backend, parts * rows);
        Compression result{{backend, rows + 1}, {backend, count}, {{backend, count}, {}, count, count}};
        const auto for_values = [&](auto f) {
            threads.share(parts, true, [&](Index first, Index last) {
                for (Index part = first; part < last; ++part) {
                    for_each_value(entries, part, parts,
                                   [f, own = counts.data() + part * rows](Index value, Entries::Place place) {
                                       f(value, place.column, own[place.row]++);
                                   });
                }
            });
        };
        for_values([](Index /*value*/, Index /*column*/, Index /*entry*/) {});
        Index next = 0;
        for (Index row = 0; row < rows; ++row) {
            result.row_ptrs.data()[row] = next;
            for (Index part = 0; part < parts; ++part)
                next += std::exchange(counts.data()[part * rows + row], next);
        }
        result.row_ptrs.data()[rows] = next;
        for_values([columns = result.col_idxs.data(), sources = result.map.sources.data()](
                       Index value, Index column, Index entry) {
            columns[entry] = column;
            sources[entry] = value;
        });
        return result;
    }

    [[nodiscard]] bool ascends(const Compression& sorted) const {
        const Index rows = sorted.row_ptrs.size() - 1;
        return GraphKernels::of(this->on().backend())
            .is_sorted({{rows, 0}, sorted.map.entries, {sorted.row_ptrs.data()}, {sorted.col_idxs.data()}});
    }
};

}  // namespace hornbeam::detail::omp
