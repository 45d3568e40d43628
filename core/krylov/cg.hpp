#pragma once

// Preconditioned conjugate gradients (Hestenes and Stiefel, 1952). The update d += αp is delayed to the pass
// that updates p, which saves one read of p.

#include "core/krylov/passes.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

template <class T>
struct CgScalars {
    ProductDots<T> pq;
    Real<T> rho;
    Real<T> alpha;  ///< The step along p that d has yet to take.
    Real<T> beta;

    [[nodiscard]] HB_INLINE Real<T> step() const { return rho / real(pq[0]); }
};

template <class T>
struct Workspace<Cg, T> : WorkspaceDefaults {
    static constexpr MethodTraits traits{.matrix = MatrixKind::definite, .weighs_norm = true};
    static constexpr Index most_kept_steps = 10'000;

    MultiVector<T> p, q, z;
    ScalarStore<T, CgScalars<T>> store;
    /// α and β of each column's first steps, which make up its Lanczos matrix.
    Buffer<Pair<double>> coefficients;
    Index kept_steps = 0;

    void reserve(const Round<T>& round, const Cg& options) {
        kept_steps = options.estimate_condition ? most_kept_steps : 0;
        round.reserve(coefficients, kept_steps * round.r.size.columns);
        round.reserve(p, q);
        if (!round.folded()) round.reserve(z);
        store.reserve(round);
    }

    [[nodiscard]] std::optional<Extremes> extremes(const Round<T>& round, Index column) const {
        return ritz_extremes(coefficients, column * kept_steps,
                             smaller(kept_steps, round.loop->seen()[column].steps()));
    }
};

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<Cg, T>& work) {
    using R = Real<T>;
    using Scalars = CgScalars<T>;
    const Passes on(launcher, round, work.store);
    T *r = round.r.data, *d = round.d.data, *p = work.p.view().data, *q = work.q.view().data;
    const T* z = work.z.view().data;
    const Diagonal<T> diagonal = round.diagonal;
    const R* weights = round.weights;
    const bool folded = round.folded();
    const bool flexible = !folded && !round.preconditioner->is_linear();
    Pair<double>* coefficients = work.coefficients.data();
    const Index kept_steps = work.kept_steps;

    on.template reduce<Sums<R, 1>>(
        [=] HB_KERNEL(Entry i, const Scalars&) {
            d[i] = p[i] = T{0};
            return Sums<R, 1>{real(conj(r[i]) * diagonal.times(i.row, r[i]))};
        },
        [=] HB_KERNEL(Scalars & s, Progress&, const Sums<R, 1>& rz) {
            s = {{}, rz[0], 0, 0};
        });

    const auto precondition = [&] {
        round.preconditioner->apply(round.r, work.z.view());
        on.template reduce<Pair<R>>(
            [=] HB_KERNEL(Entry i, const Scalars&) {
                return Pair<R>{real(conj(r[i]) * z[i]), flexible ? real(conj(q[i]) * z[i]) : 0};
            },
            [=] HB_KERNEL(Scalars & s, Progress&, const Pair<R>& sums) {
                // If rho has dropped by more than a factor epsilon, as when penalty rows are solved, the old
                // direction is only rounding error.
                const bool afresh = s.alpha == 0 || std::abs(sums[0]) < epsilon<T> * std::abs(s.rho);
                // Polak and Ribière's beta keeps CG converging under a preconditioner that varies.
                s.beta = afresh ? 0 : (flexible ? -s.alpha * sums[1] : sums[0]) / s.rho;
                s.rho = sums[0];
            });
    };

    on.repeat([&] {
        if (!folded) precondition();
        on.map([=] HB_KERNEL(Entry i, const Scalars& s) {
            T old = p[i];
            T next = (folded ? diagonal.times(i.row, r[i]) : z[i]) + s.beta * old;
            d[i] += s.alpha * old;
            p[i] = next;
        });
        on.apply_with_energy(work.p.view(), work.q.view(), &Scalars::pq);
        on.template reduce<Pair<R>>(
            [=] HB_KERNEL(Entry i, const Scalars& s) {
                T next = r[i] - s.step() * q[i];
                const Pair<R> terms{weighted_square(weights, i.row, next),
                                    real(conj(next) * diagonal.times(i.row, next))};
                r[i] = next;
                return terms;
            },
            [=] HB_KERNEL(Scalars & s, Progress & progress, const Pair<R>& sums) {
                const R alpha = s.step();
                progress.indefinite = progress.indefinite || alpha * s.alpha < 0;
                s.alpha = finite_or_zero(alpha);
                if (s.alpha == 0) return progress.fail_on(real(s.pq[0]));
                if (progress.steps() < kept_steps)
                    coefficients[progress.column * kept_steps + progress.steps()] = {alpha, s.beta};
                if (folded) {
                    s.beta = sums[1] / s.rho;
                    s.rho = sums[1];
                }
                progress.record(std::sqrt(sums[0]));
            });
    });

    on.map_all([=] HB_KERNEL(Entry i, const Scalars& s) {
        if (s.alpha != 0) d[i] += s.alpha * p[i];
    });
}

}  // namespace hornbeam::detail
