#include "cuda/runtime.hpp"

#include <string>

#include "hornbeam/errors.hpp"

namespace hornbeam::detail::cuda {

void check(cudaError_t status, const char* what) {
    if (status == cudaSuccess) return;
    cudaGetLastError();
    const std::string message =
        std::string(what) + " failed: " + cudaGetErrorString(status) + " (" + cudaGetErrorName(status) + ")";
    if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
    throw DeviceError(message);
}

bool runtime_is_alive() noexcept {
    int device = 0;
    return cudaGetDevice(&device) == cudaSuccess;
}

Stream make_stream(unsigned flags) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, flags), "creating a CUDA stream");
    return Stream(stream);
}

}  // namespace hornbeam::detail::cuda
