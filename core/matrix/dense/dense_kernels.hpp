#pragma once

#include "core/base/sums.hpp"
#include "core/base/views.hpp"
#include "core/runtime/backend.hpp"

namespace hornbeam::detail {

/// Multiplies column j by 2^(exponent + direction · e), where e is the binary exponent of the column's norm.
struct Rescaling {
    int exponent = 0;
    const SquareSum* norms = nullptr;
    int direction = 0;
};

/// Result pointers are in the executor's memory, with one result for each column.
template <class T>
class DenseKernels : public KernelSet<DenseKernels<T>> {
public:
    virtual void fill(Strided<T> y, T value) const = 0;
    /// Reproducible pseudo-random values in (−2^exponent, 2^exponent).
    virtual void fill_with_noise(MultiVectorView<T> y, Index seed, int exponent) const = 0;
    virtual void copy(Strided<const T> x, Strided<T> y) const = 0;
    virtual void convert(MultiVectorView<const OtherPrecision<T>> x, MultiVectorView<T> y,
                         Rescaling rescaling) const = 0;

    /// y ← alpha · x + beta · y. With beta zero, y is not read.
    virtual void update(T alpha, Strided<const T> x, T beta, Strided<T> y) const = 0;
    /// y ← diag(factors) · x
    virtual void multiply_rows(const T* factors, MultiVectorView<const T> x, MultiVectorView<T> y) const = 0;
    /// y ← diag(weights) · x, or with the inverse weights.
    virtual void weigh_rows(const Real<T>* weights, bool inverse, MultiVectorView<const T> x,
                            MultiVectorView<T> y) const = 0;
    /// y ← alpha · a · x + beta · y. With beta zero, y is not read.
    virtual void product(T alpha, Strided<const T> a, Strided<const T> x, T beta, Strided<T> y) const = 0;
    /// result ← aᴴ · b, for many rows and few columns.
    virtual void inner_products(MultiVectorView<const T> a, MultiVectorView<const T> b,
                                MultiVectorView<T> result) const = 0;

    virtual void dots(Strided<const T> w, Strided<const T> y, ProductDots<T>* results) const = 0;
    /// The sums of squares of the columns of diag(weights) · x, or of x if `weights` is null.
    virtual void square_sums(Strided<const T> x, const Real<T>* weights, SquareSum* results) const = 0;

    [[nodiscard]] virtual Index count_non_finite(const T* values, Index count) const = 0;
    /// A hash of the values and their order. It misses a change with probability 2^-64.
    [[nodiscard]] virtual std::uint64_t fingerprint(const T* values, Index count) const = 0;
};

template <class T>
HB_INLINE void store_scaled(T& y, T alpha, T value, T beta) {
    y = beta == T{0} ? alpha * value : alpha * value + beta * y;
}

}  // namespace hornbeam::detail
