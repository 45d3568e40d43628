#pragma once

// Patterns derived from other patterns. All results have sorted rows.

#include "core/matrix/csr/structure.hpp"
#include "core/matrix/sparse/graphs.hpp"
#include "core/matrix/sparse/selection_kernels.hpp"

namespace hornbeam::detail {

OwnedGraph part_of(Backend& backend, Graph graph, Part part);
OwnedGraph with_diagonal(Backend& backend, Graph graph);
/// The pattern of A + Aᵀ + I. It is the given graph if that lacks nothing, and so may not own its arrays.
OwnedGraph symmetrised(Backend& backend, OwnedGraph graph);
/// The same for sorted rows whose shape is known.
OwnedGraph symmetrised(Backend& backend, OwnedGraph graph, PatternShape shape);

/// The result takes ownership of the graph's arrays.
Structure structure_of(const Executor& exec, OwnedGraph graph);

}  // namespace hornbeam::detail
