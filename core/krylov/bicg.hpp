#pragma once

// Biconjugate gradients (Fletcher, 1976), in two vector passes, a product and an adjoint product.

#include "core/krylov/passes.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

template <class T>
struct BicgScalars {
    ProductDots<T> rho;
    ProductDots<T> pq;
    T last_rho;

    [[nodiscard]] HB_INLINE T alpha() const { return finite_or_zero(rho[0] / pq[0]); }
    [[nodiscard]] HB_INLINE T beta() const { return finite_or_zero(rho[0] / last_rho); }
};

template <class T>
struct Workspace<Bicg, T> : WorkspaceDefaults {
    static constexpr MethodTraits traits{.weighs_norm = true, .needs_adjoint = true};

    MultiVector<T> shadow_r, p, shadow_p;
    MultiVector<T> q, shadow_q;  ///< The preconditioned residuals, and then the products.
    ScalarStore<T, BicgScalars<T>> store;

    void reserve(const Round<T>& round, const Bicg& /*options*/) {
        round.reserve(shadow_r, p, shadow_p, q, shadow_q);
        store.reserve(round);
    }
};

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<Bicg, T>& work) {
    using Scalars = BicgScalars<T>;
    const Passes on(launcher, round, work.store);
    T *r = round.r.data, *d = round.d.data, *p = work.p.view().data;
    T *shadow_r = work.shadow_r.view().data, *shadow_p = work.shadow_p.view().data;
    const T *q = work.q.view().data, *shadow_q = work.shadow_q.view().data;
    const Diagonal<T> diagonal = round.diagonal;
    const Real<T>* weights = round.weights;
    const bool folded = round.folded();

    const auto precondition = [&] {
        round.precondition(round.r, work.q.view());
        if (!folded) round.preconditioner_adjoint->apply(work.shadow_r.view(), work.shadow_q.view());
        on.dots(work.shadow_r.view(), work.q.view(), &Scalars::rho);
    };

    on.clear(round.d, work.p.view(), work.shadow_p.view());
    round.dense().copy(round.r, work.shadow_r.view());
    if (folded) precondition();
    on.repeat([&] {
        if (!folded) precondition();
        on.map([=] HB_KERNEL(Entry i, const Scalars& s) {
            T beta = s.beta();
            T z = folded ? diagonal.times(i.row, r[i]) : q[i];
            T shadow_z = folded ? conj(diagonal.times(i.row, conj(shadow_r[i]))) : shadow_q[i];
            p[i] = z + beta * p[i];
            shadow_p[i] = shadow_z + conj(beta) * shadow_p[i];
        });
        on.apply_and_dot(work.p.view(), work.q.view(), work.shadow_p.view(), &Scalars::pq);
        round.adjoint->apply(work.shadow_p.view(), work.shadow_q.view());
        on.template reduce<Pair<T>>(
            [=] HB_KERNEL(Entry i, const Scalars& s) {
                T alpha = s.alpha();
                T next = r[i] - alpha * q[i];
                T shadow = shadow_r[i] - conj(alpha) * shadow_q[i];
                d[i] += finite_or_zero(alpha * p[i]);
                r[i] = next;
                shadow_r[i] = shadow;
                return Pair<T>{conj(shadow) * diagonal.times(i.row, next),
                               T{weighted_square(weights, i.row, next)}};
            },
            [=] HB_KERNEL(Scalars & s, Progress & progress, const Pair<T>& sums) {
                if (s.alpha() == T{0}) return progress.fail_on(s.pq[0]);
                s.last_rho = s.rho[0];
                s.rho[0] = sums[0];
                progress.record(std::sqrt(real(sums[1])));
            });
    });
}

}  // namespace hornbeam::detail
