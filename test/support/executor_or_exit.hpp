#pragma once

#include <cstdio>
#include <cstdlib>
#include <hornbeam/executor.hpp>
#include <string_view>

namespace hornbeam::test {

/// Ends the program as skipped if this build or machine lacks the executor, or as failed if
/// HORNBEAM_REQUIRE_CUDA=1 or HORNBEAM_REQUIRE_OPENCL=1 asks for it.
inline Executor executor_or_exit(std::string_view name) {
    try {
        return make_executor(name);
    } catch (const Error& error) {
        const char* require = name.starts_with("cuda")     ? std::getenv("HORNBEAM_REQUIRE_CUDA")
                              : name.starts_with("opencl") ? std::getenv("HORNBEAM_REQUIRE_OPENCL")
                                                           : nullptr;
        const bool required = require != nullptr && std::string_view(require) == "1";
        const bool absent = dynamic_cast<const DeviceError*>(&error) != nullptr ||
                            dynamic_cast<const Unsupported*>(&error) != nullptr;
        const bool skip = absent && !required;
        std::fprintf(stderr, "%s: %s\n", skip ? "skipped" : "failed", error.what());
        std::exit(skip ? HORNBEAM_SKIP_CODE : EXIT_FAILURE);
    }
}

}  // namespace hornbeam::test
