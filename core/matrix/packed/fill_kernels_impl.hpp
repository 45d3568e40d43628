#pragma once

#include "core/matrix/packed/layout_kernels_impl.hpp"

namespace hornbeam::detail {

template <class T>
HB_KERNEL T entry_of(const CsrData<T>& matrix, Index row, Index column) {
    const Pattern& a = matrix.pattern;
    T sum{0};
    for (Index k = a.row_ptrs[row], end = a.row_ptrs[row + 1]; k < end; ++k) {
        sum += a.col_idxs[k] == column ? matrix.values[k] : T{0};
    }
    return sum;
}

/// All packed kernels but SpMV and fill_band(), which each backend supplies.
template <class On, class T>
class PortableFill : public PackedKernels<T> {
public:
    explicit PortableFill(On on) : on_(on) {}

    [[nodiscard]] bool may_be_mirrored(CsrData<T> matrix, Diagonals diagonals) const override {
        const Pattern a = matrix.pattern;
        const Index count = smaller(divide_up(a.size.rows, 8), Index{256});
        const auto failures = on_.template total<Pair<Index>>(count, [=] HB_KERNEL(Index sample) {
            const Index row = sampled_row(a.size.rows, count, sample);
            const Index column = row + diagonals.offsets[mix(1, sample) % diagonals.count];
            if (column < 0 || column >= a.size.rows || column == row) return Pair<Index>{};
            const T own = entry_of(matrix, row, column);
            const T mirror = entry_of(matrix, column, row);
            return Pair<Index>{own == mirror ? 0 : 1, own == conj(mirror) ? 0 : 1};
        });
        return failures[0] == 0 || failures[1] == 0;
    }

    void fill_slices(CsrData<T> matrix, Selection selection, Slices slices, T* values) const override {
        constexpr int slice_rows = On::layout_preferences.slice_rows;
        on_.for_each(slices.count * slice_rows, [=] HB_KERNEL(Index lane) {
            fill_lane<slice_rows>(matrix.pattern, selection, slices, lane, values,
                                  [&](Index /*row*/, Index entry) { return matrix.values[entry]; });
        });
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

}  // namespace hornbeam::detail
