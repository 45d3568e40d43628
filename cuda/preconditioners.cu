#include "core/preconditioners/portable.hpp"
#include "cuda/in_order.cuh"

namespace hornbeam::detail::cuda {

void install_preconditioners(KernelTable& table, Device& device) {
    install_portable_preconditioners(table, WaitingGrid(device));
}

}  // namespace hornbeam::detail::cuda
