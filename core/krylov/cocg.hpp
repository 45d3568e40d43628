#pragma once

// Conjugate orthogonal CG (van der Vorst and Melissen, 1990): CG with xᵀy for xᴴy, in two vector passes and a
// product.

#include "core/krylov/cg.hpp"

namespace hornbeam::detail {

/// On real values it is CG.
template <class T>
struct Workspace<Cocg, T> : Workspace<Cg, T> {
    void reserve(const Round<T>& round, const Cocg& /*options*/) { Workspace<Cg, T>::reserve(round, Cg{}); }
};

template <class T>
struct CocgScalars {
    ProductDots<T> pq;
    T rho;
    T last_alpha;
    T beta;

    [[nodiscard]] HB_INLINE T alpha() const { return finite_or_zero(rho / pq[0]); }
};

template <class R>
struct Workspace<Cocg, Complex<R>> : WorkspaceDefaults {
    using T = Complex<R>;
    static constexpr MethodTraits traits{.matrix = MatrixKind::symmetric, .weighs_norm = true};

    MultiVector<T> p, q;
    MultiVector<T> z;  ///< M r, and then the conjugate of p, with which the product takes pᵀq.
    ScalarStore<T, CocgScalars<T>> store;

    void reserve(const Round<T>& round, const Cocg& /*options*/) {
        round.reserve(p, q, z);
        store.reserve(round);
    }
};

template <class On, class R>
void iterate(On launcher, const Round<Complex<R>>& round, Workspace<Cocg, Complex<R>>& work) {
    using T = Complex<R>;
    using Scalars = CocgScalars<T>;
    const Passes on(launcher, round, work.store);
    T *r = round.r.data, *d = round.d.data, *p = work.p.view().data, *z = work.z.view().data;
    const T* q = work.q.view().data;
    const Diagonal<T> diagonal = round.diagonal;
    const R* weights = round.weights;
    const bool folded = round.folded();
    const bool flexible = !folded && !round.preconditioner->is_linear();

    const auto precondition = [&] {
        round.precondition(round.r, work.z.view());
        on.template reduce<Pair<T>>(
            [=] HB_KERNEL(Entry i, const Scalars&) {
                return Pair<T>{r[i] * z[i], flexible ? q[i] * z[i] : T{0}};
            },
            [=] HB_KERNEL(Scalars & s, Progress&, const Pair<T>& sums) {
                s.beta = finite_or_zero((flexible ? -s.last_alpha * sums[1] : sums[0]) / s.rho);
                s.rho = sums[0];
            });
    };

    on.clear(round.d, work.p.view());
    if (folded) precondition();
    on.repeat([&] {
        if (!folded) precondition();
        on.map([=] HB_KERNEL(Entry i, const Scalars& s) {
            T next = (folded ? diagonal.times(i.row, r[i]) : z[i]) + s.beta * p[i];
            p[i] = next;
            z[i] = conj(next);
        });
        on.apply_and_dot(work.p.view(), work.q.view(), work.z.view(), &Scalars::pq);
        on.template reduce<Pair<T>>(
            [=] HB_KERNEL(Entry i, const Scalars& s) {
                T alpha = s.alpha();
                T next = r[i] - alpha * q[i];
                d[i] += finite_or_zero(alpha * p[i]);
                r[i] = next;
                return Pair<T>{next * diagonal.times(i.row, next), T{weighted_square(weights, i.row, next)}};
            },
            [=] HB_KERNEL(Scalars & s, Progress & progress, const Pair<T>& sums) {
                s.last_alpha = s.alpha();
                if (s.last_alpha == T{0}) return progress.fail_on(s.pq[0]);
                if (folded) {
                    s.beta = sums[0] / s.rho;
                    s.rho = sums[0];
                }
                progress.record(std::sqrt(real(sums[1])));
            });
    });
}

}  // namespace hornbeam::detail
