#pragma once

#include <functional>
#include <optional>

#include "hornbeam/types.hpp"

namespace hornbeam {

/// Where one right-hand side stands. Iteration 0 is the guess.
struct Iteration {
    Index column = 0;
    Index number = 0;
    /// The method's running figure for ‖b − Ax‖. Only the result's is recomputed from x.
    double residual_norm = 0;
    /// The same over ‖b‖.
    double relative_residual = 0;
    /// Since solve() was called, when the host learnt of this iteration.
    double seconds = 0;
};

enum class RelativeTo { right_hand_side, initial_residual };

/// When a solve ends. It has converged if ‖b − Ax‖ ≤ max(tolerance · ‖b‖, absolute_tolerance).
/// In a solver's options an unset field takes its default; passed to solve(), it keeps the solver's value.
struct Stop {
    /// By default 1e-8, or 1e-5 in single precision.
    std::optional<double> tolerance{};
    /// By default 0.
    std::optional<double> absolute_tolerance{};
    /// For each right-hand side. By default 10,000.
    std::optional<Index> max_iterations{};
    /// Seconds for the whole call. By default there is no limit.
    std::optional<double> time_limit{};
    /// What `tolerance` multiplies. By default ‖b‖.
    std::optional<RelativeTo> relative_to{};
    /// Divides each row of the system by its largest entry in all norms, so that penalty rows cannot hide the
    /// others. Without a preconditioner, that scaling serves as one. By default off; a nested solver follows
    /// the outer one.
    std::optional<bool> scale_rows{};
    /// Asked after every iteration; true ends that column as `stopped`. A GPU then waits for the host each
    /// time.
    std::function<bool(const Iteration&)> criterion{};

    /// Not inline, since it guards against a fault of g++ 12 in nested options.
    ~Stop();
};

}  // namespace hornbeam
