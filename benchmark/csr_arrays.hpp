#pragma once

#include "hornbeam/csr.hpp"

namespace hornbeam::bench {

/// A matrix as the peers take it: bare pointers into a Csr, which must outlive them.
template <Value V>
struct CsrArrays {
    /// Throws InvalidInput unless the indices are 32-bit.
    explicit CsrArrays(const Csr<V>& matrix)
        : rows(static_cast<int>(matrix.rows())),
          columns(static_cast<int>(matrix.columns())),
          nonzeros(static_cast<int>(matrix.nonzeros())),
          row_ptrs(matrix.row_ptrs().template as<int>().data()),
          col_idxs(matrix.col_idxs().template as<int>().data()),
          values(matrix.values().data()) {}

    [[nodiscard]] int row_length(int row) const { return row_ptrs[row + 1] - row_ptrs[row]; }

    [[nodiscard]] V row_times(int row, const V* x) const {
        V sum{};
        for (int k = row_ptrs[row]; k < row_ptrs[row + 1]; ++k) {
            const V a = values[k];
            const V b = x[col_idxs[k]];
            if constexpr (is_complex<V>) {
                // The standard's product checks for infinities, which would slow the plain loop unfairly.
                sum +=
                    V(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
            } else {
                sum += a * b;
            }
        }
        return sum;
    }

    int rows;
    int columns;
    int nonzeros;
    const int* row_ptrs;
    const int* col_idxs;
    const V* values;
};

}  // namespace hornbeam::bench
