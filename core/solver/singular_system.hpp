#pragma once

#include "core/solver/orthonormal.hpp"
#include "core/solver/row_test.hpp"

namespace hornbeam::detail {

/// What a declared nullspace means for a solve: it is checked against the matrix, and taken out of b.
template <class T>
class SingularSystem {
public:
    SingularSystem(System<T>& system, const OrthonormalSet<T>& nullspace)
        : system_(system), nullspace_(nullspace) {}

    /// Throws InvalidInput unless the matrix, with the values that it has now, annihilates the nullspace. It
    /// may prepare the matrix for one column.
    void check(RowTest<T>& rows);

    /// Up to Loop::most_columns columns, without their part in the nullspace.
    [[nodiscard]] Block<const T> project(Block<const T> b);
    /// The norm of what the last project() took from a column, over that column's.
    [[nodiscard]] double removed_share(Index column) const { return removed_shares_[column]; }

    /// The part of one column that lies in the nullspace.
    [[nodiscard]] const T* part_of(Block<const T> r);

private:
    [[nodiscard]] const DenseKernels<T>& dense() const { return *system_.product()->kernels().dense; }

    System<T>& system_;
    const OrthonormalSet<T>& nullspace_;
    Vectors<T> projected_;
    Vectors<T> part_;
    std::array<double, Loop::most_columns> removed_shares_{};
    std::optional<std::pair<Index, Index>> checked_for_;
};

}  // namespace hornbeam::detail
