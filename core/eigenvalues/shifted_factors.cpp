#include "core/eigenvalues/shifted_factors.hpp"

#include "core/base/instantiate.hpp"
#include "core/matrix/sparse/patterns.hpp"
#include "hornbeam/algebra.hpp"

namespace hornbeam::detail {
namespace {

template <class T>
Csr<Public<T>> as_csr(const Structure& structure, const Array<Public<T>>& values) {
    return Access::wrap<Csr<Public<T>>>(std::make_shared<CsrMatrix<T>>(structure, values));
}

template <class T>
Csr<Public<T>> stored_or_identity(const SystemPointer<T>& system, const System<T>& like) {
    if (system) return as_csr<T>(system->stored()->structure(), system->stored()->values());
    const Array<Public<T>> ones(like.executor(), like.size().rows);
    Dense<Public<T>>(ones).fill(1);
    return as_csr<T>(structure_of(like.executor(), identity_graph(like.backend(), ones.size())), ones);
}

}  // namespace

template <class T>
ShiftedFactors<T>::ShiftedFactors(const Pencil<T>& pencil)
    : stiffness_(stored_or_identity(pencil.stiffness(), *pencil.stiffness())),
      mass_(stored_or_identity(pencil.mass(), *pencil.stiffness())),
      small_shift_(std::ldexp(std::pow(double{epsilon<T>}, 0.6),
                              pencil.stiffness()->analysis().magnitude() -
                                  (pencil.mass() ? pencil.mass()->analysis().magnitude() : 0))) {}

template <class T>
std::optional<Factors> ShiftedFactors<T>::factor(double shift) {
    using V = Public<T>;
    shift_ = static_cast<Real<T>>(shift);
    const Csr<V> sum = add(V{1}, stiffness_, V{static_cast<Real<T>>(-shift)}, mass_);
    shifted_ ? shifted_->values().copy_from(sum.values()) : static_cast<void>(shifted_.emplace(sum));
    try {
        if (factors_.inverse) {
            factors_.refresh();
        } else {
            factors_ = make_lone_inverse(sum.executor(), Access::implementation<V>(sum), Direct{}, true);
        }
    } catch (const SetupFailed&) {
        if (Deadline::ends_set_ups({})) throw;
        return {};
    }
    Factors summary;
    factors_.inverse->describe({.factors = &summary});
    return summary.null_pivots == 0 ? std::optional(summary) : std::nullopt;
}

template <class T>
void ShiftedFactors<T>::move_near(double shift) {
    double step = std::max(small_shift_, 64 * epsilon<T> * std::abs(shift));
    for (int attempt = 0; !factor(shift); ++attempt, step *= 100) {
        if (attempt == 4)
            throw SetupFailed("K - shift M is singular for every shift that was tried; is M definite?");
        shift -= step;
    }
}

template <class T>
std::optional<Index> ShiftedFactors<T>::factor_and_count_below(double shift) {
    const std::optional<Factors> summary = factor(shift);
    return summary && summary->inertia ? std::optional(summary->inertia->negative) : std::nullopt;
}

/// A K that is not definite takes a search, in steps of a thousand and then by bisection.
template <class T>
void ShiftedFactors<T>::move_below_spectrum() {
    double too_near = 0;
    double distance = small_shift_;
    for (int attempt = 0; factor_and_count_below(-distance) != 0; ++attempt) {
        if (attempt == 10) throw InvalidInput("M is not positive definite");
        too_near = std::exchange(distance, 1000 * distance);
    }
    if (too_near == 0) return;
    while (distance > 2.5 * too_near) {
        const double middle = std::sqrt(too_near) * std::sqrt(distance);
        (factor_and_count_below(-middle) == 0 ? distance : too_near) = middle;
    }
    if (shift_ > -0.9 * distance) move_near(-distance);
}

HB_INSTANTIATE_NATIVE(ShiftedFactors);

}  // namespace hornbeam::detail
