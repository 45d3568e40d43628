#pragma once

#include <string>

#include "opencl/survey.hpp"

namespace hornbeam::detail::opencl {

/// Each kernel is a program of its own, so that a driver compiles only what is launched. This is its entry
/// point.
inline constexpr const char* entry_point = "k";

/// Whether this build has programs for NVIDIA's driver.
bool has_ptx();

/// The program of the __global__ function that has this address on the host.
std::string program_of(const void* kernel, Format format);

/// Its mangled name.
std::string_view name_of(const void* kernel);

}  // namespace hornbeam::detail::opencl
