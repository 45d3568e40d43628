#pragma once

#include <algorithm>

#include "core/matrix/dense/norm.hpp"
#include "core/system/system.hpp"

namespace hornbeam::detail {

/// A combination y of a whole matrix's rows that vanishes: Aᴴy = 0, to rounding.
template <class T>
class RowDependence {
public:
    /// `inverse` has factors with a null pivot. They only suggest y, which is checked against the matrix, so
    /// this is unset if they are poor. It leaves the operators prepared for one column.
    static std::optional<RowDependence> find(System<T>& system, Operator<T>& inverse) {
        constexpr int most_steps = 8;
        RowDependence found(system);
        const MultiVectorView<T> y = found.y();
        const MultiVectorView<T> image = found.vectors_.view().columns(1, 1);
        const MultiVectorView<T> spare = found.spare();
        const DenseKernels<T>& dense = found.dense();
        Operator<T>& adjoint = *system.adjoint();
        adjoint.prepare(1);
        inverse.prepare_adjoint(1);
        dense.fill_with_noise(image, 0, system.analysis().magnitude() / 2);
        inverse.apply_adjoint(image, y);
        for (int step = 0; step < most_steps; ++step) {
            const double length = found.norm(y);
            if (!(length > 0 && is_finite(length))) break;
            dense.update(T{static_cast<Real<T>>(1 / length)}, y, T{0}, y);
            // With random factors, the terms do not cancel.
            dense.fill_with_noise(spare, 1, 0);
            dense.multiply_rows(spare.data, y, spare);
            adjoint.apply(spare, image);
            const double size = found.norm(image);
            adjoint.apply(y, image);
            if (found.norm(image) <= std::pow(double{epsilon<T>}, 0.8) * size) return found;
            inverse.apply_adjoint(image, spare);
            dense.update(T{-1}, spare, T{1}, y);
        }
        return {};
    }

    /// That of the row with the largest part in it.
    [[nodiscard]] std::string row_name() const {
        dense().weigh_rows(system_->analysis().weights(), true, y(), spare());
        const std::vector<T> parts = system_->host_transfer().fetch(spare().data, system_->size().rows);
        return system_->row_name(std::ranges::max_element(parts, {}, modulus<T>) - parts.begin());
    }

    /// Whether the same combination of b's entries does not vanish, so that there is no solution.
    [[nodiscard]] bool contradicts(MultiVectorView<const T> b) const {
        const Buffer<ProductDots<T>> dots(system_->backend(), 1);
        dense().dots(y(), b, dots.data());
        dense().multiply_rows(b.data, y(), spare());
        return modulus(dots.read(0)[0]) > std::cbrt(double{epsilon<T>}) * norm(spare());
    }

private:
    explicit RowDependence(System<T>& system) : system_(&system) {
        vectors_.reserve(system.backend(), {system.size().rows, 3});
    }

    [[nodiscard]] const DenseKernels<T>& dense() const { return DenseKernels<T>::of(system_->backend()); }
    [[nodiscard]] MultiVectorView<T> y() const { return vectors_.view().columns(0, 1); }
    [[nodiscard]] MultiVectorView<T> spare() const { return vectors_.view().columns(2, 1); }
    [[nodiscard]] double norm(MultiVectorView<const T> vector) const {
        return norm_over(system_->ranks(), vector);
    }

    System<T>* system_;
    MultiVector<T> vectors_;
};

}  // namespace hornbeam::detail
