#pragma once

// Chebyshev iteration (Golub and Varga, 1961), in one vector pass and one SpMV. Only the stop test needs a
// reduction.

#include <array>

#include "core/krylov/cg.hpp"

namespace hornbeam::detail {

/// The next direction is `keep` times the last, and `gain` times M r.
template <class T>
struct ChebyshevScalars {
    Real<T> rho;
    Real<T> keep;
    Real<T> gain;

    /// Written so that it also holds for an interval of zero width.
    [[nodiscard]] HB_INLINE ChebyshevScalars next(Real<T> centre, Real<T> radius) const {
        const Real<T> next_gain = 1 / (centre - radius * rho / 2);
        const Real<T> next_rho = next_gain * radius / 2;
        return {next_rho, next_rho * rho, next_gain};
    }
};

template <class T>
struct Workspace<Chebyshev, T> : WorkspaceDefaults {
    static constexpr MethodTraits traits{.matrix = MatrixKind::definite, .weighs_norm = true};

    /// CG estimates the eigenvalue bounds. Its p and q are reused by the iteration.
    Workspace<Cg, T> cg;
    ScalarStore<T, ChebyshevScalars<T>> store;
    Extremes estimate{};
    Phase estimate_failure = Phase::running;
    Extremes bounds{};

    static bool calibrates(const Chebyshev& options) {
        return !options.min_eigenvalue || !options.max_eigenvalue;
    }

    void reserve(const Round<T>& round, const Chebyshev& options) {
        round.reserve(cg.p, cg.q);
        store.reserve(round);
        // Without a preconditioner, the solver scales A by a power of two. The user's bounds refer to the
        // unscaled A.
        const double unit = round.folded() && round.diagonal.entries == nullptr ? round.diagonal.scale : 1;
        bounds = estimate;
        if (options.min_eigenvalue) bounds.smallest = *options.min_eigenvalue * unit;
        if (options.max_eigenvalue) bounds.largest = *options.max_eigenvalue * unit;
    }

    template <class On>
    void calibrate(On launcher, Round<T> round, int exponent, const Chebyshev& options) {
        round.weights = nullptr;
        cg.reserve(round, Cg{.estimate_condition = true});
        std::array<Progress, 1> start{};
        start[0].phase = Phase::running;
        start[0].target = std::ldexp(std::sqrt(double{epsilon<T>}), exponent);
        start[0].ceiling = largest<double>;
        start[0].last_iteration = options.estimation_steps;
        const LoopMonitor nobody;
        round.loop->start(start, nobody);
        iterate(launcher, round, cg);
        round.loop->start_nested(false);

        const std::optional<Extremes> ritz = cg.extremes(round, 0);
        const bool overflowed = round.loop->any_in(Phase::non_finite);
        estimate_failure = ritz ? Phase::running : overflowed ? Phase::non_finite : Phase::breakdown;
        estimate = ritz.value_or(Extremes{1, 1});
        // Ritz values lie inside the spectrum, so the end far from zero gets a margin: an underestimate there
        // causes divergence. At the end near zero, it only slows convergence.
        const double margin = (estimate.largest - estimate.smallest) / 10;
        if (estimate.largest > 0) {
            estimate.largest += margin;
        } else {
            estimate.smallest -= margin;
        }
    }
};

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<Chebyshev, T>& work) {
    using R = Real<T>;
    using Scalars = ChebyshevScalars<T>;
    using Square = Sums<R, 1>;
    const Passes on(launcher, round, work.store);
    T *r = round.r.data, *d = round.d.data, *p = work.cg.p.view().data;
    const T* q = work.cg.q.view().data;
    const Diagonal<T> diagonal = round.diagonal;
    const R* weights = round.weights;
    const bool folded = round.folded();
    const auto centre = static_cast<R>(work.bounds.largest / 2 + work.bounds.smallest / 2);
    const auto radius = static_cast<R>(work.bounds.largest / 2 - work.bounds.smallest / 2);
    const bool spans_zero = (work.bounds.largest > 0) != (work.bounds.smallest > 0);
    const Phase failure = spans_zero ? Phase::breakdown : work.estimate_failure;

    const auto renew_direction = [&] {
        round.precondition(round.r, work.cg.q.view());
        on.map([=] HB_KERNEL(Entry i, const Scalars& s) { p[i] = s.keep * p[i] + s.gain * q[i]; });
    };

    on.clear(round.d, work.cg.p.view());
    on.update_scalars([=] HB_KERNEL(Scalars & s, Progress & progress) {
        s = {radius / centre, 0, 1 / centre};
        progress.indefinite = failure == Phase::breakdown;
        progress.end(failure);
    });
    if (folded) renew_direction();
    on.repeat([&] {
        if (!folded) renew_direction();
        round.matrix->apply(work.cg.p.view(), work.cg.q.view());
        on.template reduce<Square>(
            [=] HB_KERNEL(Entry i, const Scalars& s) {
                const Scalars coming = s.next(centre, radius);
                T direction = p[i];
                T next = r[i] - q[i];
                d[i] += finite_or_zero(direction);
                r[i] = next;
                if (folded) p[i] = coming.keep * direction + coming.gain * diagonal.times(i.row, next);
                return Square{weighted_square(weights, i.row, next)};
            },
            [=] HB_KERNEL(Scalars & s, Progress & progress, const Square& rr) {
                s = s.next(centre, radius);
                progress.record(std::sqrt(rr[0]));
            });
    });
}

}  // namespace hornbeam::detail
