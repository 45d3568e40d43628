#include "benchmark/checks.hpp"

#include <fmt/core.h>

#include <cmath>

#include "benchmark/outcomes.hpp"

namespace hornbeam::bench {
namespace {

/// Of a row's sum of magnitudes. Any order of summation stays within it, for rows of up to millions of
/// entries.
constexpr double rounding = 1e-12;

/// Two rounds of multiplying and folding, so that any thread can draw any entry.
double random_at(std::uint64_t position) {
    for (int round = 0; round < 2; ++round) {
        position *= 0xD6E8FEB86659FD93;
        position ^= position >> 32;
    }
    return static_cast<double>(position >> 11) * 0x1p-53 - 0.5;
}

}  // namespace

template <Value V>
Dense<V> probe_vector(const Executor& host, Index rows, std::uint64_t seed) {
    Dense<V> vector(host, {rows, 1});
    auto* parts = reinterpret_cast<double*>(vector.mutable_data());
    const Index count = is_complex<V> ? 2 * rows : rows;
#pragma omp parallel for
    for (Index part = 0; part < count; ++part) parts[part] = random_at((seed << 40) + part);
    return vector;
}

template <Value V>
ProductCheck<V>::ProductCheck(const Csr<V>& matrix, const Dense<V>& x)
    : expected_(matrix.executor(), {matrix.rows(), 1}),
      allowed_(matrix.executor(), {matrix.rows(), 1}),
      fetched_(matrix.executor(), {matrix.rows(), 1}) {
    const CsrArrays<V> a(matrix);
    const V* input = x.data();
    V* expected = expected_.mutable_data();
    double* allowed = allowed_.mutable_data();
#pragma omp parallel for schedule(dynamic, 4096)
    for (int row = 0; row < a.rows; ++row) {
        V sum{};
        double magnitude = 0;
        for (int k = a.row_ptrs[row]; k < a.row_ptrs[row + 1]; ++k) {
            const V term = a.values[k] * input[a.col_idxs[k]];
            sum += term;
            magnitude += std::abs(term);
        }
        expected[row] = sum;
        allowed[row] = rounding * magnitude;
    }
}

template <Value V>
void ProductCheck<V>::operator()(const Dense<V>& y, double scale) const {
    fetched_.copy_from(y);
    y.executor().synchronize();
    const V* found = fetched_.data();
    const V* expected = expected_.data();
    const double* allowed = allowed_.data();
    const Index rows = expected_.rows();
    Index first_wrong = rows;
#pragma omp parallel for reduction(min : first_wrong)
    for (Index row = 0; row < rows; ++row) {
        const bool close = std::abs(found[row] - scale * expected[row]) <= scale * allowed[row];
        if (!close) first_wrong = std::min(first_wrong, row);
    }
    if (first_wrong == rows) return;
    throw WrongResult(fmt::format("row {} of the product is off by {:.3g}, where rounding explains {:.3g}",
                                  first_wrong, std::abs(found[first_wrong] - scale * expected[first_wrong]),
                                  scale * allowed[first_wrong]));
}

template Dense<double> probe_vector(const Executor&, Index, std::uint64_t);
template Dense<std::complex<double>> probe_vector(const Executor&, Index, std::uint64_t);
template class ProductCheck<double>;
template class ProductCheck<std::complex<double>>;

double relative_residual(const CsrArrays<double>& matrix, const double* b, const double* x) {
    double residual = 0;
    double reference = 0;
#pragma omp parallel for reduction(+ : residual, reference)
    for (int row = 0; row < matrix.rows; ++row) {
        const double difference = b[row] - matrix.row_times(row, x);
        residual += difference * difference;
        reference += b[row] * b[row];
    }
    return std::sqrt(residual / reference);
}

double relative_distance(const Dense<double>& x, const Dense<double>& expected) {
    const double* found = x.data();
    const double* wanted = expected.data();
    double distance = 0;
    double reference = 0;
#pragma omp parallel for reduction(+ : distance, reference)
    for (Index row = 0; row < x.rows(); ++row) {
        distance += (found[row] - wanted[row]) * (found[row] - wanted[row]);
        reference += wanted[row] * wanted[row];
    }
    return std::sqrt(distance / reference);
}

}  // namespace hornbeam::bench
