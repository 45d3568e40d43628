#pragma once

#include <functional>
#include <iosfwd>
#include <optional>

#include "hornbeam/solver.hpp"

namespace hornbeam {

/// F(u) = 0. Both functions get vectors on the executor of the caller's `u`, and what they throw reaches that
/// caller.
template <Value V>
struct NonlinearSystem {
    /// Writes every entry of r = F(u).
    std::function<void(const Dense<V>& u, const Dense<V>& r)> residual;
    /// A matrix, whose pattern stays, or a callback. It may live anywhere.
    LinOp<V> jacobian;
    /// Makes `jacobian` the derivative at u.
    std::function<void(const Dense<V>& u)> update_jacobian;
    /// What to build the preconditioner from, if not `jacobian`, and the function that brings it to u. That
    /// is called only when the preconditioner is renewed.
    std::optional<LinOp<V>> preconditioner_matrix{};
    std::function<void(const Dense<V>& u)> update_preconditioner_matrix{};
};

/// Newton's method has converged when ‖F(u)‖ ≤ max(tolerance · ‖F(guess)‖, absolute_tolerance), or is at the
/// rounding floor, and u passes a linear solver's test of each group of rows, with the Jacobian for the
/// matrix.
struct Newton {
    /// By default 1e-8, or 1e-5 in single precision.
    std::optional<double> tolerance{};
    double absolute_tolerance = 0;
    Index max_iterations = 50;
    /// For the steps. Its tolerances and `values` are replaced, and its `max_iterations` is by default 1,000.
    SolverOptions linear{};
    /// By default, it adapts to how fast ‖F‖ falls (Eisenstat and Walker, 1996), which keeps convergence
    /// quadratic.
    std::optional<double> linear_tolerance{};
    /// The preconditioner is refreshed once a digit takes this many times the iterations that it took when
    /// that was fresh. With 0, that is before every step.
    double refresh_ratio = 2;
    /// Without it, every step is whole.
    bool line_search = true;
};

struct NewtonStep {
    /// ‖F‖ afterwards.
    double residual_norm = 0;
    /// The share of the step that was taken.
    double length = 1;
    double linear_tolerance = 0;
    Index linear_iterations = 0;
    /// Whether the preconditioner was set up or refreshed for it.
    bool refreshed = false;
};

struct [[nodiscard]] NewtonResult {
    /// `stagnated` if no share of a step lowers ‖F‖, and `breakdown` if a linear solve gained nothing.
    Status status = Status::converged;
    double initial_residual = 0;
    /// Of the returned u.
    double final_residual = 0;
    std::vector<NewtonStep> steps{};
    /// The cause and what to try. Empty if it converged.
    std::string message{};

    [[nodiscard]] bool converged() const { return status == Status::converged; }
};

/// Prints the status, the figures and the message, without a final newline.
std::ostream& operator<<(std::ostream& out, const NewtonResult& result);

namespace detail {
template <Value V>
class NewtonState;
}

/// Newton-Krylov, which keeps its linear solver from one solve to the next. A handle: copies share one, and
/// it serves one call at a time.
template <Value V>
class NewtonSolver {
public:
    /// The linear solves run on `exec`. Throws InvalidInput for a missing function, a Jacobian that is not
    /// square, or an option out of range.
    NewtonSolver(const Executor& exec, NonlinearSystem<V> system, Newton options = {});

    /// From the guess in `u`, one column on any executor, which ends as the last accepted iterate. Failing to
    /// converge does not throw; a set-up throws as make_solver does.
    NewtonResult solve(const Dense<V>& u) const;

    /// The linear solver, with the Jacobian brought to `u`: for an adjoint solve at the solution, or a
    /// logger.
    [[nodiscard]] Solver<V> linearized(const Dense<V>& u) const;

private:
    std::shared_ptr<detail::NewtonState<V>> state_;
};

}  // namespace hornbeam
