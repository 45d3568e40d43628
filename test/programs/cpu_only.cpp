// A run on the CPU must not load the CUDA driver, and no run loads cuBLAS before it needs it.

#include <link.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "test/programs/small_system.hpp"
#include "test/support/executor_or_exit.hpp"

namespace {

bool is_loaded(const char* library) {
    const auto matches = [](dl_phdr_info* object, std::size_t, void* name) {
        return std::strstr(object->dlpi_name, *static_cast<const char**>(name)) != nullptr ? 1 : 0;
    };
    return dl_iterate_phdr(matches, &library) != 0;
}

int fail(const char* reason) {
    std::fprintf(stderr, "%s\n", reason);
    return EXIT_FAILURE;
}

}  // namespace

int main() {
    namespace test = hornbeam::test;
    for (const char* name : {"reference", "omp"}) {
        if (!test::SmallSystem(test::executor_or_exit(name)).solved) return fail("a CPU solve failed");
    }
    if (is_loaded("libcuda.so")) return fail("a CPU-only run loaded the CUDA driver");
    if (is_loaded("libcublas")) return fail("a CPU-only run loaded cuBLAS");

    // Without a driver the check above could not have failed, so the test then counts as skipped.
    if (!test::SmallSystem(test::executor_or_exit("cuda")).solved) return fail("a CUDA solve failed");
    if (!is_loaded("libcuda.so")) return fail("the driver is in use, but this test cannot see it");
    return is_loaded("libcublas") ? fail("a sparse solve loaded cuBLAS") : EXIT_SUCCESS;
}
