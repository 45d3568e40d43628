#include "core/eigenvalues/small_dense.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

namespace hornbeam::detail {

template <class W>
Eigendecomposition<W> decompose_hermitian(const SmallOf<W>& matrix) {
    if (matrix.rows() == 0) return {};
    const Eigen::SelfAdjointEigenSolver<SmallOf<W>> solver(SmallOf<W>(matrix.adjoint()));
    return {solver.eigenvalues(), solver.eigenvectors()};
}

template <class W>
SmallOf<W> orthonormal_columns(const SmallOf<W>& matrix) {
    SmallOf<W> columns = SmallOf<W>::Identity(matrix.rows(), std::min(matrix.rows(), matrix.cols()));
    if (columns.size() > 0)
        Eigen::HouseholderQR<SmallOf<W>>(matrix).householderQ().applyThisOnTheLeft(columns);
    return columns;
}

template Eigendecomposition<double> decompose_hermitian(const SmallOf<double>&);
template Eigendecomposition<std::complex<double>> decompose_hermitian(const SmallOf<std::complex<double>>&);
template SmallOf<double> orthonormal_columns(const SmallOf<double>&);
template SmallOf<std::complex<double>> orthonormal_columns(const SmallOf<std::complex<double>>&);

}  // namespace hornbeam::detail
