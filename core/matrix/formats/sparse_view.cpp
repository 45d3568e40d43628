#include "hornbeam/sparse_view.hpp"

#include <fmt/core.h>

#include "core/base/instantiate.hpp"
#include "core/base/traps.hpp"
#include "core/matrix/csr/resident_matrix.hpp"
#include "core/matrix/formats/entry_kernels.hpp"

namespace hornbeam {
namespace detail {
namespace {

constexpr Index largest_block = 1024;

void check_triplets(const SparseArrays& a, const Pattern& pattern, Index value_count) {
    if (a.outer.size() != value_count || a.inner.size() != value_count) {
        throw InvalidInput(fmt::format("there are {} row indices, {} column indices and {} values",
                                       a.outer.size(), a.inner.size(), value_count));
    }
    const auto check = [&](const char* noun, const IndexArray& array, Indices indices, Index bound) {
        const Index k =
            EntryKernels::of(backend_of(array.executor())).find_outside(indices, value_count, bound);
        if (k == value_count) return;
        const Index index = read_index(array, k);
        throw InvalidInput(fmt::format(
            "entry {0} has {1} {2}, which is out of range for {3} {1}s counted from {4}{5}", k + indices.base,
            noun, index, bound, indices.base,
            indices.base == 0 && index == bound ? "; if the indices are one-based, pass {.base = 1}" : ""));
    };
    check("row", a.outer, pattern.row_ptrs, a.size.rows);
    check("column", a.inner, pattern.col_idxs, a.size.columns);
}

void check_blocks(const SparseArrays& a, Index value_count) {
    const Index block = a.block_size;
    if (block < 1 || block > largest_block)
        throw InvalidInput(
            fmt::format("the block size must be from 1 to {}, but is {}", largest_block, block));
    if (a.size.rows % block != 0 || a.size.columns % block != 0) {
        throw InvalidInput(fmt::format("the block size is {}, which does not divide a matrix of {} x {}",
                                       block, a.size.rows, a.size.columns));
    }
    if (a.inner.size() * block * block != value_count) {
        throw InvalidInput(fmt::format("{} blocks of {} x {} need {} values, but there are {}",
                                       a.inner.size(), block, block, a.inner.size() * block * block,
                                       value_count));
    }
}

Entries checked_entries(const SparseArrays& a, Index value_count) {
    require_base(a.options.base);
    if (a.size.rows < 0 || a.size.columns < 0 || std::max(a.size.rows, a.size.columns) == largest_index)
        throw InvalidInput(fmt::format("a matrix cannot be {} x {}", a.size.rows, a.size.columns));
    if (a.format == SparseFormat::bsr) check_blocks(a, value_count);
    const Index block = a.block_size;
    const bool transposed = a.format == SparseFormat::csc;
    const Size size =
        transposed ? Size{a.size.columns, a.size.rows} : Size{a.size.rows / block, a.size.columns / block};
    const Structure structure{size, a.outer, a.inner, a.options.base};
    if (a.format == SparseFormat::coo) {
        check_triplets(a, structure.view(), value_count);
    } else {
        validate(structure, value_count / (block * block),
                 transposed  ? Nouns{"column", "row"}
                 : block > 1 ? Nouns{"block row", "block column"}
                             : Nouns{});
    }
    return {structure.view(), a.format != SparseFormat::coo, transposed, static_cast<int>(block),
            a.options.order == BlockOrder::column_major};
}

void require_triangle(const SparseArrays& a, const Entries& entries) {
    if (a.size.rows != a.size.columns) {
        throw InvalidInput(fmt::format("a symmetric or Hermitian matrix is square, but this one is {} x {}",
                                       a.size.rows, a.size.columns));
    }
    const EntryKernels& kernels = EntryKernels::of(backend_of(a.outer.executor()));
    const auto [first_below, below] = kernels.find_on_side(entries, -1);
    const auto [first_above, above] = kernels.find_on_side(entries, 1);
    if (first_below == entries.count() || first_above == entries.count()) return;
    const int base = a.options.base;
    throw InvalidInput(
        fmt::format("the arrays should hold one triangle, but have entries at ({}, {}) and at ({}, {}); for "
                    "a whole matrix, "
                    "declare no symmetry",
                    below.row + base, below.column + base, above.row + base, above.column + base));
}

/// Uninitialised indices, in the narrowest signed type that holds those below `bound`.
struct NarrowIndices {
    NarrowIndices(const Executor& exec, Index count, Index bound)
        : wide(bound >= std::numeric_limits<std::int32_t>::max()),
          storage(uninitialized_storage(exec, count, wide ? 8 : 4)) {}

    [[nodiscard]] NewIndices counted_from(int base) const { return {storage.mutable_data(), wide, base}; }
    [[nodiscard]] IndexArray array() const { return {storage, wide ? IndexType::int64 : IndexType::int32}; }

    bool wide;
    Storage storage;
};

std::pair<Structure, ValueMap> map_to_csr(const SparseArrays& a, const Entries& entries) {
    const Executor& exec = a.outer.executor();
    const bool mirrors = a.options.symmetry != Symmetry::general;
    if (a.format == SparseFormat::csr && !mirrors)
        throw InvalidInput(
            "a triangle must be declared symmetric or hermitian; csr_view takes a whole matrix");
    if (mirrors) require_triangle(a, entries);
    Compression csr = EntryKernels::of(backend_of(exec)).compress(entries, a.size, mirrors);
    csr.map.conjugates = a.options.symmetry == Symmetry::hermitian;
    const int base = a.options.base;
    const NarrowIndices row_ptrs(exec, a.size.rows + 1, csr.map.entries + 1);
    const NarrowIndices col_idxs(exec, csr.map.entries, a.size.columns);
    EntryKernels::of(backend_of(exec)).write(csr, row_ptrs.counted_from(base), col_idxs.counted_from(base));
    return {Structure{a.size, row_ptrs.array(), col_idxs.array(), base,
                      std::make_shared<LentIndices>(a.outer, a.inner)},
            std::move(csr.map)};
}

/// Implements the public SparseView: the caller's values, with a map to their places in a CSR matrix.
template <class T>
class MappedMatrix final : public StoredMatrix<T> {
public:
    /// The middle one of the `parts` is what values() returns.
    MappedMatrix(std::pair<Structure, ValueMap> csr, std::vector<Array<Public<T>>> parts)
        : StoredMatrix<T>(std::move(csr.first), parts[parts.size() / 2]),
          map_(std::move(csr.second)),
          parts_(std::move(parts)) {}

    [[nodiscard]] std::span<const Array<Public<T>>> value_parts() const override { return parts_; }
    [[nodiscard]] const ValueMap* map() const override { return &map_; }

    [[nodiscard]] std::shared_ptr<CsrMatrix<T>> to_csr() const {
        const auto values = uninitialized_array<Public<T>>(this->executor(), map_.entries);
        gather_values(this->backend(), *this, values);
        return std::make_shared<CsrMatrix<T>>(this->structure(), values);
    }

    void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { apply_scaled(T{1}, x, T{0}, y); }
    void apply_scaled(T alpha, MultiVectorView<const T> x, T beta, MultiVectorView<T> y) override {
        const std::scoped_lock lock(mutex_);
        gathered().apply_scaled(alpha, x, beta, y);
    }
    void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
        const std::scoped_lock lock(mutex_);
        gathered().apply_adjoint(x, y);
    }
    void write_diagonal(T* diagonal) override {
        const std::scoped_lock lock(mutex_);
        gathered().write_diagonal(diagonal);
    }

private:
    CsrMatrix<T>& gathered() {
        if (gathered_) {
            gather_values(this->backend(), *this, gathered_->values());
        } else {
            gathered_ = to_csr();
        }
        return *gathered_;
    }

    ValueMap map_;
    std::vector<Array<Public<T>>> parts_;
    std::mutex mutex_;
    std::shared_ptr<CsrMatrix<T>> gathered_;  ///< For the view's own products. A solver gathers for itself.
};

template <Value V>
MappedMatrix<Native<V>>& mapped(const SparseView<V>& view) {
    return static_cast<MappedMatrix<Native<V>>&>(*Access::implementation<V>(view));
}

}  // namespace

template <Value V>
SparseView<V> sparse_view(const SparseArrays& arrays, const Array<V>& values) {
    return Access::wrap<SparseView<V>>(std::make_shared<MappedMatrix<Native<V>>>(
        map_to_csr(arrays, checked_entries(arrays, values.size())), std::vector{values}));
}

template <Value V>
SparseView<V> ldu_view(const IndexArray& owners, const IndexArray& neighbours, const Array<V>& diagonal,
                       const Array<V>& lower, const Array<V>& upper, int base) {
    const Index faces = owners.size();
    if (neighbours.size() != faces || lower.size() != faces || upper.size() != faces) {
        throw InvalidInput(fmt::format("there are {} owners, {} neighbours, {} lower and {} upper values",
                                       faces, neighbours.size(), lower.size(), upper.size()));
    }
    for (const Executor& exec :
         {owners.executor(), neighbours.executor(), lower.executor(), upper.executor()}) {
        if (exec != diagonal.executor()) throw WrongMemory("the arrays of a matrix must name one executor");
    }
    const SparseArrays arrays{
        SparseFormat::coo, {diagonal.size(), diagonal.size()}, owners, neighbours, {base}};
    Entries entries = checked_entries(arrays, faces);
    entries.has_faces = true;
    return Access::wrap<SparseView<V>>(std::make_shared<MappedMatrix<Native<V>>>(
        map_to_csr(arrays, entries), std::vector{lower, diagonal, upper}));
}

}  // namespace detail

template <Value V>
Index SparseView<V>::nonzeros() const {
    return detail::mapped(*this).map()->entries;
}

template <Value V>
Array<V> SparseView<V>::values() const {
    return detail::mapped(*this).values();
}

template <Value V>
Csr<V> SparseView<V>::to_csr() const {
    const detail::HeldTraps held;
    return detail::Access::wrap<Csr<V>>(detail::mapped(*this).to_csr());
}

HB_INSTANTIATE_PUBLIC(SparseView);
#define HB_SPARSE_VIEW(V)                                                                          \
    template SparseView<V> detail::sparse_view(const SparseArrays&, const Array<V>&);              \
    template SparseView<V> detail::ldu_view(const IndexArray&, const IndexArray&, const Array<V>&, \
                                            const Array<V>&, const Array<V>&, int)
HB_FOR_EACH_VALUE(HB_SPARSE_VIEW);

}  // namespace hornbeam
