#pragma once

// BiCGSTAB (van der Vorst, 1992), preconditioned from the right, in three vector passes and two products.

#include "core/krylov/passes.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

template <class T>
struct BicgstabScalars {
    ProductDots<T> shadow_v;
    ProductDots<T> st;
    T rho;
    T beta;
    T last_omega;
    Real<T> shadow_norm;

    /// A non-finite step is replaced by 0, so that d stays finite. An exact preconditioner makes omega 0/0.
    [[nodiscard]] HB_INLINE T alpha() const { return finite_or_zero(rho / shadow_v[0]); }
    [[nodiscard]] HB_INLINE T omega() const { return finite_or_zero(conj(st[0]) / real(st[1])); }
};

template <class T>
struct Workspace<Bicgstab, T> : WorkspaceDefaults {
    MultiVector<T> shadow, p, v, t;
    MultiVector<T> y, z;  ///< p and s, preconditioned. s itself takes the place of r.
    ScalarStore<T, BicgstabScalars<T>> store;

    void reserve(const Round<T>& round, const Bicgstab& /*options*/) {
        round.reserve(shadow, p, v, t, y, z);
        store.reserve(round);
    }
};

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<Bicgstab, T>& work) {
    using Scalars = BicgstabScalars<T>;
    const Passes on(launcher, round, work.store);
    T *r = round.r.data, *d = round.d.data, *shadow = work.shadow.view().data, *p = work.p.view().data;
    T *v = work.v.view().data, *t = work.t.view().data, *y = work.y.view().data, *z = work.z.view().data;
    const Diagonal<T> diagonal = round.diagonal;
    const bool folded = round.folded();

    on.template reduce<Sums<Real<T>, 1>>(
        [=] HB_KERNEL(Entry i, const Scalars&) {
            T residual = r[i];
            d[i] = p[i] = v[i] = T{0};
            shadow[i] = residual;
            return Sums<Real<T>, 1>{squared(residual)};
        },
        [=] HB_KERNEL(Scalars & s, Progress&, const Sums<Real<T>, 1>& rr) {
            s = {{}, {}, T{rr[0]}, T{0}, T{0}, std::sqrt(rr[0])};
        });

    on.repeat([&] {
        on.map([=] HB_KERNEL(Entry i, const Scalars& s) {
            T next = r[i] + s.beta * (p[i] - s.last_omega * v[i]);
            if (folded) y[i] = diagonal.times(i.row, next);
            p[i] = next;
        });
        if (!folded) round.preconditioner->apply(work.p.view(), work.y.view());
        on.apply_and_dot(work.y.view(), work.v.view(), work.shadow.view(), &Scalars::shadow_v);

        on.map([=] HB_KERNEL(Entry i, const Scalars& s) {
            T half = r[i] - s.alpha() * v[i];
            if (folded) z[i] = diagonal.times(i.row, half);
            r[i] = half;
        });
        if (!folded) round.preconditioner->apply(round.r, work.z.view());
        on.apply_and_dot(work.z.view(), work.t.view(), round.r, &Scalars::st);

        on.template reduce<Pair<T>>(
            [=] HB_KERNEL(Entry i, const Scalars& s) {
                T omega = s.omega();
                T next = r[i] - omega * t[i];
                const Pair<T> terms = dot_terms(shadow[i], next);
                if (is_finite(s.st[1])) d[i] += s.alpha() * y[i] + omega * z[i];
                r[i] = next;
                return terms;
            },
            [=] HB_KERNEL(Scalars & s, Progress & progress, const Pair<T>& sums) {
                if (!is_finite(s.st[1])) return progress.end(Phase::non_finite);
                const Real<T> norm = std::sqrt(real(sums[1]));
                progress.record(norm);
                s.last_omega = s.omega();
                s.beta = sums[0] / s.rho * (s.alpha() / s.last_omega);
                // Once r is orthogonal to the shadow residual, the method must restart with a new one.
                const bool orthogonal = modulus(sums[0]) <= epsilon<T> * epsilon<T> * norm * s.shadow_norm;
                if (orthogonal || s.beta == T{0} || !is_finite(s.beta)) progress.end(Phase::breakdown);
                s.rho = sums[0];
            });
    });
}

}  // namespace hornbeam::detail
