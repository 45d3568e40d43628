#pragma once

// Conjugate gradients squared (Sonneveld, 1989), preconditioned from the right, in three vector passes and
// two products.

#include "core/krylov/passes.hpp"
#include "core/krylov/shadow.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

template <class T>
struct CgsScalars {
    ProductDots<T> first;  ///< rᴴr at the start, when r is the shadow.
    ProductDots<T> shadow_v;
    T later_rho;
    T beta;

    [[nodiscard]] HB_INLINE T rho() const { return later_rho == T{0} ? first[0] : later_rho; }
    [[nodiscard]] HB_INLINE T alpha() const { return finite_or_zero(rho() / shadow_v[0]); }
};

template <class T>
struct Workspace<Cgs, T> : WorkspaceDefaults {
    MultiVector<T> shadow, p, q, u;
    MultiVector<T> y, v;  ///< M p and A M p, and then the same of u + q.
    ScalarStore<T, CgsScalars<T>> store;

    void reserve(const Round<T>& round, const Cgs& /*options*/) {
        round.reserve(shadow, p, q, u, y, v);
        store.reserve(round);
    }
};

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<Cgs, T>& work) {
    using Scalars = CgsScalars<T>;
    const Passes on(launcher, round, work.store);
    T *r = round.r.data, *d = round.d.data, *p = work.p.view().data, *q = work.q.view().data;
    T *u = work.u.view().data, *y = work.y.view().data;
    const T *shadow = work.shadow.view().data, *v = work.v.view().data;
    const Diagonal<T> diagonal = round.diagonal;
    const bool folded = round.folded();

    on.clear(round.d, work.p.view(), work.q.view());
    round.dense().copy(round.r, work.shadow.view());
    on.dots(round.r, round.r, &Scalars::first);
    on.repeat([&] {
        on.map([=] HB_KERNEL(Entry i, const Scalars& s) {
            T carried = s.beta * q[i];
            T next = r[i] + carried + carried + s.beta * (s.beta * p[i]);
            u[i] = r[i] + carried;
            p[i] = next;
            if (folded) y[i] = diagonal.times(i.row, next);
        });
        if (!folded) round.preconditioner->apply(work.p.view(), work.y.view());
        on.apply_and_dot(work.y.view(), work.v.view(), work.shadow.view(), &Scalars::shadow_v);

        on.map([=] HB_KERNEL(Entry i, const Scalars& s) {
            T next = u[i] - s.alpha() * v[i];
            T both = u[i] + next;
            q[i] = next;
            if (folded) {
                y[i] = diagonal.times(i.row, both);
            } else {
                u[i] = both;
            }
        });
        if (!folded) round.preconditioner->apply(work.u.view(), work.y.view());
        round.matrix->apply(work.y.view(), work.v.view());

        on.template reduce<Pair<T>>(
            [=] HB_KERNEL(Entry i, const Scalars& s) {
                T alpha = s.alpha();
                T next = r[i] - alpha * v[i];
                d[i] += finite_or_zero(alpha * y[i]);
                r[i] = next;
                return dot_terms(shadow[i], next);
            },
            [=] HB_KERNEL(Scalars & s, Progress & progress, const Pair<T>& sums) {
                if (s.alpha() == T{0}) return progress.fail_on(s.shadow_v[0]);
                const Real<T> norm = std::sqrt(real(sums[1]));
                progress.record(norm);
                s.beta = sums[0] / s.rho();
                s.later_rho = sums[0];
                if (lost_shadow(sums[0], norm, std::sqrt(real(s.first[1]))) || !is_finite(s.beta))
                    progress.end(Phase::breakdown);
            });
    });
}

}  // namespace hornbeam::detail
