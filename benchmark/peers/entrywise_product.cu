#include "benchmark/peers/entrywise_product.hpp"

namespace hornbeam::bench {
namespace {

constexpr int block_threads = 256;

__global__ void entrywise_product(int size, const double* x, const double* y, double* z) {
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < static_cast<unsigned>(size)) z[index] = x[index] * y[index];
}

}  // namespace

cudaError_t launch_entrywise_product(cudaStream_t stream, int size, const double* x, const double* y,
                                     double* z) {
    // Unlike cudaGetLastError after a launch, this cannot return an error that another library left behind.
    void* arguments[] = {&size, &x, &y, &z};
    return cudaLaunchKernel(entrywise_product, (size - 1) / block_threads + 1, block_threads, arguments, 0,
                            stream);
}

}  // namespace hornbeam::bench
