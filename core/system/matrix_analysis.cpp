#include "core/system/matrix_analysis.hpp"

#include <algorithm>
#include <array>

#include "core/base/instantiate.hpp"

namespace hornbeam::detail {

template <class T>
BlockCsrView<const T> MatrixAnalysis<T>::sorted() {
    if (!sorted_pattern_) sorted_pattern_.emplace(matrix_.backend(), matrix_.stored()->data().pattern, 1);
    if (!sorted_)
        sorted_ = sorted_pattern_->with_values(matrix_.backend(), matrix_.stored()->data(), sorted_values_);
    return *sorted_;
}

template <class T>
PatternShape MatrixAnalysis<T>::shape() {
    if (!shape_) shape_ = GraphKernels::of(matrix_.backend()).shape_of(sorted().graph);
    return *shape_;
}

template <class T>
std::vector<T> MatrixAnalysis<T>::diagonal_on_host() const {
    const Buffer<T> diagonal(matrix_.backend(), matrix_.size().rows);
    matrix_.unpacked().write_diagonal(diagonal.data());
    return matrix_.host_transfer().fetch(diagonal.data(), diagonal.size());
}

template <class T>
const MatrixProperties& MatrixAnalysis<T>::properties() {
    if (!properties_) properties_ = matrix_.stored() != nullptr ? inspect_entries() : inspect_callback();
    return *properties_;
}

template <class T>
MatrixProperties MatrixAnalysis<T>::inspect_entries() {
    Backend& backend = matrix_.backend();
    const GhostNodes ghosts(backend, matrix_.distribution().columns);
    Buffer<Real<T>> storage;
    const Real<T>* all_weights = ghosts.with_ghosts(weights(), 1, storage);
    const Buffer<Index> numbers = ghosts ? Buffer<Index>(backend, ghosts.nodes()->ghosts()) : Buffer<Index>();
    return TransformKernels<T>::of(backend).inspect(matrix_.stored()->data(), all_weights,
                                                    {ghosts.first(), matrix_.size().columns, numbers.data()},
                                                    matrix_.ranks());
}

template <class T>
MatrixProperties MatrixAnalysis<T>::inspect_callback() {
    Backend& backend = matrix_.backend();
    MultiVector<T> x;
    MultiVector<T> y;
    for (MultiVector<T>* vectors : {&x, &y}) vectors->reserve(backend, {matrix_.size().rows, 1});
    probe(x.view(), y.view(), Buffer<SquareSum>(backend, 2).data());
    matrix_.unpacked().prepare(1);
    const Symmetries found =
        probe_symmetry(matrix_.unpacked(), x.view(), y.view(), Buffer<ProductDots<T>>(backend, 2).data());
    return {.hermitian = found.hermitian, .symmetric = found.symmetric};
}

template <class T>
Symmetries MatrixAnalysis<T>::probe_symmetry(Operator<T>& product, MultiVectorView<T> x, MultiVectorView<T> y,
                                             ProductDots<T>* results) {
    const DenseKernels<T>& kernels = product.dense();
    for (const Index seed : {0, 1}) {
        kernels.fill_with_noise(x, matrix_.ranks().seed(seed), -magnitude());
        product.apply(x, y);
        kernels.fill_with_noise(x, matrix_.ranks().seed(1 - seed), 0);
        kernels.dots(x.columns(0, 1), y.columns(0, 1), results + seed);
    }
    matrix_.ranks().sum(results, 2);
    std::array<ProductDots<T>, 2> dots{};
    matrix_.backend().download(dots.data(), results, sizeof(dots));
    const auto agrees = [&](T mirrored) {
        return !(squared(dots[0][0] - mirrored) > epsilon<T> * real(dots[0][1] + dots[1][1]));
    };
    return {agrees(conj(dots[1][0])), agrees(dots[1][0])};
}

template <class T>
const Real<T>* MatrixAnalysis<T>::weights() {
    if (matrix_.stored() != nullptr && !magnitude_) weigh_rows();
    return weights_.data();
}

template <class T>
int MatrixAnalysis<T>::magnitude() {
    if (matrix_.stored() != nullptr && !magnitude_) weigh_rows();
    constexpr int limit = std::numeric_limits<Real<T>>::max_exponent - 2;
    return std::clamp(magnitude_.value_or(0), -limit, limit);
}

/// The magnitude is a mean, so that a few penalty rows do not set the scale of the rest.
template <class T>
void MatrixAnalysis<T>::weigh_rows() {
    // Even a rank without rows has weights, since all ranks must agree on whether the pointer is null.
    Real<T>* weights =
        weights_.reserve(matrix_.backend(), std::max<Index>(matrix_.size().rows, matrix_.ranks() ? 1 : 0));
    const ExponentSum sum =
        CsrKernels<T>::of(matrix_.backend()).row_weights(matrix_.stored()->data(), weights);
    std::array totals{sum[0], sum[1], static_cast<double>(matrix_.size().rows)};
    matrix_.ranks().add_up(totals);
    may_have_empty_rows_ = totals[1] < totals[2];
    magnitude_ = totals[1] > 0 ? static_cast<int>(std::lround(totals[0] / totals[1])) : 0;
}

template <class T>
void MatrixAnalysis<T>::probe(MultiVectorView<T> x, MultiVectorView<T> y, SquareSum* sums) {
    if (matrix_.stored() != nullptr || magnitude_) return;
    const DenseKernels<T>& kernels = matrix_.unpacked().dense();
    kernels.fill_with_noise(x, matrix_.ranks().seed(0), 0);
    matrix_.unpacked().prepare(1);
    matrix_.unpacked().apply(x, y);
    kernels.square_sums(x, nullptr, sums);
    kernels.square_sums(y, nullptr, sums + 1);
    matrix_.ranks().sum(sums, 2);
    std::array<SquareSum, 2> norms{};
    matrix_.backend().download(norms.data(), sums, sizeof(norms));
    magnitude_ = exponent_of(norm_of(norms[1]) / norm_of(norms[0]));
}

template <class T>
void MatrixAnalysis<T>::forget() {
    sorted_.reset();
    properties_.reset();
    magnitude_.reset();
}

HB_INSTANTIATE_NATIVE(MatrixAnalysis);

}  // namespace hornbeam::detail
