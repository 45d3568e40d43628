#pragma once

// Fills a band with one lane for each row.

#include "core/matrix/packed/symmetry.hpp"

namespace hornbeam::detail::HB_GPU {

/// Which of a row's diagonals have been written.
class DiagonalSet {
public:
    [[nodiscard]] __device__ bool contains(int d) const {
        return (((d < 64 ? low_ : high_) >> (d % 64)) & 1U) != 0;
    }
    __device__ void insert(int d) {
        low_ |= static_cast<std::uint64_t>(d < 64) << (d % 64);
        high_ |= static_cast<std::uint64_t>(d >= 64) << (d % 64);
    }

private:
    std::uint64_t low_ = 0;
    std::uint64_t high_ = 0;
};

template <class T>
__device__ BandSums fill_band_row(const CsrData<T>& matrix, Diagonals diagonals, BandTarget<T> target,
                                  Index row) {
    // Load several entries at once, before other lanes' loads evict their cache line.
    constexpr int batch = 8;
    const Pattern& a = matrix.pattern;
    const auto slot = [&](int d) -> T& { return target.values[(d - target.first) * target.stride + row]; };
    BandSums sums{};
    DiagonalSet written;
    int next = 0;
    for (Index first = a.row_ptrs[row], end = a.row_ptrs[row + 1]; first < end; first += batch) {
        int offsets[batch];
        T values[batch];
#pragma unroll
        for (int b = 0; b < batch; ++b) {
            const Index k = smaller(first + b, end - 1);
            offsets[b] = static_cast<int>(a.col_idxs[k] - row);
            values[b] = matrix.values[k];
        }
#pragma unroll
        for (int b = 0; b < batch; ++b) {
            if (first + b >= end) continue;
            const int d = diagonals.find(offsets[b], next);
            if (d < 0) {
                ++sums[2];
                continue;
            }
            next = d + 1;
            T value = values[b] + T{0};  // never a hole
            if (target.compare_triangles && offsets[b] != 0)
                hash_into_triangles(sums, row, offsets[b], value);
            if (target.values == nullptr || d < target.first) continue;
            if (written.contains(d)) value += slot(d);
            slot(d) = value;
            written.insert(d);
        }
    }
    for (int d = target.first; d < diagonals.count && target.values != nullptr; ++d) {
        if (!written.contains(d)) slot(d) = hole<T>();
    }
    return sums;
}

}  // namespace hornbeam::detail::HB_GPU
