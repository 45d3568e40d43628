#pragma once

// The entries of x that one step of a slice needs. A lane that has ended gets any entry.

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "omp/simd/vector.hpp"

namespace hornbeam::detail::omp::HORNBEAM_ISA {

/// A slice's lanes, in as many vectors as they take.
template <class T>
struct SliceVectors {
    static constexpr int bytes = smaller<int>(vector_bytes, slice_rows * sizeof(T));
    static constexpr int width = bytes / sizeof(T);
    static constexpr int count = slice_rows / width;
    static constexpr int parts_per_value = is_complex<T> ? 2 : 1;
    using V = Vector<T, bytes>;

    V vectors[count];  // as an argument of std::array, V would lose its attribute
};

/// Loads the lanes' entries one by one: on many processors, the cure for the Downfall flaw has made the
/// gather instructions several times slower than that.
template <class T, Layout Kind>
class Gather {
    using Result = SliceVectors<T>;
    using Columns = std::array<std::uint32_t, slice_rows>;
    using Wide = VectorOf<std::uint32_t, sizeof(Columns)>::type;

public:
    Gather(const Slices& slices, Index first)
        : table_(slices.table), codes_(slices.codes), lanes_(slices.lanes + first) {
        if constexpr (Kind == Layout::windowed) table_ += first / window_rows * window_pages;
#ifdef __AVX2__
        lengths_ = _mm_srli_epi16(load<__m128i>(lanes_), 8);
        if constexpr (Kind == Layout::windowed) {
            low_pages_ = load<__m256i>(table_);
            high_pages_ = load<__m256i>(table_ + window_pages / 2);
        }
#endif
        if constexpr (Kind == Layout::patterned) {
            unrolled<slice_rows>([&](int lane) {
                offsets_[lane] = table_ + Index{codes_[first + lane]} * pattern_step;
                rows_[lane] = static_cast<std::uint32_t>(first) + lanes_[lane].row;
            });
        }
    }

    /// Counts without a branch, since lengths are no guide for a predictor.
    [[nodiscard]] int live_lanes(int step) const {
#ifdef __AVX2__
        return __builtin_popcount(_mm_movemask_epi8(live_mask(step))) / 2;
#else
        int live = 0;
        unrolled<slice_rows>([&](int lane) { live += lanes_[lane].length > step ? 1 : 0; });
        return live;
#endif
    }

    template <bool AllLive>
    [[nodiscard]] Result fetch(const T* x, Index position, int step, int live) const {
        const Columns places = columns<AllLive>(position, step, live);
        Result result{};
        unrolled<Result::count>([&](int part) {
            result.vectors[part] = generate<typename Result::V>([&](int i) {
                const T entry = x[places[part * Result::width + i / Result::parts_per_value]];
                return i % Result::parts_per_value == 0 ? real(entry) : imag(entry);
            });
        });
        return result;
    }

private:
    /// A lane that has ended reads on into other entries. Unless these name whole columns, it takes one that
    /// exists.
    template <bool AllLive>
    [[nodiscard]] Columns columns(Index position, int step, int live) const {
        Columns places;
#ifdef __AVX2__
        if constexpr (Kind == Layout::windowed) {
            // Through memory, which takes half the instructions of extracting each lane.
            volatile Wide decoded = decode_pages<AllLive>(position, step);
            unrolled<slice_rows>(
                [&](int lane) { places[lane] = reinterpret_cast<volatile std::uint32_t*>(&decoded)[lane]; });
            return places;
        }
#endif
        unrolled<slice_rows>([&](int lane) {
            const std::uint32_t keep = lane < live ? ~0U : 0U;
            if constexpr (Kind == Layout::windowed) {
                const std::uint32_t code = codes_[position + lane];
                places[lane] = (table_[code / page_columns] + code % page_columns) & keep;
            } else if constexpr (Kind == Layout::patterned) {
                places[lane] = (rows_[lane] + offsets_[lane][step]) & keep;
            } else {
                places[lane] = table_[position + lane];
            }
        });
        return places;
    }

#ifdef __AVX2__
    [[nodiscard]] __m128i live_mask(int step) const {
        return _mm_cmpgt_epi16(lengths_, _mm_set1_epi16(static_cast<short>(step)));
    }

    template <bool AllLive>
    [[nodiscard]] Wide decode_pages(Index position, int step) const {
        auto narrow = load<__m128i>(codes_ + position);
        if constexpr (!AllLive) narrow &= live_mask(step);
        const __m256i codes = _mm256_cvtepu16_epi32(narrow);
        const __m256i pages = _mm256_srli_epi32(codes, page_bits);
        const auto among = [&](__m256i half) {
            return _mm256_permutevar8x32_ps(_mm256_castsi256_ps(half), pages);
        };
        // The code's top bit, moved to the sign, chooses between the halves.
        const __m256 firsts = _mm256_blendv_ps(among(low_pages_), among(high_pages_),
                                               _mm256_castsi256_ps(_mm256_slli_epi32(codes, 16)));
        return reinterpret_cast<Wide>(firsts) | (reinterpret_cast<Wide>(codes) & (page_columns - 1U));
    }

    __m128i lengths_;
    __m256i low_pages_{};
    __m256i high_pages_{};
#endif

    const std::int32_t* table_;
    const std::uint16_t* codes_;
    const Lane* lanes_;
    std::array<const std::int32_t*, slice_rows> offsets_{};
    std::array<std::uint32_t, slice_rows> rows_{};
};

}  // namespace hornbeam::detail::omp::HORNBEAM_ISA
