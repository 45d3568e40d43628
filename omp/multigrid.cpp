#include "core/amg/portable.hpp"
#include "omp/install.hpp"
#include "omp/rows.hpp"

namespace hornbeam::detail::omp {

void install_multigrid(KernelTable& table, const Parallel& on) {
    install_portable_multigrid(table, ParallelRows(on));
}

}  // namespace hornbeam::detail::omp
