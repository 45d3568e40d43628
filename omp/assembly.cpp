#include "core/assembly/host_assembly.hpp"
#include "omp/assembly_plan.hpp"
#include "omp/border.hpp"
#include "omp/install.hpp"
#include "omp/rows.hpp"

namespace hornbeam::detail::omp {

void install_assembly(KernelTable& table, const Parallel& on) {
    install_portable_assembly<HostAssembly, ParallelRows, HostAssemblyPlan>(table, ParallelRows(on));
    install_portable_distribution<Border>(table, ParallelRows(on));
}

}  // namespace hornbeam::detail::omp
