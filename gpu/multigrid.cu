#include "core/preconditioners/multigrid/cycle_kernels_impl.hpp"
#include "core/preconditioners/multigrid/nodal/nodal_kernels_impl.hpp"
#include "gpu/launcher.cuh"

namespace hornbeam::detail::HB_GPU {

void install_multigrid(KernelTable& table, Device& device) {
    install_portable_multigrid(table, Grid(device));
    install_portable_nodal(table, Grid(device));
}

}  // namespace hornbeam::detail::HB_GPU
