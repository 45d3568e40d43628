#pragma once

#include "core/access.hpp"
#include "core/dense/basis.hpp"
#include "core/dense/kernels.hpp"
#include "core/executor/buffer.hpp"

namespace hornbeam::detail {

/// The caller's vectors, one after another and each of length 1. Empty if there are none, or one constant.
template <class T>
Buffer<T> given_near_nullspace(const Executor& exec, const Basis& basis, Index rows) {
    using V = Public<T>;
    if (basis.empty()) return {};
    const Dense<V> given = clone_basis<V>(exec, basis, rows, "near_nullspace");
    Backend& backend = backend_of(exec);
    Buffer<T> vectors(backend, rows * given.columns());
    if (rows == 0) return vectors;
    const Block<T> block{vectors.data(), given.size(), rows};
    const DenseKernels<T>& kernels = *backend.kernels<T>().dense;
    const std::vector<Real<V>> norms = given.column_norms();
    if (given.columns() > 0 && given.norm() == 0) throw InvalidInput("near_nullspace is zero throughout");
    for (Index j = 0; j < given.columns(); ++j) {
        // Nodes on a line have a rotation that moves none of them.
        kernels.update(T{norms[j] > 0 ? 1 / norms[j] : 0}, read_view(given.column(j)), T{0},
                       block.columns(j, 1));
    }
    if (given.columns() != 1) return vectors;
    given.fill(to_public(vectors.read(0)));
    given.add(V{-1}, dense_of(exec, block));
    return given.norm() <= 10 * epsilon<T> ? Buffer<T>() : std::move(vectors);
}

/// For each unknown of a node, the vector that is 1 there in every node.
template <class T>
Buffer<T> constant_vectors(Backend& backend, Index rows, int block) {
    auto vectors = Buffer<T>::zeros(backend, rows * block);
    backend.kernels<T>().dense->fill({vectors.data(), {rows / block, block}, {block, rows + 1}}, T{1});
    return vectors;
}

}  // namespace hornbeam::detail
