#pragma once

#include "core/solver/auto/attempts.hpp"
#include "core/solver/auto/plan.hpp"
#include "hornbeam/field_split.hpp"

namespace hornbeam::detail {

/// Whether a FieldSplit that has met the default tolerance should go on. A constraint on stiff unknowns, as
/// in a late interior-point step, hardly feels the error of its multiplier. A good preconditioner shows that
/// error, and a poor one takes many iterations.
template <class T>
bool doubts_multipliers(const Candidate& candidate, const Attempts& attempts, OuterLoop<T>& outer,
                        MultiVectorView<const T> b, MultiVectorView<const T> x) {
    constexpr Index many_iterations = 50;
    constexpr double most_error_in_tolerances = 100;
    const StopRule& rule = attempts.rule();
    const bool is_default = !rule.is_strict && !rule.criterion && rule.absolute_tolerance == 0;
    if (candidate.options.preconditioner().get_if<FieldSplit>() == nullptr || !is_default ||
        !attempts.converged() || attempts.iterations() == 0 ||
        attempts.iterations_left() < 2 * attempts.iterations())
        return false;
    return attempts.iterations() > many_iterations ||
           outer.estimate_error(b.columns(0, 1), x.columns(0, 1), rule) >
               most_error_in_tolerances * rule.tolerance;
}

}  // namespace hornbeam::detail
