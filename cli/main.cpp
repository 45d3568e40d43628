#include <cerrno>
#include <cstdio>
#include <iostream>
#include <new>
#include <optional>
#include <system_error>

#include "cli/arguments.hpp"
#include "cli/launch.hpp"
#include "hornbeam/errors.hpp"

namespace hornbeam::cli {
namespace {

int fail(ExitStatus status, const char* message) {
    const bool is_shared = all_ranks_arrive();
    if (is_first_rank() || !is_shared) std::cerr << "hornbeam: " << message << '\n';
    if (!is_shared) abort_ranks(static_cast<int>(status));
    return static_cast<int>(status);
}

ExitStatus run_and_flush(const Command& command) {
    const bool is_collective =
        std::holds_alternative<SolveCommand>(command) || std::holds_alternative<EigenCommand>(command);
    if (!is_first_rank() && !is_collective) return ExitStatus::success;
    const ExitStatus status = std::visit([](const auto& chosen) { return run(chosen); }, command);
    if (std::fflush(stdout) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    return status;
}

}  // namespace
}  // namespace hornbeam::cli

int main(int argc, char** argv) {
    using namespace hornbeam::cli;
    std::optional<Launch> launch;
    try {
        launch.emplace();
        ExitStatus status = ExitStatus::success;
        on_all_ranks([&] { status = run_and_flush(parse_arguments(argc, argv)); });
        return static_cast<int>(status);
    } catch (const hornbeam::InvalidInput& error) {
        return fail(ExitStatus::bad_input, error.what());
    } catch (const std::bad_alloc&) {
        return fail(ExitStatus::could_not_run, "out of host memory");
    } catch (const std::exception& error) {
        return fail(ExitStatus::could_not_run, error.what());
    }
}
