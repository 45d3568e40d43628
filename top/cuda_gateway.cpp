// Shared libraries load the CUDA backend on first use, so that they also run where CUDA is not installed.

#include "top/cuda_gateway.hpp"

#include <dlfcn.h>

namespace hornbeam::detail {

#if defined(HORNBEAM_CUDA_LIBRARY)

const cuda::Gateway& cuda_gateway() {
    // It is never closed, since executors may outlive main().
    static const auto* const entry = [] {
        void* library = dlopen(HORNBEAM_CUDA_LIBRARY, RTLD_NOW);
        const void* symbol = library == nullptr ? nullptr : dlsym(library, "hornbeam_cuda_gateway");
        if (symbol == nullptr)
            throw DeviceError(std::string("the CUDA libraries cannot be loaded: ") + dlerror());
        return static_cast<const cuda::Gateway*>(symbol);
    }();
    return *entry;
}

#elif defined(HORNBEAM_WITH_CUDA)

const cuda::Gateway& cuda_gateway() { return hornbeam_cuda_gateway; }

#else

const cuda::Gateway& cuda_gateway() {
    throw Unsupported(
        "this build of Hornbeam has no cuda executor; build it where the CUDA Toolkit is installed");
}

#endif

}  // namespace hornbeam::detail
