#include "core/matrix/dense/dense_kernels_impl.hpp"
#include "gpu/launcher.cuh"

namespace hornbeam::detail::opencl {

void install_dense(KernelTable& table, Device& device) {
    KernelTable::for_each_type([&]<class T>() { table.add<PortableDense<Grid, T>>(Grid(device)); });
}

}  // namespace hornbeam::detail::opencl
