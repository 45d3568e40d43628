#include "core/amg/portable.hpp"
#include "reference/sparse.hpp"

namespace hornbeam::detail::reference {

void install_multigrid(KernelTable& table, const Sequential& on) {
    table.graph = std::make_shared<ReferenceGraph>(on);
    table.for_each_type(
        [&]<class T>(Kernels<T>& kernels) { kernels.block = std::make_shared<ReferenceBlock<T>>(on); });
    install_portable_multigrid(table, on);
}

}  // namespace hornbeam::detail::reference
