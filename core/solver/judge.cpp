#include "core/solver/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hornbeam::detail {
namespace {

/// What a round must gain on the best residual, and how many rounds in a row may fail to.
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

std::string iteration_limit_message(Index limit) {
    return fmt::format(
        "the limit of {} iterations was reached; raise max_iterations, or use a stronger preconditioner",
        limit);
}

Judge::Judge(const StopRule& rule, double rounding, double rhs_norm, double residual)
    : rule_(rule),
      rounding_(rounding),
      rhs_norm_(rhs_norm),
      threshold_(std::max(
          rule.absolute_tolerance,
          rule.tolerance * (rule.relative_to == RelativeTo::initial_residual ? residual : rhs_norm))),
      best_(residual) {
    result_.initial_residual = residual;
    if (!passes(residual) && rule.max_iterations == 0) end(Status::max_iterations);
}

/// Notes a true residual, and returns whether that ends the solve.
bool Judge::passes(double residual) {
    result_.final_residual = residual;
    result_.relative_residual = relative(residual);
    if (!is_finite(residual) || !is_finite(rhs_norm_)) {
        end(Status::non_finite);
    } else if (residual <= threshold_) {
        end(Status::converged);
    }
    return done_;
}

void Judge::end(Status status) {
    if (!done_) result_.status = status;
    done_ = true;
}

void Judge::note(const std::optional<Extremes>& seen) {
    if (!seen) return;
    const Extremes sizes = seen->smallest > 0 ? *seen : Extremes{-seen->largest, -seen->smallest};
    const Extremes known = spectrum_.value_or(sizes);
    spectrum_ = {std::min(known.smallest, sizes.smallest), std::max(known.largest, sizes.largest)};
    result_.condition_estimate = spectrum_->largest / spectrum_->smallest;
}

Progress Judge::next_round(int magnitude) const {
    Progress progress{};
    progress.iteration = progress.first_iteration = result_.iterations;
    if (done_) return progress;
    const double residual = result_.final_residual;
    progress.phase = Phase::running;
    progress.exponent = round_exponent(residual, magnitude);
    progress.norm = std::ldexp(residual, progress.exponent);
    // A recurrence that has drifted once must aim lower. One that has fallen by all its digits says nothing.
    progress.target = std::max(std::ldexp(threshold_, progress.exponent) * (recurrence_reached_ ? 0.5 : 1),
                               progress.norm * rounding_);
    progress.ceiling = std::ldexp(result_.initial_residual, progress.exponent) / rounding_;
    progress.last_iteration = rule_.max_iterations;
    return progress;
}

bool Judge::accepts(const Progress& progress, const Trial& trial) {
    if (done_) return false;
    const bool moved = progress.iteration > result_.iterations;
    result_.iterations = progress.iteration;
    indefinite_ = indefinite_ || progress.indefinite;
    recurrence_reached_ = recurrence_reached_ || progress.phase == Phase::reached;
    if (!trial.finite || !is_finite(trial.residual)) {
        end(Status::non_finite);
        return false;
    }
    // The same round would come again, so the solve ends with the better x. Near the rounding floor, a little
    // worse is only noise.
    if (trial.is_least_residual && trial.residual > 4 * result_.final_residual) {
        went_uphill_ = trial.residual > std::sqrt(rounding_) * rhs_norm_;
        end(Status::stagnated);
        return false;
    }
    if (!passes(trial.residual)) judge_progress(progress, moved);
    return true;
}

void Judge::judge_progress(const Progress& progress, bool moved) {
    const double residual = result_.final_residual;
    if (progress.phase == Phase::non_finite) end(Status::non_finite);
    if (progress.phase == Phase::stopped) end(Status::stopped);
    if (progress.phase == Phase::diverged) end(Status::diverged);
    if (progress.phase == Phase::out_of_time) end(Status::time_limit);
    if (progress.iteration >= rule_.max_iterations) end(Status::max_iterations);

    const Patience patience = patience_after(progress.phase);
    if (residual < patience.gain * best_) {
        best_ = residual;
        idle_rounds_ = 0;
    } else if (++idle_rounds_ >= patience.rounds || !moved) {
        end(progress.phase == Phase::breakdown ? Status::breakdown : Status::stagnated);
    }
}

void Judge::check_scaled(double scaled_residual, double scaled_rhs_norm, int magnitude) {
    if (!result_.converged() || scaled_residual == 0) return;
    const double asked = std::max(threshold_ / rhs_norm_, rounding_);
    const double scaled = scaled_residual / scaled_rhs_norm;
    // Coefficients that jump may part the two by some orders of magnitude, but only penalties by so many.
    const bool worlds_apart = scaled > result_.relative_residual / std::sqrt(rounding_);
    // A method may also leave both of a like size, where b lies in rows that dwarf the typical one.
    const bool b_is_penalised = std::ldexp(rhs_norm_, -magnitude) * rounding_ > scaled_rhs_norm;
    if (scaled > 100 * asked && (worlds_apart || b_is_penalised || scaled > std::sqrt(asked))) {
        result_.warning = fmt::format(
            "with each row divided by its largest entry, the relative residual is {:.2g}: large rows, such "
            "as penalty "
            "rows, hide the others and x may be wrong; set stop.scale_rows",
            scaled);
    }
}

void Judge::explain(const Diagnosis& diagnosis) {
    if (result_.converged()) return;
    result_.message = cause(diagnosis);
    const bool indefinite = indefinite_ && result_.status != Status::stopped;
    if (diagnosis.not_symmetric) {
        result_.message = fmt::format(
            "the matrix is not symmetric ({}), which this method needs; use GMRES or BiCGSTAB",
            diagnosis.needed == MatrixKind::symmetric ? "equal to its transpose" : "or Hermitian");
    } else if (indefinite && diagnosis.needed == MatrixKind::hermitian) {
        result_.message =
            "the preconditioner is not definite, which this method needs; choose another, or use GMRES";
    } else if (indefinite) {
        result_.message =
            "the matrix or the preconditioner is not definite, which this method needs; use MINRES or "
            "GMRES, or if the matrix is singular, declare its nullspace";
    }
    if (diagnosis.doubts_nullspace)
        result_.message += "; check too that nullspace spans what the matrix and its adjoint both annihilate";
}

std::string Judge::cause(const Diagnosis& diagnosis) const {
    switch (result_.status) {
        case Status::max_iterations:
            return iteration_limit_message(rule_.max_iterations);
        case Status::time_limit:
            return "the time ran out; raise time_limit, or call solve again to go on from this x";
        case Status::stagnated:
            if (went_uphill_) {
                return "a cycle raised the true residual, and was undone; check that the matrix is not "
                       "singular with an "
                       "inconsistent b, and if the preconditioner varies, set flexible";
            }
            return recurrence_reached_
                       ? rounding_message
                       : "the residual has stopped falling; use a stronger preconditioner (or, for GMRES, a "
                         "longer restart), and check that the matrix is not singular";
        case Status::breakdown:
            return "the method met a zero divisor, and starting again did not help; try another method or a "
                   "preconditioner, and check that the matrix is not singular or badly scaled";
        case Status::diverged:
            return "the residual grew without bound; use GMRES or another preconditioner, and check that the "
                   "matrix is not singular with an inconsistent b";
        case Status::stopped:
            return "the criterion ended the solve; call solve again to go on from this x";
        default:
            break;
    }
    if (!is_finite(rhs_norm_))
        return "the right-hand side b holds a NaN or an infinity, or its norm overflows; check how it was "
               "made";
    if (diagnosis.guess_not_finite) return "the guess in x holds a NaN or an infinity; set x to zero first";
    if (!is_finite(result_.initial_residual)) {
        return "the matrix holds a NaN or an infinity, or its product with the guess overflows; check how it "
               "was assembled";
    }
    return "the matrix or the preconditioner gave a NaN or an infinity, or the solution is too large for its "
           "type; check "
           "the preconditioner and the scale of the system";
}

}  // namespace hornbeam::detail
