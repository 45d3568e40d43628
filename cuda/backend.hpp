#pragma once

#include "core/executor/backend.hpp"

namespace hornbeam::detail::cuda {

/// 0 where there is no driver.
int device_count();

/// Throws DeviceError, with the reason, if that GPU cannot serve.
std::shared_ptr<Backend> make_backend(int device, const ExecutorOptions& options,
                                      std::shared_ptr<Backend> master);

}  // namespace hornbeam::detail::cuda
