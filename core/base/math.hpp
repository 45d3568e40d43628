#pragma once

// Arithmetic that is the same on the host and in a device kernel, where std::complex, std::min and
// std::numeric_limits cannot be used.

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "hornbeam/types.hpp"

// HB_INLINE marks a function for host and device. HB_KERNEL marks code that runs only inside a launcher's
// kernels.
#ifdef __CUDACC__
#define HB_INLINE __host__ __device__ __forceinline__
#define HB_KERNEL __device__
#else
#define HB_INLINE inline
#define HB_KERNEL
#endif

namespace hornbeam::detail {

template <class R>
struct Complex {
    R re;
    R im;

    Complex() = default;
    HB_INLINE constexpr Complex(R real_part, R imaginary_part = 0) : re(real_part), im(imaginary_part) {}

    HB_INLINE friend bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
    HB_INLINE friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
    HB_INLINE friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
    HB_INLINE friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
    HB_INLINE friend Complex operator*(R a, Complex b) { return {a * b.re, a * b.im}; }
    HB_INLINE friend Complex operator*(Complex a, R b) { return b * a; }
    HB_INLINE friend Complex operator/(Complex a, R b) { return {a.re / b, a.im / b}; }
    HB_INLINE friend Complex operator*(Complex a, Complex b) {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
    /// Scaled so that no square overflows, and branch-free so that the compiler can hoist the divisor's part
    /// out of a loop.
    HB_INLINE friend Complex operator/(Complex a, Complex b) {
        const R size = std::abs(b.re) / 2 + std::abs(b.im) / 2;
        const Complex unit = b / size;
        return a * Complex{unit.re, -unit.im} / (unit.re * unit.re + unit.im * unit.im) / size;
    }
    HB_INLINE Complex& operator+=(Complex other) { return *this = *this + other; }
    HB_INLINE Complex& operator-=(Complex other) { return *this = *this - other; }
};

/// The type that users see for the native type `T`.
template <class T>
using Public = std::conditional_t<is_complex<T>, std::complex<Real<T>>, T>;

template <class T, class R>
using WithPrecision = std::conditional_t<is_complex<T>, Complex<R>, R>;

template <class T>
using OtherPrecision = WithPrecision<T, std::conditional_t<std::is_same_v<Real<T>, float>, double, float>>;

template <class T>
inline constexpr Real<T> epsilon = std::numeric_limits<Real<T>>::epsilon();
template <class T>
inline constexpr Real<T> largest = std::numeric_limits<Real<T>>::max();
template <class T>
inline constexpr Real<T> smallest_normal = std::numeric_limits<Real<T>>::min();
template <class T>
inline constexpr Real<T> not_a_number = std::numeric_limits<Real<T>>::quiet_NaN();
inline constexpr Index largest_index = std::numeric_limits<Index>::max();

template <class T>
HB_INLINE constexpr T smaller(T a, T b) {
    return b < a ? b : a;
}
template <class T>
HB_INLINE constexpr T larger(T a, T b) {
    return a < b ? b : a;
}
HB_INLINE constexpr Index divide_up(Index count, Index group) { return (count + group - 1) / group; }
HB_INLINE constexpr Index round_up(Index count, Index group) { return divide_up(count, group) * group; }

template <class T>
HB_INLINE Real<T> real(T value) {
    if constexpr (is_complex<T>) {
        return value.re;
    } else {
        return value;
    }
}

template <class T>
HB_INLINE Real<T> imag([[maybe_unused]] T value) {
    if constexpr (is_complex<T>) {
        return value.im;
    } else {
        return 0;
    }
}

/// Drops the imaginary part if `T` has none.
template <class T>
HB_INLINE T from_parts(Real<T> re, [[maybe_unused]] Real<T> im) {
    if constexpr (is_complex<T>) {
        return {re, im};
    } else {
        return re;
    }
}

template <class T>
HB_INLINE T conj(T value) {
    return from_parts<T>(real(value), -imag(value));
}

/// |value|²
template <class T>
HB_INLINE Real<T> squared(T value) {
    if constexpr (is_complex<T>) {
        return value.re * value.re + value.im * value.im;
    } else {
        return value * value;
    }
}

template <class T>
HB_INLINE Real<T> modulus(T value) {
    if constexpr (is_complex<T>) {
        // hypot is many times slower, and is needed only where the squares leave the range.
        const double square = double{value.re} * value.re + double{value.im} * value.im;
        return square > 0x1p-900 && square < 0x1p900 ? static_cast<Real<T>>(std::sqrt(square))
                                                     : std::hypot(value.re, value.im);
    } else {
        return std::abs(value);
    }
}

template <class T>
HB_INLINE bool is_finite(T value) {
    const bool re = std::abs(real(value)) <= largest<T>;
    const bool im = std::abs(imag(value)) <= largest<T>;
    return re && im;
}

/// Selects each part alone, which needs no branch, so that a loop can still use SIMD.
template <class T>
HB_INLINE T finite_or_zero(T value) {
    const bool finite = is_finite(value);
    return from_parts<T>(finite ? real(value) : 0, finite ? imag(value) : 0);
}

template <class V>
Native<V> to_native(V value) {
    return from_parts<Native<V>>(std::real(value), std::imag(value));
}

template <class T>
Public<T> to_public(T value) {
    if constexpr (is_complex<T>) {
        return {value.re, value.im};
    } else {
        return value;
    }
}

/// The binary exponent of a positive, finite number, and 0 for any other.
HB_INLINE int exponent_of(double value) { return value > 0 && is_finite(value) ? ilogb(value) : 0; }

/// Multiplies by 2^exponent without rounding, also where that factor is itself past the range of a double.
class PowerOfTwo {
public:
    HB_INLINE explicit PowerOfTwo(int exponent)
        : first_(ldexp(1.0, exponent / 2)), second_(ldexp(1.0, exponent - exponent / 2)) {}

    template <class To, class From>
    [[nodiscard]] HB_INLINE To times(From value) const {
        return from_parts<To>(static_cast<Real<To>>(real(value) * first_ * second_),
                              static_cast<Real<To>>(imag(value) * first_ * second_));
    }

private:
    double first_;
    double second_;
};

template <class R>
HB_INLINE std::uint64_t bits_of(R value) {
    std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t> bits = 0;
    memcpy(&bits, &value, sizeof(R));
    return bits;
}

/// Hashes a word and its position, so that every input bit affects every output bit (SplitMix64's finaliser).
/// A sum of these hashes changes when values are negated, swapped or moved.
HB_INLINE std::uint64_t mix(std::uint64_t word, std::uint64_t position) {
    std::uint64_t z = word + (position + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
}

/// For a loop that must not use SIMD, which doubles its time on CPUs without a 64-bit SIMD multiply.
HB_INLINE std::uint64_t scalar_mix(std::uint64_t word, std::uint64_t position) {
#ifndef __CUDACC__
    asm("" : "+r"(position));
#endif
    return mix(word, position);
}

/// Binary search for the first position in [0, count) at which `reached` is true, or `count`. `reached` must
/// be true at all later positions too.
template <class Reached>
HB_KERNEL Index first_where(Index count, Reached reached) {
    Index low = 0;
    while (low < count) {
        const Index middle = low + (count - low) / 2;
        if (reached(middle)) {
            count = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

}  // namespace hornbeam::detail
