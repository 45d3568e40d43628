#pragma once

#include "core/runtime/backend.hpp"

namespace hornbeam::detail {

/// The entry points of a backend that is loaded on first use.
struct Gateway {
    /// 0 where there is no driver.
    int (*device_count)();
    /// How many devices, from the first on, `auto` may take. It may throw DeviceError, with the reason why
    /// none can serve.
    int (*gpu_count)();
    /// Throws DeviceError, with the reason, if that device cannot serve.
    std::shared_ptr<Backend> (*make_backend)(int device, const ExecutorOptions& options,
                                             std::shared_ptr<Backend> master);
};

}  // namespace hornbeam::detail

// They have C linkage, so that dlsym can find them.
extern "C" const hornbeam::detail::Gateway hornbeam_cuda_gateway;
extern "C" const hornbeam::detail::Gateway hornbeam_opencl_gateway;
