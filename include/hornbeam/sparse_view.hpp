#pragma once

// Views of a simulation's arrays in formats other than CSR. As for csr_view, the arrays must outlive the view
// and every solver made from it, and keep their pattern. Each function throws WrongMemory unless they lie on
// `exec`, and InvalidInput, with the place and the cause, if they are not what it takes.

#include "hornbeam/packed.hpp"

namespace hornbeam {

/// Other than `general`, it declares that the arrays hold one triangle, either one, with the diagonal. They
/// are refused if they have entries on both sides. The diagonal is taken as it stands.
enum class Symmetry { general, symmetric, hermitian };

struct ViewOptions {
    /// What the first pointer, row and column are called: 0, or 1 as in Fortran.
    int base = 0;
    Symmetry symmetry = Symmetry::general;
};

enum class BlockOrder { row_major, column_major };

struct BsrOptions {
    int base = 0;
    /// A triangle is one of blocks, and those on the diagonal are whole.
    Symmetry symmetry = Symmetry::general;
    /// Of the values within a block.
    BlockOrder order = BlockOrder::row_major;
};

/// A matrix whose values stay in the caller's array. A handle: copies share the map to CSR, which is built
/// once. Entries may come in any order, and duplicates count as their sum.
///
/// The values may change at any time between calls. A solver gathers them when they have changed, and
/// apply() each time, so pack() the view for many products.
template <Value V>
class SparseView : public LinOp<V> {
public:
    /// Of the whole matrix, with duplicates joined.
    [[nodiscard]] Index nonzeros() const;
    /// The caller's array.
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

/// As for a Csr.
template <Value V>
Packed<V> pack(const Executor& exec, const SparseView<V>& matrix, Packing packing = Packing::automatic);

}  // namespace hornbeam
