#pragma once

#include <cstdint>

namespace hornbeam::test {

/// Queues y ← (−1, centre, −1) · x on a cudaStream_t, as a user's callback would, and checks nothing. More
/// than 1024 threads to a block make the launch fail.
void launch_tridiagonal(void* stream, std::int64_t rows, double centre, const double* x, double* y,
                        int block_size = 128);

}  // namespace hornbeam::test
