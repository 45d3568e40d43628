#include "core/krylov/krylov_kernels_impl.hpp"
#include "core/solver/auto/floating_kernels_impl.hpp"
#include "core/solver/convergence/convergence_kernels_impl.hpp"
#include "core/solver/least_squares/normal_kernels_impl.hpp"
#include "gpu/launcher.cuh"

namespace hornbeam::detail::HB_GPU {

void install_solvers(KernelTable& table, Device& device) {
    install_portable_krylov(table, Grid(device));
    install_portable_convergence(table, Grid(device));
    install_portable_floating(table, Grid(device));
    install_portable_normal(table, Grid(device));
}

}  // namespace hornbeam::detail::HB_GPU
