#include "core/solver/convergence_portable.hpp"
#include "core/solver/portable.hpp"
#include "omp/install.hpp"
#include "omp/rows.hpp"

namespace hornbeam::detail::omp {

void install_solvers(KernelTable& table, const Parallel& on) {
    table.for_each_type([&]<class T>(Kernels<T>& kernels) {
        kernels.solver = std::make_shared<PortableSolver<Parallel, T>>(on);
        kernels.convergence = std::make_shared<PortableConvergence<ParallelRows, T>>(ParallelRows(on));
    });
}

}  // namespace hornbeam::detail::omp
