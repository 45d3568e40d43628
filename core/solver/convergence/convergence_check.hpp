#pragma once

#include "core/krylov/round.hpp"
#include "core/solver/convergence/assessment.hpp"
#include "core/solver/convergence/outcome.hpp"
#include "core/solver/convergence/stop_rule.hpp"

namespace hornbeam::detail {

/// The iterate that a round proposes.
struct Trial {
    double residual;
    /// The true residual, in the norm that the round worked in.
    double round_residual;
    bool finite;
    bool is_least_residual;  ///< In exact arithmetic, it would be no worse than the last.
};

/// Decides, from true residuals alone, whether one column gets another round, and how its solve ends.
///
/// Call conclude() after the initial guess and after each round, passing an Assessment if wants_assessment().
/// If the norm passes but some rows do not, needs_weights() becomes true: call change_norm() before the next
/// round.
class ConvergenceCheck {
public:
    /// `rounding` is the machine epsilon of the values. For least squares, the norms are of Aᴴb and Aᴴr. All
    /// are in the caller's norm, but for `round_residual`, which is `residual` in the 2-norm.
    ConvergenceCheck(const StopRule& rule, double rounding, double rhs_norm, double residual,
                     double round_residual, double guess_residual, bool is_least_squares);

    [[nodiscard]] bool done() const { return state_ == State::done; }
    [[nodiscard]] bool iterates() const { return state_ == State::iterating; }
    [[nodiscard]] bool needs_weights() const { return state_ == State::needs_weights; }
    [[nodiscard]] const Outcome& outcome() const { return outcome_; }
    [[nodiscard]] Outcome& outcome() { return outcome_; }
    [[nodiscard]] double rhs_norm() const { return rhs_norm_; }
    [[nodiscard]] double threshold() const { return threshold_; }
    [[nodiscard]] bool is_at_guess() const { return last_phase_ == Phase::idle; }
    [[nodiscard]] int reached_rounds() const { return reached_rounds_; }
    [[nodiscard]] double relative(double residual) const;
    /// Converts a norm from the current round to an estimate of the caller's ‖b − Ax‖.
    [[nodiscard]] double as_plain(double norm) const;

    [[nodiscard]] Progress next_round(int magnitude) const;
    /// Closes a round, and returns whether its trial is to become x.
    [[nodiscard]] bool accepts(const Progress& progress, const Trial& trial);
    [[nodiscard]] bool wants_assessment() const;
    void conclude(const std::optional<Assessment>& assessment);
    /// The next rounds work in another norm, in which the residual is `norm` and is to fall to `goal`.
    void change_norm(double norm, double goal);
    void end(Status status);
    /// Takes the x that has converged for a guess, whose residual must fall again.
    void reopen();
    /// Updates the condition number estimate with a round's extreme values.
    void note(const std::optional<Extremes>& seen);

private:
    enum class State { iterating, needs_weights, done };

    void check_progress(const Progress& progress, bool moved);
    void fail(Status status);
    [[nodiscard]] bool has_stalled() const;
    [[nodiscard]] bool floor_suffices() const;
    [[nodiscard]] bool norm_passes(const Assessment& assessment) const;

    const StopRule& rule_;
    double rounding_;
    double rhs_norm_;
    double threshold_;
    bool is_least_squares_;
    State state_ = State::iterating;

    double goal_;  ///< In the caller's norm, until change_norm().
    // These three are in the norm that the rounds work in.
    double norm_;
    double ceiling_;
    double best_;

    Phase last_phase_ = Phase::idle;
    bool has_drifted_ = false;       ///< The recurrence residual is well below the true one.
    std::optional<Status> failure_;  ///< How the solve ends, unless the assessment shows that x will do.
    int idle_rounds_ = 0;
    int reached_rounds_ = 0;
    int changes_of_norm_ = 0;
    std::optional<Extremes> spectrum_;  ///< In absolute values.
    Outcome outcome_;
};

}  // namespace hornbeam::detail
