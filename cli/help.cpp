#include "cli/help.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "hornbeam/json.hpp"
#include "hornbeam/problems.hpp"

namespace hornbeam::cli {
namespace {

/// Indented lines, broken after commas, which is where a default in JSON can be broken.
std::string second_column(std::string_view text) {
    constexpr std::size_t width = 76;
    std::string lines;
    while (!text.empty()) {
        const std::size_t comma = text.size() > width ? text.rfind(',', width - 1) : std::string_view::npos;
        const std::size_t length = comma == std::string_view::npos ? text.size() : comma + 1;
        lines += fmt::format("{:30}{}\n", "", text.substr(0, length));
        text.remove_prefix(length);
    }
    return lines;
}

std::string describe(const OptionInfo& option) {
    return fmt::format("    {:<26}{}\n", option.name, option.description) +
           second_column(fmt::format("{} (default: {})", option.accepts, option.default_value));
}

/// Whether most solvers have this option with this default, so that it is listed once.
bool is_common(const OptionInfo& option, const std::vector<MethodInfo>& methods) {
    const auto has_it = [&](const MethodInfo& method) {
        return std::ranges::any_of(method.options, [&](const OptionInfo& other) {
            return other.name == option.name && other.default_value == option.default_value;
        });
    };
    return 2 * std::ranges::count_if(methods, has_it) >
           std::ranges::count_if(methods, &MethodInfo::is_solver);
}

}  // namespace

std::string problems_help() {
    std::string text = "Generated problems, with N cells a side:\n ";
    for (const std::string& name : problem_names()) text += fmt::format(" {}:N", name);
    return text;
}

std::string methods_help() {
    const std::vector<MethodInfo> methods = list_methods();
    std::string solvers = "Solvers, with their own keys in --config:\n";
    std::string preconditioners = "Preconditioners:\n";
    std::string common =
        "Keys of most solvers, as in {\"method\": \"cg\", \"stop\": {\"tolerance\": 1e-6}}:\n";
    for (const MethodInfo& method : methods) {
        std::string& section = method.is_solver ? solvers : preconditioners;
        section += fmt::format("  {:<14}{}\n", method.name, method.description);
        for (const OptionInfo& option : method.options) {
            const std::string lines = describe(option);
            if (!method.is_solver || !is_common(option, methods)) {
                section += lines;
            } else if (common.find(lines) == std::string::npos) {
                common += lines;
            }
        }
    }
    return solvers + '\n' + preconditioners + '\n' + common;
}

std::string exit_status_help() {
    return "Exit status: 0 converged, 1 not converged, 2 bad input, 3 could not run.";
}

ExitStatus run(const PrintCommand& command) {
    fmt::print("{}", command.text);
    return ExitStatus::success;
}

}  // namespace hornbeam::cli
