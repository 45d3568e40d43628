#pragma once

// Host data as Eigen's types, without a copy.

#include <Eigen/SparseCore>

#include "benchmark/csr_arrays.hpp"

namespace hornbeam::bench {

/// Eigen uses threads only on row-major matrices, and in CG only if it is told to read both triangles.
template <Value V>
using EigenRows = Eigen::SparseMatrix<V, Eigen::RowMajor, int>;

template <Value V>
Eigen::Map<const EigenRows<V>> map_matrix(const Csr<V>& matrix) {
    const CsrArrays<V> a(matrix);
    return {a.rows, a.columns, a.nonzeros, a.row_ptrs, a.col_idxs, a.values};
}

template <Value V>
Eigen::Map<const Eigen::VectorX<V>> map_input(const Dense<V>& vector) {
    return {vector.data(), vector.rows()};
}

template <Value V>
Eigen::Map<Eigen::VectorX<V>> map_output(const Dense<V>& vector) {
    return {vector.mutable_data(), vector.rows()};
}

}  // namespace hornbeam::bench
