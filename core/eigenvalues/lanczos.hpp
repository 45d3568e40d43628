#pragma once

#include "core/eigenvalues/pair_test.hpp"

namespace hornbeam::detail {

/// The lowest eigenpairs, or those near a value. It adds to the result's iterations.
template <class T>
void run_lanczos(const EigenTask<T>& task, EigenResult& result);

}  // namespace hornbeam::detail
