#pragma once

#include "gpu/grid_backend.hpp"
#include "opencl/runtime.hpp"

namespace hornbeam::detail::opencl {

enum class Format { spirv, ptx };

/// What a device says of itself.
struct DeviceFacts {
    cl_device_id handle;
    std::string name;    ///< With its platform's.
    std::string driver;  ///< Its version.
    bool is_gpu;
    Format format;
    Hardware hardware;
    Index largest_allocation;
    std::size_t argument_bytes;  ///< Of one kernel.
    std::string lacks;           ///< What keeps it from serving, or nothing.
};

/// The devices of all platforms, as "opencl:N" counts them: GPUs that can serve, other devices that can, and
/// the rest. This starts the drivers.
const std::vector<DeviceFacts>& all_devices();

DeviceFacts facts_of(cl_device_id handle);

}  // namespace hornbeam::detail::opencl
