#pragma once

#include "core/matrix/dense/dense_kernels.hpp"
#include "core/runtime/ranks.hpp"

namespace hornbeam::detail {

/// The 2-norm of diag(weights) · x over all ranks, for one column. `weights` may be null. It allocates
/// nothing.
template <class T>
double norm_over(const Ranks& ranks, MultiVectorView<const T> x, const Real<T>* weights = nullptr) {
    Backend& backend = ranks.backend();
    SquareSum sum{};
    backend.fetch(&sum, sizeof(sum), [&](void* place) {
        DenseKernels<T>::of(backend).square_sums(x, weights, static_cast<SquareSum*>(place));
    });
    ranks.add_up(sum.terms);
    return norm_of(sum);
}

}  // namespace hornbeam::detail
