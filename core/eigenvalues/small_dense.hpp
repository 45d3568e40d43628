#pragma once

// The small dense problems that an eigensolver projects onto. They are solved on the host, in double
// precision.

#include <Eigen/Core>

#include "core/matrix/sparse/host_matrix.hpp"

namespace hornbeam::detail {

template <class W>
using SmallOf = Eigen::Matrix<W, Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using Small = SmallOf<HostValue<T>>;

template <class W>
struct Eigendecomposition {
    Eigen::VectorXd values;  ///< In ascending order.
    SmallOf<W> vectors;
};

/// a b. Each form of product that Eigen's operator sees takes a second to compile, so all come through here.
template <class W>
SmallOf<W> times(const SmallOf<W>& a, const SmallOf<W>& b);

/// It reads the upper triangle alone.
template <class W>
Eigendecomposition<W> decompose_hermitian(const SmallOf<W>& matrix);

/// Orthonormal columns, as many as fit, that span those of `matrix`.
template <class W>
SmallOf<W> orthonormal_columns(const SmallOf<W>& matrix);

}  // namespace hornbeam::detail
