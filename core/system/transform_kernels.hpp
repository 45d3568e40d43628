#pragma once

#include "core/matrix/sparse/selection_kernels.hpp"
#include "core/runtime/ranks.hpp"

namespace hornbeam::detail {

/// Where the rows, or the columns, of a derived matrix come from. Null stands for no change.
struct AxisMap {
    const Node* sources = nullptr;
    const double* scales = nullptr;  ///< By the new numbers.

    [[nodiscard]] HB_INLINE Index source(Index i) const { return sources != nullptr ? sources[i] : i; }
    [[nodiscard]] HB_INLINE double scale(Index i) const { return scales != nullptr ? scales[i] : 1; }
};

/// A vector's way between two numberings.
struct VectorMap {
    AxisMap axis;
    bool to_new;   ///< y[i] from x[source(i)], and otherwise y[source(i)] from x[i].
    bool divides;  ///< By the scales, and otherwise it multiplies.
};

/// Multiplies an entry by `factor`, and by those of its row and its column that are not null.
template <class T>
struct EntryFactors {
    const T* rows = nullptr;
    const T* columns = nullptr;
    Real<T> factor = 1;
};

/// What one pass over a square matrix shows. Symmetry is to rounding.
struct MatrixProperties {
    bool finite = true;
    bool hermitian = false;
    bool symmetric = false;
    // Rows by the real part of their diagonal entry, and those where it has an imaginary part alone.
    Index positive = 0;
    Index negative = 0;
    Index imaginary = 0;
    Index zero = 0;
    /// Rows whose other entries add up, in size, to clearly less than the diagonal.
    Index dominant = 0;
    /// Rows where they add up to over twice the diagonal.
    Index weak = 0;

    [[nodiscard]] bool has_one_sign() const { return zero + imaginary == 0 && positive * negative == 0; }
    [[nodiscard]] bool may_be_definite() const { return hermitian && has_one_sign(); }
};

/// The global numbers of a rank's columns.
struct GlobalColumns {
    Index first = 0;
    Index own = 0;
    const Index* ghosts = nullptr;

    HB_INLINE Index operator[](Index column) const {
        return column < own ? first + column : ghosts[column - own];
    }
};

/// The matrices here have blocks of one entry.
template <class T>
class TransformKernels : public KernelSet<TransformKernels<T>> {
public:
    /// Fills `to` with the scaled entries of `from`, and with zero where that has none.
    virtual void pick(BlockCsrView<const T> from, AxisMap rows, AxisMap columns,
                      BlockCsrView<T> to) const = 0;
    virtual void scale_entries(BlockCsrView<T> matrix, EntryFactors<T> factors) const = 0;
    /// x and y must lie apart.
    virtual void pass(VectorMap passage, MultiVectorView<const T> x, MultiVectorView<T> y) const = 0;

    /// Ruiz's iteration (RAL-TR-2001-034), for the matrix with these sources.
    virtual void equilibrate(BlockCsrView<const T> a, const Node* row_sources, const Node* column_sources,
                             double* row_scales, double* column_scales) const = 0;

    /// The first row that has an entry that is not finite, or only zeros; or else the number of rows.
    [[nodiscard]] virtual Index find_unusable_row(BlockCsrView<const T> a) const = 0;
    /// The rows whose diagonal entry is below `share` of their largest.
    [[nodiscard]] virtual Index count_small_diagonals(BlockCsrView<const T> a, double share) const = 0;
    /// Over all ranks. For each column, `weights` has the inverse of that row's largest entry.
    [[nodiscard]] virtual MatrixProperties inspect(CsrData<T> a, const Real<T>* weights, GlobalColumns global,
                                                   const Ranks& ranks) const = 0;
};

}  // namespace hornbeam::detail
