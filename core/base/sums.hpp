#pragma once

#include "core/base/math.hpp"

namespace hornbeam::detail {

/// `Count` accumulators that one reduction sums together.
template <class T, int Count>
struct Sums {
    using value_type = T;
    static constexpr int count = Count;

    T terms[Count];

    HB_INLINE T& operator[](int k) { return terms[k]; }
    HB_INLINE const T& operator[](int k) const { return terms[k]; }
    HB_INLINE Sums& operator+=(const Sums& other) {
        for (int k = 0; k < Count; ++k) terms[k] += other.terms[k];
        return *this;
    }
};

template <class T>
using Pair = Sums<T, 2>;

/// wᴴy and yᴴy, for the result y of a product.
template <class T>
using ProductDots = Pair<T>;

template <class T>
HB_INLINE ProductDots<T> dot_terms(T w, T y) {
    return {conj(w) * y, T{squared(y)}};
}

using Fingerprint = Sums<std::uint64_t, 1>;

HB_INLINE Fingerprint fingerprint_term(std::uint64_t word, Index position) {
    return {scalar_mix(word, position)};
}

/// A sum of squares that neither overflows nor underflows: small, middling and large terms are kept apart,
/// each at its own scale (Blue, ACM TOMS 4, 1978). Being plain sums, they add up across threads and ranks.
using SquareSum = Sums<double, 3>;

HB_INLINE SquareSum square_terms(double value) {
    const double size = std::abs(value);
    const bool small = size < 0x1p-500;
    const bool large = size > 0x1p+470;
    const double scaled = size * (small ? 0x1p+600 : 1.0) * (large ? 0x1p-600 : 1.0);
    const double square = scaled * scaled;
    return {small ? square : 0, small || large ? 0 : square, large ? square : 0};
}

template <class T>
HB_INLINE SquareSum square_terms(T value, double weight) {
    SquareSum terms = square_terms(weight * real(value));
    if constexpr (is_complex<T>) terms += square_terms(weight * imag(value));
    return terms;
}

HB_INLINE double norm_of(const SquareSum& sum) {
    if (!(sum[1] >= 0)) return sum[1];  // hypot would let an infinity hide this NaN
    return hypot(hypot(sqrt(sum[0]) * 0x1p-600, sqrt(sum[1])), sqrt(sum[2]) * 0x1p+600);
}

/// About the binary exponent of norm_of(), without its roots. It is 0 if that is 0 or not finite.
HB_INLINE int norm_exponent(const SquareSum& sum) {
    const int part = sum[2] != 0 ? 2 : sum[1] != 0 ? 1 : 0;
    const double square = part == 2 ? sum[2] : part == 1 ? sum[1] : sum[0];
    return square > 0 && is_finite(square) ? (exponent_of(square) >> 1) + 600 * (part - 1) : 0;
}

}  // namespace hornbeam::detail
