#include "core/solver/driver.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/executor/deadline.hpp"
#include "core/instantiate.hpp"
#include "core/options/visit.hpp"
#include "core/profile/sections.hpp"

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
Driver<T>::Driver(Engine<T>& engine, const SolverOptions& options)
    : engine_(engine),
      rows_(engine.system(), !engine.is_least_squares()),
      sums_(Buffer<SquareSum>::zeros(engine.backend(), slots * Loop::most_columns)) {
    if (engine.is_least_squares()) fit_.emplace(engine, rows_);
    if (engine.nullspace() != nullptr) singular_.emplace(engine.system(), *engine.nullspace()).check(rows_);
    if (const Index length = guess_history_of(options); length > 0)
        history_.emplace(engine.system(), length, engine.nullspace());
}

template <class T>
std::vector<Verdict> Driver<T>::solve(Block<const T> b, Block<T> x, const Request& request) {
    std::vector<Verdict> verdicts;
    if (singular_) singular_->check(rows_);
    if (history_) history_->follow_matrix();
    for (Index first = 0; first < b.size.columns; first += Loop::most_columns) {
        const Index count = std::min(Loop::most_columns, b.size.columns - first);
        solve_batch(b.columns(first, count), x.columns(first, count), first, request, verdicts);
    }
    return verdicts;
}

template <class T>
void Driver<T>::solve_batch(Block<const T> b, Block<T> x, Index first_column, const Request& request,
                            std::vector<Verdict>& verdicts) {
    const Index count = b.size.columns;
    in_section(engine_.backend(), "workspace", [&] {
        engine_.configure(count, request.rule, fit_ ? fit_->column_weights(request.rule) : nullptr);
        if (!fit_) first_r_.reserve(engine_.backend(), b.size);
        rows_.reserve();
    });
    // The judges work in the engine's unit.
    const int unit = engine_.norm_unit();
    StopRule rule = request.rule;
    rule.absolute_tolerance = std::ldexp(rule.absolute_tolerance, -unit);
    if (singular_) b = singular_->project(b);
    in_section(engine_.backend(), "true residuals", [&] { take_first_residual(b, x); });
    const Block<const T> first_r = keep_first_residual();
    std::array<double, Loop::most_columns> guess_residuals{};
    for (Index j = 0; j < count; ++j) guess_residuals[j] = norm(residuals, j);
    if (history_ && !history_->empty()) improve_guess(b, x);

    std::vector<Judge> judges;
    for (Index j = 0; j < count; ++j)
        judges.emplace_back(rule, epsilon<T>, norm(right_hand_sides, j), norm(residuals, j),
                            guess_residuals[j], fit_.has_value());
    const Batch batch{b, x, first_r, first_column, judges, rule, request};
    for (Index j = 0; j < count; ++j) tell(batch, j, 0, judges[j].verdict().initial_residual);
    end_if_unsolvable(batch);
    conclude(batch);
    iterate(batch);
    for (Index j = 0; j < count; ++j) resolve_hidden_rows(batch.column(j));
    explain(batch);

    for (Index j = 0; j < count; ++j) {
        Verdict& verdict = verdicts.emplace_back(judges[j].verdict());
        verdict.initial_residual = std::ldexp(verdict.initial_residual, unit);
        verdict.final_residual = std::ldexp(verdict.final_residual, unit);
        if (history_ && verdict.converged() && verdict.iterations > 0) history_->remember(x.columns(j, 1));
    }
}

template <class T>
void Driver<T>::take_sums(Block<const T> vectors, Slot which) {
    engine_.kernels().dense->square_sums(vectors, nullptr, slot(which));
    engine_.ranks().sum(slot(which), vectors.size.columns);
}

template <class T>
void Driver<T>::take_residual(Block<const T> b, Block<const T> x) {
    engine_.ranks().steadily([&] { engine_.take_residual(b, x, slot(residuals)); });
    sums_.download(seen_);
}

template <class T>
T Driver<T>::dot(Block<const T> u, Block<const T> v) {
    auto* result = reinterpret_cast<ProductDots<T>*>(slot(overflows));
    engine_.kernels().dense->dots(u, v, result);
    engine_.ranks().sum(result, 1);
    ProductDots<T> dots{};
    engine_.backend().download(&dots, result, sizeof(dots));
    return dots[0];
}

template <class T>
void Driver<T>::take_first_residual(Block<const T> b, Block<T> x) {
    engine_.ranks().steadily([&] {
        engine_.measure(b, slot(right_hand_sides));
        engine_.take_residual(b, x, slot(residuals));
    });
    sums_.download(seen_);
    if (fit_) return;
    // No iteration reaches a tolerance that is relative to zero, but the solution is known: it is the guess's
    // part in the nullspace.
    for (Index j = 0; j < b.size.columns; ++j) {
        if (norm(right_hand_sides, j) != 0 || norm(residuals, j) == 0) continue;
        const Block<T> column = x.columns(j, 1);
        if (singular_ && is_finite(norm(residuals, j))) {
            engine_.nullspace()->keep(column, column);
        } else {
            engine_.kernels().dense->fill(column, T{0});
        }
        engine_.kernels().dense->fill(engine_.r().columns(j, 1), T{0});
        seen_[residuals * Loop::most_columns + j] = {};
    }
}

/// Rounding, or an operator that changed unseen, could make a projected guess the worse one.
template <class T>
void Driver<T>::improve_guess(Block<const T> b, Block<T> x) {
    history_->improve(x, engine_.r(), engine_.d());
    const auto before = seen_;
    take_residual(b, engine_.d());
    bool all_better = true;
    for (Index j = 0; j < b.size.columns; ++j) {
        if (norm(residuals, j) < norm_of(before[residuals * Loop::most_columns + j])) {
            engine_.kernels().dense->copy(engine_.d().columns(j, 1), x.columns(j, 1));
        } else {
            all_better = false;
        }
    }
    if (all_better) return;
    take_residual(b, x);
    for (Index j = 0; j < b.size.columns; ++j) {
        if (norm(right_hand_sides, j) == 0)
            seen_[residuals * Loop::most_columns + j] = before[residuals * Loop::most_columns + j];
    }
}

/// Each group of rows is compared with its own residual at the guess.
template <class T>
Block<const T> Driver<T>::keep_first_residual() {
    const Block<T> r = engine_.r();
    bool has_guess = false;
    for (Index j = 0; j < r.size.columns; ++j)
        has_guess = has_guess || norm(residuals, j) != norm(right_hand_sides, j);
    if (!has_guess || fit_) return {};
    engine_.kernels().dense->copy(r, first_r_.block());
    return first_r_.block();
}

template <class T>
void Driver<T>::end_if_unsolvable(const Batch& batch) {
    for (Index j = 0; j < batch.b.size.columns && !fit_; ++j) {
        Judge& judge = batch.judges[j];
        // A projection leaves its rounding in every row.
        const double negligible =
            std::max(batch.rule.absolute_tolerance, singular_ ? epsilon<T> * judge.rhs_norm() : 0);
        const auto row =
            judge.done() ? std::nullopt : engine_.system().find_empty_row(batch.b.column(j), negligible);
        if (!row) continue;
        judge.end(Status::breakdown);
        judge.verdict().is_hopeless = true;
        judge.verdict().message = fmt::format(
            "{} of the matrix is all zeros, and b is not zero there, so there is no solution; check the "
            "assembly, or "
            "use Lsmr for the least squares",
            *row);
    }
}

/// Returns whether the column is to stop.
template <class T>
bool Driver<T>::tell(const Batch& batch, Index column, Index number, double norm) const {
    const Judge& judge = batch.judges[column];
    const Request& request = batch.request;
    const double residual = judge.as_plain(norm);
    const Iteration iteration{batch.first_column + column, number, std::ldexp(residual, engine_.norm_unit()),
                              judge.relative(residual), request.clock.seconds()};
    if (request.on_iteration) request.on_iteration(iteration);
    const bool gives_up = request.gives_up && request.gives_up(iteration);
    return (number > 0 && batch.rule.criterion && batch.rule.criterion(iteration)) || gives_up;
}

template <class T>
void Driver<T>::iterate(const Batch& batch, const Real<T>* mask) {
    Watch watch{.decides = static_cast<bool>(batch.rule.criterion),
                .heeds_deadline = true,
                .burst = batch.request.burst};
    if (batch.request.on_iteration || batch.rule.criterion || batch.request.gives_up)
        watch.on_iteration = std::bind_front(&Driver::tell, this, std::cref(batch));
    while (std::ranges::any_of(batch.judges, &Judge::iterates)) {
        if (Deadline::has_passed(engine_.ranks())) {
            for (Judge& judge : batch.judges) judge.end(Status::time_limit);
            return;
        }
        if (mask != nullptr) engine_.kernels().dense->weigh_rows(mask, false, engine_.r(), engine_.r());
        engine_.ranks().steadily([&] { run_round(batch, watch); });
        conclude(batch);
    }
}

/// Leaves the residual of x in the engine.
template <class T>
void Driver<T>::run_round(const Batch& batch, const Watch& watch) {
    const Index columns = batch.b.size.columns;
    Loop& loop = engine_.loop();
    std::vector<Progress> start(columns);
    for (Index j = 0; j < columns; ++j) {
        start[j] = batch.judges[j].next_round(engine_.magnitude());
        if (fit_) fit_->aim(start[j], j);
    }
    loop.start(start, watch);
    in_section(engine_.backend(), "iterations", [&] { engine_.run_round(engine_.r()); });

    engine_.kernels().solver->form_trial(batch.x, loop.progress(), engine_.d(), slot(overflows));
    engine_.ranks().sum(slot(overflows), columns);
    const bool has_own_norm = engine_.norm_weights() != nullptr && !batch.rule.scale_rows;
    in_section(engine_.backend(), "true residuals", [&] {
        engine_.take_residual(batch.b, engine_.d(), slot(residuals));
        if (has_own_norm) take_sums(engine_.r(), plain_residuals);
    });
    sums_.download(seen_);
    if (batch.request.shortens_last_step && !fit_ && engine_.norm_weights() == nullptr)
        shorten_last_steps(batch);
    bool all_accepted = true;
    for (Index j = 0; j < columns; ++j) {
        Judge& judge = batch.judges[j];
        if (!judge.iterates()) continue;
        judge.note(engine_.extremes(j));
        const Trial trial{norm(has_own_norm ? plain_residuals : residuals, j), norm(residuals, j),
                          seen(overflows, j)[0] == 0, engine_.traits().minimises_residual};
        if (judge.accepts(loop.seen()[j], trial)) {
            engine_.kernels().dense->copy(engine_.d().columns(j, 1), batch.x.columns(j, 1));
        } else {
            all_accepted = false;
        }
    }
    if (!all_accepted) engine_.take_residual(batch.b, batch.x, slot(residuals));
}

/// A limit may fall on a peak of a residual that swings. The trial then gives way to the point of least
/// residual on the line from x to it.
template <class T>
void Driver<T>::shorten_last_steps(const Batch& batch) {
    const DenseKernels<T>& dense = *engine_.kernels().dense;
    const auto take_residuals = [&](Block<const T> x) { engine_.take_residual(batch.b, x, slot(residuals)); };
    for (Index j = 0; j < batch.b.size.columns; ++j) {
        const Judge& judge = batch.judges[j];
        const Phase phase = engine_.loop().seen()[j].phase;
        const bool met_limit = phase == Phase::exhausted || phase == Phase::out_of_time;
        if (!judge.iterates() || !met_limit || !(norm(residuals, j) > judge.verdict().final_residual))
            continue;
        // This column's first residual is no longer needed.
        const Block<T> change = first_r_.block().columns(j, 1);
        const Block<T> r = engine_.r().columns(j, 1);
        dense.copy(r, change);
        take_residuals(batch.x);
        dense.update(T{1}, r, T{-1}, change);
        const T length = finite_or_zero(dot(change, r) / dot(change, change));
        dense.update(T{1} - length, batch.x.columns(j, 1), length, engine_.d().columns(j, 1));
        take_residuals(engine_.d());
        sums_.download(std::span(seen_).subspan(residuals * Loop::most_columns, Loop::most_columns),
                       residuals * Loop::most_columns);
    }
}

template <class T>
void Driver<T>::conclude(const Batch& batch) {
    for (Index j = 0; j < batch.b.size.columns; ++j) {
        Judge& judge = batch.judges[j];
        if (!judge.iterates()) continue;
        if (!judge.wants_assessment()) {
            judge.conclude({});
            continue;
        }
        judge.conclude(in_section(engine_.backend(), "convergence check", [&] { return assess(batch, j); }));
        // The sizes of a callback's rows come from products with one column.
        if (engine_.system().stored() == nullptr) engine_.prepare_products();
    }
}

template <class T>
Assessment Driver<T>::assess(const Batch& batch, Index column) {
    const Judge& judge = batch.judges[column];
    const StopRule& rule = batch.rule;
    const Batch own = batch.column(column);
    const Block<const T> r = engine_.r().columns(column, 1);
    // Between rounds, the correction's vector is free.
    Real<T>* room = fit_ ? nullptr : reinterpret_cast<Real<T>*>(engine_.d().data);
    const Iterate<T> iterate{own.b.data,       own.x.data, r.data,
                             own.first_r.data, room,       singular_ ? singular_->part_of(r) : nullptr};
    if (fit_) return fit_->assess(iterate, column, rule, judge.is_at_guess(), judge.reached_rounds());
    if (judge.rhs_norm() == 0) return {};

    const double base = rule.base(judge.rhs_norm(), judge.verdict().initial_residual);
    const RowDemand demand{rule.tolerance * (base / judge.rhs_norm()), rule.absolute_tolerance,
                           !rule.is_strict, judge.rhs_norm(),
                           judge.is_at_guess() && judge.verdict().final_residual > judge.threshold()};
    // A norm that the caller names is the whole test.
    Assessment assessment = rule.scale_rows
                                ? Assessment{.floor = rows_.floor_in(engine_.norm_weights(), iterate)}
                                : rows_.assess(iterate, demand);
    // Where x has grown along a null vector, only the part of b that stays in r does any work on it.
    const Verdict& verdict = judge.verdict();
    if (verdict.final_residual > judge.threshold() && verdict.relative_residual > rule.tolerance &&
        !singular_) {
        const double work = modulus(dot(own.x, own.b));
        take_sums(own.x, overflows);
        assessment.may_be_singular =
            work / norm_of(sums_.read(overflows * Loop::most_columns)) <= 8 * verdict.final_residual;
    }
    return assessment;
}

/// Goes on with a column whose plain norm has passed, in norms that weigh each group of rows by its own size.
template <class T>
void Driver<T>::resolve_hidden_rows(const Batch& single) {
    Judge& judge = single.judges[0];
    if (!judge.needs_weights()) return;
    engine_.configure(1, single.rule);
    take_residual(single.b, single.x);
    static_cast<void>(assess(single, 0));
    while (judge.needs_weights()) {
        const auto norm_for_all = rows_.norm_that_shows_all(judge.threshold());
        in_section(engine_.backend(), "workspace",
                   [&] { engine_.configure(1, single.rule, norm_for_all.weights); });
        take_residual(single.b, single.x);
        judge.change_norm(norm(residuals, 0), norm_for_all.goal);
        iterate(single, norm_for_all.mask);
    }
}

template <class T>
bool Driver<T>::solves_adjoint_too(Block<const T> b, Block<const T> x, const StopRule& rule) {
    // For a random v, (A v)ᴴx − vᴴ(A x) is about as large as Aᴴx − A x. The weights let no row hide.
    constexpr Index probes = 4;
    constexpr double slack = 32;
    const DenseKernels<T>& dense = *engine_.kernels().dense;
    engine_.configure(1, rule);
    if (singular_) b = singular_->project(b);
    take_residual(b, x);
    const Assessment found =
        rows_.assess({b.data, x.data, engine_.r().data, nullptr}, {.tolerance = rule.tolerance});
    const auto weighted = rows_.norm_that_shows_all(rule.tolerance * found.load);
    Operator<T>& matrix = *engine_.system().product();
    const Block<T> v = engine_.d();
    const Block<T> image = engine_.r();
    bool agrees = true;
    engine_.ranks().steadily([&] {
        for (Index probe = 0; probe < probes && agrees; ++probe) {
            dense.fill_with_noise(v, engine_.ranks().seed(probe), 0);
            dense.weigh_rows(weighted.weights, false, v, v);
            matrix.apply(v, image);
            const T mirrored = dot(image, x);
            matrix.apply(x, image);
            agrees = modulus(mirrored - dot(v, image)) <= slack * weighted.goal;
        }
    });
    return agrees;
}

template <class T>
void Driver<T>::explain(const Batch& batch) {
    for (Index j = 0; j < batch.b.size.columns; ++j) {
        Verdict& verdict = batch.judges[j].verdict();
        if (singular_) verdict.nullspace_share = singular_->removed_share(j);
        if (verdict.nullspace_share > std::max<double>(batch.rule.tolerance, 64 * epsilon<T>)) {
            verdict.warning =
                fmt::format("b is inconsistent: {:.2g} of its norm lies in the nullspace, and was removed",
                            verdict.nullspace_share);
        }
        if (verdict.converged() || verdict.is_hopeless) continue;
        Diagnosis diagnosis{.max_iterations = batch.rule.max_iterations, .needed = engine_.traits().matrix};
        if (verdict.status == Status::non_finite) {
            take_sums(batch.x.columns(j, 1), residuals);
            sums_.download(seen_);
            diagnosis.rhs_not_finite = !is_finite(batch.judges[j].rhs_norm());
            diagnosis.guess_not_finite = !is_finite(norm(residuals, 0));
        } else if (verdict.status != Status::stopped && verdict.status != Status::time_limit) {
            const bool needs_symmetry = diagnosis.needed != MatrixKind::square && !fit_;
            diagnosis.not_symmetric = needs_symmetry && !matrix_is_symmetric();
            diagnosis.doubts_nullspace = singular_.has_value();
        }
        verdict.message = message_for(verdict, diagnosis);
    }
}

template <class T>
bool Driver<T>::matrix_is_symmetric() {
    System<T>& system = engine_.system();
    if (system.stored() != nullptr && symmetry_ && symmetry_->first == system.version())
        return symmetry_->second;
    // The overflow counts are spent, and their place holds two results of any type.
    static_assert(2 * sizeof(ProductDots<T>) <= Loop::most_columns * sizeof(SquareSum));
    auto* results = reinterpret_cast<ProductDots<T>*>(slot(overflows));
    Symmetries found{};
    engine_.ranks().steadily([&] { found = system.probe_symmetry(engine_.d(), engine_.r(), results); });
    symmetry_ = {system.version(),
                 engine_.traits().matrix == MatrixKind::symmetric ? found.symmetric : found.hermitian};
    return symmetry_->second;
}

HB_INSTANTIATE_NATIVE(Driver);

}  // namespace hornbeam::detail
