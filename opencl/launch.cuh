#pragma once

// See gpu/platform.cuh.

#include <array>

#include "opencl/device.hpp"

namespace hornbeam::detail::opencl {

inline constexpr int most_block_threads = block_size;

/// OpenCL sizes shared memory at a launch only through an argument, so the kernel takes the most that it
/// needs.
template <int MostBytes>
__device__ __forceinline__ std::byte* sized_shared() {
    static_assert(MostBytes <= least_shared_bytes);
    __shared__ __align__(16) std::byte bytes[MostBytes];
    return bytes;
}

#ifdef __HIP_DEVICE_COMPILE__

/// For SPIR-V, a kernel has a calling convention that no pointer type can name. This pass makes no host code.
template <class Kernel, class... Arguments>
void launch(const Device& /*device*/, Kernel /*kernel*/, const Arguments&... /*arguments*/) {}

#else

/// Every kernel launch goes through here. The arguments have the parameters' types, so they arrive bit for
/// bit.
template <class... Parameters>
void launch(const Device& device, void (*kernel)(Parameters...), dim3 blocks, unsigned threads,
            const std::type_identity_t<Parameters>&... arguments) {
    device.launch(reinterpret_cast<const void*>(kernel), {blocks.x, blocks.y, threads},
                  std::array{Argument{&arguments, sizeof(Parameters), std::is_pointer_v<Parameters>}...});
}

#endif

template <class Kernel, class... Arguments>
void launch_shared(const Device& device, Kernel kernel, dim3 blocks, unsigned threads,
                   std::size_t /*shared_bytes*/, const Arguments&... arguments) {
    launch(device, kernel, blocks, threads, arguments...);
}

}  // namespace hornbeam::detail::opencl
