#pragma once

// LSMR (Fong and Saunders, 2011), in three vector passes, a product and an adjoint product. It works on A
// times the power of two that stands in for a preconditioner. The vectors u and v of the bidiagonalisation
// are kept without their normalisation, and u takes the place of r.

#include "core/solver/passes.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

template <class T>
struct LsmrScalars {
    using R = Real<T>;

    R alpha, beta;
    /// The next u or v is of_product times the product, less of_old times itself.
    R of_product, of_old;
    R alpha_bar, zeta_bar, rho, rho_bar, cosine_bar, sine_bar;
    /// The update that is yet to be made: h̄ ← h − of_h_bar h̄, d ← d + step h̄, h ← v / α − of_h h.
    R of_h_bar, step, of_h;

    /// Takes the norm of the new u, or of the new v, and prepares the other.
    HB_INLINE void turn(R norm, R other_norm, R scale) {
        of_product = finite_or_zero(scale / norm);
        of_old = finite_or_zero(norm / other_norm);
    }

    HB_INLINE void begin() {
        alpha_bar = alpha;
        zeta_bar = alpha * beta;
        rho = rho_bar = cosine_bar = 1;
    }

    /// The two rotations of a step.
    HB_INLINE void rotate(R scale) {
        const R next_rho = std::hypot(alpha_bar, beta);
        const R theta = beta / next_rho * alpha;
        const R next_rho_bar = std::hypot(cosine_bar * next_rho, theta);
        alpha_bar = alpha_bar / next_rho * alpha;
        of_h_bar = sine_bar * (next_rho / rho) * (next_rho / rho_bar);
        cosine_bar = cosine_bar * next_rho / next_rho_bar;
        sine_bar = theta / next_rho_bar;
        step = cosine_bar * zeta_bar / next_rho / next_rho_bar * scale;
        of_h = theta / next_rho;
        zeta_bar *= -sine_bar;
        rho = next_rho;
        rho_bar = next_rho_bar;
    }
};

/// The same round, for passes over vectors of the shape of d.
template <class T>
Round<T> over_unknowns(Round<T> round) {
    round.r = round.d;
    return round;
}

template <class T>
struct Workspace<Lsmr, T> : WorkspaceDefaults {
    static constexpr MethodTraits traits{.matrix = MatrixKind::any_shape,
                                         .minimises_residual = true,
                                         .needs_adjoint = true,
                                         .unit_residual = true};

    Vectors<T> av;
    Vectors<T> au, v, h, h_bar;
    ScalarStore<T, LsmrScalars<T>> store;

    void reserve(const Round<T>& round, const Lsmr& /*options*/) {
        round.reserve(av);
        over_unknowns(round).reserve(au, v, h, h_bar);
        store.reserve(round);
    }
};

enum class LsmrPass { first_u, first_v, u, v };

/// Renews u or v from its product.
template <class On, class T>
void bidiagonalise(const Passes<On, T, LsmrScalars<T>>& on, const T* product, T* vector, Real<T> scale,
                   LsmrPass pass) {
    using Scalars = LsmrScalars<T>;
    using Square = Sums<Real<T>, 1>;
    const Real<T> as_it_is = pass == LsmrPass::first_u ? 1 : 0;
    on.template reduce<Square>(
        [=] HB_KERNEL(Entry i, const Scalars& s) {
            const T next = s.of_product * product[i] + (as_it_is - s.of_old) * vector[i];
            vector[i] = next;
            return Square{squared(next)};
        },
        [=] HB_KERNEL(Scalars & s, Progress & progress, const Square& square) {
            const Real<T> norm = std::sqrt(square[0]);
            s.step = 0;
            if (!is_finite(norm)) return progress.end(Phase::non_finite);
            if (pass == LsmrPass::first_u || pass == LsmrPass::u) {
                s.beta = norm;
                return s.turn(norm, s.alpha, scale);
            }
            s.alpha = norm;
            s.turn(norm, s.beta, scale);
            if (pass == LsmrPass::first_v) {
                s.begin();
                if (norm == 0) progress.end(Phase::breakdown);
                return;
            }
            s.rotate(scale);
            if (!is_finite(s.step)) return progress.end(Phase::breakdown);
            progress.record(std::abs(s.zeta_bar));
        });
}

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<Lsmr, T>& work) {
    using Scalars = LsmrScalars<T>;
    const Round<T> turned = over_unknowns(round);
    const Passes on_rows(launcher, round, work.store);
    const Passes on_unknowns(launcher, turned, work.store);
    T *u = round.r.data, *d = round.d.data, *v = work.v.block().data;
    T *h = work.h.block().data, *h_bar = work.h_bar.block().data;
    const Real<T> scale = round.diagonal.scale;

    const auto renew_v = [&](LsmrPass pass) {
        round.adjoint->apply(round.r, work.au.block());
        bidiagonalise<On, T>(on_unknowns, work.au.block().data, v, scale, pass);
    };
    // It follows the stop test, so a column that has ended gets its last update after the loop.
    const auto update = [=] HB_KERNEL(Entry i, const Scalars& s) {
        const T old = h[i];
        const T direction = old - s.of_h_bar * h_bar[i];
        d[i] += finite_or_zero(s.step * direction);
        h_bar[i] = direction;
        h[i] = 1 / s.alpha * v[i] - s.of_h * old;
    };

    on_unknowns.clear(round.d, work.v.block(), work.h.block(), work.h_bar.block());
    bidiagonalise<On, T>(on_rows, u, u, scale, LsmrPass::first_u);
    renew_v(LsmrPass::first_v);
    on_rows.repeat([&] {
        on_unknowns.map(update);
        round.matrix->apply(work.v.block(), work.av.block());
        bidiagonalise<On, T>(on_rows, work.av.block().data, u, scale, LsmrPass::u);
        renew_v(LsmrPass::v);
    });
    on_unknowns.map_all(update);
}

}  // namespace hornbeam::detail
