#pragma once

// The part of OuterLoop that looks past a residual's norm, and goes on with a column that it doubts.

#include "core/runtime/sections.hpp"
#include "core/solver/auto/floating_kernels.hpp"
#include "core/solver/outer_loop.hpp"

namespace hornbeam::detail {

template <class T>
Assessment OuterLoop<T>::assess(const Batch& batch, Index column) {
    const ConvergenceCheck& check = batch.checks[column];
    const StopRule& rule = batch.rule;
    const Batch own = batch.column(column);
    const MultiVectorView<const T> r = inner_.r().columns(column, 1);
    // Between rounds, the correction's vector is free.
    Real<T>* room = least_squares_ ? nullptr : reinterpret_cast<Real<T>*>(inner_.d().data);
    const Iterate<T> iterate{own.b.data,       own.x.data, r.data,
                             own.first_r.data, room,       singular_ ? singular_->part_of(r) : nullptr};
    if (least_squares_)
        return least_squares_->assess(iterate, column, rule, check.is_at_guess(), check.reached_rounds());
    if (check.rhs_norm() == 0) return {};

    const double base = rule.base(check.rhs_norm(), check.outcome().initial_residual);
    const Outcome& outcome = check.outcome();
    const RowDemand demand{
        .tolerance = rule.tolerance * (base / check.rhs_norm()),
        .absolute_tolerance = rule.absolute_tolerance,
        .improves_guess = !rule.is_strict,
        .rhs_norm = check.rhs_norm(),
        .asks_if_exact = check.is_at_guess() && outcome.final_residual > check.threshold(),
        .share_of_threshold = check.needs_weights() ? 1 : outcome.final_residual / check.threshold()};
    Assessment assessment =
        rule.names_a_norm()
            ? Assessment{.floor = check.as_plain(rows_.floor_in(inner_.norm_weights(), iterate))}
            : rows_.assess(iterate, demand);
    // If x has grown along a null vector, xᴴb is all but xᴴr.
    if (outcome.final_residual > check.threshold() && outcome.relative_residual > rule.tolerance &&
        !singular_) {
        const double work = modulus(norms_.dot(own.x, own.b));
        assessment.may_be_singular =
            work <= 8 * norms_.absolute_dot(own.x, r) || may_drift_in_nullspace(own.x);
    }
    return assessment;
}

/// If the matrix is not Hermitian, b shows nothing of a null vector. But exact factors do, and so does an x
/// that is all but constant where the rows add up to zero.
template <class T>
bool OuterLoop<T>::may_drift_in_nullspace(MultiVectorView<const T> x) {
    System<T>& system = inner_.system();
    if (system.stored() == nullptr || system.analysis().properties().hermitian) return false;
    if (failures_.null_pivots() > 0) return true;
    const Ranks ranks = system.ranks();
    const RowCounts counts = FloatingKernels<T>::of(system.backend()).count_rows(system.stored()->data());
    if (ranks.any(counts.balanced + counts.empty < x.size.rows)) return false;
    const MultiVectorView<T> rest = inner_.d().columns(0, 1);
    inner_.dense().fill(rest, T{1});
    const T mean = norms_.dot(rest, x) / T{static_cast<Real<T>>(ranks.total(x.size.rows))};
    inner_.dense().update(T{1}, x, -mean, rest);
    return norms_.norm(rest) < 1e-2 * norms_.norm(x);
}

/// Goes on with a column whose plain norm has passed, in norms that weigh each group of rows by its own size.
template <class T>
void OuterLoop<T>::resolve_hidden_rows(const Batch& single) {
    ConvergenceCheck& check = single.checks[0];
    if (!check.needs_weights()) return;
    inner_.configure(1, single.rule);
    norms_.take_residual(single.b, single.x);
    static_cast<void>(assess(single, 0));
    while (check.needs_weights()) {
        const auto norm_for_all = rows_.weighted_norm(check.threshold());
        in_section(inner_.backend(), "workspace",
                   [&] { inner_.configure(1, single.rule, norm_for_all.weights); });
        norms_.take_residual(single.b, single.x);
        check.change_norm(norms_(residuals, 0), norm_for_all.goal);
        iterate(single, norm_for_all.mask);
    }
}

/// A constraint on stiff unknowns, as in a late interior-point step, hardly feels the error of its
/// multiplier. A good FieldSplit shows that error, and a poor one takes many iterations.
template <class T>
bool OuterLoop<T>::doubts_multipliers(const Batch& single) {
    constexpr Index many_iterations = 50;
    constexpr double most_error_in_tolerances = 100;
    const StopRule& rule = single.rule;
    const Outcome& outcome = single.checks[0].outcome();
    const bool is_default =
        !rule.is_strict && !rule.criterion && !rule.names_a_norm() && rule.absolute_tolerance == 0;
    System<T>& system = inner_.system();
    if (!is_default || !outcome.converged() || outcome.iterations == 0 ||
        3 * outcome.iterations > rule.max_iterations || system.stored() == nullptr ||
        !system.analysis().properties().hermitian)
        return false;
    inner_.configure(1, rule);
    norms_.take_residual(single.b, single.x);
    if (outcome.iterations > many_iterations) return true;
    inner_.ranks().steadily([&] { inner_.precondition(inner_.r(), inner_.d()); });
    return norms_.norm(inner_.d()) > most_error_in_tolerances * rule.tolerance * norms_.norm(single.x);
}

/// Goes on with a column that has converged, as if its x were a guess.
template <class T>
void OuterLoop<T>::resolve_multipliers(const Batch& batch, Index column) {
    Batch single = batch.column(column);
    if (!doubts_multipliers(single)) return;
    inner_.dense().copy(inner_.r(), first_r_.view().columns(column, 1));
    single.first_r = first_r_.view().columns(column, 1);
    single.checks[0].reopen();
    conclude(single);
    iterate(single);
    resolve_hidden_rows(single);
}

template <class T>
bool OuterLoop<T>::solves_adjoint_too(MultiVectorView<const T> b, MultiVectorView<const T> x,
                                      const StopRule& rule) {
    // For a random v, (A v)ᴴx − vᴴ(A x) is about as large as Aᴴx − A x. The weights let no row hide.
    constexpr Index probes = 4;
    constexpr double slack = 32;
    const DenseKernels<T>& dense = inner_.dense();
    inner_.configure(1, rule);
    if (singular_) b = singular_->project(b);
    norms_.take_residual(b, x);
    const Assessment found =
        rows_.assess({b.data, x.data, inner_.r().data, nullptr}, {.tolerance = rule.tolerance});
    const auto weighted = rows_.weighted_norm(rule.tolerance * found.load);
    Operator<T>& matrix = *inner_.system().product();
    const MultiVectorView<T> v = inner_.d();
    const MultiVectorView<T> image = inner_.r();
    bool agrees = true;
    inner_.ranks().steadily([&] {
        for (Index probe = 0; probe < probes && agrees; ++probe) {
            dense.fill_with_noise(v, inner_.ranks().seed(probe), 0);
            dense.weigh_rows(weighted.weights, false, v, v);
            matrix.apply(v, image);
            const T mirrored = norms_.dot(image, x);
            matrix.apply(x, image);
            agrees = modulus(mirrored - norms_.dot(v, image)) <= slack * weighted.goal;
        }
    });
    return agrees;
}

}  // namespace hornbeam::detail
