#pragma once

#include "core/distributed/rank_group.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam::detail {

/// False if the options hold an operator, a matrix or row numbers, or if the ranks' arrays differ in more
/// than their rows. Collective.
bool can_gather(const Ranks& all, SolverOptions options, Index rows);

/// The options for an owner, whose arrays have the rows of its whole group. Collective.
SolverOptions gather_arrays(RankGroup& group, SolverOptions options);

/// Gives all members the owner's decision, with their own `given` arrays and criterion.
void share_decision(const RankGroup& group, Decision& decision, const SolverOptions& given);

}  // namespace hornbeam::detail
