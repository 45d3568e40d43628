#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <type_traits>

namespace hornbeam::detail::cuda {

/// Throws OutOfMemory or DeviceError, naming `what` failed, and leaves no error behind for the application.
void check(cudaError_t status, const char* what);

/// False once the runtime has begun to unload at exit, when vendor libraries must no longer be called.
bool runtime_is_alive() noexcept;

/// Makes a device current, and puts the caller's back. If it cannot, the call that follows fails.
class OnDevice {
public:
    explicit OnDevice(int device) noexcept {
        if (cudaGetDevice(&previous_) != cudaSuccess || previous_ == device ||
            cudaSetDevice(device) != cudaSuccess) {
            previous_ = -1;
        }
    }
    OnDevice(const OnDevice&) = delete;
    OnDevice& operator=(const OnDevice&) = delete;
    ~OnDevice() {
        if (previous_ >= 0) cudaSetDevice(previous_);
    }

private:
    int previous_ = -1;
};

template <auto Destroy>
struct Destroyer {
    template <class Handle>
    void operator()(Handle handle) const noexcept {
        if (runtime_is_alive()) static_cast<void>(Destroy(handle));
    }
};

/// Owns a handle of the runtime or of a vendor library.
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;

Stream make_stream(unsigned flags);

}  // namespace hornbeam::detail::cuda
