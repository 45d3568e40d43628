#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_MINIMUM_OPENCL_VERSION 200
#include <CL/opencl.hpp>
#include <string_view>

namespace hornbeam::detail::opencl {

/// Throws OutOfMemory or DeviceError, naming `what` failed.
void check(cl_int status, std::string_view what);

/// Call it once the drivers have started. From then on, a child that the process forks is refused them.
void watch_runtime();

/// Throws DeviceError in such a child.
void require_unforked();

/// Call it after each build. A driver's compiler makes static objects as it goes, which are gone early at
/// exit.
void watch_compiler();

/// Throws DeviceError once they may be.
void require_compiler();

/// False where a driver must no longer be called: once it has begun to unload at exit, and in a forked child.
bool runtime_is_alive() noexcept;

}  // namespace hornbeam::detail::opencl
