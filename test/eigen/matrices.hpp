#pragma once

#include <Eigen/Sparse>
#include <hornbeam/eigen.hpp>

#include "test/support/suite.hpp"

namespace hornbeam::test {

using ByColumns = Eigen::SparseMatrix<double>;
using ByRows = Eigen::SparseMatrix<double, Eigen::RowMajor, std::int64_t>;

/// Left uncompressed.
template <class Sparse>
Sparse to_eigen(const Matrix& matrix) {
    Sparse sparse(matrix.rows(), matrix.columns);
    sparse.reserve(Eigen::VectorXi::Constant(sparse.outerSize(), 12));
    for (Index row = 0; row < matrix.rows(); ++row) {
        for (Index k = matrix.row_ptrs[row]; k < matrix.row_ptrs[row + 1]; ++k)
            sparse.coeffRef(row, matrix.col_idxs[k]) += narrow<typename Sparse::Scalar>(matrix.values[k]);
    }
    return sparse;
}

}  // namespace hornbeam::test
