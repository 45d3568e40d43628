#pragma once

#include <array>

#include "core/matrix/dense/norm.hpp"
#include "core/solver/convergence/convergence_kernels.hpp"
#include "core/solver/inner_solver.hpp"

namespace hornbeam::detail {

/// The square sums that the outer loop takes of a batch's columns. They lie together on the executor, so that
/// one copy brings them all to the host.
template <class T>
class ResidualNorms {
public:
    enum Slot : Index { residuals, right_hand_sides, overflows, plain_residuals, slots };

    explicit ResidualNorms(InnerSolver<T>& inner)
        : inner_(inner), sums_(Buffer<SquareSum>::zeros(inner.backend(), slots * most_batch_columns)) {}

    /// On the executor, with a sum for each column.
    [[nodiscard]] SquareSum* slot(Slot which) const { return sums_.data() + which * most_batch_columns; }
    /// Fills a slot with the plain square sums of `vectors`, over all ranks.
    void add_up(MultiVectorView<const T> vectors, Slot which) {
        inner_.dense().square_sums(vectors, nullptr, slot(which));
        inner_.ranks().sum(slot(which), vectors.size.columns);
    }

    void download() { sums_.download(on_host_); }
    void download(Slot which) {
        sums_.download(std::span(on_host_).subspan(which * most_batch_columns, most_batch_columns),
                       which * most_batch_columns);
    }
    /// As of the last download.
    [[nodiscard]] SquareSum& sum(Slot which, Index column) {
        return on_host_[which * most_batch_columns + column];
    }
    [[nodiscard]] double operator()(Slot which, Index column) const {
        return norm_of(on_host_[which * most_batch_columns + column]);
    }

    /// The caller's norm of a column whose 2-norm is known. That one shows an entry that is not finite.
    [[nodiscard]] double in_norm(Norm norm, MultiVectorView<const T> column, double two_norm) const {
        if (norm == Norm::two || two_norm == 0 || !is_finite(two_norm)) return two_norm;
        std::array own{
            ConvergenceKernels<T>::of(inner_.backend())
                .absolute_norm(column.data, inner_.norm_weights(), column.size.rows, norm == Norm::one)};
        if (norm == Norm::maximum) return inner_.ranks().largest_of(own[0]);
        inner_.ranks().add_up(own);
        return own[0];
    }

    /// Σ |u[i]| |v[i]|, which bounds uᴴv whatever units the rows and the unknowns have.
    [[nodiscard]] double absolute_dot(MultiVectorView<const T> u, MultiVectorView<const T> v) const {
        std::array own{ConvergenceKernels<T>::of(inner_.backend()).absolute_dot(u.data, v.data, u.size.rows)};
        inner_.ranks().add_up(own);
        return own[0];
    }

    /// Leaves b − A x in the inner solver's r, and downloads its norms.
    void take_residual(MultiVectorView<const T> b, MultiVectorView<const T> x) {
        inner_.ranks().steadily([&] { inner_.take_residual(b, x, slot(residuals)); });
        download();
    }

    [[nodiscard]] double norm(MultiVectorView<const T> column) const {
        return norm_over(inner_.ranks(), column);
    }

    // These borrow the executor's slot `overflows`, which is free between rounds.

    [[nodiscard]] T dot(MultiVectorView<const T> u, MultiVectorView<const T> v) {
        inner_.dense().dots(u, v, spare_dots());
        inner_.ranks().sum(spare_dots(), 1);
        ProductDots<T> dots{};
        inner_.backend().download(&dots, spare_dots(), sizeof(dots));
        return dots[0];
    }

    /// Room for two.
    [[nodiscard]] ProductDots<T>* spare_dots() const {
        static_assert(2 * sizeof(ProductDots<T>) <= most_batch_columns * sizeof(SquareSum));
        return reinterpret_cast<ProductDots<T>*>(slot(overflows));
    }

private:
    InnerSolver<T>& inner_;
    Buffer<SquareSum> sums_;
    std::array<SquareSum, slots * most_batch_columns> on_host_{};
};

}  // namespace hornbeam::detail
