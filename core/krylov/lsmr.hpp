#pragma once

// LSMR (Fong and Saunders, 2011), in three vector passes, one SpMV and one adjoint SpMV. It works on A scaled
// by a power of two (Round::diagonal) and by the round's column weights, if any. The Golub-Kahan vectors u
// and v are stored unnormalised, and u overwrites r.
//
// With a preconditioner M = L Lᴴ it works on A L, without knowing L: v then stands for L⁻ᴴv, and M v takes
// its place in products and in the solution (Arridge, Betcke and Harhanen, 2014). It minimises ‖LᴴAᴴr‖.

#include "core/krylov/passes.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

/// The running estimate of ‖r‖, in the notation of section 3.2 of the paper.
template <class R>
struct LsmrResidual {
    R beta_two_dots, beta_dot, rho_dot, tau_tilde, theta_tilde, zeta;

    /// Takes a step's first rotation, and θ̄, ρ̄ and ζ of its second.
    HB_INLINE R after_step(R cosine, R sine, R theta_bar, R rho_bar, R next_zeta) {
        const R beta_hat = cosine * beta_two_dots;
        const R rho_tilde = std::hypot(rho_dot, theta_bar);
        const R cosine_tilde = rho_dot / rho_tilde;
        const R sine_tilde = theta_bar / rho_tilde;
        beta_two_dots *= -sine;
        beta_dot = cosine_tilde * beta_hat - sine_tilde * beta_dot;
        tau_tilde = (zeta - theta_tilde * tau_tilde) / rho_tilde;
        theta_tilde = sine_tilde * rho_bar;
        rho_dot = cosine_tilde * rho_bar;
        zeta = next_zeta;
        return std::hypot(beta_dot - (zeta - theta_tilde * tau_tilde) / rho_dot, beta_two_dots);
    }
};

template <class T>
struct LsmrScalars {
    using R = Real<T>;

    R alpha, beta;
    /// The next u or v is of_product · (the SpMV's result) − of_old · (its old value).
    R of_product, of_old;
    R alpha_bar, zeta_bar, rho, rho_bar, cosine_bar, sine_bar;
    /// The update that is yet to be made: h̄ ← h − of_h_bar h̄, d ← d + step h̄, h ← v / α − of_h h.
    R of_h_bar, step, of_h;
    LsmrResidual<R> recurrence;
    R residual;
    /// ‖Aᴴr‖ at the start of the round, with the weights; and the factor that converts it to the unweighted
    /// norm.
    R first_gradient, gain;
    /// What rounding alone makes of that norm, for each unit of ‖r‖. Set only with a preconditioner.
    R noise;

    /// Given the norm of the new u or v, sets the coefficients for updating the other.
    HB_INLINE void turn(R norm, R other_norm, R scale) {
        of_product = finite_or_zero(scale / norm);
        of_old = finite_or_zero(norm / other_norm);
    }

    HB_INLINE void begin(double unweighted_gradient) {
        alpha_bar = alpha;
        first_gradient = zeta_bar = alpha * beta;
        gain = static_cast<R>(unweighted_gradient / zeta_bar);
        recurrence = {beta, 0, 1, 0, 0, 0};
        rho = rho_bar = cosine_bar = 1;
    }

    /// The two rotations of a step.
    HB_INLINE void rotate(R scale) {
        const R next_rho = std::hypot(alpha_bar, beta);
        const R theta = beta / next_rho * alpha;
        const R next_rho_bar = std::hypot(cosine_bar * next_rho, theta);
        residual = recurrence.after_step(alpha_bar / next_rho, beta / next_rho, sine_bar * next_rho,
                                         next_rho_bar, cosine_bar * next_rho / next_rho_bar * zeta_bar);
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

    /// Whether the target is met. A gradient that has fallen by a factor epsilon also counts: the recurrence
    /// can do no more. `column_norm` is typical of the matrix that the method works on.
    [[nodiscard]] HB_INLINE bool meets(const LeastSquaresTarget& fit, R column_norm) const {
        const double goal = smaller(fit.cosine * column_norm * residual, fit.reduction * first_gradient);
        return fit.reduction == 0 || residual <= fit.residual || gain * std::abs(zeta_bar) <= fit.gradient ||
               std::abs(zeta_bar) <= larger<double>(goal, epsilon<T> * first_gradient);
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
    static constexpr MethodTraits traits{
        .matrix = MatrixKind::any_shape, .needs_adjoint = true, .unit_residual = true};

    MultiVector<T> av;
    MultiVector<T> au, v, h, h_bar, weighted_v;
    ScalarStore<T, LsmrScalars<T>> store;

    void reserve(const Round<T>& round, const Lsmr& /*options*/) {
        round.reserve(av);
        over_unknowns(round).reserve(au, v, h, h_bar);
        if (round.weights != nullptr || round.gradient_noise != nullptr)
            over_unknowns(round).reserve(weighted_v);
        store.reserve(round);
    }
};

enum class LsmrPass { first_u, first_v, u, v };

/// Takes the squared norm of the new u or v.
template <class T>
struct LsmrStep {
    using R = Real<T>;

    R scale;
    LsmrPass pass;
    const ProductDots<T>* noise;  ///< Null without a preconditioner.

    HB_KERNEL void operator()(LsmrScalars<T>& s, Progress& progress, const Sums<R, 1>& square) const {
        s.step = 0;
        if (!is_finite(square[0])) return progress.end(Phase::non_finite);
        // Near the end, rounding can make the square negative under any preconditioner.
        const R norm = std::sqrt(larger(square[0], R{0}));
        if (pass == LsmrPass::first_u || pass == LsmrPass::u) {
            s.beta = norm;
            return s.turn(norm, s.alpha, scale);
        }
        s.alpha = norm;
        s.turn(norm, s.beta, scale);
        if (pass == LsmrPass::v) return finish(s, progress);
        s.begin(progress.norm);
        if (noise != nullptr && progress.fit.reduction != 0)
            s.noise = finite_or_zero(std::sqrt(modulus(noise[progress.column][0])) / s.beta);
        progress.indefinite = square[0] < 0;
        if (norm == 0) progress.end(Phase::breakdown);
    }

    HB_KERNEL void finish(LsmrScalars<T>& s, Progress& progress) const {
        s.rotate(scale);
        if (!is_finite(s.step)) return progress.end(Phase::breakdown);
        const double target = progress.target;
        // A preconditioner may have any scale, which the pivot rho shows.
        if (!s.meets(progress.fit, noise != nullptr ? s.rho : 1)) progress.target = -1;
        // Below the noise, the method would take a magnified null vector for part of the solution.
        if (std::abs(s.zeta_bar) < s.noise * s.residual) progress.target = largest<double>;
        progress.record(s.gain * std::abs(s.zeta_bar));
        progress.target = target;
    }
};

/// Renews u or v from its product, which the weights multiply if there are any.
template <class On, class T>
void bidiagonalise(const Passes<On, T, LsmrScalars<T>>& on, const T* product, const Real<T>* weights,
                   T* vector, Real<T> scale, LsmrPass pass) {
    using Square = Sums<Real<T>, 1>;
    const Real<T> as_it_is = pass == LsmrPass::first_u ? 1 : 0;
    on.template reduce<Square>(
        [=] HB_KERNEL(Entry i, const LsmrScalars<T>& s) {
            T next = s.of_product * (weights == nullptr ? product[i] : weights[i.row] * product[i]) +
                     (as_it_is - s.of_old) * vector[i];
            vector[i] = next;
            return Square{squared(next)};
        },
        LsmrStep<T>{scale, pass, nullptr});
}

/// Renews v from its product, and leaves M v in `weighted_v`.
template <class On, class T>
void bidiagonalise_preconditioned(const Passes<On, T, LsmrScalars<T>>& on, const Round<T>& round,
                                  const Workspace<Lsmr, T>& work, LsmrPass pass) {
    using Square = Sums<Real<T>, 1>;
    const T *product = work.au.view().data, *mv = work.weighted_v.view().data;
    T* v = work.v.view().data;
    on.map([=] HB_KERNEL(Entry i, const LsmrScalars<T>& s) {
        v[i] = s.of_product * product[i] - s.of_old * v[i];
    });
    round.precondition(work.v.view(), work.weighted_v.view());
    on.template reduce<Square>(
        [=] HB_KERNEL(Entry i, const LsmrScalars<T>&) { return Square{real(conj(v[i]) * mv[i])}; },
        LsmrStep<T>{1, pass, round.gradient_noise});
}

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<Lsmr, T>& work) {
    using Scalars = LsmrScalars<T>;
    const Round<T> turned = over_unknowns(round);
    const Passes on_rows(launcher, round, work.store);
    const Passes on_unknowns(launcher, turned, work.store);
    T *u = round.r.data, *d = round.d.data, *v = work.v.view().data;
    T *h = work.h.view().data, *h_bar = work.h_bar.view().data;
    const bool preconditioned = round.gradient_noise != nullptr;
    const Real<T> scale = preconditioned ? 1 : round.diagonal.scale;
    const Real<T>* weights = round.weights;
    const MultiVectorView<T> weighted_v =
        (weights != nullptr || preconditioned ? work.weighted_v : work.v).view();
    const T* newest = preconditioned ? weighted_v.data : v;

    const auto renew_v = [&](LsmrPass pass) {
        round.adjoint->apply(round.r, work.au.view());
        if (preconditioned) return bidiagonalise_preconditioned<On, T>(on_unknowns, round, work, pass);
        bidiagonalise<On, T>(on_unknowns, work.au.view().data, weights, v, scale, pass);
    };
    // This update comes after the stop test, so a column that has ended gets its last one after the loop.
    const auto update = [=] HB_KERNEL(Entry i, const Scalars& s) {
        T old = h[i];
        T direction = old - s.of_h_bar * h_bar[i];
        d[i] += finite_or_zero((weights == nullptr ? s.step : s.step * weights[i.row]) * direction);
        h_bar[i] = direction;
        h[i] = 1 / s.alpha * newest[i] - s.of_h * old;
    };

    on_unknowns.clear(round.d, work.v.view(), work.h.view(), work.h_bar.view());
    bidiagonalise<On, T>(on_rows, u, nullptr, u, scale, LsmrPass::first_u);
    renew_v(LsmrPass::first_v);
    on_rows.repeat([&] {
        on_unknowns.map(update);
        if (weights != nullptr) round.dense().weigh_rows(weights, false, work.v.view(), weighted_v);
        round.matrix->apply(weighted_v, work.av.view());
        bidiagonalise<On, T>(on_rows, work.av.view().data, nullptr, u, scale, LsmrPass::u);
        renew_v(LsmrPass::v);
    });
    on_unknowns.map_all(update);
}

}  // namespace hornbeam::detail
