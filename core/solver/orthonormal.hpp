#pragma once

#include "core/solver/kernels.hpp"

namespace hornbeam::detail {

/// Orthonormal vectors of the size of a square operator, over all its ranks. The set grows by Gram-Schmidt:
/// write candidate(), remove the others from it twice, and rescale it to norm 1.
template <class T>
class OrthonormalSet {
public:
    OrthonormalSet(const Operator<T>& like, Index capacity)
        : backend_(like.backend()),
          ranks_(like.ranks()),
          pairs_(backend_, capacity * Loop::most_columns),
          scratch_(backend_, backend_.projection_scratch(like.size().rows, capacity) * Loop::most_columns),
          sums_(backend_, 1) {
        vectors_.reserve(backend_, {like.size().rows, capacity});
    }

    [[nodiscard]] Index count() const { return count_; }
    [[nodiscard]] Block<const T> vectors() const { return vectors_.block().columns(0, count_); }
    [[nodiscard]] bool full() const { return count_ == vectors_.block().size.columns; }
    [[nodiscard]] Block<T> candidate() const { return vectors_.block().columns(count_, 1); }
    void accept_candidate() { ++count_; }
    void clear() { count_ = 0; }

    /// Takes the coordinates of up to Loop::most_columns columns.
    void measure(Block<const T> x) const {
        if (count_ == 0) return;
        kernels().solver->project(spans_of(vectors_.block()), x, x, nullptr, scratch_.data());
        ranks_.sum(pairs_.data(), count_ * x.size.columns);
    }

    /// y ← x + sign · (the combination of `vectors` that the last coordinates give).
    void combine(Block<const T> x, Real<T> sign, Block<const T> vectors, Block<T> y) const {
        kernels().solver->add_combination(x, sign, spans_of(vectors), y);
    }

    /// y ← x, less its part in the set. They may be the same.
    void remove(Block<const T> x, Block<T> y) const {
        measure(x);
        combine(x, -1, vectors_.block(), y);
    }

    /// y ← the part of x that lies in the set. They may be the same.
    void keep(Block<const T> x, Block<T> y) const {
        measure(x);
        kernels().dense->fill(y, T{0});
        combine(y, 1, vectors_.block(), y);
    }

    /// Of one column, for the host.
    [[nodiscard]] double norm(Block<const T> x) const {
        kernels().dense->square_sums(x, nullptr, sums_.data());
        ranks_.sum(sums_.data(), 1);
        return norm_of(sums_.read(0));
    }

    /// Divides x by `last_norm`, which norm() returned last. Its inverse need not be in range.
    void divide(Block<T> x, double last_norm) const {
        kernels().solver->rescale(x, x, {0, sums_.data(), -1});
        const auto factor = static_cast<Real<T>>(1 / std::ldexp(last_norm, -exponent_of(last_norm)));
        kernels().dense->update(T{factor}, x, T{0}, x);
    }

    /// Whether what remove() has left of a vector is more than rounding error.
    [[nodiscard]] static bool is_significant(double left, double whole) {
        return left > 16 * epsilon<T> * whole;
    }

private:
    [[nodiscard]] const Kernels<T>& kernels() const { return backend_.template kernels<T>(); }
    [[nodiscard]] SpanSet<T> spans_of(Block<const T> vectors) const {
        return {vectors.data, vectors.stride, 0, count_, pairs_.data()};
    }

    Backend& backend_;
    Ranks ranks_;
    Vectors<T> vectors_;
    Buffer<Pair<T>> pairs_;
    Buffer<Pair<T>> scratch_;
    Buffer<SquareSum> sums_;
    Index count_ = 0;
};

}  // namespace hornbeam::detail
