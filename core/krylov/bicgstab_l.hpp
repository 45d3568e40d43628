#pragma once

// BiCGSTAB(l) (Sleijpen and Fokkema, 1993), preconditioned from the right. An iteration is l BiCG steps,
// which build r_k = (A M)^k r_0 and the same of u, and one step that minimises over the r_k.

#include "core/krylov/passes.hpp"
#include "core/krylov/shadow.hpp"
#include "core/krylov/vector_stack.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

template <class T>
struct BicgstabLScalars {
    ProductDots<T> rho;
    ProductDots<T> sigma;
    Real<T> norm;
    Real<T> shadow_norm;

    [[nodiscard]] HB_INLINE T quotient() const { return finite_or_zero(rho[0] / sigma[0]); }
};

template <class T>
struct Workspace<BicgstabL, T> : WorkspaceDefaults {
    VectorStack<T> r, u;
    /// M r_k and M u_k follow the same recurrences, which keeps d consistent with r_0 under a variable
    /// preconditioner. A diagonal preconditioner needs only one vector, as the input of the SpMV.
    VectorStack<T> preconditioned_r, preconditioned_u;
    Projector<T> gram;
    Buffer<T> gamma;
    ScalarStore<T, BicgstabLScalars<T>> store;
    Index degree = 0;

    void reserve(const Round<T>& round, const BicgstabL& options) {
        degree = options.degree;
        r.reserve(round, degree + 1);
        u.reserve(round, degree + 1);
        preconditioned_r.reserve(round, round.folded() ? 0 : degree);
        preconditioned_u.reserve(round, round.folded() ? 1 : degree);
        gram.reserve(round, degree + 1, degree / 2 + 1);
        round.reserve(gamma, (degree + 1) * round.r.size.columns);
        store.reserve(round);
    }
};

/// The Gram matrix r_aᴴ r_b of one column, in the layout that project() produces, two vectors at a time.
template <class T>
struct Gram {
    Pair<T>* pairs;
    Index set_stride;
    Index degree;

    HB_KERNEL T& operator()(Index a, Index b) const {
        return pairs[b / 2 * set_stride + a][static_cast<int>(b % 2)];
    }

    /// Sets gamma[1..degree] to make ‖r_0 − Σ gamma[k] r_k‖ small, by elimination. A vector that depends on
    /// those before it gets 0.
    HB_KERNEL void minimise(T* gamma) const {
        const Gram& g = *this;
        for (Index k = 1; k <= degree; ++k) gamma[k] = 16 * epsilon<T> * g(k, k);
        for (Index k = 1; k <= degree; ++k) {
            if (!(real(g(k, k)) > real(gamma[k]))) g(k, k) = T{0};
            if (k == degree || g(k, k) == T{0}) continue;
            for (Index a = 0; a <= degree; a = larger(a, k) + 1) {
                const T factor = g(a, k) / real(g(k, k));
                for (Index b = 0; b <= degree; b = larger(b, k) + 1) g(a, b) -= factor * g(k, b);
            }
        }
        gamma[degree] = stabilising_step(g(degree, 0), std::sqrt(real(g(degree, degree))),
                                         std::sqrt(larger<Real<T>>(real(g(0, 0)), 0)));
        for (Index k = degree - 1; k >= 1; --k) {
            T rest = g(k, 0);
            for (Index b = k + 1; b <= degree; ++b) rest -= g(k, b) * gamma[b];
            gamma[k] = finite_or_zero(rest / real(g(k, k)));
        }
    }
};

/// target ← first − quotient · second. Unless it is null, folded_into ← diagonal · target.
template <class On, class T>
void subtract_multiple(const Passes<On, T, BicgstabLScalars<T>>& on, Diagonal<T> diagonal, T* target,
                       const T* first, const T* second, T* folded_into) {
    on.map([=] HB_KERNEL(Entry i, const BicgstabLScalars<T>& s) {
        T next = first[i] - s.quotient() * second[i];
        target[i] = next;
        if (folded_into != nullptr) folded_into[i] = diagonal.times(i.row, next);
    });
}

/// BiCG step j. The round's r is never changed, and serves as the shadow residual. quotient() is β before the
/// first SpMV, and α after it.
template <class On, class T>
void bicg_step(const Passes<On, T, BicgstabLScalars<T>>& on, const Round<T>& round,
               Workspace<BicgstabL, T>& work, Index j) {
    using Scalars = BicgstabLScalars<T>;
    using Square = Sums<Real<T>, 1>;
    const Diagonal<T> diagonal = round.diagonal;
    const bool folded = round.folded();
    const MultiVectorView<T> from_u = work.preconditioned_u.vector(folded ? 0 : j);
    const MultiVectorView<T> from_r = folded ? from_u : work.preconditioned_r.vector(j);
    const auto for_product = [&](bool newest) { return folded && newest ? from_u.data : nullptr; };
    const auto renew = [&](const VectorStack<T>& r, const VectorStack<T>& u, Index k) {
        T* target = u.vector(k).data;
        subtract_multiple<On, T>(on, diagonal, target, r.vector(k).data, target, for_product(k == j));
    };
    const auto advance = [&](const VectorStack<T>& r, const VectorStack<T>& u, Index k) {
        T* target = r.vector(k).data;
        subtract_multiple<On, T>(on, diagonal, target, target, u.vector(k + 1).data, for_product(k == j));
    };

    for (Index k = 0; k <= j; ++k) renew(work.r, work.u, k);
    for (Index k = 0; k < j && !folded; ++k) renew(work.preconditioned_r, work.preconditioned_u, k);
    if (!folded) round.preconditioner->apply(work.u.vector(j), from_u);
    on.apply_and_dot(from_u, work.u.vector(j + 1), round.r, &Scalars::sigma);

    for (Index k = 1; k <= j; ++k) advance(work.r, work.u, k);
    for (Index k = 0; k < j && !folded; ++k) advance(work.preconditioned_r, work.preconditioned_u, k);
    T *d = round.d.data, *r = work.r.vector(0).data, *folded_into = for_product(j == 0);
    const T *direction = (folded ? work.u : work.preconditioned_u).vector(0).data,
            *image = work.u.vector(1).data;
    const Diagonal<T> pending = folded ? diagonal : Diagonal<T>{};
    on.template reduce<Square>(
        [=] HB_KERNEL(Entry i, const Scalars& s) {
            T alpha = s.quotient();
            T next = r[i] - alpha * image[i];
            d[i] += finite_or_zero(alpha * pending.times(i.row, direction[i]));
            r[i] = next;
            if (folded_into != nullptr) folded_into[i] = pending.times(i.row, next);
            return Square{squared(next)};
        },
        [=] HB_KERNEL(Scalars & s, Progress & progress, const Square& rr) {
            if (s.shadow_norm == 0) s.shadow_norm = std::sqrt(real(s.rho[1]));
            if (s.quotient() == T{0})
                return j == 0 ? progress.fail_on(s.sigma[0]) : progress.fail_midway_on(s.sigma[0], s.norm);
            s.norm = std::sqrt(rr[0]);
            progress.record_if_last(s.norm);
        });
    if (!folded) round.preconditioner->apply(work.r.vector(j), from_r);
    if (j + 1 < work.degree) {
        on.apply_and_dot(from_r, work.r.vector(j + 1), round.r, &Scalars::rho);
    } else {
        round.matrix->apply(from_r, work.r.vector(j + 1));
    }
}

template <class On, class T>
void minimising_step(const Passes<On, T, BicgstabLScalars<T>>& on, const Round<T>& round,
                     Workspace<BicgstabL, T>& work) {
    using Scalars = BicgstabLScalars<T>;
    const VectorStackView<T> r = work.r.view(), u = work.u.view(), mr = work.preconditioned_r.view();
    T *d = round.d.data, *gammas = work.gamma.data();
    const T* shadow = round.r.data;
    Pair<T>* pairs = work.gram.pairs();
    const Diagonal<T> diagonal = round.diagonal;
    const bool folded = round.folded();
    const Index degree = work.degree;
    const Index count = degree + 1;
    const Index set_stride = count * on.size().columns;

    for (Index b = 0; b < count; b += 2) {
        work.gram.project(round, work.r.bases(pairs + b / 2 * set_stride), work.r.vector(b),
                          work.r.vector(smaller(b + 1, degree)));
    }
    on.update_scalars([=] HB_KERNEL(Scalars&, Progress & progress) {
        const Gram<T> gram{pairs + progress.column * count, set_stride, degree};
        if (!is_finite(gram(degree, degree))) return progress.end(Phase::non_finite);
        gram.minimise(gammas + progress.column * count);
    });
    on.template reduce<Pair<T>>(
        [=] HB_KERNEL(Entry i, const Scalars&) {
            const T* gamma = gammas + i.column * count;
            T next = r(0, i) - r.combine(i, gamma, 1, count);
            const T step = (folded ? r : mr).combine(i, gamma + 1, 0, degree);
            d[i] += folded ? diagonal.times(i.row, step) : step;
            u(0, i) -= u.combine(i, gamma, 1, count);
            r(0, i) = next;
            return dot_terms(shadow[i], next);
        },
        [=] HB_KERNEL(Scalars & s, Progress & progress, const Pair<T>& sums) {
            const Real<T> norm = std::sqrt(real(sums[1]));
            progress.record(norm);
            s.rho = sums;
            s.sigma[0] = -gammas[progress.column * count + degree] * s.sigma[0];
            if (s.quotient() == T{0} || lost_shadow(sums[0], norm, s.shadow_norm))
                progress.end(Phase::breakdown);
        });
}

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<BicgstabL, T>& work) {
    const Passes on(launcher, round, work.store);
    on.clear(round.d, work.u.vector(0));
    round.dense().copy(round.r, work.r.vector(0));
    on.dots(round.r, round.r, &BicgstabLScalars<T>::rho);
    on.repeat([&] {
        for (Index j = 0; j < work.degree; ++j) bicg_step(on, round, work, j);
        minimising_step(on, round, work);
    });
}

}  // namespace hornbeam::detail
