#pragma once

#include "cli/commands.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::cli {

/// The options of --config, or else the defaults, with the other flags laid over them. Throws InvalidInput,
/// naming the file or the flag.
SolverOptions choose_options(const OptionFlags& flags);

/// The chain of methods, such as "ir with gmres with jacobi".
std::string summarize(const SolverOptions& options);

}  // namespace hornbeam::cli
