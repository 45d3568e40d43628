#pragma once

#include "core/distributed/split_matrix.hpp"
#include "core/distributed/transposer.hpp"
#include "core/matrix/operator/operator.hpp"

namespace hornbeam::detail {

struct LevelStorage {
    Packing packing;
    bool sweeps_rows;  ///< Whether sweep() is to be called.
    bool with_adjoint;
    Regularity regularity = Regularity::possible;
};

/// A matrix of the cycle. It keeps its values only as long as its layout needs them.
template <class S>
class LevelMatrix {
public:
    /// The graph and its distribution must be the same each time, and the graph must outlive this.
    void assign(Backend& backend, const Graph& graph, const Distribution& distribution, Buffer<S> values,
                LevelStorage storage);
    /// Makes room for the ghosts of so many columns.
    void reserve(Index columns);

    /// The adjoint needs `with_adjoint`.
    [[nodiscard]] LevelMatrix& or_adjoint(bool adjoint) { return adjoint ? *adjoint_ : *this; }

    /// Of the dot products, it stores this rank's wᴴy.
    void multiply(const Product<S>& product);
    /// One sweep of Gauss-Seidel from x to y. An x without columns is zero.
    void sweep(bool forward, MultiVectorView<const S> b, MultiVectorView<const S> x, MultiVectorView<S> y);
    /// While this is set, products exchange nothing with other ranks, so their results are good only for
    /// timing.
    void set_alone(bool alone) { is_alone_ = alone; }

    [[nodiscard]] Layout layout() const;
    [[nodiscard]] Index bytes() const;

private:
    Backend* backend_ = nullptr;
    Graph graph_;
    Buffer<S> values_;
    // One of these two.
    std::optional<BestFormat<S>> best_;
    std::optional<SplitMatrix<S>> split_;
    bool is_alone_ = false;
    // For a sweep over distributed rows.
    GhostNodes ghosts_;
    MultiVector<S> with_ghosts_;
    Transposer transposer_;
    std::unique_ptr<LevelMatrix> adjoint_;
};

}  // namespace hornbeam::detail
