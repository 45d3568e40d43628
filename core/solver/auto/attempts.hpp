#pragma once

#include "core/solver/outer_loop.hpp"

namespace hornbeam::detail {

/// When an attempt is too slow.
struct Patience {
    /// It must be on course to converge within so many iterations.
    Index iteration_budget;
    /// Whether some other method is quicker than so many more iterations.
    std::function<bool(double)> has_quicker_rival;
};

/// Makes the attempts of one solve look like one to the caller: iterations are counted on, and one limit
/// holds for all. It also ends an attempt that is too slow.
class Attempts {
public:
    Attempts(const Request& request, Index columns, double rounding);

    /// For the next attempt. Without `patience`, it runs to its end.
    [[nodiscard]] Request next(std::optional<Patience> patience);
    /// Takes the attempt's results, and returns them with the counts of the whole solve.
    std::vector<Outcome> close(std::vector<Outcome> results);

    // The rest is about the last attempt.

    /// Whether another method could change the outcome, within the caller's limits.
    [[nodiscard]] bool another_may_help() const;
    [[nodiscard]] bool was_given_up() const;
    /// Whether it was given up for a quicker rival.
    [[nodiscard]] bool lost_to_rival() const { return lost_to_rival_; }
    /// Whether only rounding kept it from converging.
    [[nodiscard]] bool met_rounding() const;
    /// Whether each column that failed is known to have no solution.
    [[nodiscard]] bool found_no_solution() const;
    [[nodiscard]] bool converged() const;
    /// Of the worst column.
    [[nodiscard]] double relative_residual() const;
    [[nodiscard]] Index iterations() const;
    [[nodiscard]] std::string outcome() const;

    [[nodiscard]] const StopRule& rule() const { return request_.rule; }
    [[nodiscard]] Index iterations_left() const;

private:
    struct Column {
        Index spent = 0;
        std::optional<double> initial_residual;
        // Within the attempt.
        double peak = 0;
        double least_since_peak = 0;
        double goal = 0;
        double best = 0;
        std::vector<double> norms{};
        bool stopped_by_caller = false;
    };

    [[nodiscard]] Iteration counted_on(Iteration iteration) const;
    bool is_too_slow(const Iteration& iteration);
    [[nodiscard]] bool falls_behind_rival(const Column& column) const;

    const Request& request_;
    double rounding_;
    std::vector<Column> columns_;
    std::vector<Outcome> last_;
    std::optional<Patience> patience_;
    bool lost_to_rival_ = false;
};

}  // namespace hornbeam::detail
