#pragma once

#include <algorithm>

#include "core/eigenvalues/pair_test.hpp"

namespace hornbeam::detail {

/// The vectors that LOBPCG iterates on. The extra ones keep a cluster at the edge from slowing the rest,
/// and reach past a solid's six rigid-body modes, which are judged by the next eigenvalue.
inline Index lobpcg_block(Index count) { return count + std::max<Index>({2, count / 5, 8 - count}); }

/// The lowest eigenpairs. It adds to the result's iterations.
template <class T>
void run_lobpcg(const EigenTask<T>& task, Operator<T>& preconditioner, EigenResult& result);

}  // namespace hornbeam::detail
