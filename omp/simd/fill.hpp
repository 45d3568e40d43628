#pragma once

// Fills a band a few rows at a time: their entries are scattered into a tile in cache, whose diagonals are
// then copied and hashed with vector instructions.

#include "core/pack/symmetry.hpp"
#include "omp/simd/vector.hpp"

namespace hornbeam::detail::omp::HORNBEAM_ISA {

template <class T>
class BandTile {
public:
    static constexpr Index rows = 256 / sizeof(T);

    /// Returns the number of entries that lie on no diagonal.
    template <class Column>
    Index scatter(const CsrData<T>& matrix, const DiagonalIndex& index, Index first, Index count) {
        for (Index k = 0; k < index.diagonals().count * rows; ++k) slots_[k] = hole<T>();
        const Indices row_ptrs = matrix.pattern.row_ptrs;
        const auto* columns = static_cast<const Column*>(matrix.pattern.col_idxs.data);
        const T* values = matrix.values;
        Index strays = 0;
        for (Index i = 0, k = row_ptrs[first]; i < count; ++i) {
            const Index row = first + i + row_ptrs.base;
            for (const Index end = row_ptrs[first + i + 1]; k < end; ++k) {
                prefetch(values + k, 2048);
                const int d = index.find(static_cast<std::int32_t>(columns[k] - row));
                if (d < 0) {
                    ++strays;
                } else {
                    slots_[d * rows + i] += values[k] + T{0};  // never a hole
                }
            }
        }
        return strays;
    }

    [[nodiscard]] const T* diagonal(int d) const { return &slots_[d * rows]; }

private:
    alignas(cache_line) std::array<T, most_diagonals * rows> slots_;
};

template <class T>
[[gnu::flatten]] BandSums fill_band(const CsrData<T>& matrix, const DiagonalIndex& index,
                                    const BandTarget<T>& target, Index begin, Index end) {
    const Diagonals diagonals = index.diagonals();
    const bool narrow = width_of(matrix.pattern.col_idxs.type) == 4;
    BandSums sums{};
    BandTile<T> tile;
    for (Index first = begin; first < end; first += BandTile<T>::rows) {
        const Index count = smaller(BandTile<T>::rows, end - first);
        sums[2] += narrow ? tile.template scatter<std::uint32_t>(matrix, index, first, count)
                          : tile.template scatter<std::int64_t>(matrix, index, first, count);
        for (int d = 0; d < diagonals.count; ++d) {
            const T* entries = tile.diagonal(d);
            const Index offset = diagonals.offsets[d];
            if (target.values != nullptr && d >= target.first) {
                T* stored = target.values + (d - target.first) * target.stride + first;
                unrolled<4>([&](int line) { prefetch(stored, (4 + line) * cache_line); });
                std::memcpy(stored, entries, count * sizeof(T));
            }
            if (!target.compare_halves || offset == 0) continue;
            // Holes are hashed too, so only the rows that have this column count.
            const Index last = smaller(count, matrix.pattern.size.columns - offset - first);
            for (Index i = larger<Index>(0, -offset - first); i < last; ++i)
                hash_into_halves(sums, first + i, offset, entries[i]);
        }
    }
    return sums;
}

}  // namespace hornbeam::detail::omp::HORNBEAM_ISA
