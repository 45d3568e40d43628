#pragma once

#include "cli/commands.hpp"
#include "hornbeam/amg.hpp"

namespace hornbeam::cli {

/// The options of --config, or else the defaults, with the other flags laid over them. Throws InvalidInput,
/// naming the file or the flag.
SolverOptions choose_options(const OptionFlags& flags);

inline constexpr std::string_view only_with_amg =
    "it needs --preconditioner amg, --solver amg or --solver auto";

/// Whether the solver, or a preconditioner at any depth, is Amg, or Auto, which may choose it.
bool has_amg(const SolverOptions& options);

/// Gives that Amg the vectors. The result has no JSON form.
SolverOptions with_near_nullspace(const SolverOptions& options, const Basis& vectors);

}  // namespace hornbeam::cli
