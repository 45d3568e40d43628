#pragma once

// Set-ups whose failure only leads to another method.

#include "core/solver/auto/agenda.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam::detail {

/// Calls `set_up` for one candidate after another, until it succeeds, and returns that one's place. The
/// failures go to `abandoned`, except that of the last candidate, which passes through.
std::size_t set_up_first(Agenda& agenda, const Ranks& ranks,
                         const std::function<void(const SolverOptions&)>& set_up,
                         std::vector<Attempt>& abandoned);

/// Runs `set_up`, and returns the message of a failure that another method might avoid. Other errors pass
/// through.
std::optional<std::string> failure_of(const Ranks& ranks, const std::function<void()>& set_up);

/// The same for one candidate, whose failure goes to `abandoned`.
bool succeeds(const Ranks& ranks, const SolverOptions& options,
              const std::function<void(const SolverOptions&)>& set_up, std::vector<Attempt>& abandoned);

}  // namespace hornbeam::detail
