#pragma once

#include <string>
#include <vector>

#include "test/support/any_operator.hpp"
#include "test/support/matrices.hpp"

namespace hornbeam::test {

/// A method, a preconditioner and a value type. They come from the library's own lists, so a new method or
/// preconditioner meets every test that runs over these.
struct Recipe {
    std::string name;
    SolverOptions options;
    ValueType type = real_double;
    /// Whether it gets only Hermitian, definite matrices, and with `needs_transpose` complex symmetric ones.
    bool needs_definite = false;
    bool needs_transpose = false;
    bool needs_adjoint = false;
    bool may_break_down = false;
    /// Whether it would solve n unknowns in about n iterations, but for rounding.
    bool terminates = true;
    /// What an exact preconditioner leaves to do, at the default tolerance.
    Index exact_iterations = 1;
    /// Slow tests of what all methods share run on the common ones alone.
    bool common = true;
    /// Whether an inner solver does the work, so that there are few iterations to see.
    bool nested = false;
    /// Whether its set-up may refuse a matrix that is singular or not definite.
    bool may_refuse = false;

    /// These three change a copy. Where an inner solver does the work, it gets the preconditioner.
    [[nodiscard]] Recipe with(const Preconditioner& preconditioner) const;
    [[nodiscard]] Recipe with(Values values) const;
    [[nodiscard]] Recipe with(Packing packing) const;

    /// The grid of this type that needs least of the method: a Hermitian one, or else a symmetric one.
    [[nodiscard]] Matrix easy_grid(Index rows) const;

    /// For a copy of `matrix` on `exec`.
    [[nodiscard]] AnySolver solver(const Executor& exec, const Matrix& matrix) const;
};

/// Every method and variant for square systems, with Jacobi, in double.
std::vector<Recipe> methods();
/// The same without the nested ones.
std::vector<Recipe> plain_methods();
/// Every method and variant, with Jacobi, in every value type.
std::vector<Recipe> typed_methods();
/// Every method and variant, and every preconditioner, in every value type.
std::vector<Recipe> recipes();

/// These two keep some of a list.
std::vector<Recipe> common(std::vector<Recipe> some);
std::vector<Recipe> without_adjoint(std::vector<Recipe> some);

}  // namespace hornbeam::test
