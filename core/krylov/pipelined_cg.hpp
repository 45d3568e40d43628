#pragma once

// Pipelined conjugate gradients (Ghysels and Vanroose, 2014). Extra recurrences for u = M r and w = A u make
// the one all-reduce of an iteration independent of its SpMV, so that the two overlap.

#include "core/krylov/passes.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

template <class T>
struct PipelinedScalars {
    Real<T> alpha;  ///< Zero before the first step.
    Real<T> beta;
    Real<T> gamma;
    Real<T> largest_norm;
};

template <class T>
struct Workspace<PipelinedCg, T> : WorkspaceDefaults {
    static constexpr MethodTraits traits{.matrix = MatrixKind::definite, .weighs_norm = true};

    /// s = A p, q = M s, z = A q, m = M w and n = A m. A diagonal M needs neither u nor q.
    MultiVector<T> u, w, m, n, p, s, q, z;
    ScalarStore<T, PipelinedScalars<T>> store;

    static bool needs_host(const PipelinedCg& /*options*/, Index /*iterations*/) { return true; }

    void reserve(const Round<T>& round, const PipelinedCg& /*options*/) {
        round.reserve(w, m, n, p, s, z);
        if (!round.folded()) round.reserve(u, q);
        store.reserve(round);
    }
};

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<PipelinedCg, T>& work) {
    using R = Real<T>;
    using Scalars = PipelinedScalars<T>;
    using Dots = Sums<R, 3>;  // r·u, w·u and r·r
    const Passes on(launcher, round, work.store);
    T *r = round.r.data, *d = round.d.data, *u = work.u.view().data, *w = work.w.view().data;
    T *m = work.m.view().data, *p = work.p.view().data, *s = work.s.view().data;
    T *q = work.q.view().data, *z = work.z.view().data;
    const T* n = work.n.view().data;
    const Diagonal<T> diagonal = round.diagonal;
    const R* weights = round.weights;
    const bool folded = round.folded();
    // The recurrences keep the rounding errors of their largest terms, so the method restarts once the
    // residual has fallen by the factor `trusted_fall`.
    const bool varies = !folded && !round.preconditioner->is_linear();
    const R trusted_fall = std::pow(varies ? epsilon<float> : epsilon<T>, R{2} / 3);

    on.clear(round.d, work.n.view(), work.p.view(), work.s.view(), work.z.view());
    if (!folded) on.clear(work.m.view(), work.q.view());
    const MultiVectorView<T> first_u = folded ? work.m.view() : work.u.view();
    round.precondition(round.r, first_u);
    round.matrix->apply(first_u, work.w.view());

    const auto step = [=] HB_KERNEL(Entry i, const Scalars& scalars) {
        const R alpha = scalars.alpha, beta = scalars.beta;
        T old_u = folded ? diagonal.times(i.row, r[i]) : u[i];
        T next_p = old_u + beta * p[i], next_s = w[i] + beta * s[i], next_z = n[i] + beta * z[i];
        T next_r = r[i] - alpha * next_s, next_w = w[i] - alpha * next_z;
        T next_u;
        if (folded) {
            next_u = diagonal.times(i.row, next_r);
            m[i] = diagonal.times(i.row, next_w);
        } else {
            T next_q = m[i] + beta * q[i];
            next_u = old_u - alpha * next_q;
            q[i] = next_q;
            u[i] = next_u;
        }
        d[i] += alpha * next_p;
        p[i] = next_p, s[i] = next_s, z[i] = next_z, r[i] = next_r, w[i] = next_w;
        return Dots{real(conj(next_r) * next_u), real(conj(next_w) * next_u),
                    weighted_square(weights, i.row, next_r)};
    };
    const auto choose_step = [=] HB_KERNEL(Scalars & scalars, Progress & progress, const Dots& dots) {
        const bool first = scalars.alpha == 0;
        const R norm = std::sqrt(dots[2]);
        if (!first) progress.record(norm);
        if (norm < trusted_fall * scalars.largest_norm) progress.end(Phase::restart);
        if (!progress.running()) return;
        const R beta = first ? 0 : dots[0] / scalars.gamma;
        const R curvature = first ? dots[1] : dots[1] - beta / scalars.alpha * dots[0];
        const R alpha = finite_or_zero(dots[0] / curvature);
        if (alpha == 0) return progress.fail_on(curvature);
        if (alpha * scalars.alpha < 0) {
            progress.indefinite = true;
            progress.end(Phase::restart);
        }
        scalars = {alpha, beta, dots[0], larger(scalars.largest_norm, norm)};
    };

    on.repeat([&] {
        on.template start_reduce<Dots>(step, choose_step);
        if (!folded) round.preconditioner->apply(work.w.view(), work.m.view());
        round.matrix->apply(work.m.view(), work.n.view());
        on.template finish_reduce<Dots>(choose_step);
    });
}

}  // namespace hornbeam::detail
