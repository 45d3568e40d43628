#pragma once

// Gradients of a real loss through x = A⁻¹ b. That of a complex number z is ∂/∂Re z + i ∂/∂Im z, as in
// PyTorch.

#include <optional>

#include "hornbeam/solver.hpp"

namespace hornbeam {

/// From the gradient with respect to the solution `x`, writes the one with respect to b, and if there is a
/// place for it, the one with respect to the matrix's values, in their order. It takes one adjoint solve from
/// zero, and returns that result: the gradients are good only if it converged. The solver's absolute
/// tolerance is in the units of b, so only one in `stop` counts.
///
/// The matrix must hold the values that gave `x`. Throws as solve_adjoint() and write_values_gradient() do.
template <Value V>
SolveResult solve_gradient(const Solver<V>& solver, const Dense<V>& x, const Dense<V>& x_gradient,
                           const Dense<V>& b_gradient,
                           const std::type_identity_t<std::optional<Array<V>>>& values_gradient = {},
                           const Stop& stop = {});

/// The second half of that, for one who calls solve_adjoint(x_gradient, b_gradient) with a guess of their
/// own. It works where the matrix lives, and reads only its pattern.
///
/// In a view of one triangle, a value's gradient includes its mirror image's. Throws InvalidInput for wrong
/// shapes, and Unsupported for an operator without values.
template <Value V>
void write_values_gradient(const LinOp<V>& matrix, const Dense<V>& x, const Dense<V>& b_gradient,
                           const Array<V>& values_gradient);

}  // namespace hornbeam
