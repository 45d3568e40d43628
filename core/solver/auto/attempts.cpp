#include "core/solver/auto/attempts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/runtime/deadline.hpp"

namespace hornbeam::detail {

Attempts::Attempts(const Request& request, Index columns, double rounding)
    : request_(request), rounding_(rounding), columns_(columns) {}

Iteration Attempts::counted_on(Iteration iteration) const {
    iteration.number += columns_[iteration.column].spent;
    return iteration;
}

Request Attempts::next(std::optional<Patience> patience) {
    patience_ = std::move(patience);
    lost_to_rival_ = false;
    Request request = request_;
    request.rule.max_iterations = iterations_left();
    if (request.on_iteration) {
        request.on_iteration = [this](const Iteration& iteration) {
            if (iteration.number > 0 || last_.empty()) request_.on_iteration(counted_on(iteration));
        };
    }
    if (request.on_true_residual) {
        request.on_true_residual = [this](const Iteration& iteration) {
            request_.on_true_residual(counted_on(iteration));
        };
    }
    if (request.rule.criterion) {
        request.rule.criterion = [this](const Iteration& iteration) {
            return columns_[iteration.column].stopped_by_caller =
                       request_.rule.criterion(counted_on(iteration));
        };
    }
    // A recorded loop returns to the host as soon as the method could be found too slow.
    if (patience_) request.burst = std::min<Index>(patience_->iteration_budget / 5 + 1, 48);
    request.shortens_last_step = true;
    request.gives_up = [this](const Iteration& iteration) { return is_too_slow(iteration); };
    return request;
}

/// A method is too slow if the share of the needed digits that it has gained is below the share of its budget
/// that it has spent. The first fifth of the budget does not count, since many methods begin slowly.
bool Attempts::is_too_slow(const Iteration& iteration) {
    Column& column = columns_[iteration.column];
    const double norm = iteration.residual_norm;
    if (iteration.number == 0) {
        column.peak = column.least_since_peak = column.best = norm;
        column.goal = std::max(request_.rule.threshold(norm / iteration.relative_residual, norm, norm),
                               16 * rounding_ * norm);
        column.norms.assign(1, norm);
        return false;
    }
    column.best = std::min(column.best, norm);
    if (!patience_) return false;
    column.norms.push_back(norm);
    lost_to_rival_ = lost_to_rival_ || falls_behind_rival(column);
    if (lost_to_rival_) return true;
    // A method that was well on its way has diverged.
    if (column.best < 1e-3 * column.norms[0] && norm > 1e5 * column.best) return true;
    // CG's residual often rises far before it falls.
    column.least_since_peak = norm > column.peak ? norm : std::min(column.least_since_peak, norm);
    column.peak = std::max(column.peak, norm);
    const double gained =
        std::log(column.peak / column.least_since_peak) / std::log(column.peak / column.goal);
    const double due =
        static_cast<double>(iteration.number) / static_cast<double>(patience_->iteration_budget) - 0.2;
    return std::clamp(gained, 0.0, 1.0) < due;
}

/// The time that is spent is gone either way, so the rival must beat the iterations that are still to come,
/// at the rate of the later half of those so far.
bool Attempts::falls_behind_rival(const Column& column) const {
    constexpr std::size_t least_steps = 12;
    const std::size_t steps = column.norms.size() - 1;
    const auto done = static_cast<double>(steps);
    // Many methods begin slowly, so each gets a sixth of the rival's time.
    if (steps < least_steps || steps % (steps / 32 + 1) != 0 || !patience_->has_quicker_rival(6 * done))
        return false;
    // A residual may swing, so a stretch counts by its lowest.
    const auto lowest_before = [&](std::size_t end) {
        return std::ranges::min(std::span(column.norms).subspan(end / 2 + 1, end - end / 2));
    };
    const double now = lowest_before(steps);
    const double rate = std::log(lowest_before(steps / 2) / now) / (done / 2);
    const double to_come = rate > 0 ? std::log(now / column.goal) / rate : largest<float>;
    // A method that is always about to finish gets twice the rival's time.
    return patience_->has_quicker_rival(std::max(to_come, done / 2));
}

std::vector<Outcome> Attempts::close(std::vector<Outcome> results) {
    last_ = results;
    for (std::size_t j = 0; j < results.size(); ++j) {
        Column& column = columns_[j];
        Outcome& result = results[j];
        result.iterations = column.spent += result.iterations;
        result.initial_residual = column.initial_residual.value_or(result.initial_residual);
        column.initial_residual = result.initial_residual;
        const bool given_up = result.status == Status::stopped && !column.stopped_by_caller;
        if (result.has_no_solution) {
            if (given_up) result.status = Status::stagnated;
        } else if (result.status == Status::max_iterations || (given_up && iterations_left() == 0)) {
            result.status = Status::max_iterations;
            result.indefinite = false;
            result.message = message_for(result, {.max_iterations = request_.rule.max_iterations});
        } else if (given_up) {
            result.status = Status::stagnated;
            result.message = met_rounding() ? rounding_message
                                            : "the residual falls too slowly; use a stronger preconditioner";
        }
    }
    return results;
}

Index Attempts::iterations_left() const {
    Index spent = 0;
    for (const Column& column : columns_) spent = std::max(spent, column.spent);
    return std::max<Index>(request_.rule.max_iterations - spent, 0);
}

bool Attempts::another_may_help() const {
    if (iterations_left() == 0 || Deadline::has_passed(request_.ranks)) return false;
    bool hope = false;
    for (std::size_t j = 0; j < last_.size(); ++j) {
        if (columns_[j].stopped_by_caller) return false;
        hope =
            hope || (!last_[j].converged() && !last_[j].is_hopeless && is_finite(last_[j].initial_residual));
    }
    return hope;
}

bool Attempts::was_given_up() const {
    return std::ranges::any_of(last_, [](const Outcome& result) { return result.status == Status::stopped; });
}

bool Attempts::met_rounding() const {
    for (std::size_t j = 0; j < last_.size(); ++j) {
        const bool reached =
            columns_[j].best <= columns_[j].goal && !last_[j].hides_rows && !last_[j].b_has_vanished;
        if (!last_[j].converged() && !(reached && last_[j].relative_residual <= 100 * std::sqrt(rounding_)))
            return false;
    }
    return true;
}

bool Attempts::found_no_solution() const {
    return std::ranges::all_of(
        last_, [](const Outcome& result) { return result.converged() || result.has_no_solution; });
}

bool Attempts::converged() const { return std::ranges::all_of(last_, &Outcome::converged); }

double Attempts::relative_residual() const {
    double worst = 0;
    for (const Outcome& result : last_)
        worst = std::max(worst, is_finite(result.relative_residual) && !result.b_has_vanished
                                    ? result.relative_residual
                                    : largest<double>);
    return worst;
}

Index Attempts::iterations() const { return std::ranges::max(last_, {}, &Outcome::iterations).iterations; }

std::string Attempts::outcome() const {
    const auto failure = std::ranges::find_if_not(last_, &Outcome::converged);
    const Status status = failure == last_.end() ? Status::converged : failure->status;
    return fmt::format("{} at a relative residual of {:.2g}",
                       status == Status::stopped ? "too slow" : to_string(status), relative_residual());
}

}  // namespace hornbeam::detail
