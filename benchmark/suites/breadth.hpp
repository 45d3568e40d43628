#pragma once

// The parts of the suite `breadth`.

#include <fmt/core.h>

#include "benchmark/outcomes.hpp"
#include "benchmark/peers/eigen_calls.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::bench {

/// Runs a race whose contenders write `task.x`, and reports it. `check` throws WrongResult.
void finish(const Bench& bench, const Subject& subject, Race& race, const WholeSolve& task,
            const std::function<double()>& check);

inline double checked_residual(double relative) {
    // The peers stop on a residual that they have only updated.
    if (relative <= 2 * WholeSolve::tolerance) return relative;
    throw WrongResult(fmt::format("the residual is {:.2e}", relative));
}

/// `hornbeam:c`, and `hornbeam:fortran` where that was built.
void enter_other_languages(Race& race, const Executor& like, const SolverOptions& options,
                           const WholeSolve& task);

/// A matrix from triplets, through a file, and with Dirichlet conditions.
void time_matrices(const Bench& bench, const std::string& spec, const WholeSolve& task);

/// A u + u³ = b, from zero.
void time_newton(const Bench& bench, const std::string& spec, const WholeSolve& task);

}  // namespace hornbeam::bench
