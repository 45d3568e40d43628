#pragma once

// Discretised differential equations, on which one-level methods are slow.

#include <functional>
#include <vector>

#include "test/support/model.hpp"

namespace hornbeam::test {

/// The nodes along each axis of a box. The first axis is numbered fastest.
using Sides = std::vector<Index>;

enum class Boundary { dirichlet, neumann };

/// The weight of the edge from `node` to the next one along `axis`, or to the boundary.
using Conductance = std::function<double(Index node, Index axis)>;

/// The finite-difference matrix of −∇·(c∇u), with sorted rows. With Neumann boundaries it annihilates
/// constants.
Matrix diffusion(const Sides& sides, const Conductance& conductance, Boundary boundary = Boundary::dirichlet);
Matrix laplacian(const Sides& sides, Boundary boundary = Boundary::dirichlet);

/// A square's Laplacian, plus upwind differences for a flow round its centre of up to `speed` cell Péclet
/// numbers.
Matrix circulation(Index side, double speed);

struct Body {
    Matrix stiffness;
    Block coordinates;
};

/// Linear elasticity on a box of multilinear elements, in 2 or 3 dimensions. With Dirichlet boundaries,
/// springs hold one face; with Neumann ones, nothing does.
Body elastic_body(const Sides& sides, Boundary boundary = Boundary::dirichlet);

/// Replaces each stored value by what `edit` makes of it.
Matrix edited(Matrix matrix, const std::function<Scalar(Index row, Index column, Scalar value)>& edit);
Matrix shifted(const Matrix& matrix, Scalar shift);

/// The two on the diagonal of one matrix, with nothing between them.
Matrix side_by_side(Matrix first, const Matrix& second);

}  // namespace hornbeam::test
