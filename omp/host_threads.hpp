#pragma once

#include "omp/thread_team.hpp"

namespace hornbeam::detail::omp {

// After a parallel region of the program's own, OpenMP's idle threads poll for milliseconds, on the cores
// that our workers need. So while a program keeps threads of its own busy, its main thread runs our jobs on
// OpenMP's. It goes back to `team` if their barrier has to wait for a core, and never uses them after a fork.

/// Runs the jobs on so many of OpenMP's threads, or returns false if `team` is to run them.
bool run_on_host_threads(const StagedJob& stages, int members, const ThreadTeam& team);

}  // namespace hornbeam::detail::omp
