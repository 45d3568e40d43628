#include "core/preconditioners/multigrid/level_matrix.hpp"

#include "core/base/instantiate.hpp"
#include "core/preconditioners/multigrid/multigrid_kernels.hpp"

namespace hornbeam::detail {
namespace {

bool repays_packing(const Tuning& tuning, const Graph& graph, Regularity regularity) {
    if (graph.entries < tuning.least_packed_entries) return false;
    const WorthSlicing& worth = tuning.worth_slicing;
    return regularity == Regularity::possible ||
           (graph.entries >= worth.least_entries && graph.entries >= worth.shortest_row * graph.rows &&
            graph.entries <= worth.longest_row * graph.rows);
}

}  // namespace

template <class S>
void LevelMatrix<S>::assign(Backend& backend, const Graph& graph, const Distribution& distribution,
                            Buffer<S> values, LevelStorage storage) {
    if (storage.with_adjoint) {
        if (!adjoint_) {
            transposer_ = Transposer(backend, graph, distribution);
            adjoint_ = std::make_unique<LevelMatrix>();
        }
        Buffer<S> conjugates(backend, transposer_.graph().entries);
        transposer_.write<S>({graph, 1, 1, values.data()}, true, conjugates.data());
        adjoint_->assign(backend, transposer_.graph(), transposer_.distribution(), std::move(conjugates),
                         {storage.packing, storage.sweeps_rows, false, storage.regularity});
    }
    backend_ = &backend;
    graph_ = graph;
    const Packing packing =
        repays_packing(backend.tuning(), graph, storage.regularity) ? storage.packing : Packing::none;
    if (values_.size() > 0) {
        values_.copy_in(values.data(), values.size());
    } else {
        values_ = std::move(values);
    }
    if (distribution) {
        if (!split_) split_.emplace(backend, graph, *distribution.columns, packing);
        if (storage.sweeps_rows && !ghosts_) ghosts_ = GhostNodes(backend, distribution.columns);
        split_->fill(values_.data());
    } else {
        if (!best_) best_.emplace(backend, graph.pattern(), packing, storage.regularity);
        best_->fill(values_.data());
    }
    if (!(best_ && best_->borrows_values()) && !storage.sweeps_rows) values_ = {};
}

template <class S>
void LevelMatrix<S>::reserve(Index columns) {
    if (split_) split_->reserve(columns);
    if (adjoint_) adjoint_->reserve(columns);
    if (!ghosts_) return;
    ghosts_.halo().reserve(columns * Index{sizeof(S)});
    with_ghosts_.reserve(*backend_, {ghosts_.nodes()->size(), columns});
}

template <class S>
void LevelMatrix<S>::multiply(const Product<S>& product) {
    const bool has_dots = best_       ? best_->format().multiply(product)
                          : is_alone_ ? split_->multiply_own(product)
                                      : split_->multiply(product);
    if (!has_dots && product.dots != nullptr)
        DenseKernels<S>::of(*backend_).dots(MultiVectorView<const S>{product.w, product.y.size}, product.y,
                                            product.dots);
}

template <class S>
void LevelMatrix<S>::sweep(bool forward, MultiVectorView<const S> b, MultiVectorView<const S> x,
                           MultiVectorView<S> y) {
    if (ghosts_ && x.size.columns > 0) {
        if (!is_alone_) ghosts_.with_ghosts(x, with_ghosts_.view());
        x = with_ghosts_.view();
    }
    if (graph_.rows > 0)
        CycleKernels<S>::of(*backend_).gauss_seidel({graph_, 1, 1, values_.data()}, forward, b, x, y);
}

template <class S>
Layout LevelMatrix<S>::layout() const {
    return best_ ? best_->format().layout() : split_ ? split_->layout() : Layout::csr;
}

template <class S>
Index LevelMatrix<S>::bytes() const {
    return values_.bytes() + (best_ && !best_->borrows_values() ? best_->format().bytes() : 0) +
           (split_ ? split_->bytes() : 0) + transposer_.bytes() + (adjoint_ ? adjoint_->bytes() : 0);
}

HB_INSTANTIATE_NATIVE(LevelMatrix);

}  // namespace hornbeam::detail
