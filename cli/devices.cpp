#include <fmt/core.h>

#include "cli/commands.hpp"
#include "hornbeam/executor.hpp"

namespace hornbeam::cli {

ExitStatus run(const DevicesCommand& /*command*/) {
    for (const ExecutorInfo& executor : list_executors()) {
        std::string_view description = executor.description;
        const std::string repeated_name = executor.name + ": ";
        if (description.starts_with(repeated_name)) description.remove_prefix(repeated_name.size());
        fmt::print("{:<10} {:<12} {}\n", executor.name, executor.available ? "available" : "unavailable",
                   description);
    }
    return ExitStatus::success;
}

}  // namespace hornbeam::cli
