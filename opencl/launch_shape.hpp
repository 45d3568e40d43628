#pragma once

#include <cstddef>

namespace hornbeam::detail::opencl {

/// So many diagonals of a band fit into the 1,024 bytes of arguments that every device takes.
inline constexpr int few_band_terms = 48;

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
