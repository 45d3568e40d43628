#pragma once

#include "core/matrix/dense/dense_kernels.hpp"
#include "core/runtime/launcher.hpp"

namespace hornbeam::detail {

template <class On, class T>
class PortableDense : public DenseKernels<T> {
public:
    explicit PortableDense(On on) : on_(on) {}

    void fill(Strided<T> y, T value) const override {
        on_.for_each_entry(y.size, [=] HB_KERNEL(Index i, Index j) { y(i, j) = value; });
    }

    void fill_with_noise(MultiVectorView<T> y, Index seed, int exponent) const override {
        const PowerOfTwo scale(exponent - 31);
        on_.for_each_entry(y.size, [=] HB_KERNEL(Index i, Index j) {
            y(i, j) = scale.times<T>(static_cast<double>(static_cast<std::int32_t>(scalar_mix(seed, i))));
        });
    }

    void copy(Strided<const T> x, Strided<T> y) const override {
        if (y.size.columns == 1 || y.size.columns > y.size.rows ||
            (x.strides.row == 1 && y.strides.row == 1)) {
            on_.for_each_entry(y.size, [=] HB_KERNEL(Index i, Index j) { y(i, j) = x(i, j); });
            return;
        }
        // Copy by rows: going by columns would read a row-major matrix from memory once for each column.
        on_.for_each(y.size.rows, [=] HB_KERNEL(Index i) {
            for (Index j = 0; j < y.size.columns; ++j) y(i, j) = x(i, j);
        });
    }

    void convert(MultiVectorView<const OtherPrecision<T>> x, MultiVectorView<T> y,
                 Rescaling by) const override {
        on_.for_each_column(y.size, [=] HB_KERNEL(Index j) {
            const int size = by.norms == nullptr ? 0 : exponent_of(norm_of(by.norms[j]));
            const PowerOfTwo scale(by.exponent + by.direction * size);
            return [=](Index i) { y(i, j) = scale.times<T>(x(i, j)); };
        });
    }

    void update(T alpha, Strided<const T> x, T beta, Strided<T> y) const override {
        on_.for_each_entry(y.size,
                           [=] HB_KERNEL(Index i, Index j) { store_scaled(y(i, j), alpha, x(i, j), beta); });
    }

    void multiply_rows(const T* factors, MultiVectorView<const T> x, MultiVectorView<T> y) const override {
        on_.for_each_entry(y.size, [=] HB_KERNEL(Index i, Index j) { y(i, j) = factors[i] * x(i, j); });
    }

    void weigh_rows(const Real<T>* weights, bool inverse, MultiVectorView<const T> x,
                    MultiVectorView<T> y) const override {
        on_.for_each_entry(y.size, [=] HB_KERNEL(Index i, Index j) {
            y(i, j) = inverse ? x(i, j) / weights[i] : x(i, j) * weights[i];
        });
    }

    void product(T alpha, Strided<const T> a, Strided<const T> x, T beta, Strided<T> y) const override {
        on_.for_each_entry(y.size, [=] HB_KERNEL(Index i, Index j) {
            T sum{0};
            for (Index k = 0; k < a.size.columns; ++k) sum += a(i, k) * x(k, j);
            store_scaled(y(i, j), alpha, sum, beta);
        });
    }

    void inner_products(MultiVectorView<const T> a, MultiVectorView<const T> b,
                        MultiVectorView<T> result) const override {
        using Dot = Sums<T, 1>;
        for (Index j = 0; j < b.size.columns; ++j) {
            on_.column_sums(a.size, reinterpret_cast<Dot*>(result.column(j)),
                            [=] HB_KERNEL(Index row, Index i) { return Dot{conj(a(row, i)) * b(row, j)}; });
        }
    }

    void dots(Strided<const T> w, Strided<const T> y, ProductDots<T>* results) const override {
        on_.column_sums(y.size, results,
                        [=] HB_KERNEL(Index i, Index j) { return dot_terms(w(i, j), y(i, j)); });
    }

    void square_sums(Strided<const T> x, const Real<T>* weights, SquareSum* results) const override {
        on_.column_sums(x.size, results, [=] HB_KERNEL(Index i, Index j) {
            return square_terms(x(i, j), weights == nullptr ? 1.0 : weights[i]);
        });
    }

    [[nodiscard]] Index count_non_finite(const T* values, Index count) const override {
        using Count = Sums<Index, 1>;
        return on_.template total<Count>(
            count, [=] HB_KERNEL(Index i) { return Count{is_finite(values[i]) ? 0 : 1}; })[0];
    }

    [[nodiscard]] std::uint64_t fingerprint(const T* values, Index count) const override {
        const auto* parts = reinterpret_cast<const Real<T>*>(values);
        return on_.template total<Fingerprint>(is_complex<T> ? 2 * count : count, [=] HB_KERNEL(Index i) {
            return fingerprint_term(bits_of(parts[i]), i);
        })[0];
    }

private:
    On on_;
};

}  // namespace hornbeam::detail
