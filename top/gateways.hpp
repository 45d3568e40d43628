#pragma once

#include "gpu/gateway.hpp"

namespace hornbeam::detail {

// Each throws Unsupported if this build has no such backend, and DeviceError if its libraries cannot be
// loaded.
const Gateway& cuda_gateway();
const Gateway& opencl_gateway();

}  // namespace hornbeam::detail
