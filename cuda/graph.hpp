#pragma once

#include <optional>

#include "cuda/device.hpp"

namespace hornbeam::detail::cuda {

/// Runs a method's loop. Where the loop allows it, the body is recorded once into a graph with a WHILE node,
/// and the GPU then iterates and tests by itself. Inside another recording, it becomes a nested WHILE node.
void repeat(Device& device, Loop& loop, const std::function<void()>& body);

/// The stream on which this thread is recording work for the device, if it is.
std::optional<cudaStream_t> recording_stream(const Device& device);

bool has_code_for_current_device();

}  // namespace hornbeam::detail::cuda
