#pragma once

// GMRES (Saad and Schultz, 1986), preconditioned from the right, flexible or not. A round is one cycle, and a
// step reads the basis twice: see hessenberg.hpp.

#include <algorithm>

#include "core/krylov/hessenberg.hpp"
#include "core/krylov/passes.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

template <class T>
struct Workspace<Gmres, T> : WorkspaceDefaults {
    static constexpr MethodTraits traits{.minimises_residual = true};
    /// The basis starts with at most this many vectors, and grows when a solve needs more.
    static constexpr Index first_capacity = 128;

    MultiVector<T> z, w;  ///< M u and A M u. u itself takes the place of r.
    Buffer<T> basis, preconditioned;
    Buffer<T> h, r, null_vector;
    Buffer<Pair<T>> pairs, scratch;
    ScalarStore<T, GmresScalars<T>> store;
    Index restart = 0;
    Index capacity = 0;
    bool flexible = false;
    bool estimates = false;

    static bool needs_host(const Gmres& options, Index iterations) {
        return iterations > std::min(options.restart, first_capacity);
    }

    void reserve(const Round<T>& round, const Gmres& options) {
        restart = options.restart;
        estimates = options.estimate_condition;
        // With a diagonal preconditioner, recomputing M u is cheaper than storing it as FGMRES does.
        flexible = !round.folded() && (options.flexible || !round.preconditioner->is_linear());
        round.reserve(z, w);
        store.reserve(round);
        make_room(round, std::max(capacity, std::min({restart, round.iterations, first_capacity})));
    }

    /// A finished cycle has rotated H into a triangle.
    [[nodiscard]] std::optional<Extremes> extremes(const Round<T>& round, Index column) const {
        if (!estimates) return {};
        return singular_extremes(h, round.r.size.columns, column, store.scalars.read(column).step);
    }

    /// Grows the workspace, and keeps the contents for a cycle in progress.
    void make_room(const Round<T>& round, Index vectors) {
        const Index columns = round.r.size.columns;
        const auto grow = [&](auto& buffer, Index size, NewElements fresh = NewElements::zero) {
            if (!buffer.holds(round.backend(), size * columns)) round.loop->forget_recording();
            buffer.grow(round.backend(), size * columns, fresh);
        };
        // A good preconditioner needs few of these vectors, and the others then cost nothing.
        grow(basis, (vectors + 1) * round.r.stride, NewElements::untouched);
        if (flexible) grow(preconditioned, vectors * round.r.stride, NewElements::untouched);
        grow(h, Hessenberg<T>::packed_size(vectors));
        grow(r, Hessenberg<T>::packed_size(vectors));
        grow(null_vector, vectors);
        grow(pairs, vectors);
        grow(scratch, round.backend().projection_scratch(round.r.size.rows, vectors));
        if (std::exchange(capacity, vectors) != vectors) round.loop->forget_recording();
    }
};

/// What the kernels of one cycle need of the workspace.
template <class T>
struct GmresView {
    T* basis;
    T* preconditioned;  ///< Null unless the method is flexible.
    Index column_stride;
    Index vector_stride;
    Hessenberg<T> first;
    Index capacity;
    Index restart;

    GmresView(const Round<T>& round, const Workspace<Gmres, T>& work)
        : basis(work.basis.data()),
          preconditioned(work.flexible ? work.preconditioned.data() : nullptr),
          column_stride(round.r.stride),
          vector_stride(round.r.stride * round.r.size.columns),
          first{work.h.data(), work.r.data(), work.null_vector.data(), round.r.size.columns,
                work.pairs.data()},
          capacity(work.capacity),
          restart(work.restart) {}

    [[nodiscard]] HB_KERNEL Hessenberg<T> small(Index column) const {
        return {first.h_entries + column, first.r_entries + column, first.null_entries + column,
                first.interleave, first.pairs + column * capacity};
    }
    [[nodiscard]] HB_KERNEL BasisView<T> basis_of(const T* vectors, Index column, Index count) const {
        return {vectors + column * column_stride, vector_stride, count, small(column).pairs};
    }
};

template <class On, class T>
void arnoldi_step(const Passes<On, T, GmresScalars<T>>& on, const Round<T>& round,
                  Workspace<Gmres, T>& work) {
    using Scalars = GmresScalars<T>;
    using Square = Sums<Real<T>, 1>;
    const GmresView<T> view(round, work);
    T *r = round.r.data, *z = work.z.view().data, *w = work.w.view().data;
    Scalars* scalars = on.scalars();
    Progress* progress = on.progress();
    const Diagonal<T> diagonal = round.diagonal;
    const bool folded = round.folded();

    if (!folded) round.preconditioner->apply(round.r, work.z.view());
    round.matrix->apply(work.z.view(), work.w.view());

    // u is already stored in the slot of the basis vector that it will become.
    on.launcher().template project<T>(
        on.size(), on.kernel([=] HB_KERNEL(Entry i, const Scalars& s) {
            return Pair<T>{view.basis[s.step * view.vector_stride + i], w[i]};
        }),
        [=] HB_KERNEL(Index j) { return view.basis_of(view.basis, j, scalars[j].step + 1); },
        work.scratch.data(), work.capacity);
    round.loop->ranks().sum(work.pairs.data(), work.capacity * on.size().columns);
    on.launcher().for_each_team(on.size().columns, [=] HB_KERNEL(typename On::Team team, Index j) {
        if (progress[j].running()) view.small(j).extend(team, scalars[j], progress[j]);
    });

    on.template combine<Square>(
        [=] HB_KERNEL(Index j) { return view.basis_of(view.basis, j, scalars[j].step); },
        [=] HB_KERNEL(Entry i, const Scalars& s, const Pair<T>& within_basis) {
            const Index place = s.step * view.vector_stride + i;
            T q = (view.basis[place] - within_basis[0]) * s.inverse_norm;
            T u = (w[i] - within_basis[1] - s.overlap * q) * s.inverse_norm;
            if (view.preconditioned != nullptr) view.preconditioned[place] = z[i] * s.inverse_norm;
            if (folded) {
                z[i] = diagonal.times(i.row, u);
            } else {
                r[i] = u;
            }
            view.basis[place] = q;
            view.basis[place + view.vector_stride] = u;
            return Square{squared(u)};
        },
        [=] HB_KERNEL(Scalars & s, Progress & state, const Square& uu) {
            view.small(s.column).close_column(std::sqrt(uu[0]), s, state);
            // A basis in lower precision than the solve runs out of digits before the target.
            const bool spent = state.norm < epsilon<T> * s.first_norm;
            if (spent || s.step == view.restart) state.end(Phase::restart);
            if (s.step == view.capacity) state.end(Phase::needs_room);
        });
}

/// d ← the combination that leaves the least residual.
template <class On, class T>
void finish_cycle(const Passes<On, T, GmresScalars<T>>& on, const Round<T>& round,
                  Workspace<Gmres, T>& work) {
    using Scalars = GmresScalars<T>;
    using Nothing = Sums<Real<T>, 1>;
    const GmresView<T> view(round, work);
    const Scalars* scalars = on.scalars();
    const bool flexible = work.flexible;
    const bool precondition_after = !flexible && !round.folded();
    const Diagonal<T> diagonal = round.folded() ? round.diagonal : Diagonal<T>{};
    T* target = precondition_after ? round.r.data : round.d.data;

    on.launcher().for_each_team(on.size().columns, [=] HB_KERNEL(typename On::Team team, Index j) {
        view.small(j).solve(team, scalars[j], !flexible);
    });
    on.launcher().template combine<Nothing, T>(
        on.size(), on.kernel_for_all([=] HB_KERNEL(Entry i, const Scalars&, const Pair<T>& combined) {
            target[i] = diagonal.times(i.row, combined[0]);
            return Nothing{};
        }),
        [=] HB_KERNEL(Index j) {
            return view.basis_of(flexible ? view.preconditioned : view.basis, j, scalars[j].step);
        },
        [] HB_KERNEL(Index, const Nothing&) {});
    if (precondition_after) round.preconditioner->apply(round.r, round.d);
}

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<Gmres, T>& work) {
    using Scalars = GmresScalars<T>;
    const Passes on(launcher, round, work.store);
    const T* r = round.r.data;
    T *z = work.z.view().data, *basis = work.basis.data();
    Scalars* scalars = on.scalars();
    const Diagonal<T> diagonal = round.diagonal;

    launcher.for_each(on.size().columns, [=] HB_KERNEL(Index j) { scalars[j] = Scalars{j}; });
    on.map([=] HB_KERNEL(Entry i, const Scalars&) {
        T u = r[i];
        z[i] = diagonal.times(i.row, u);
        basis[i] = u;
    });
    const auto step = [&] { arnoldi_step(on, round, work); };
    on.repeat(step);
    while (work.capacity < std::min(work.restart, round.iterations) && !round.loop->poll() &&
           round.loop->any_in(Phase::needs_room)) {
        round.loop->ranks().together(
            [&] { work.make_room(round, std::min(work.restart, 2 * work.capacity)); });
        round.loop->resume(Phase::needs_room);
        on.repeat(step);
    }
    finish_cycle(on, round, work);
}

}  // namespace hornbeam::detail
