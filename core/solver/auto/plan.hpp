#pragma once

#include <string>
#include <vector>

#include "core/solver/auto/cost_model.hpp"

namespace hornbeam::detail {

/// A method that Auto may try.
struct Candidate {
    SolverOptions options;
    std::string reason;
    /// Auto gives the method up when, at its average rate, it would not converge within so many iterations.
    Index iteration_budget;
    // By the cost model, and for one column.
    double set_up_seconds = 0;
    double iteration_seconds = 0;
    /// On the matrices that the method suits.
    double expected_iterations = 0;
    /// The candidate before it with plain aggregation, which is only for values that change much in each
    /// step.
    bool is_for_changing_values = false;
    /// A caller whose max_iterations is lower counts on a stronger method, and so gets the next candidate.
    Index least_limit = 0;

    [[nodiscard]] bool is_direct() const;
};

/// The methods that suit a matrix, the most promising first. Direct stands near the end, as a last resort,
/// and Agenda brings it forward where it is cheaper. The last needs no preconditioner, so it can always be
/// set up.
using Plan = std::vector<Candidate>;

/// Gives a preconditioner those hints that it takes and lacks.
Preconditioner with_hints(Preconditioner preconditioner, Auto hints);

/// Each candidate takes over the fields that it shares with `options`.
Plan make_plan(const Auto& options, const MatrixSummary& summary, const CostModel& costs);

}  // namespace hornbeam::detail
