#pragma once

// Results are checked on the host, by loops that share nothing with the library.

#include "benchmark/csr_arrays.hpp"

namespace hornbeam::bench {

/// A new column on `host` of seeded random numbers between −0.5 and 0.5.
template <Value V>
Dense<V> probe_vector(const Executor& host, Index rows, std::uint64_t seed);

/// Knows the product of a host matrix and a host vector, and what rounding may do to each of its rows.
template <Value V>
class ProductCheck {
public:
    ProductCheck(const Csr<V>& matrix, const Dense<V>& x);

    /// Throws WrongResult, with the first bad row, unless `y`, on any executor, is `scale` times the product.
    void operator()(const Dense<V>& y, double scale = 1) const;

private:
    Dense<V> expected_;
    Dense<double> allowed_;
    Dense<V> fetched_;
};

/// ‖b − Ax‖ / ‖b‖, of host data.
double relative_residual(const CsrArrays<double>& matrix, const double* b, const double* x);

/// ‖x − expected‖ / ‖expected‖, of two host columns.
double relative_distance(const Dense<double>& x, const Dense<double>& expected);

}  // namespace hornbeam::bench
