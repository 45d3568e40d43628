#include "core/solver/convergence/convergence_check.hpp"

#include <algorithm>

namespace hornbeam::detail {
namespace {

/// Once the rounding floor is this fraction of ‖b‖, a small residual proves nothing.
constexpr double vanishing_share = 0.1;
/// Each change of norm can gain a full precision's worth of digits, so no system needs more changes than
/// this.
constexpr int most_changes_of_norm = 24;

/// A round must bring the residual below `gain` times the best so far. After `rounds` misses in a row, the
/// solve stagnates.
struct Patience {
    double gain;
    int rounds;
};

Patience patience_after(Phase phase) {
    if (phase == Phase::reached) return {0.9, 3};
    if (phase == Phase::breakdown) return {0.999, 2};
    return {1 - 1e-5, 5};
}

}  // namespace

ConvergenceCheck::ConvergenceCheck(const StopRule& rule, double rounding, double rhs_norm, double residual,
                                   double round_residual, double guess_residual, bool is_least_squares)
    : rule_(rule),
      rounding_(rounding),
      rhs_norm_(rhs_norm),
      threshold_(rule.threshold(rhs_norm, residual, guess_residual)),
      is_least_squares_(is_least_squares),
      goal_(threshold_),
      norm_(round_residual),
      ceiling_(round_residual / rounding),
      best_(round_residual) {
    outcome_.initial_residual = outcome_.final_residual = residual;
    outcome_.relative_residual = relative(residual);
    if (!is_finite(residual) || !is_finite(rhs_norm)) end(Status::non_finite);
    if (rule.max_iterations == 0) fail(Status::max_iterations);
}

double ConvergenceCheck::relative(double residual) const {
    return residual == 0 ? 0 : residual / (rhs_norm_ == 0 ? outcome_.initial_residual : rhs_norm_);
}

double ConvergenceCheck::as_plain(double norm) const {
    return (changes_of_norm_ == 0 && rule_.norm == Norm::two) || norm == 0
               ? norm
               : norm / norm_ * outcome_.final_residual;
}

void ConvergenceCheck::end(Status status) {
    if (!done()) outcome_.status = status;
    state_ = State::done;
}

void ConvergenceCheck::reopen() {
    best_ = norm_ = outcome_.final_residual;
    goal_ = threshold_ = guess_reduction * norm_;
    ceiling_ = norm_ / rounding_;
    last_phase_ = Phase::idle;
    failure_.reset();
    idle_rounds_ = reached_rounds_ = changes_of_norm_ = 0;
    state_ = State::iterating;
}

void ConvergenceCheck::fail(Status status) { failure_ = failure_.value_or(status); }

void ConvergenceCheck::note(const std::optional<Extremes>& seen) {
    // After a change of norm, the method may be working on a rescaled matrix.
    if (!seen || changes_of_norm_ > 0) return;
    const Extremes sizes = seen->smallest > 0 ? *seen : Extremes{-seen->largest, -seen->smallest};
    const Extremes known = spectrum_.value_or(sizes);
    spectrum_ = {std::min(known.smallest, sizes.smallest), std::max(known.largest, sizes.largest)};
    outcome_.condition_estimate = spectrum_->largest / spectrum_->smallest;
}

Progress ConvergenceCheck::next_round(int magnitude) const {
    Progress progress{};
    progress.iteration = progress.first_iteration = outcome_.iterations;
    if (!iterates()) return progress;
    progress.phase = Phase::running;
    progress.exponent = round_exponent(norm_, magnitude);
    progress.norm = std::ldexp(norm_, progress.exponent);
    // The methods know only the 2-norm, so the residual is taken to keep its shape.
    const double goal = rule_.norm == Norm::two ? goal_ : goal_ / outcome_.final_residual * norm_;
    // If an earlier round reached its target but the true residual did not, aim lower. Never aim below
    // epsilon times the norm, where the recurrence is meaningless.
    progress.target = std::max(std::ldexp(goal, progress.exponent) * (reached_rounds_ > 0 ? 0.5 : 1),
                               progress.norm * rounding_);
    progress.ceiling = std::ldexp(ceiling_, progress.exponent);
    progress.last_iteration = rule_.max_iterations;
    return progress;
}

bool ConvergenceCheck::accepts(const Progress& progress, const Trial& trial) {
    const bool moved = progress.iteration > outcome_.iterations;
    outcome_.iterations = progress.iteration;
    outcome_.indefinite = outcome_.indefinite || progress.indefinite;
    last_phase_ = progress.phase;
    has_drifted_ = trial.round_residual > 1.5 * std::ldexp(progress.norm, -progress.exponent);
    if (progress.phase == Phase::reached) ++reached_rounds_;
    outcome_.recurrence_reached = reached_rounds_ > 0;
    if (!trial.finite || !is_finite(trial.residual)) {
        fail(Status::non_finite);
        return false;
    }
    // Reject a trial that is clearly worse, and end the solve, since another round would repeat this one. The
    // factor 4 allows for noise near the rounding floor. This also protects an x whose plain norm has already
    // passed.
    if ((trial.is_least_residual || changes_of_norm_ > 0) && !(trial.round_residual <= 4 * norm_)) {
        outcome_.went_uphill = changes_of_norm_ == 0 && trial.residual > std::sqrt(rounding_) * rhs_norm_;
        if (changes_of_norm_ > 0) check_progress(progress, false);
        fail(Status::stagnated);
        return false;
    }
    norm_ = trial.round_residual;
    outcome_.final_residual = trial.residual;
    outcome_.relative_residual = relative(trial.residual);
    check_progress(progress, moved);
    return true;
}

void ConvergenceCheck::check_progress(const Progress& progress, bool moved) {
    if (progress.phase == Phase::non_finite) fail(Status::non_finite);
    if (progress.phase == Phase::stopped) fail(Status::stopped);
    if (progress.phase == Phase::diverged) fail(Status::diverged);
    if (progress.phase == Phase::out_of_time) fail(Status::time_limit);
    if (progress.iteration >= rule_.max_iterations) fail(Status::max_iterations);

    const Patience patience = patience_after(progress.phase);
    if (norm_ < patience.gain * best_) {
        best_ = norm_;
        idle_rounds_ = 0;
    } else if (++idle_rounds_ >= patience.rounds || !moved) {
        fail(progress.phase == Phase::breakdown ? Status::breakdown : Status::stagnated);
    }
    if (changes_of_norm_ >= most_changes_of_norm && progress.phase != Phase::restart) fail(Status::stagnated);
}

/// Whether the method itself can do no better, as opposed to a limit that ended it.
bool ConvergenceCheck::has_stalled() const {
    return failure_ && failure_ != Status::max_iterations && failure_ != Status::time_limit &&
           failure_ != Status::stopped;
}

/// Whether a residual at the rounding floor counts as converged. It does under the default tolerance,
/// provided that it is far below ‖b‖.
bool ConvergenceCheck::floor_suffices() const {
    if (is_least_squares_) return rule_.tolerance >= rounding_;
    return !rule_.is_strict && outcome_.relative_residual <= std::pow(rounding_, 0.25);
}

bool ConvergenceCheck::wants_assessment() const {
    if (done()) return false;
    if (is_least_squares_) return true;
    if (changes_of_norm_ > 0) return norm_ <= goal_ || last_phase_ != Phase::restart || failure_;
    if (outcome_.final_residual <= threshold_) return true;
    if (!floor_suffices()) return false;
    // A guess is assessed only if its residual is within the rounding of b. The floor of a stiff matrix is
    // higher, and a smooth residual below it can still mean a real change in x.
    if (is_at_guess()) return outcome_.relative_residual <= 4 * rounding_;
    return last_phase_ == Phase::reached || has_stalled() || (failure_ && has_drifted_);
}

bool ConvergenceCheck::norm_passes(const Assessment& assessment) const {
    const double residual = outcome_.final_residual;
    if (residual <= threshold_) return true;
    if (!floor_suffices() || assessment.may_be_singular) return false;
    if (is_at_guess() && !is_least_squares_) return assessment.is_exact;
    return residual <= assessment.floor * (has_stalled() ? stalled_floors : 1);
}

void ConvergenceCheck::conclude(const std::optional<Assessment>& assessment) {
    if (done()) return;
    if (assessment) {
        const bool passes = norm_passes(*assessment);
        outcome_.b_has_vanished = !is_least_squares_ && rhs_norm_ > 0 &&
                                  assessment->floor >= vanishing_share * rhs_norm_ &&
                                  assessment->floor > rule_.absolute_tolerance;
        if (passes && outcome_.b_has_vanished) return end(Status::stagnated);
        const bool rows_pass = (has_stalled() ? assessment->loose_excess : assessment->excess) <= 1 ||
                               outcome_.final_residual <= rule_.absolute_tolerance;
        outcome_.hides_rows = passes && !rows_pass;
        if (passes && rows_pass) return end(Status::converged);
        if (!is_least_squares_ && (passes || changes_of_norm_ > 0)) {
            // A method that stalled in the plain norm may still progress in one that gives the small rows
            // more weight.
            if (has_stalled() && changes_of_norm_ == 0 && outcome_.iterations < rule_.max_iterations)
                failure_.reset();
            state_ = State::needs_weights;
        } else if (floor_suffices() && (is_least_squares_ || !is_at_guess())) {
            goal_ = std::max(threshold_, assessment->floor / 8);
        }
    }
    if (failure_) end(*failure_);
}

void ConvergenceCheck::change_norm(double norm, double goal) {
    if (changes_of_norm_++ == 0) idle_rounds_ = 0;
    best_ = norm_ = norm;
    goal_ = std::min(goal, norm) / 2;
    // Small rows may rise by far more than their own size while the large ones settle.
    ceiling_ = largest<double>;
    state_ = State::iterating;
}

}  // namespace hornbeam::detail
