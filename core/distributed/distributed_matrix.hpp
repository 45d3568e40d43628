#pragma once

#include "core/distributed/ghost_nodes.hpp"
#include "core/distributed/split_matrix.hpp"
#include "core/matrix/csr/resident_matrix.hpp"

namespace hornbeam::detail {

/// What the caller calls one of this rank's rows, as in "row 3 (counted from 1)".
struct RowNames {
    std::function<Index(Index)> number{};
    int base = 0;

    [[nodiscard]] std::string operator()(Index row) const {
        return "row " + std::to_string(number(row) + base) + " (counted from " + std::to_string(base) + ")";
    }
};

template <class T>
Graph graph_of(const CsrMatrix<T>& matrix) {
    return graph_of(matrix.data().pattern);
}

/// Implements mpi::Csr: one rank's rows, with local columns and the caller's values. It takes and
/// gives this rank's rows of vectors.
template <class T>
class DistributedCsr final : public Operator<T> {
public:
    /// structure_of() has made the pattern of `local`.
    DistributedCsr(std::shared_ptr<CsrMatrix<T>> local, Distribution distribution, RowNames names = {});

    [[nodiscard]] const std::shared_ptr<CsrMatrix<T>>& local() const { return local_; }
    [[nodiscard]] const Distribution& distribution() const { return distribution_; }
    [[nodiscard]] const RowNames& names() const { return names_; }

    void prepare(Index columns) override;
    void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override;
    void prepare_adjoint(Index columns) override;
    void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override;
    void write_diagonal(T* diagonal) override;

private:
    [[nodiscard]] OperatorTraits own_traits(const OperatorTraits& /*children*/) const override {
        return {.has_adjoint = true, .has_diagonal = this->partitions().rows == this->partitions().columns};
    }

    std::shared_ptr<CsrMatrix<T>> local_;
    Distribution distribution_;
    RowNames names_;
    // Made on first use, since a solver has its own.
    GhostNodes ghosts_;
    std::optional<ReverseHalo> reverse_halo_;
    MultiVector<T> with_ghosts_;
};

/// A DistributedCsr, or for an empty distribution a CsrMatrix.
template <Value V>
std::shared_ptr<Operator<Native<V>>> matrix_with(const Structure& structure, const Array<V>& values,
                                                 const Distribution& distribution,
                                                 const RowNames& names = {}) {
    const auto local = std::make_shared<CsrMatrix<Native<V>>>(structure, values);
    if (!distribution) return local;
    return std::make_shared<DistributedCsr<Native<V>>>(local, distribution, names);
}

/// What a solver multiplies by in place of a PackedMatrix.
template <class T>
class DistributedProduct final : public Operator<T> {
public:
    DistributedProduct(std::shared_ptr<ResidentMatrix<T>> matrix, Distribution distribution, Packing packing);

    /// Takes the values that the resident matrix has now.
    void refill() { split_.fill(matrix_->local().data().values); }

    void prepare(Index columns) override { split_.reserve(columns); }
    void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { split_.multiply({x, y}); }
    void apply_with_energy(MultiVectorView<const T> x, MultiVectorView<T> y, ProductDots<T>* dots) override;

private:
    /// Its adjoint is a separate matrix, which the System holds.
    [[nodiscard]] OperatorTraits own_traits(const OperatorTraits& /*children*/) const override {
        return {.has_adjoint = true, .is_stored = true};
    }

    std::shared_ptr<ResidentMatrix<T>> matrix_;
    Distribution distribution_;
    SplitMatrix<T> split_;
};

}  // namespace hornbeam::detail
