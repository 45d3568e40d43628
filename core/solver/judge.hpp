#pragma once

#include "core/solver/round.hpp"
#include "core/solver/stop_rule.hpp"
#include "hornbeam/result.hpp"

namespace hornbeam::detail {

std::string iteration_limit_message(Index limit);
inline constexpr const char* rounding_message =
    "rounding keeps the true residual above the tolerance; ask for less, scale the system, or use a higher "
    "precision";

/// What the driver found out about a failure, beyond its status.
struct Diagnosis {
    bool guess_not_finite = false;
    bool not_symmetric = false;
    bool doubts_nullspace = false;
    MatrixKind needed = MatrixKind::square;
};

/// The iterate that a round proposes.
struct Trial {
    double residual;
    bool finite;
    bool is_least_residual;  ///< In exact arithmetic, it would be no worse than the last.
};

/// Decides, from true residuals alone, how one column's solve ends and whether it gets another round.
class Judge {
public:
    /// `rounding` is the machine epsilon of the values.
    Judge(const StopRule& rule, double rounding, double rhs_norm, double residual);

    [[nodiscard]] bool done() const { return done_; }
    [[nodiscard]] const ColumnResult& result() const { return result_; }
    [[nodiscard]] double relative(double residual) const { return residual == 0 ? 0 : residual / rhs_norm_; }

    [[nodiscard]] Progress next_round(int magnitude) const;
    /// Closes a round, and returns whether its trial is to become x.
    [[nodiscard]] bool accepts(const Progress& progress, const Trial& trial);
    void end(Status status);
    /// Widens the estimate of the condition number by what a round has seen.
    void note(const std::optional<Extremes>& seen);

    /// Warns if the solve converged, but is far from it once every row is divided by its largest entry.
    void check_scaled(double scaled_residual, double scaled_rhs_norm, int magnitude);
    /// Writes the message of a solve that did not converge.
    void explain(const Diagnosis& diagnosis);

private:
    [[nodiscard]] bool passes(double residual);
    void judge_progress(const Progress& progress, bool moved);
    [[nodiscard]] std::string cause(const Diagnosis& diagnosis) const;

    const StopRule& rule_;
    double rounding_;
    double rhs_norm_;
    double threshold_;
    double best_;
    std::optional<Extremes> spectrum_;  ///< In absolute values.
    int idle_rounds_ = 0;
    bool recurrence_reached_ = false;  ///< In some round, though the true residual did not.
    bool indefinite_ = false;
    bool went_uphill_ = false;  ///< A round that should have minimised the residual raised it.
    bool done_ = false;
    ColumnResult result_;
};

}  // namespace hornbeam::detail
