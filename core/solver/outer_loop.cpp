#include "core/solver/outer_loop.hpp"

#include <algorithm>

#include "core/base/instantiate.hpp"
#include "core/base/options/visit.hpp"
#include "core/runtime/deadline.hpp"
#include "core/runtime/sections.hpp"
#include "core/solver/least_squares/nullspace_filter.hpp"
#include "core/solver/outer_loop_doubts.hpp"
#include "hornbeam/field_split.hpp"

namespace hornbeam::detail {

namespace {

Index guess_history_of(const SolverOptions& options) {
    Index length = 0;
    visit_held<Iterations>(options, [&](const auto& held) {
        if constexpr (requires { held.guess_history; }) length = held.guess_history;
    });
    return length;
}

}  // namespace

template <class T>
OuterLoop<T>::OuterLoop(InnerSolver<T>& inner, const SolverOptions& options)
    : inner_(inner),
      rows_(inner.system(), !inner.is_least_squares()),
      norms_(inner),
      failures_(inner, norms_),
      splits_fields_(options.preconditioner().get_if<FieldSplit>() != nullptr) {
    if (inner.is_least_squares()) least_squares_.emplace(inner, rows_);
    if (inner.nullspace() != nullptr) singular_.emplace(inner.system(), *inner.nullspace()).check(rows_);
    if (const Index length = guess_history_of(options); length > 0)
        history_.emplace(inner.system(), length, inner.nullspace());
}

template <class T>
std::vector<Outcome> OuterLoop<T>::solve(MultiVectorView<const T> b, MultiVectorView<T> x,
                                         const Request& request) {
    std::vector<Outcome> outcomes;
    if (singular_) singular_->check(rows_);
    if (history_) history_->follow_matrix();
    for (Index first = 0; first < b.size.columns; first += most_batch_columns) {
        const Index count = std::min(most_batch_columns, b.size.columns - first);
        solve_batch(b.columns(first, count), x.columns(first, count), first, request, outcomes);
    }
    return outcomes;
}

template <class T>
void OuterLoop<T>::solve_batch(MultiVectorView<const T> b, MultiVectorView<T> x, Index first_column,
                               const Request& request, std::vector<Outcome>& outcomes) {
    const Index count = b.size.columns;
    if (least_squares_ && (request.rule.norm != Norm::two || request.rule.scale))
        throw Unsupported("stop.norm and stop.scale are not for least squares");
    in_section(inner_.backend(), "workspace", [&] {
        inner_.configure(count, request.rule,
                         least_squares_ ? least_squares_->column_weights(request.rule) : nullptr);
        if (!least_squares_) first_r_.reserve(inner_.backend(), b.size);
        rows_.reserve();
    });
    // The checks work in the inner solver's unit.
    const int unit = inner_.norm_unit();
    StopRule rule = request.rule;
    rule.absolute_tolerance = std::ldexp(rule.absolute_tolerance, -unit);
    b = singular_ ? singular_->project(b) : inner_.padded(b);
    in_section(inner_.backend(), "true residuals", [&] { take_first_residual(b, x); });
    const MultiVectorView<const T> first_r = keep_first_residual();
    std::array<double, most_batch_columns> guess_residuals{};
    for (Index j = 0; j < count; ++j) guess_residuals[j] = residual_norm(rule, j);
    const bool has_history = history_ && !history_->empty();
    if (has_history) improve_guess(b, x);

    std::vector<ConvergenceCheck> checks;
    for (Index j = 0; j < count; ++j) {
        const double load = norms_(right_hand_sides, j);
        checks.emplace_back(rule, epsilon<T>,
                            rule.scale ? *rule.scale : norms_.in_norm(rule.norm, b.columns(j, 1), load),
                            has_history ? residual_norm(rule, j) : guess_residuals[j], norms_(residuals, j),
                            guess_residuals[j], least_squares_.has_value());
    }
    const Batch batch{b, x, first_r, first_column, checks, rule, request};
    for (Index j = 0; j < count; ++j) notify(batch, j, 0, norms_(residuals, j));
    for (Index j = 0; j < count && !least_squares_; ++j) {
        // A projection leaves its rounding in every row.
        const double rounding = singular_ ? epsilon<T> * norms_(right_hand_sides, j) : 0;
        failures_.end_if_unsolvable(checks[j], b.column(j), std::max(rule.absolute_tolerance, rounding));
    }
    conclude(batch);
    iterate(batch);
    for (Index j = 0; j < count; ++j) resolve_hidden_rows(batch.column(j));
    for (Index j = 0; j < count && splits_fields_; ++j) resolve_multipliers(batch, j);
    for (Index j = 0; j < count; ++j) {
        if (singular_) checks[j].outcome().nullspace_share = singular_->removed_share(j);
        failures_.explain(checks[j], b.columns(j, 1), x.columns(j, 1), rule);
    }

    for (Index j = 0; j < count; ++j) {
        Outcome& outcome = outcomes.emplace_back(checks[j].outcome());
        outcome.initial_residual = std::ldexp(outcome.initial_residual, unit);
        outcome.final_residual = std::ldexp(outcome.final_residual, unit);
        if (history_ && outcome.converged() && outcome.iterations > 0) history_->remember(x.columns(j, 1));
    }
}

template <class T>
double OuterLoop<T>::residual_norm(const StopRule& rule, Index column) const {
    return norms_.in_norm(rule.norm, inner_.r().columns(column, 1), norms_(residuals, column));
}

template <class T>
void OuterLoop<T>::take_first_residual(MultiVectorView<const T> b, MultiVectorView<T> x) {
    // A guess of zero needs no product. To wait for a GPU or for other ranks would cost more than that saves.
    bool is_zero = !least_squares_ && inner_.backend().has_host_memory() && !inner_.ranks() &&
                   inner_.system().stored() != nullptr;
    for (Index j = 0; j < x.size.columns && is_zero; ++j) is_zero = norms_.norm(x.columns(j, 1)) == 0;
    inner_.ranks().steadily([&] {
        inner_.measure(b, norms_.slot(right_hand_sides));
        if (!is_zero) return inner_.take_residual(b, x, norms_.slot(residuals));
        inner_.dense().copy(b, inner_.r());
    });
    norms_.download();
    for (Index j = 0; j < b.size.columns && is_zero; ++j)
        norms_.sum(residuals, j) = norms_.sum(right_hand_sides, j);
    if (least_squares_) return;
    // No iteration reaches a tolerance that is relative to zero, but the solution is known: it is the guess's
    // part in the nullspace.
    for (Index j = 0; j < b.size.columns; ++j) {
        if (norms_(right_hand_sides, j) != 0 || norms_(residuals, j) == 0) continue;
        const MultiVectorView<T> column = x.columns(j, 1);
        if (singular_ && is_finite(norms_(residuals, j))) {
            inner_.nullspace()->keep(column, column);
        } else {
            inner_.dense().fill(column, T{0});
        }
        inner_.dense().fill(inner_.r().columns(j, 1), T{0});
        norms_.sum(residuals, j) = {};
    }
}

/// Rounding, or an operator that changed unseen, could make a projected guess the worse one.
template <class T>
void OuterLoop<T>::improve_guess(MultiVectorView<const T> b, MultiVectorView<T> x) {
    history_->improve(x, inner_.r(), inner_.d());
    std::array<SquareSum, most_batch_columns> before{};
    for (Index j = 0; j < b.size.columns; ++j) before[j] = norms_.sum(residuals, j);
    norms_.take_residual(b, inner_.d());
    bool all_better = true;
    for (Index j = 0; j < b.size.columns; ++j) {
        if (norms_(residuals, j) < norm_of(before[j])) {
            inner_.dense().copy(inner_.d().columns(j, 1), x.columns(j, 1));
        } else {
            all_better = false;
        }
    }
    if (all_better) return;
    norms_.take_residual(b, x);
    for (Index j = 0; j < b.size.columns; ++j) {
        if (norms_(right_hand_sides, j) == 0) norms_.sum(residuals, j) = before[j];
    }
}

/// Each group of rows is compared with its own residual at the guess.
template <class T>
MultiVectorView<const T> OuterLoop<T>::keep_first_residual() {
    const MultiVectorView<T> r = inner_.r();
    bool has_guess = false;
    for (Index j = 0; j < r.size.columns; ++j)
        has_guess = has_guess || norms_(residuals, j) != norms_(right_hand_sides, j);
    if (!has_guess || least_squares_) return {};
    inner_.dense().copy(r, first_r_.view());
    return first_r_.view();
}

/// Returns whether the column is to stop.
template <class T>
bool OuterLoop<T>::notify(const Batch& batch, Index column, Index number, double norm) const {
    const ConvergenceCheck& check = batch.checks[column];
    const Request& request = batch.request;
    const double residual = check.as_plain(norm);
    const Iteration iteration{batch.first_column + column, number, std::ldexp(residual, inner_.norm_unit()),
                              check.relative(residual), request.clock.seconds()};
    if (request.on_iteration) request.on_iteration(iteration);
    const bool gives_up = request.gives_up && request.gives_up(iteration);
    return (number > 0 && batch.rule.criterion && batch.rule.criterion(iteration)) || gives_up;
}

template <class T>
void OuterLoop<T>::iterate(const Batch& batch, const Real<T>* mask) {
    LoopMonitor monitor{.decides = static_cast<bool>(batch.rule.criterion),
                        .heeds_deadline = true,
                        .burst = batch.request.burst};
    if (batch.request.on_iteration || batch.rule.criterion || batch.request.gives_up)
        monitor.on_iteration = std::bind_front(&OuterLoop::notify, this, std::cref(batch));
    while (std::ranges::any_of(batch.checks, &ConvergenceCheck::iterates)) {
        if (Deadline::has_passed(inner_.ranks())) {
            for (ConvergenceCheck& check : batch.checks) check.end(Status::time_limit);
            return;
        }
        if (mask != nullptr) inner_.dense().weigh_rows(mask, false, inner_.r(), inner_.r());
        inner_.ranks().steadily([&] { run_round(batch, monitor); });
        conclude(batch);
    }
}

/// Leaves the residual of x in the inner solver.
template <class T>
void OuterLoop<T>::run_round(const Batch& batch, const LoopMonitor& monitor) {
    const Index columns = batch.b.size.columns;
    Loop& loop = inner_.loop();
    std::vector<Progress> start(columns);
    for (Index j = 0; j < columns; ++j) start[j] = batch.checks[j].next_round(inner_.magnitude());
    if (least_squares_) least_squares_->aim(start);
    loop.start(start, monitor);
    in_section(inner_.backend(), "iterations", [&] { inner_.run_round(inner_.r()); });
    remove_null_parts(batch);
    if (least_squares_) least_squares_->note_corrections(start);

    KrylovKernels<T>::of(inner_.backend())
        .form_trial(batch.x, loop.progress(), inner_.d(), norms_.slot(overflows));
    inner_.ranks().sum(norms_.slot(overflows), columns);
    // Damping leaves nothing of the guess in the nullspace either.
    if (inner_.operators().damped) remove_null_parts(batch);
    const bool has_own_norm = inner_.norm_weights() != nullptr && !batch.rule.scale_rows;
    in_section(inner_.backend(), "true residuals", [&] {
        inner_.take_residual(batch.b, inner_.d(), norms_.slot(residuals));
        if (has_own_norm) norms_.add_up(inner_.r(), plain_residuals);
    });
    norms_.download();
    if (batch.request.shortens_last_step && !least_squares_ && inner_.norm_weights() == nullptr &&
        batch.rule.norm == Norm::two)
        shorten_last_steps(batch);
    bool all_accepted = true;
    for (Index j = 0; j < columns; ++j) {
        ConvergenceCheck& check = batch.checks[j];
        if (!check.iterates()) continue;
        check.note(inner_.extremes(j));
        const Trial trial{has_own_norm ? norms_(plain_residuals, j) : residual_norm(batch.rule, j),
                          norms_(residuals, j), norms_.sum(overflows, j)[0] == 0,
                          inner_.residual_must_fall()};
        if (check.accepts(loop.seen()[j], trial)) {
            inner_.dense().copy(inner_.d().columns(j, 1), batch.x.columns(j, 1));
        } else {
            all_accepted = false;
        }
    }
    if (!all_accepted) inner_.take_residual(batch.b, batch.x, norms_.slot(residuals));
}

/// Keeps the corrections of least squares orthogonal to the nullspace, and so x nearest to the guess.
template <class T>
void OuterLoop<T>::remove_null_parts(const Batch& batch) {
    const auto& filter = inner_.operators().filter;
    if (!filter || !filter->may_have_nullspace()) return;
    in_section(inner_.backend(), "least norm", [&] {
        for (Index j = 0; j < batch.b.size.columns; ++j) {
            ConvergenceCheck& check = batch.checks[j];
            if (check.iterates() && !filter->remove(inner_.d().columns(j, 1), batch.rule.tolerance))
                check.outcome().warning =
                    "the rank of the matrix is not clear, so x may not be the solution nearest to the guess; "
                    "damping would make the solution unique";
        }
        inner_.prepare_operators();
    });
}

/// A limit may end a round just when an oscillating residual is at a peak. The new iterate is then replaced
/// by the point of least residual on the line from x to it.
template <class T>
void OuterLoop<T>::shorten_last_steps(const Batch& batch) {
    const DenseKernels<T>& dense = inner_.dense();
    const auto take_residuals = [&](MultiVectorView<const T> x) {
        inner_.take_residual(batch.b, x, norms_.slot(residuals));
    };
    for (Index j = 0; j < batch.b.size.columns; ++j) {
        const ConvergenceCheck& check = batch.checks[j];
        const Phase phase = inner_.loop().seen()[j].phase;
        const bool met_limit = phase == Phase::exhausted || phase == Phase::out_of_time;
        if (!check.iterates() || !met_limit || !(norms_(residuals, j) > check.outcome().final_residual))
            continue;
        // This column's first residual is no longer needed.
        const MultiVectorView<T> change = first_r_.view().columns(j, 1);
        const MultiVectorView<T> r = inner_.r().columns(j, 1);
        dense.copy(r, change);
        take_residuals(batch.x);
        dense.update(T{1}, r, T{-1}, change);
        const T length = finite_or_zero(norms_.dot(change, r) / norms_.dot(change, change));
        dense.update(T{1} - length, batch.x.columns(j, 1), length, inner_.d().columns(j, 1));
        take_residuals(inner_.d());
        norms_.download(residuals);
    }
}

template <class T>
void OuterLoop<T>::conclude(const Batch& batch) {
    for (Index j = 0; j < batch.b.size.columns; ++j) {
        ConvergenceCheck& check = batch.checks[j];
        if (!check.iterates()) continue;
        if (const auto& listener = batch.request.on_true_residual) {
            const Outcome& now = check.outcome();
            listener({batch.first_column + j, now.iterations,
                      std::ldexp(now.final_residual, inner_.norm_unit()), now.relative_residual,
                      batch.request.clock.seconds()});
        }
        if (!check.wants_assessment()) {
            check.conclude({});
            continue;
        }
        check.conclude(in_section(inner_.backend(), "convergence check", [&] { return assess(batch, j); }));
        // The sizes of a callback's rows come from products with one column.
        if (inner_.system().stored() == nullptr) inner_.prepare_products();
    }
}

HB_INSTANTIATE_NATIVE(OuterLoop);

}  // namespace hornbeam::detail
