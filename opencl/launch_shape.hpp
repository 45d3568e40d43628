#pragma once

#include <cstddef>

namespace hornbeam::detail::opencl {

/// What every OpenCL device takes for the arguments of one kernel.
inline constexpr int least_argument_bytes = 1024;

struct LaunchShape {
    std::size_t blocks;
    std::size_t block_rows;
    std::size_t threads;
};

struct Argument {
    const void* value;
    std::size_t bytes;
    bool is_pointer;
};

}  // namespace hornbeam::detail::opencl
