#pragma once

#include <string>
#include <variant>
#include <vector>

#include "hornbeam/csr.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

/// A field that can hold something with no JSON form: vectors, indices, a matrix or an operator.
struct Slot {
    std::string path;  ///< "preconditioner.solvers.0.near_nullspace"
    std::variant<Basis*, std::optional<IndexArray>*, RealMatrix*, Preconditioner*> field;
};

/// All slots of `options`, outermost first. They point into `options`.
std::vector<Slot> slots_of(SolverOptions& options);

/// Fills each empty slot of vectors, indices or a matrix from the slot of `source` that has the same name,
/// whatever their depths.
void inherit_arrays(SolverOptions& options, SolverOptions source);

}  // namespace hornbeam::detail
