#pragma once

#include "core/eigenvalues/small_dense.hpp"
#include "core/runtime/multi_vector.hpp"
#include "core/system/system.hpp"

namespace hornbeam::detail {

/// The matrices K and M, and the work on blocks of vectors that the methods are written in. Over MPI, all
/// calls are collective.
template <class T>
class Pencil {
public:
    using In = MultiVectorView<const T>;
    using Out = MultiVectorView<T>;

    /// What extend() has made of the new vectors.
    struct Extension {
        Index count;
        /// Their coefficients along the known ones, as they came.
        Small<T> projection;
    };

    /// `mass` is null for the identity.
    Pencil(SystemPointer<T> stiffness, SystemPointer<T> mass);

    [[nodiscard]] const SystemPointer<T>& stiffness() const { return stiffness_; }
    [[nodiscard]] const SystemPointer<T>& mass() const { return mass_; }
    [[nodiscard]] Ranks ranks() const { return stiffness_->ranks(); }
    [[nodiscard]] const DenseKernels<T>& dense() const { return DenseKernels<T>::of(stiffness_->backend()); }
    /// Over all ranks.
    [[nodiscard]] Index order() const { return order_; }

    [[nodiscard]] MultiVector<T> allocate(Index columns) const;
    /// Other numbers in each call.
    void randomise(Out x);
    void times_stiffness(In x, Out y) const;
    void times_mass(In x, Out y) const;
    /// For a preconditioner, which takes only a few columns at a time.
    void apply(Operator<T>& inverse, In x, Out y) const;

    [[nodiscard]] Eigen::VectorXd norms(In x);
    /// The real part of xᴴy, for each column.
    [[nodiscard]] Eigen::VectorXd dots(In x, In y);
    /// aᴴ b
    [[nodiscard]] Small<T> inner(In a, In b);
    /// y ← a · coefficients + keep · y
    void combine(In a, const Small<T>& coefficients, Out y, Real<T> keep = 0);
    /// Multiplies each column by its factor.
    void scale(Out x, const Eigen::VectorXd& factors) const;

    /// Makes the last `count` columns of `basis` M-orthonormal, to each other and to those before them, and
    /// drops any that add nothing. `times_m` gets M times those that are left. `spare` is overwritten.
    Extension extend(Out basis, Index count, Out times_m, Out spare);

private:
    /// Lets `write` leave `count` results on the executor, and returns their sums over the ranks.
    template <class S, class Write>
    [[nodiscard]] std::vector<S> totals(Index count, Write write);

    SystemPointer<T> stiffness_;
    SystemPointer<T> mass_;
    Index order_;
    Index seeds_ = 0;
    Buffer<std::byte> results_;
    Buffer<T> coefficients_;
};

}  // namespace hornbeam::detail
