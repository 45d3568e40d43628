#pragma once

#include "omp/simd/vector.hpp"

namespace hornbeam::detail::omp::HORNBEAM_ISA {

template <class R>
[[gnu::flatten]] std::uint64_t fingerprint_words(const void* words, Index count, Index first) {
    using Bits = std::conditional_t<sizeof(R) == 8, std::uint64_t, std::uint32_t>;
    std::uint64_t sum = 0;
    for (Index i = 0; i < count; ++i) {
        const auto word = load<Bits>(static_cast<const std::byte*>(words) + i * sizeof(Bits));
        // Vectors pay from four lanes on.
        sum += vector_bytes >= 32 ? mix(word, first + i) : scalar_mix(word, first + i);
    }
    return sum;
}

}  // namespace hornbeam::detail::omp::HORNBEAM_ISA
