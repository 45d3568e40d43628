#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>
#include <type_traits>

#include "hornbeam/executor.hpp"

namespace hornbeam::bench {

inline cudaStream_t stream_of(const Executor& exec) { return static_cast<cudaStream_t>(exec.stream()); }

inline void check(cudaError_t status, const char* call) {
    if (status != cudaSuccess) throw DeviceError(std::string(call) + ": " + cudaGetErrorString(status));
}

template <auto destroy>
struct Destroyer {
    template <class Handle>
    void operator()(Handle handle) const {
        destroy(handle);
    }
};

/// Owns a vendor's handle, whose type is a pointer.
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<destroy>>;

}  // namespace hornbeam::bench
