#pragma once

#include "core/solver/convergence/convergence_check.hpp"
#include "core/solver/residual_norms.hpp"

namespace hornbeam::detail {

/// Finds out why a column has no solution, or why its solve has failed, and writes the message.
template <class T>
class FailureAnalysis {
public:
    FailureAnalysis(InnerSolver<T>& inner, ResidualNorms<T>& norms) : inner_(inner), norms_(norms) {}

    /// Ends a column at once if the matrix has a row of zeros in which |b| is above `negligible`.
    void end_if_unsolvable(ConvergenceCheck& check, const T* b, double negligible);
    /// For a column that has ended. It overwrites the inner solver's vectors.
    void explain(ConvergenceCheck& check, MultiVectorView<const T> b, MultiVectorView<const T> x,
                 const StopRule& rule);
    /// Of the preconditioner, if that is exact factors.
    [[nodiscard]] Index null_pivots() const;

private:
    /// For exact factors with null pivots. If it returns true, it has written the message.
    bool proves_no_solution(Outcome& outcome, MultiVectorView<const T> b);
    [[nodiscard]] std::optional<std::string> find_empty_row(const T* b, double negligible);
    [[nodiscard]] bool matrix_is_symmetric();

    InnerSolver<T>& inner_;
    ResidualNorms<T>& norms_;
    std::optional<std::pair<Index, bool>> symmetry_;  ///< With the version of the values that it is true of.
};

}  // namespace hornbeam::detail
