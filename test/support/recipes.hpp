#pragma once

#include <string>
#include <vector>

#include "test/support/any_operator.hpp"

namespace hornbeam::test {

/// A method, a preconditioner and a value type. They come from the library's own lists, so a new method or
/// preconditioner meets every test that runs over these.
struct Recipe {
    std::string name;
    SolverOptions options;
    ValueType type = real_double;
    /// Whether it is meant only for Hermitian, definite matrices.
    bool needs_definite = false;
    /// Whether an inner solver does the work, so that there are few iterations to see.
    bool nested = false;

    /// These three change a copy. Where an inner solver does the work, it gets the preconditioner.
    [[nodiscard]] Recipe with(const Preconditioner& preconditioner) const;
    [[nodiscard]] Recipe with(Values values) const;
    [[nodiscard]] Recipe with(Packing packing) const;

    /// For a copy of `matrix` on `exec`.
    [[nodiscard]] AnySolver solver(const Executor& exec, const Matrix& matrix) const;
};

/// Every method and variant, with Jacobi, in double.
std::vector<Recipe> methods();
/// The same without the nested ones.
std::vector<Recipe> plain_methods();
/// Every method and variant, with Jacobi, in every value type.
std::vector<Recipe> typed_methods();
/// Every method and variant, with every preconditioner, in every value type.
std::vector<Recipe> recipes();

}  // namespace hornbeam::test
