#pragma once

#include "core/krylov/orthonormal_set.hpp"
#include "core/solver/least_squares/damped_system.hpp"
#include "core/solver/least_squares/normal_inverse.hpp"

namespace hornbeam::detail {

/// Takes the part in the nullspace of A out of a vector, with the help of exact factors of a NormalMatrix.
/// Those factors alone would give the solution whose norm is least in their own scales, with magnified
/// rounding errors in the nullspace.
///
/// It is CG on the nullspace, whose dimension may be large. Each direction comes from inverse iteration, and
/// is checked against A itself, so that a small singular value is not taken for a zero.
///
/// Weak damping hardly curbs those errors, so then it is the nullspace of the undamped A.
///
/// Its calls leave the operators prepared for one column.
template <class T>
class NullspaceFilter {
public:
    /// `damped` is what made the system, or null.
    NullspaceFilter(SystemPointer<T> system, std::shared_ptr<DampedSystem<T>> damped,
                    std::shared_ptr<NormalInverse<T>> inverse);

    /// Call it whenever the factors have been computed. It tests whether there is a nullspace.
    void refresh();
    [[nodiscard]] bool may_have_nullspace() const { return may_have_nullspace_; }

    /// The norm of one column, in scales in which A has a norm near 1.
    [[nodiscard]] double scaled_norm(MultiVectorView<const T> x) const;

    /// Returns whether it has reduced that part of one column to about `tolerance` of the whole.
    [[nodiscard]] bool remove(MultiVectorView<T> x, double tolerance);

private:
    enum class Found { nothing, null_vector, undecided };

    [[nodiscard]] const DenseKernels<T>& dense() const { return inverse_->dense(); }
    [[nodiscard]] const NormalMatrix<T>& normal() const { return inverse_->matrix(); }
    void prepare();

    [[nodiscard]] double norm(MultiVectorView<const T> x, const Real<T>* weights = nullptr) const;
    [[nodiscard]] T dot(MultiVectorView<const T> x, MultiVectorView<const T> y) const;
    void scale(MultiVectorView<T> x, double factor) const;
    [[nodiscard]] double candidate_size() const { return scaled_norm(candidate_.view()); }
    /// In the same scales.
    [[nodiscard]] double image_size() const;

    void take_image(MultiVectorView<const T> x);
    /// A step of inverse iteration on the candidate.
    void keep_null_part();

    /// Turns the candidate into a null vector that is orthogonal to the known ones, unless less than
    /// `negligible` of it is such a vector.
    [[nodiscard]] Found find_null_vector(double negligible);
    [[nodiscard]] Found purify(double negligible);
    void remove_known(MultiVectorView<T> x) const;
    void make_room();
    /// Normalises the candidate, and adds it to the known null vectors.
    void remember_candidate();

    SystemPointer<T> system_;
    std::shared_ptr<DampedSystem<T>> damped_;
    std::shared_ptr<NormalInverse<T>> inverse_;
    bool ignores_damping_ = false;
    bool may_have_nullspace_ = true;
    std::unique_ptr<OrthonormalSet<T>> known_;
    MultiVector<T> candidate_, gradient_, preconditioned_, direction_;
    MultiVector<T> image_;
    Buffer<ProductDots<T>> dots_;
};

}  // namespace hornbeam::detail
