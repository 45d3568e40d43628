// Shared libraries load a GPU's backend on first use, so that they also run where its runtime is not
// installed.

#include "top/gateways.hpp"

#include <dlfcn.h>

namespace hornbeam::detail {
namespace {

/// The library is never closed, since executors may outlive main().
[[maybe_unused]] const Gateway& load(const char* file, const char* gateway, const std::string& runtime) {
    void* library = dlopen(file, RTLD_NOW);
    const void* symbol = library == nullptr ? nullptr : dlsym(library, gateway);
    if (symbol == nullptr) throw DeviceError("the " + runtime + " libraries cannot be loaded: " + dlerror());
    return *static_cast<const Gateway*>(symbol);
}

}  // namespace

const Gateway& cuda_gateway() {
#if defined(HORNBEAM_CUDA_LIBRARY)
    static const Gateway& gateway = load(HORNBEAM_CUDA_LIBRARY, "hornbeam_cuda_gateway", "CUDA");
    return gateway;
#elif defined(HORNBEAM_WITH_CUDA)
    return hornbeam_cuda_gateway;
#else
    throw Unsupported(
        "this build of Hornbeam has no cuda executor; build it where the CUDA Toolkit is installed");
#endif
}

const Gateway& opencl_gateway() {
#ifdef HORNBEAM_OPENCL_LIBRARY
    static const Gateway& gateway = load(HORNBEAM_OPENCL_LIBRARY, "hornbeam_opencl_gateway", "OpenCL");
    return gateway;
#else
    throw Unsupported(
        "this build of Hornbeam has no opencl executor; build shared libraries where clang 19, llvm-spirv "
        "and OpenCL's headers are installed");
#endif
}

}  // namespace hornbeam::detail
