#pragma once

#include "core/pack/portable_layout.hpp"

namespace hornbeam::detail {

/// Hashes of the upper triangle less those of the mirrored lower one, as it is and conjugated; and a count
/// of the entries outside the band. A hash is zero if the triangles agree, and else by a chance of 2^-64.
using BandSums = Sums<std::uint64_t, 3>;

template <class T>
HB_KERNEL void hash_into_halves(BandSums& sums, Index row, Index column, T value) {
    const Index place = (smaller(row, column) << 32) + larger(row, column);
    const std::uint64_t sign = row < column ? 1 : ~std::uint64_t{0};
    const std::uint64_t hash = mix(bits_of(real(value)), place);
    if constexpr (is_complex<T>) {
        const Real<T> upper_imag = row < column ? value.im : Real<T>{0} - value.im;
        sums[0] += sign * mix(hash, static_cast<Index>(bits_of(value.im)));
        sums[1] += sign * mix(hash, static_cast<Index>(bits_of(upper_imag)));
    } else {
        sums[0] += sign * hash;
    }
}

/// Which of a row's diagonals have been written.
class DiagonalSet {
public:
    [[nodiscard]] HB_KERNEL bool contains(int d) const {
        return (((d < 64 ? low_ : high_) >> (d % 64)) & 1U) != 0;
    }
    HB_KERNEL void insert(int d) {
        low_ |= static_cast<std::uint64_t>(d < 64) << (d % 64);
        high_ |= static_cast<std::uint64_t>(d >= 64) << (d % 64);
    }

private:
    std::uint64_t low_ = 0;
    std::uint64_t high_ = 0;
};

template <class T>
struct StoredEntry {
    std::int32_t column;
    T value;
};

template <class T>
HB_KERNEL BandSums fill_band_row(const CsrData<T>& matrix, Diagonals diagonals, BandTarget<T> target,
                                 Index row) {
    const Pattern& a = matrix.pattern;
    BandSums sums{};
    DiagonalSet written;
    int next = 0;
    const auto load = [&](Index k) {
        return StoredEntry<T>{static_cast<std::int32_t>(a.col_idxs[k]), matrix.values[k]};
    };
    for_each_loaded(a.row_ptrs[row], a.row_ptrs[row + 1], load,
                    [&](Index /*k*/, const StoredEntry<T>& entry) {
                        const int d = diagonals.find(entry.column - row, next);
                        if (d < 0) {
                            ++sums[2];
                            return;
                        }
                        next = d + 1;
                        const T value = entry.value + T{0};  // never a hole
                        if (target.compare_halves && entry.column != row)
                            hash_into_halves(sums, row, entry.column, value);
                        if (target.values == nullptr || d < target.first) return;
                        T& slot = target.values[(d - target.first) * target.stride + row];
                        if (written.contains(d)) {
                            slot += value;
                        } else {
                            slot = value;
                        }
                        written.insert(d);
                    });
    for (int d = target.first; d < diagonals.count && target.values != nullptr; ++d) {
        if (!written.contains(d)) target.values[(d - target.first) * target.stride + row] = hole<T>();
    }
    return sums;
}

template <class T>
HB_KERNEL T entry_of(const CsrData<T>& matrix, Index row, Index column) {
    const Pattern& a = matrix.pattern;
    T sum{0};
    for (Index k = a.row_ptrs[row], end = a.row_ptrs[row + 1]; k < end; ++k) {
        sum += a.col_idxs[k] == column ? matrix.values[k] : T{0};
    }
    return sum;
}

/// All but the products, which are each backend's own.
template <class On, class T>
class PortableFill : public PackedKernels<T> {
public:
    explicit PortableFill(On on) : on_(on) {}

    [[nodiscard]] bool may_be_mirrored(CsrData<T> matrix, Diagonals diagonals) const override {
        const Pattern a = matrix.pattern;
        const Index count = smaller(a.size.rows, Index{256});
        const auto failures = on_.template total<Pair<Index>>(count, [=] HB_KERNEL(Index sample) {
            const Index row = sampled_row(a.size.rows, count, sample);
            const Index column = row + diagonals.offsets[mix(1, sample) % diagonals.count];
            if (column < 0 || column >= a.size.rows || column == row) return Pair<Index>{};
            const T own = entry_of(matrix, row, column);
            const T mirror = entry_of(matrix, column, row);  // NOLINT(readability-suspicious-call-argument)
            return Pair<Index>{own == mirror ? 0 : 1, own == conj(mirror) ? 0 : 1};
        });
        return failures[0] == 0 || failures[1] == 0;
    }

    [[nodiscard]] BandFacts fill_band(CsrData<T> matrix, Diagonals diagonals,
                                      BandTarget<T> target) const override {
        const auto sums = on_.template total<BandSums>(matrix.pattern.size.rows, [=] HB_KERNEL(Index row) {
            return fill_band_row(matrix, diagonals, target, row);
        });
        return {sums[0] == 0, is_complex<T> && sums[1] == 0, static_cast<Index>(sums[2])};
    }

    void fill_slices(CsrData<T> matrix, Selection selection, Slices slices, T* values) const override {
        constexpr int slice_rows = On::layout_preferences.slice_rows;
        on_.for_each(slices.count * slice_rows, [=] HB_KERNEL(Index lane) {
            walk_lane<slice_rows>(
                matrix.pattern, selection, slices, lane,
                [&](Index /*row*/, Index entry, Index position) { values[position] = matrix.values[entry]; });
        });
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

}  // namespace hornbeam::detail
