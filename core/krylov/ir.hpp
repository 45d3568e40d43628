#pragma once

// Iterative refinement, which is Richardson's iteration with a preconditioner that does the solving.

#include "core/krylov/passes.hpp"
#include "hornbeam/preconditioners.hpp"

namespace hornbeam::detail {

/// Whether one application gains digits on any matrix that it can serve at all.
inline bool solves_by_itself(const Preconditioner& options) {
    return options.get_if<Direct>() != nullptr || options.get_if<Auto>() != nullptr;
}

template <class T>
struct IrScalars {
    ProductDots<T> zq;
    Real<T> marked_norm;  ///< The residual's norm when `since_mark` was 0.
    int since_mark;
};

template <class T>
struct Workspace<Ir, T> : WorkspaceDefaults {
    MultiVector<T> z, q;
    ScalarStore<T, IrScalars<T>> store;
    bool may_grow = true;  ///< Whether a residual that grows may yet fall.

    void reserve(const Round<T>& round, const Ir& options) {
        may_grow = !solves_by_itself(options.preconditioner);
        round.reserve(z, q);
        store.reserve(round);
    }
};

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<Ir, T>& work) {
    using Scalars = IrScalars<T>;
    using Square = Sums<Real<T>, 1>;
    const Passes on(launcher, round, work.store);
    T *r = round.r.data, *d = round.d.data, *z = work.z.view().data, *q = work.q.view().data;
    const Diagonal<T> diagonal = round.diagonal;
    const bool folded = round.folded();
    const bool is_outer = round.loop->is_outer();
    const bool may_grow = work.may_grow;

    on.template reduce<Square>(
        [=] HB_KERNEL(Entry i, const Scalars&) {
            d[i] = T{0};
            if (folded) z[i] = diagonal.times(i.row, r[i]);
            return Square{squared(r[i])};
        },
        [=] HB_KERNEL(Scalars & s, Progress&, const Square& rr) {
            s = {{}, is_outer ? std::sqrt(rr[0]) : 0, 0};
        });

    on.repeat([&] {
        if (!folded) round.preconditioner->apply(round.r, work.z.view());
        on.apply_and_dot(work.z.view(), work.q.view(), work.z.view(), &Scalars::zq);
        on.template reduce<Square>(
            [=] HB_KERNEL(Entry i, const Scalars& s) {
                T next = r[i] - q[i];
                if (is_finite(s.zq[1])) d[i] += z[i];
                if (folded) z[i] = diagonal.times(i.row, next);
                r[i] = next;
                return Square{squared(next)};
            },
            [=] HB_KERNEL(Scalars & s, Progress & progress, const Square& rr) {
                if (!is_finite(s.zq[1])) return progress.end(Phase::non_finite);
                const Real<T> norm = std::sqrt(rr[0]);
                progress.record(norm);
                // If the residual stands still, return to OuterLoop, which decides about stagnation. A nested
                // smoother has marked_norm == 0, and always takes all its steps.
                if (s.marked_norm == 0 || ++s.since_mark < 4) return;
                const Real<T> gain = 1 - norm / s.marked_norm;
                if ((may_grow ? std::abs(gain) : gain) < 1e-3) progress.end(Phase::restart);
                s.marked_norm = norm;
                s.since_mark = 0;
            });
    });
}

}  // namespace hornbeam::detail
