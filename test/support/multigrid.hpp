#pragma once

// What the tests of Amg share.

#include "test/support/checks.hpp"
#include "test/support/recipes.hpp"

namespace hornbeam::test {

/// Amg as a solver and under methods, in double. Some coarsen down to one row, so that even a tiny system
/// gets levels.
std::vector<Recipe> multigrid_recipes();

struct NamedAmg {
    std::string name;
    Amg options;
};

/// Each coarsening, with several levels from a thousand rows on.
std::vector<NamedAmg> coarsenings();
/// The same after `Amg{}`.
std::vector<NamedAmg> default_and_coarsenings();

/// `options` with another value in one field.
template <class Field>
Amg with(Amg options, Field Amg::*field, const std::type_identity_t<Field>& value) {
    options.*field = value;
    return options;
}

Basis basis(const Executor& exec, ValueType type, const Block& vectors);

Hierarchy hierarchy_of(const AnySolver& solver);
std::vector<Index> level_rows(const Hierarchy& hierarchy);

/// solves(), in at most `iterations`. Under the default tolerance.
testing::AssertionResult solves_within(Index iterations, const AnySolver& solver, const Matrix& matrix,
                                       const Block& b);

/// A right-hand side that every system can reach the default tolerance for: one in the range of a singular
/// matrix, and whose solution is not so large that rounding hides the residual.
Block reachable_rhs(const Matrix& matrix, ValueType type = real_double, Index columns = 1);

}  // namespace hornbeam::test
