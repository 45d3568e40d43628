#pragma once

#include <tuple>

#include "core/batch/batch_kernels.hpp"

namespace hornbeam::detail::omp {

/// The LU of a batch, with a system in each lane of a vector.
template <class T>
struct LaneLu {
    int lanes;
    /// Runs the groups from `first` to `last`. The scratch is aligned to a cache line.
    void (*run)(const LuJob<T>& job, Index first, Index last, void* scratch);
};

using BatchTable = std::tuple<LaneLu<float>, LaneLu<double>, LaneLu<Complex<float>>, LaneLu<Complex<double>>>;

// batches.cpp is compiled once for each of these, like kernels.cpp.
namespace portable {
extern const BatchTable batches;
}
namespace avx2 {
extern const BatchTable batches;
}
namespace avx512 {
extern const BatchTable batches;
}

}  // namespace hornbeam::detail::omp
