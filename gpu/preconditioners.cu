#include "core/preconditioners/install.hpp"
#ifdef HB_OPENCL
#include "opencl/in_levels.cuh"
#else
#include "cuda/in_order.cuh"
#endif

namespace hornbeam::detail::HB_GPU {

void install_preconditioners(KernelTable& table, Device& device) {
    const OrderedGrid ordered(device);
    install_portable_preconditioners(table, ordered);
    install_portable_factorisations(table, ordered);
}

}  // namespace hornbeam::detail::HB_GPU
