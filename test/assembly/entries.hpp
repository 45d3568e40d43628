#pragma once

#include <map>

#include "test/support/suite.hpp"

namespace hornbeam::test {

/// A matrix by row and column, with duplicates summed.
using Entries = std::map<std::pair<Index, Index>, Scalar>;

inline Entries entries_of(const Matrix& matrix) {
    Entries entries;
    for (Index row = 0; row < matrix.rows(); ++row) {
        for (Index k = matrix.row_ptrs[row]; k < matrix.row_ptrs[row + 1]; ++k)
            entries[{row, matrix.col_idxs[k]}] += matrix.values[k];
    }
    return entries;
}

template <Value V>
Entries entries_of(const Csr<V>& matrix) {
    return entries_of(AnyCsr(matrix).read());
}

template <class Integer = int>
IndexArray index_list(const Executor& where, const std::vector<Index>& indices) {
    return Array<Integer>(where, std::vector<Integer>(indices.begin(), indices.end()));
}

}  // namespace hornbeam::test
