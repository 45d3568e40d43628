#pragma once

// Preconditioned MINRES (Paige and Saunders, 1975), in two vector passes and one SpMV. It minimises the
// residual in the preconditioner's norm, so r itself is also updated, for the stop test. The Lanczos vector v
// and z = M v are stored unnormalised.

#include "core/krylov/passes.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

template <class T>
struct MinresScalars {
    using R = Real<T>;

    ProductDots<T> zq;
    ProductDots<T> vz;
    R sign;  ///< Of the preconditioner, and 0 before the first vector.
    R inverse_beta;
    R beta_ratio;
    // The last Givens rotation, its two entries in the next column, and the rotated right-hand side.
    R cosine, sine, near, far, remainder;
    // w ← of_z z − of_w w − of_older older, d ← d + step w, and r ← of_r r − of_v v.
    R of_z, of_w, of_older, step, of_r, of_v;

    [[nodiscard]] HB_INLINE R alpha() const { return real(zq[0]) * inverse_beta * inverse_beta; }

    /// Given vᴴ M v for the newest Lanczos vector, rotates the column of the tridiagonal matrix that this
    /// completes.
    HB_INLINE void advance(R square, Progress& progress) {
        const R beta = std::sqrt(std::abs(square));
        if (sign == 0) {
            sign = square < 0 ? -1 : 1;
            inverse_beta = 1 / beta;
            cosine = -1;
            remainder = beta;
            of_r = 1;
            if (!is_finite(inverse_beta) || !is_finite(beta)) progress.fail_on(beta);
            return;
        }
        progress.indefinite = progress.indefinite || sign * square < 0;
        const R above = cosine * near + sine * alpha();
        const R pivot = sine * near - cosine * alpha();
        const R length = std::hypot(pivot, beta);
        if (sign * square < 0 || !is_finite(length) || length <= epsilon<T> * std::abs(above))
            return progress.fail_on(length);
        of_z = sign * inverse_beta / length;
        of_w = above / length;
        of_older = far / length;
        far = sine * beta;
        near = -cosine * beta;
        cosine = pivot / length;
        sine = beta / length;
        step = cosine * remainder;
        remainder *= sine;
        of_r = sine * sine;
        of_v = step / length;
        beta_ratio = beta * inverse_beta;
        inverse_beta = 1 / beta;
    }
};

template <class T>
struct Workspace<Minres, T> : WorkspaceDefaults {
    static constexpr MethodTraits traits{.matrix = MatrixKind::hermitian, .weighs_norm = true};

    MultiVector<T> v, last_v, z, w, last_w;
    MultiVector<T> q;  ///< A z, and then the next z.
    ScalarStore<T, MinresScalars<T>> store;

    void reserve(const Round<T>& round, const Minres& /*options*/) {
        round.reserve(v, last_v, z, w, last_w, q);
        store.reserve(round);
    }
};

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<Minres, T>& work) {
    using R = Real<T>;
    using Scalars = MinresScalars<T>;
    using Square = Sums<R, 1>;
    const Passes on(launcher, round, work.store);
    T *r = round.r.data, *d = round.d.data, *v = work.v.view().data, *last_v = work.last_v.view().data;
    T *z = work.z.view().data, *w = work.w.view().data, *last_w = work.last_w.view().data;
    const T* q = work.q.view().data;
    const Diagonal<T> diagonal = round.diagonal;
    const R* weights = round.weights;
    const bool folded = round.folded();

    // One Lanczos step and update, from q = A z. The first call only makes r the first Lanczos vector.
    const auto absorb_q = [&](bool first) {
        on.template reduce<Square>(
            [=] HB_KERNEL(Entry i, const Scalars& s) {
                T old = v[i];
                const R of_q = s.sign == 0 ? 1 : s.sign * s.inverse_beta;
                T next = of_q * q[i] - s.alpha() * s.inverse_beta * old - s.beta_ratio * last_v[i];
                last_v[i] = old;
                v[i] = next;
                return Square{real(conj(next) * diagonal.absolute_times(i.row, next))};
            },
            [=] HB_KERNEL(Scalars & s, Progress & progress, const Square& vz) {
                if (folded) s.advance(vz[0], progress);
            });
        if (!folded) {
            round.preconditioner->apply(work.v.view(), work.q.view());
            on.dots(work.v.view(), work.q.view(), &Scalars::vz);
            on.update_scalars(
                [=] HB_KERNEL(Scalars & s, Progress & progress) { s.advance(real(s.vz[0]), progress); });
        }
        on.template reduce<Square>(
            [=] HB_KERNEL(Entry i, const Scalars& s) {
                T old = w[i];
                T direction = s.of_z * z[i] - s.of_w * old - s.of_older * last_w[i];
                T next = s.of_r * r[i] - s.of_v * v[i];
                z[i] = folded ? diagonal.absolute_times(i.row, v[i]) : q[i];
                last_w[i] = old;
                w[i] = direction;
                d[i] += s.step * direction;
                r[i] = next;
                return Square{weighted_square(weights, i.row, next)};
            },
            [=] HB_KERNEL(Scalars & s, Progress & progress, const Square& rr) {
                if (!first) progress.record(std::sqrt(rr[0]));
                if (!is_finite(s.inverse_beta)) progress.end(Phase::breakdown);
            });
    };

    on.clear(round.d, work.v.view(), work.last_v.view(), work.z.view(), work.w.view(), work.last_w.view());
    round.dense().copy(round.r, work.q.view());
    absorb_q(true);
    on.repeat([&] {
        on.apply_and_dot(work.z.view(), work.q.view(), work.z.view(), &Scalars::zq);
        absorb_q(false);
    });
}

}  // namespace hornbeam::detail
