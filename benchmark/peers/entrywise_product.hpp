#pragma once

#include <cuda_runtime_api.h>

namespace hornbeam::bench {

/// Queues z[i] ← x[i] · y[i], the one step of a Jacobi-preconditioned method that BLAS has no call for.
cudaError_t launch_entrywise_product(cudaStream_t stream, int size, const double* x, const double* y,
                                     double* z);

}  // namespace hornbeam::bench
