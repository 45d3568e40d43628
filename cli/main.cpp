#include <cerrno>
#include <cstdio>
#include <iostream>
#include <new>
#include <system_error>

#include "cli/arguments.hpp"
#include "hornbeam/errors.hpp"

namespace {

using hornbeam::cli::ExitStatus;

int fail(ExitStatus status, const char* message) {
    std::cerr << "hornbeam: " << message << '\n';
    return static_cast<int>(status);
}

}  // namespace

int main(int argc, char** argv) {
    try {
        const ExitStatus status = std::visit([](const auto& command) { return run(command); },
                                             hornbeam::cli::parse_arguments(argc, argv));
        if (std::fflush(stdout) != 0) {
            throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
        }
        return static_cast<int>(status);
    } catch (const hornbeam::InvalidInput& error) {
        return fail(ExitStatus::bad_input, error.what());
    } catch (const std::bad_alloc&) {
        return fail(ExitStatus::could_not_run, "out of host memory");
    } catch (const std::exception& error) {
        return fail(ExitStatus::could_not_run, error.what());
    }
}
