#pragma once

// See gpu/platform.cuh.

#include <cuda_runtime.h>

#include "core/matrix/packed/layouts.hpp"
#include "cuda/device.hpp"
#include "cuda/graph.hpp"

namespace hornbeam::detail::cuda {

inline constexpr bool has_warps = true;
inline constexpr int most_block_threads = 1024;
inline constexpr int few_band_terms = most_diagonals;

template <int MostBytes>
__device__ __forceinline__ std::byte* sized_shared() {
    extern __shared__ __align__(16) std::byte sized_at_launch[];
    return sized_at_launch;
}

/// Every kernel launch goes through here, so that a failed launch always throws.
template <class... Parameters, class... Arguments>
void launch_shared(const Device& device, void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                   std::size_t shared_bytes, const Arguments&... arguments) {
    const OnDevice current(device.device());
    cudaLaunchConfig_t configuration{};
    configuration.gridDim = blocks;
    configuration.blockDim = threads;
    configuration.dynamicSmemBytes = shared_bytes;
    configuration.stream = device.queue();
    check(cudaLaunchKernelEx(&configuration, kernel, arguments...), "a kernel launch");
}

template <class... Parameters, class... Arguments>
void launch(const Device& device, void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
            const Arguments&... arguments) {
    launch_shared(device, kernel, blocks, threads, 0, arguments...);
}

}  // namespace hornbeam::detail::cuda
