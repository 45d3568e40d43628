#include "core/solver/convergence_portable.hpp"
#include "core/solver/portable.hpp"
#include "cuda/launcher.cuh"

namespace hornbeam::detail::cuda {

void install_solvers(KernelTable& table, Device& device) {
    table.for_each_type([&]<class T>(Kernels<T>& kernels) {
        kernels.solver = std::make_shared<PortableSolver<Grid, T>>(Grid(device));
        kernels.convergence = std::make_shared<PortableConvergence<Grid, T>>(Grid(device));
    });
}

}  // namespace hornbeam::detail::cuda
