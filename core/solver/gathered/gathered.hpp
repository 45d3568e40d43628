#pragma once

// Solvers and preconditioners for ranks that share a GPU. One rank for each GPU holds an ordinary one, for
// the rows of all. Both functions are collective, and return null where there is nothing to gather, or where
// the matrix or the options cannot be gathered.

#include "core/solver/lone_inverse.hpp"
#include "core/solver/solver_base.hpp"

namespace hornbeam::detail {

template <class T>
std::shared_ptr<SolverBase<T>> make_gathered_solver(const Executor& exec, const OperatorPointer<T>& matrix,
                                                    const OperatorPointer<T>& preconditioner_matrix,
                                                    const SolverOptions& options);

template <class T>
LoneInverse<T> make_gathered_inverse(const Executor& exec, const OperatorPointer<T>& matrix,
                                     const Preconditioner& options);

}  // namespace hornbeam::detail
