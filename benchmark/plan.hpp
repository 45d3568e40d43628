#pragma once

#include <string>
#include <vector>

#include "benchmark/race.hpp"

namespace hornbeam::bench {

/// A problem with every suite that runs on it, so that it is generated or read only once.
struct PlannedProblem {
    std::string spec;
    std::vector<std::string> suites;
};

std::vector<std::string> suite_names();

/// The problems on the command line, or else each suite's own for a CPU or a GPU. Throws as expand_folders
/// does.
std::vector<PlannedProblem> make_plan(const Settings& settings, bool on_host);

/// Measures and reports. A problem or a suite that fails is reported, and the others still run.
void run_plan(const Bench& bench, const std::vector<PlannedProblem>& plan);

}  // namespace hornbeam::bench
