#include "core/solver/least_squares/nullspace_filter.hpp"

#include "core/base/instantiate.hpp"
#include "core/matrix/dense/norm.hpp"
#include "core/runtime/deadline.hpp"
#include "core/runtime/sections.hpp"

namespace hornbeam::detail {
namespace {

/// CG needs only the last null vector. With all, it takes no more steps than the nullspace has dimensions,
/// and they serve later solves too. So it keeps so many vectors, or more if they have few entries.
constexpr Index least_kept_vectors = 16;
constexpr Index most_kept_entries = 1 << 24;
constexpr int most_directions = 2000;
constexpr int most_inverse_iterations = 12;
constexpr int most_purifications = 100;
/// More are needed only if singular values lie near the damping, and then those limit the accuracy anyway.
constexpr int most_damped_purifications = 16;

/// A singular value of the scaled matrix counts as zero below this.
template <class T>
double rank_threshold() {
    return std::pow(double{epsilon<T>}, 0.75);
}

}  // namespace

template <class T>
NullspaceFilter<T>::NullspaceFilter(SystemPointer<T> system, std::shared_ptr<DampedSystem<T>> damped,
                                    std::shared_ptr<NormalInverse<T>> inverse)
    : system_(std::move(system)),
      damped_(std::move(damped)),
      inverse_(std::move(inverse)),
      dots_(system_->backend(), 1) {}

template <class T>
void NullspaceFilter<T>::prepare() {
    for (MultiVector<T>* vectors : {&candidate_, &gradient_, &preconditioned_, &direction_})
        vectors->reserve(system_->backend(), {system_->size().columns, 1});
    image_.reserve(system_->backend(), {system_->size().rows, 1});
    inverse_->prepare(1);
    system_->product()->prepare(1);
    system_->adjoint()->prepare(1);
}

template <class T>
double NullspaceFilter<T>::norm(MultiVectorView<const T> x, const Real<T>* weights) const {
    return norm_over(system_->ranks(), x, weights);
}

template <class T>
T NullspaceFilter<T>::dot(MultiVectorView<const T> x, MultiVectorView<const T> y) const {
    dense().dots(x, y, dots_.data());
    return dots_.read(0)[0];
}

template <class T>
void NullspaceFilter<T>::scale(MultiVectorView<T> x, double factor) const {
    dense().update(T{static_cast<Real<T>>(factor)}, x, T{0}, x);
}

template <class T>
double NullspaceFilter<T>::scaled_norm(MultiVectorView<const T> x) const {
    return norm(x, normal().form().is_dual ? nullptr : normal().column_norms());
}

template <class T>
double NullspaceFilter<T>::image_size() const {
    return norm(image_.view(), normal().form().is_dual ? normal().scales() : normal().row_weights());
}

template <class T>
void NullspaceFilter<T>::remove_known(MultiVectorView<T> x) const {
    if (known_ && known_->count() > 0) known_->remove(x, x);
}

template <class T>
void NullspaceFilter<T>::make_room() {
    const Index count = known_ ? known_->count() : 0;
    const Index capacity = std::max<Index>(2 * count, 1);
    if (capacity > least_kept_vectors && capacity * system_->size().columns > most_kept_entries)
        return known_->clear();
    auto grown = std::make_unique<OrthonormalSet<T>>(*inverse_, capacity);
    for (Index k = 0; k < count; ++k) {
        dense().copy(known_->vectors().columns(k, 1), grown->candidate());
        grown->accept_candidate();
    }
    known_ = std::move(grown);
}

template <class T>
void NullspaceFilter<T>::remember_candidate() {
    const MultiVectorView<T> candidate = candidate_.view();
    if (!known_ || known_->full()) make_room();
    known_->divide(candidate, known_->norm(candidate));
    dense().copy(candidate, known_->candidate());
    known_->accept_candidate();
}

template <class T>
void NullspaceFilter<T>::take_image(MultiVectorView<const T> x) {
    system_->product()->apply(x, image_.view());
    if (ignores_damping_) dense().fill(damped_->added_rows(image_.view()), T{0});
}

template <class T>
void NullspaceFilter<T>::keep_null_part() {
    const MultiVectorView<T> x = candidate_.view();
    if (!ignores_damping_) return inverse_->keep_null_part(x);
    // The factors would take out M λ² x too, so that is put back.
    dense().update(T{static_cast<Real<T>>(damped_->damping())}, x, T{0}, gradient_.view());
    scale(gradient_.view(), damped_->damping());
    inverse_->apply(gradient_.view(), preconditioned_.view());
    inverse_->keep_null_part(x);
    dense().update(T{1}, preconditioned_.view(), T{1}, x);
}

/// CG on the normal equations of A x = 0, from the candidate.
template <class T>
auto NullspaceFilter<T>::purify(double negligible) -> Found {
    const MultiVectorView<T> x = candidate_.view();
    double last_rho = 0;
    double unit = 0;
    const int most_steps = ignores_damping_ ? most_damped_purifications : most_purifications;
    for (int step = 0; step < most_steps && !Deadline::has_passed({}); ++step) {
        const double size = candidate_size();
        if (size <= negligible) return Found::nothing;
        take_image(x);
        if (image_size() <= rank_threshold<T>() * size) return Found::null_vector;
        // The vectors are taken in units of the first image, whose square could be out of range.
        if (step == 0) unit = norm(image_.view());
        scale(image_.view(), 1 / unit);
        system_->adjoint()->apply(image_.view(), gradient_.view());
        inverse_->apply(gradient_.view(), preconditioned_.view());
        const double rho = real(dot(gradient_.view(), preconditioned_.view()));
        dense().update(T{1}, preconditioned_.view(), T{static_cast<Real<T>>(step == 0 ? 0 : rho / last_rho)},
                       direction_.view());
        take_image(direction_.view());
        const auto length = static_cast<Real<T>>(unit * rho / squared(norm(image_.view())));
        if (!is_finite(length)) break;
        dense().update(T{-length}, direction_.view(), T{1}, x);
        remove_known(x);
        last_rho = rho;
    }
    return ignores_damping_ ? Found::nothing : Found::undecided;
}

template <class T>
auto NullspaceFilter<T>::find_null_vector(double negligible) -> Found {
    const double first_size = candidate_size();
    if (first_size == 0) return Found::nothing;
    scale(candidate_.view(), 1 / first_size);
    double size = 1;
    for (int step = 0; step < most_inverse_iterations; ++step) {
        keep_null_part();
        remove_known(candidate_.view());
        const double before = std::exchange(size, candidate_size());
        if (size <= negligible) return Found::nothing;
        if (!(size < before / 2)) break;
    }
    return purify(negligible);
}

template <class T>
void NullspaceFilter<T>::refresh() {
    if (known_) known_->clear();
    may_have_nullspace_ = true;
    ignores_damping_ = damped_ && damped_->is_weak();
    if (normal().form().is_dual) return;
    in_section(system_->backend(), "test of rank", [&] {
        prepare();
        dense().fill_with_noise(candidate_.view(), 0, 0);
        dense().weigh_rows(normal().scales(), false, candidate_.view(), candidate_.view());
        // About 1 / √n of a random vector lies along any one direction.
        const double share = 1 / std::sqrt(static_cast<double>(normal().unknowns() + 1));
        may_have_nullspace_ = find_null_vector(share * std::pow(double{epsilon<T>}, 0.375)) != Found::nothing;
    });
}

template <class T>
bool NullspaceFilter<T>::remove(MultiVectorView<T> x, double tolerance) {
    prepare();
    const MultiVectorView<T> candidate = candidate_.view();
    for (int direction = 0; direction < most_directions; ++direction) {
        // The null part may be so much larger than the rest that its rounding errors are still large.
        double whole = norm(x);
        for (double before = largest<double>; known_ && whole < before / 2; whole = norm(x)) {
            remove_known(x);
            before = whole;
        }
        if (whole == 0 || !is_finite(whole)) return true;
        dense().update(T{static_cast<Real<T>>(1 / whole)}, x, T{0}, candidate);
        if (!normal().form().is_dual) {
            // Dividing by D² makes the map from x to the direction Hermitian, as CG needs.
            dense().weigh_rows(normal().scales(), false, candidate, candidate);
            scale(candidate, 1 / norm(candidate));
            dense().weigh_rows(normal().scales(), false, candidate, candidate);
        }
        const Found found = find_null_vector(std::max<double>(tolerance / 16, 4 * epsilon<T>));
        if (found != Found::null_vector) return found == Found::nothing;
        // Both may be so small that their product would underflow.
        scale(candidate, 1 / norm(candidate));
        if (modulus(dot(candidate, x)) <= std::max<double>(tolerance, 4 * epsilon<T>) * whole) return true;
        remember_candidate();
    }
    return false;
}

HB_INSTANTIATE_NATIVE(NullspaceFilter);

}  // namespace hornbeam::detail
