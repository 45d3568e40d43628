#pragma once

#include "core/eigenvalues/pencil.hpp"
#include "core/solver/lone_inverse.hpp"

namespace hornbeam::detail {

/// Factors of K − σM, for one shift σ after another. They share one analysis.
template <class T>
class ShiftedFactors {
public:
    /// Both matrices are stored, and on one process.
    explicit ShiftedFactors(const Pencil<T>& pencil);

    [[nodiscard]] double shift() const { return shift_; }
    [[nodiscard]] Operator<T>& inverse() const { return *factors_.inverse; }

    /// Moves to this shift, or a little below it if it is an eigenvalue.
    void move_near(double shift);
    /// Moves below all eigenvalues, and not far.
    void move_below_spectrum();
    /// Moves to this shift, and counts the eigenvalues below it by Sylvester's law of inertia. Unset if the
    /// factors cannot tell.
    std::optional<Index> factor_and_count_below(double shift);

private:
    /// Unset if the matrix is singular.
    std::optional<Factors> factor(double shift);

    Csr<Public<T>> stiffness_;
    Csr<Public<T>> mass_;
    std::optional<Csr<Public<T>>> shifted_;
    LoneInverse<T> factors_;
    /// A shift that rounding does not hide, and that is small beside most eigenvalues.
    double small_shift_;
    double shift_ = 0;
};

}  // namespace hornbeam::detail
