#pragma once

#include <hornbeam/types.hpp>
#include <string>
#include <vector>

#include "test/support/model.hpp"

namespace hornbeam::test {

/// One of the library's four value types, chosen at run time.
struct ValueType {
    bool single = false;
    bool complex = false;

    [[nodiscard]] std::string name() const {
        return std::string(complex ? "complex_" : "") + (single ? "float" : "double");
    }
    [[nodiscard]] Index bytes() const { return Index{single ? 4 : 8} * (complex ? 2 : 1); }
    [[nodiscard]] double epsilon() const { return single ? 0x1p-23 : 0x1p-52; }
    [[nodiscard]] double default_tolerance() const { return single ? 1e-5 : 1e-8; }
    [[nodiscard]] ValueType other_precision() const { return {!single, complex}; }

    /// Drops the imaginary part for a real type.
    [[nodiscard]] Scalar scalar(double real, double imaginary) const {
        return {real, complex ? imaginary : 0};
    }

    /// What is left of these when they are stored in this type.
    [[nodiscard]] Block rounded(Block block) const;
    [[nodiscard]] Matrix rounded(Matrix matrix) const;

    /// Calls `visit.template operator()<V>()` with the type that this stands for.
    template <class Visit>
    auto visit(Visit&& visit) const {
        if (!complex)
            return single ? visit.template operator()<float>() : visit.template operator()<double>();
        return single ? visit.template operator()<std::complex<float>>()
                      : visit.template operator()<std::complex<double>>();
    }

    friend bool operator==(const ValueType&, const ValueType&) = default;
};

template <Value V>
inline constexpr ValueType type_of{sizeof(Real<V>) == 4, is_complex<V>};

inline constexpr ValueType real_double = type_of<double>;
inline constexpr ValueType complex_double = type_of<Scalar>;

inline std::vector<ValueType> value_types() {
    return {real_double, type_of<float>, complex_double, type_of<std::complex<float>>};
}

template <Value V>
V narrow(Scalar value) {
    if constexpr (is_complex<V>) {
        return V(value);
    } else {
        return static_cast<V>(value.real());
    }
}

template <Value V>
std::vector<V> narrow(const std::vector<Scalar>& values) {
    std::vector<V> result(values.size());
    for (std::size_t k = 0; k < values.size(); ++k) result[k] = narrow<V>(values[k]);
    return result;
}

template <Value V>
std::vector<Scalar> widen(const std::vector<V>& values) {
    return {values.begin(), values.end()};
}

}  // namespace hornbeam::test
