#pragma once

#include <optional>
#include <string>

#include "hornbeam/eigenvalues.hpp"

namespace hornbeam::cli {

enum class ExitStatus { success = 0, not_converged = 1, bad_input = 2, could_not_run = 3 };

/// The flags that choose a solver's options, as they were typed.
struct OptionFlags {
    std::optional<std::string> config;
    std::optional<std::string> solver;
    std::optional<std::string> preconditioner;
    std::optional<std::string> tolerance;
    std::optional<std::string> max_iterations;
    std::optional<std::string> time_limit;
    std::optional<std::string> block_size;
};

/// What --rhs takes in place of a file, for b = A·1.
inline constexpr std::string_view row_sums = "row-sums";

/// What --nullspace takes in place of a file.
inline constexpr std::string_view constant_nullspace = "constant";

struct SolveCommand {
    std::string matrix;
    std::optional<std::string> rhs;
    std::optional<std::string> guess;
    std::optional<std::string> nullspace;
    std::optional<std::string> near_nullspace;
    std::optional<std::string> fields;
    std::optional<std::string> coordinates;
    std::optional<std::string> discrete_gradient;
    std::optional<std::string> preconditioner_matrix;
    std::optional<std::string> output;
    std::optional<std::string> plot;
    std::optional<std::string> executor;
    std::optional<std::string> precision;
    OptionFlags options;
    bool hierarchy = false;
    bool profile = false;
    bool json = false;
};

struct EigenCommand {
    std::string matrix;
    std::optional<std::string> mass;
    std::optional<std::string> coordinates;
    std::optional<std::string> output;
    std::optional<std::string> executor;
    EigenOptions options;
    bool json = false;
};

struct InfoCommand {
    std::string matrix;
    std::optional<std::string> plot;
    std::optional<std::string> executor;
    bool json = false;
};

struct ConvertCommand {
    std::string matrix;
    std::string output;
};

struct DevicesCommand {};

/// --help or --version.
struct PrintCommand {
    std::string text;
};

/// Each prints its result to standard output. Whatever goes wrong is thrown, before anything is printed.
ExitStatus run(const SolveCommand& command);
ExitStatus run(const EigenCommand& command);
ExitStatus run(const InfoCommand& command);
ExitStatus run(const ConvertCommand& command);
ExitStatus run(const DevicesCommand& command);
ExitStatus run(const PrintCommand& command);

}  // namespace hornbeam::cli
