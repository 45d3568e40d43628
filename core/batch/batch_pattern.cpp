#include "core/batch/batch_pattern.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/matrix/csr/structure.hpp"

namespace hornbeam::detail {

BatchPattern::BatchPattern(const IndexArray& row_ptrs, const IndexArray& col_idxs, int base) {
    constexpr Index most_entries = 10'000'000;
    const Index order = row_ptrs.size() - 1;
    if (order < 1)
        throw InvalidInput("the systems of a batch need a row or more, and so two row pointers or more");
    if (order > most_rows || col_idxs.size() > most_entries) {
        throw Unsupported(
            fmt::format("a system has {} rows and {} entries, and one of a batch may have {} and {}; use a "
                        "Solver for each",
                        order, col_idxs.size(), most_rows, most_entries));
    }
    if (row_ptrs.executor() != col_idxs.executor())
        throw WrongMemory("the two arrays of a pattern must name one executor");
    require_base(base);
    validate({{order, order}, row_ptrs, col_idxs, base}, col_idxs.size());
    for (const Index start : row_ptrs.to_vector()) starts.push_back(static_cast<int>(start - base));
    for (const Index column : col_idxs.to_vector())
        columns.push_back(static_cast<BatchColumn>(column - base));
    for (Index row = 0; row < order; ++row) {
        std::vector<Node> own(columns.begin() + starts[row], columns.begin() + starts[row + 1]);
        std::ranges::sort(own);
        distinct.targets.insert(distinct.targets.end(), own.begin(), std::ranges::unique(own).begin());
        distinct.starts.push_back(static_cast<Position>(distinct.targets.size()));
    }
}

SlicedView slice_pattern(const BatchPattern& pattern, int slice_rows, Backend& backend,
                         UploadedArrays& arrays) {
    const HostGraph& graph = pattern.distinct;
    const int rows = pattern.rows();
    std::vector<int> firsts(rows);
    std::vector<BatchColumn> lengths(rows);
    int slots = 0;
    for (int first = 0; first < rows; first += slice_rows) {
        int longest = 0;
        for (int row = first; row < std::min(first + slice_rows, rows); ++row) {
            firsts[row] = slots + row - first;
            lengths[row] = static_cast<BatchColumn>(graph.row(row).size());
            longest = std::max<int>(longest, lengths[row]);
        }
        slots += longest * slice_rows;
    }
    const auto slot_of = [&](Node row, Node column) {
        const std::span<const Node> own = graph.row(row);
        const auto found = std::ranges::lower_bound(own, column);
        return found == own.end() || *found != column
                   ? -1
                   : firsts[row] + static_cast<int>(found - own.begin()) * slice_rows;
    };
    std::vector<BatchColumn> columns(slots);
    std::vector<int> mirrors(slots, -1);
    std::vector<int> entry_slots;
    std::vector<int> diagonals;
    for (int row = 0; row < rows; ++row) {
        diagonals.push_back(slot_of(row, row));
        for (int k = pattern.starts[row]; k < pattern.starts[row + 1]; ++k) {
            const int slot = entry_slots.emplace_back(slot_of(row, pattern.columns[k]));
            columns[slot] = pattern.columns[k];
            mirrors[slot] = slot_of(pattern.columns[k], row);
        }
    }
    return {slots,
            slice_rows,
            arrays.add(backend, firsts),
            arrays.add(backend, lengths),
            arrays.add(backend, columns),
            arrays.add(backend, entry_slots),
            arrays.add(backend, mirrors),
            arrays.add(backend, diagonals)};
}

}  // namespace hornbeam::detail
