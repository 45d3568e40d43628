#include "core/preconditioners/incomplete/ldu.hpp"

#include "core/base/instantiate.hpp"
#include "core/matrix/sparse/graphs.hpp"
#include "core/preconditioners/incomplete/block_factor_kernels.hpp"

namespace hornbeam::detail {

template <class T>
Ldu<T>::Triangle::Triangle(Backend& backend, OwnedGraph pattern, int block_size, Sweep sweep)
    : graph(std::move(pattern)), block(block_size), values(backend, graph.entries * block * block) {
    // A schedule reads the number of entries only as a measure of the work.
    Graph weighted = graph;
    weighted.entries = values.size();
    schedule = SelectionKernels::of(backend).schedule(weighted, sweep);
}

template <class T>
Ldu<T>::Ldu(const Executor& exec, OwnedGraph lower, OwnedGraph upper, int block, Index padding)
    : Operator<T>(exec, {Index{lower.rows} * block - padding, Index{lower.rows} * block - padding}),
      lower_(this->backend(), std::move(lower), block, Sweep::forward),
      upper_(this->backend(), std::move(upper), block, Sweep::backward),
      inverse_pivots_(this->backend(), padded_rows() * block) {}

template <class T>
void Ldu<T>::written(Index replaced_pivots, double shift) {
    summary_ = {lower_.values.size() + upper_.values.size() + inverse_pivots_.size(), replaced_pivots, shift};
    adjoint_is_current_ = false;
}

template <class T>
void Ldu<T>::load(const BlockCsrView<const T>& a, AxisMap columns) const {
    for (const BlockCsrView<T>& triangle : {lower(), upper()})
        TransformKernels<T>::of(this->backend()).pick(a, {}, columns, triangle);
}

template <class T>
PivotReport Ldu<T>::eliminate(System<T>& system, AxisMap columns, int sign, double shift) {
    const BlockCsrView<const T> a = system.analysis().sorted();
    const Buffer<T> diagonal(this->backend(), inverse_pivots_.size());
    if (columns.sources == nullptr) {
        CsrKernels<T>::of(this->backend()).diagonal({a.graph.pattern(), a.values}, diagonal.data());
    } else {
        const OwnedGraph identity = identity_graph(this->backend(), diagonal.size());
        TransformKernels<T>::of(this->backend()).pick(a, {}, columns, {identity, 1, 1, diagonal.data()});
    }
    const PivotReport report =
        FactorKernels<T>::of(this->backend())
            .eliminate({lower(), upper(), diagonal.data(), inverse_pivots(), lower_.schedule.get(),
                        system.analysis().weights(), sign, static_cast<Real<T>>(shift)});
    written(static_cast<Index>(report.replaced), shift);
    return report;
}

template <class T>
void Ldu<T>::factor_blocks(System<T>& system) {
    written(BlockFactorKernels<T>::of(this->backend())
                .eliminate({system.analysis().sorted(), system.analysis().weights(), lower(), upper(),
                            inverse_pivots(), lower_.schedule.get()}));
}

template <class T>
void Ldu<T>::prepare(Index columns) {
    if (lower_.block > 1 || !FactorKernels<T>::of(this->backend()).solves_in_place())
        this->reserve(between_, columns, padded_rows());
    if (padded_rows() > this->size().rows) this->reserve(padded_, columns, padded_rows());
}

template <class T>
template <class Kernels>
void Ldu<T>::substitute(const Kernels& kernels, MultiVectorView<const T> x, MultiVectorView<T> between,
                        MultiVectorView<T> y) const {
    kernels.solve({lower().read_only(), lower_.schedule.get(), Sweep::forward, nullptr, x, between});
    kernels.solve(
        {upper().read_only(), upper_.schedule.get(), Sweep::backward, inverse_pivots(), between, y});
}

template <class T>
void Ldu<T>::apply(MultiVectorView<const T> x, MultiVectorView<T> y) {
    if (lower_.block == 1) {
        const FactorKernels<T>& kernels = FactorKernels<T>::of(this->backend());
        return substitute(kernels, x, kernels.solves_in_place() ? y : between_.view(), y);
    }
    const BlockFactorKernels<T>& kernels = BlockFactorKernels<T>::of(this->backend());
    if (padded_rows() == x.size.rows) return substitute(kernels, x, between_.view(), y);
    const MultiVectorView<T> padded = padded_.view();
    const MultiVectorView<T> own{padded.data, x.size, padded.stride};
    const MultiVectorView<T> rest{
        padded.data + x.size.rows, {padded.size.rows - x.size.rows, x.size.columns}, padded.stride};
    this->dense().copy(x, own);
    this->dense().fill(rest, T{0});
    substitute(kernels, padded, between_.view(), padded);
    this->dense().copy(own, y);
}

template <class T>
void Ldu<T>::prepare_adjoint(Index columns) {
    if (!adjoint_) {
        TransposedGraph lower = GraphKernels::of(this->backend()).transpose(upper_.graph);
        TransposedGraph upper = GraphKernels::of(this->backend()).transpose(lower_.graph);
        adjoint_.reset(std::make_shared<Ldu>(this->executor(), std::move(lower.graph), std::move(upper.graph),
                                             lower_.block, padded_rows() - this->size().rows));
        adjoint_lower_order_ = std::move(lower.order);
        adjoint_upper_order_ = std::move(upper.order);
    }
    Ldu& adjoint = *adjoint_;
    if (!adjoint_is_current_) {
        SpgemmKernels<T>::of(this->backend())
            .transpose(upper().read_only(), adjoint_lower_order_.data(), true, adjoint.lower());
        SpgemmKernels<T>::of(this->backend())
            .transpose(lower().read_only(), adjoint_upper_order_.data(), true, adjoint.upper());
        const OwnedGraph diagonal = identity_graph(this->backend(), lower_.graph.rows);
        const int block = lower_.block;
        SpgemmKernels<T>::of(this->backend())
            .transpose({diagonal, block, block, inverse_pivots()}, diagonal.starts, true,
                       {diagonal, block, block, adjoint.inverse_pivots()});
        adjoint_is_current_ = true;
    }
    adjoint.prepare(columns);
}

template <class T>
void Ldu<T>::describe(const Description& description) {
    description.add(summary_);
}

HB_INSTANTIATE_NATIVE(Ldu);

}  // namespace hornbeam::detail
