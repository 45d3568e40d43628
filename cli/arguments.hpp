#pragma once

#include <variant>

#include "cli/commands.hpp"

namespace hornbeam::cli {

using Command =
    std::variant<SolveCommand, EigenCommand, InfoCommand, ConvertCommand, DevicesCommand, PrintCommand>;

/// Throws InvalidInput for a malformed command line.
Command parse_arguments(int argc, const char* const* argv);

}  // namespace hornbeam::cli
