#include <cuda_runtime.h>

#include "test/cuda/kernels.hpp"

namespace hornbeam::test {
namespace {

__global__ void tridiagonal_kernel(std::int64_t rows, double centre, const double* x, double* y) {
    const std::int64_t row = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    y[row] = centre * x[row] - (row > 0 ? x[row - 1] : 0) - (row + 1 < rows ? x[row + 1] : 0);
}

}  // namespace

void launch_tridiagonal(void* stream, std::int64_t rows, double centre, const double* x, double* y,
                        int block_size) {
    const auto blocks = static_cast<unsigned>((rows + block_size - 1) / block_size);
    tridiagonal_kernel<<<blocks, block_size, 0, static_cast<cudaStream_t>(stream)>>>(rows, centre, x, y);
}

}  // namespace hornbeam::test
