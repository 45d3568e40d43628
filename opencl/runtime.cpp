#include "opencl/runtime.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "hornbeam/errors.hpp"

namespace hornbeam::detail::opencl {
namespace {

std::atomic<bool> is_forked = false;
std::atomic<bool> is_exiting = false;
std::atomic<bool> compiler_has_gone = false;

}  // namespace

void check(cl_int status, std::string_view what) {
    if (status == CL_SUCCESS) return;
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
        throw OutOfMemory(fmt::format("{} ran out of memory (OpenCL error {})", what, status));
    throw DeviceError(fmt::format("{} failed with OpenCL error {}", what, status));
}

void watch_runtime() {
    // Handlers run in reverse order, so this one runs before those of the drivers.
    [[maybe_unused]] static const int status =
        std::atexit([] { is_exiting = true; }) + pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
}

void require_unforked() {
    if (is_forked) {
        throw DeviceError(
            "this process was forked from one that had used OpenCL, whose drivers do not survive that; "
            "solve on the CPU here, or start the process with spawn");
    }
}

void watch_compiler() {
    std::atexit([] { compiler_has_gone = true; });
}

void require_compiler() {
    if (compiler_has_gone || is_exiting)
        throw DeviceError(
            "the program is exiting, and OpenCL can no longer build a kernel that has not yet run");
}

bool runtime_is_alive() noexcept { return !is_forked && !is_exiting; }

}  // namespace hornbeam::detail::opencl
