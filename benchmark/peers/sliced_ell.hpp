#pragma once

#include <algorithm>
#include <limits>

#include "benchmark/csr_arrays.hpp"
#include "benchmark/outcomes.hpp"

namespace hornbeam::bench {

/// cuSPARSE's sliced ELLPACK. Each slice of rows is padded to its longest and stored column by column, and
/// padding has the column −1.
template <Value V>
struct SlicedEll {
    static constexpr int slice_rows = 32;

    Array<int> slice_offsets;
    Array<int> col_idxs;
    Array<V> values;
};

/// Converts a host matrix, on the host. Throws Skipped where padding would multiply its size.
template <Value V>
SlicedEll<V> to_sliced_ell(const Csr<V>& matrix) {
    constexpr int height = SlicedEll<V>::slice_rows;
    const CsrArrays<V> a(matrix);
    const int slices = (a.rows - 1) / height + 1;
    const auto length = [&](Index row) { return row < a.rows ? a.row_length(static_cast<int>(row)) : 0; };
    const Index most = std::min<Index>(4 * matrix.nonzeros() + 1'000'000, std::numeric_limits<int>::max());

    const Array<int> slice_offsets(matrix.executor(), slices + 1);
    int* offsets = slice_offsets.mutable_data();
    for (Index slice = 0; slice < slices; ++slice) {
        Index width = 0;
        for (int lane = 0; lane < height; ++lane)
            width = std::max<Index>(width, length(slice * height + lane));
        if (offsets[slice] + width * height > most) throw Skipped("the rows are too uneven to be padded");
        offsets[slice + 1] = offsets[slice] + static_cast<int>(width) * height;
    }

    const Array<int> col_idxs(matrix.executor(), offsets[slices]);
    const Array<V> values(matrix.executor(), offsets[slices]);
    int* columns = col_idxs.mutable_data();
    V* entries = values.mutable_data();
#pragma omp parallel for
    for (Index slice = 0; slice < slices; ++slice) {
        for (int slot = offsets[slice]; slot < offsets[slice + 1]; ++slot) {
            const Index row = slice * height + slot % height;
            const int k = (slot - offsets[slice]) / height;
            const bool stored = k < length(row);
            columns[slot] = stored ? a.col_idxs[a.row_ptrs[row] + k] : -1;
            if (stored) entries[slot] = a.values[a.row_ptrs[row] + k];
        }
    }
    return {slice_offsets, col_idxs, values};
}

}  // namespace hornbeam::bench
