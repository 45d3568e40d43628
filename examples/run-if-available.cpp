// Not an example: ctest starts the examples through it. It reports the test as skipped if this machine lacks
// the executor, so that this does not count as a failure of the example.
//
//   run-if-available PROGRAM EXECUTOR

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <hornbeam/executor.hpp>
#include <iostream>

int main(int argc, char** argv) {
    if (argc != 3) {
        std::cerr << "usage: run-if-available PROGRAM EXECUTOR\n";
        return EXIT_FAILURE;
    }
    const std::string_view executor = argv[2];
    try {
        static_cast<void>(hornbeam::make_executor(executor));
    } catch (const hornbeam::Error& error) {
        constexpr int skipped = 77;
        const char* required =
            std::getenv(executor == "cuda" ? "HORNBEAM_REQUIRE_CUDA" : "HORNBEAM_REQUIRE_OPENCL");
        const bool is_gpu = executor == "cuda" || executor == "opencl";
        const bool may_be_absent =
            executor == "omp" || (is_gpu && (required == nullptr || std::string_view(required) != "1"));
        std::cerr << error.what() << '\n';
        return may_be_absent ? skipped : EXIT_FAILURE;
    }
    execv(argv[1], argv + 1);
    std::perror(argv[1]);
    return EXIT_FAILURE;
}
