#pragma once

#include "core/preconditioners/pressure/cells.hpp"

namespace hornbeam::detail {

/// Up to so many rows, even dense factors cost about as little as another method's set-up.
inline constexpr Index small_rows = 1000;

/// Everything about a matrix that Auto's plan depends on, but for the shape of its graph.
struct MatrixSummary {
    Index rows = 0;
    /// Of the matrix that preconditioners are built from. Unset if that stores none.
    std::optional<Index> entries;
    Index value_bytes = 0;
    bool is_complex = false;
    bool has_diagonal = false;
    int ranks = 1;
    bool is_distributed = false;

    bool finite = true;
    bool hermitian = false;
    bool complex_symmetric = false;
    // These three leave out empty rows.
    bool one_sign = false;  ///< Of the diagonal's real parts.
    bool full_diagonal = false;
    /// It is nonsymmetric with hardly any diagonal, as when its equations are in another order than its
    /// unknowns.
    bool is_shuffled = false;
    bool dominant = false;  ///< The diagonal clearly dominates every row.
    bool nearly_dominant = false;
    /// It is not nearly dominant, but most rows add up to nearly zero, as in elasticity and strong
    /// convection.
    bool conserves = false;
    /// It is symmetric, and a constant, or a constant pressure, is in its nullspace.
    bool floats = false;
    /// It is looked for only if the matrix is neither symmetric nor small.
    CellPhysics cells{};

    [[nodiscard]] bool is_symmetric() const { return hermitian || complex_symmetric; }

    friend bool operator==(const MatrixSummary&, const MatrixSummary&) = default;
};

template <class T>
MatrixSummary summary_of(System<T>& system, System<T>& preconditioner_system);

}  // namespace hornbeam::detail
