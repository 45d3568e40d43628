#include <fmt/core.h>

#include "cli/commands.hpp"
#include "hornbeam/executor.hpp"

namespace hornbeam::cli {

ExitStatus run(const DevicesCommand& /*command*/) {
    for (const ExecutorInfo& executor : list_executors()) {
        fmt::print("{:<10} {:<12} {}\n", executor.name, executor.available ? "available" : "unavailable",
                   executor.description);
    }
    return ExitStatus::success;
}

}  // namespace hornbeam::cli
