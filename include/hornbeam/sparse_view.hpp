#pragma once

// Views of a simulation's arrays in formats other than CSR. As for csr_view, the arrays must outlive the view
// and every solver made from it, and the indices must not change. Each function throws WrongMemory unless the
// arrays lie on `exec`, and InvalidInput, with the position and the cause, if they are not valid in its
// format.

#include "hornbeam/packed.hpp"

namespace hornbeam {

/// `symmetric` and `hermitian` declare that the arrays hold the diagonal and one triangle, upper or lower.
/// Arrays with entries in both triangles are refused. The diagonal is used as given.
enum class Symmetry { general, symmetric, hermitian };

struct ViewOptions {
    /// The first pointer, and the index of the first row and column: 0, or 1 as in Fortran.
    int base = 0;
    Symmetry symmetry = Symmetry::general;
};

enum class BlockOrder { row_major, column_major };

struct BsrOptions {
    int base = 0;
    /// The triangle consists of whole blocks, including the blocks on the diagonal.
    Symmetry symmetry = Symmetry::general;
    /// The order of the values within a block.
    BlockOrder order = BlockOrder::row_major;
};

/// A matrix whose values stay in the caller's array. A handle: copies share the map to CSR, which is built
/// once. Entries may come in any order, and duplicates count as their sum.
///
/// The values may change at any time between calls. A solver gathers them into CSR order when they have
/// changed. apply() gathers them in every call, so pack() the view before many products.
template <Value V>
class SparseView : public LinOp<V> {
public:
    /// The entries of the whole matrix, after duplicates are merged.
    [[nodiscard]] Index nonzeros() const;
    /// The caller's array. For an ldu_view(), that of the diagonal.
    [[nodiscard]] Array<V> values() const;

    /// A matrix with a copy of the present values, on the same executor, with sorted rows and this base.
    [[nodiscard]] Csr<V> to_csr() const;

private:
    friend detail::Access;
    using LinOp<V>::LinOp;
};

namespace detail {

enum class SparseFormat { coo, csc, csr, bsr };

/// A caller's index arrays. `outer` has the pointers, or for COO the rows.
struct SparseArrays {
    SparseFormat format;
    Size size;
    IndexArray outer;
    IndexArray inner;
    BsrOptions options;
    Index block_size = 1;
};

template <Value V>
SparseView<V> sparse_view(const SparseArrays& arrays, const Array<V>& values);

template <Value V>
SparseView<V> ldu_view(const IndexArray& owners, const IndexArray& neighbours, const Array<V>& diagonal,
                       const Array<V>& lower, const Array<V>& upper, int base);

}  // namespace detail

/// Triplets.
template <detail::Borrowable Rows, detail::Borrowable Columns, detail::Borrowable Entries>
SparseView<detail::ElementOf<Entries>> coo_view(const Executor& exec, Size size, Rows&& row_idxs,
                                                Columns&& col_idxs, Entries&& values,
                                                ViewOptions options = {}) {
    return detail::sparse_view({detail::SparseFormat::coo,
                                size,
                                array_view(exec, row_idxs),
                                array_view(exec, col_idxs),
                                {options.base, options.symmetry}},
                               array_view(exec, values));
}

/// Compressed columns.
template <detail::Borrowable Pointers, detail::Borrowable Rows, detail::Borrowable Entries>
SparseView<detail::ElementOf<Entries>> csc_view(const Executor& exec, Size size, Pointers&& col_ptrs,
                                                Rows&& row_idxs, Entries&& values, ViewOptions options = {}) {
    return detail::sparse_view({detail::SparseFormat::csc,
                                size,
                                array_view(exec, col_ptrs),
                                array_view(exec, row_idxs),
                                {options.base, options.symmetry}},
                               array_view(exec, values));
}

/// Compressed rows of square blocks. `size` is that of the whole matrix; pointers and columns count blocks.
template <detail::Borrowable Pointers, detail::Borrowable Columns, detail::Borrowable Entries>
SparseView<detail::ElementOf<Entries>> bsr_view(const Executor& exec, Size size, Index block_size,
                                                Pointers&& row_ptrs, Columns&& col_idxs, Entries&& values,
                                                BsrOptions options = {}) {
    return detail::sparse_view({detail::SparseFormat::bsr, size, array_view(exec, row_ptrs),
                                array_view(exec, col_idxs), options, block_size},
                               array_view(exec, values));
}

/// The compressed rows of one triangle of a symmetric or Hermitian matrix.
template <detail::Borrowable Pointers, detail::Borrowable Columns, detail::Borrowable Entries>
SparseView<detail::ElementOf<Entries>> triangle_view(const Executor& exec, Size size, Symmetry symmetry,
                                                     Pointers&& row_ptrs, Columns&& col_idxs,
                                                     Entries&& values, CsrOptions options = {}) {
    return detail::sparse_view({detail::SparseFormat::csr,
                                size,
                                array_view(exec, row_ptrs),
                                array_view(exec, col_idxs),
                                {options.base, symmetry}},
                               array_view(exec, values));
}

/// The arrays of a finite-volume code. Face f has the entry `upper[f]` in row `owners[f]` and column
/// `neighbours[f]`, and `lower[f]` opposite it. For a symmetric matrix, pass one array for both.
template <detail::Borrowable Owners, detail::Borrowable Neighbours, detail::Borrowable Diagonal,
          detail::Borrowable Lower, detail::Borrowable Upper>
SparseView<detail::ElementOf<Diagonal>> ldu_view(const Executor& exec, Owners&& owners,
                                                 Neighbours&& neighbours, Diagonal&& diagonal, Lower&& lower,
                                                 Upper&& upper, CsrOptions options = {}) {
    return detail::ldu_view(array_view(exec, owners), array_view(exec, neighbours),
                            array_view(exec, diagonal), array_view(exec, lower), array_view(exec, upper),
                            options.base);
}

/// As for a Csr.
template <Value V>
Packed<V> pack(const Executor& exec, const SparseView<V>& matrix, Packing packing = Packing::automatic);

}  // namespace hornbeam
