#include "core/eigenvalues/small_dense.hpp"

#include <Eigen/Eigenvalues>

namespace hornbeam::detail {

template <class W>
Eigendecomposition<W> decompose_hermitian(const SmallOf<W>& matrix) {
    if (matrix.rows() == 0) return {};
    const Eigen::SelfAdjointEigenSolver<SmallOf<W>> solver(SmallOf<W>(matrix.adjoint()));
    return {solver.eigenvalues(), solver.eigenvectors()};
}

template <class W>
SmallOf<W> times(const SmallOf<W>& a, const SmallOf<W>& b) {
    return a * b;
}

template <class W>
SmallOf<W> orthonormal_columns(const SmallOf<W>& matrix) {
    SmallOf<W> units = matrix;
    for (Index j = 0; j < units.cols(); ++j) units.col(j).normalize();
    return decompose_hermitian(times<W>(units, units.adjoint()))
        .vectors.rightCols(std::min(matrix.rows(), matrix.cols()));
}

template Eigendecomposition<double> decompose_hermitian(const SmallOf<double>&);
template Eigendecomposition<std::complex<double>> decompose_hermitian(const SmallOf<std::complex<double>>&);
template SmallOf<double> times(const SmallOf<double>&, const SmallOf<double>&);
template SmallOf<std::complex<double>> times(const SmallOf<std::complex<double>>&,
                                             const SmallOf<std::complex<double>>&);
template SmallOf<double> orthonormal_columns(const SmallOf<double>&);
template SmallOf<std::complex<double>> orthonormal_columns(const SmallOf<std::complex<double>>&);

}  // namespace hornbeam::detail
