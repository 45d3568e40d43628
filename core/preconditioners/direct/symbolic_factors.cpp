#include "core/preconditioners/direct/symbolic_factors.hpp"

#include "core/base/instantiate.hpp"
#include "core/matrix/sparse/patterns.hpp"
#include "core/preconditioners/direct/analysis.hpp"
#include "core/runtime/sections.hpp"

namespace hornbeam::detail {
namespace {

/// The pattern of B + Bᵀ + I, where B is the matrix with its matched rows on the diagonal. It borrows the
/// matrix's pattern if that is the same.
template <class T>
OwnedGraph symmetric_pattern(System<T>& system, const PivotPlan& plan) {
    Backend& backend = system.backend();
    const Graph a = system.analysis().sorted().graph;
    if (plan.is_matched())
        return symmetrised(backend, SelectionKernels::of(backend).select(
                                        a, {{a.rows, a.columns}, plan.matched_rows.data()}));
    return symmetrised(backend, {a}, system.analysis().shape());
}

/// max_fill counts L and U together, and the analysis one triangle with the diagonal.
Index most_entries(const Graph& a, std::optional<double> max_fill) {
    if (!max_fill) return largest_index;
    return static_cast<Index>(std::min(*max_fill * static_cast<double>(a.entries) + a.rows, 0x1p62) / 2);
}

std::shared_ptr<Renumbering> renumbering(const HostTransfer& transfer, Backend& backend,
                                         const std::vector<Node>& sources) {
    return std::make_shared<Renumbering>(
        Renumbering{std::ssize(sources), transfer.send(sources), {backend, std::ssize(sources)}});
}

}  // namespace

template <class T>
SymbolicFactors<T>::SymbolicFactors(System<T>& system, PivotPlan plan, const Direct& options)
    : system_(system), plan_(std::move(plan)) {
    Backend& backend = system.backend();
    const HostTransfer transfer = system.host_transfer();
    const Graph a = system.analysis().sorted().graph;
    const OwnedGraph symmetric = symmetric_pattern(system, plan_);
    const auto& frontal = FrontalKernels<T>::of(FrontalKernels<T>::home_for(backend));
    std::optional<AssemblyTree> tree =
        analyse(backend, transfer, symmetric,
                {options.ordering, frontal.amalgamation(), plan_.partners, most_entries(a, options.max_fill),
                 plan_.order, plan_.is_quasi_definite});
    if (!tree) {
        throw SetupFailed(
            "the factors would have more entries than max_fill allows; raise it, or choose an iterative "
            "method");
    }
    tree_ = std::make_shared<const AssemblyTree>(*std::move(tree));
    plan_.order = {};

    in_section(backend, "arrowheads", [&] {
        std::vector<Node> order = tree_->order.to_vector();
        transform_.columns = renumbering(transfer, backend, order);
        if (plan_.is_matched()) {
            const std::vector<Node> matched = transfer.fetch(plan_.matched_rows.data(), a.rows);
            for (Node& row : order) row = matched[row];
        }
        transform_.rows = renumbering(transfer, backend, order);

        pattern_ = ArrowheadKernels<T>::of(backend).pattern_of(symmetric, transform_.columns->sources.data());
        upper_sources_ = find_sources(false);
    });
}

template <class T>
Buffer<Position> SymbolicFactors<T>::find_sources(bool transposed) const {
    Buffer<Position> sources(system_.backend(), pattern_.entries);
    ArrowheadKernels<T>::of(system_.backend())
        .find_sources(system_.analysis().sorted().graph, pattern_, transform_.rows->sources.data(),
                      transform_.columns->sources.data(), transposed, sources.data());
    return sources;
}

template <class T>
PivotPlan SymbolicFactors<T>::postponing(const std::vector<Node>& places) && {
    PivotPlan plan = std::move(plan_);
    plan.order = tree_->order.to_vector();
    std::vector<bool> is_late(plan.order.size());
    for (const Node place : places) {
        const Node unknown = plan.order[place];
        is_late[unknown] = true;
        if (!plan.partners.empty() && plan.partners[unknown] >= 0)
            plan.partners[std::exchange(plan.partners[unknown], -1)] = -1;
    }
    std::ranges::stable_partition(plan.order, [&](Node unknown) { return !is_late[unknown]; });
    return plan;
}

template <class T>
void SymbolicFactors<T>::set_scales(const MatrixScales& scales, int sign) {
    const ArrowheadKernels<T>& kernels = ArrowheadKernels<T>::of(system_.backend());
    const Renumbering& rows = *transform_.rows;
    const Renumbering& columns = *transform_.columns;
    kernels.permute_scales(scales.rows.data(), rows.sources.data(), rows.size, sign, rows.scales.data());
    kernels.permute_scales(scales.of_columns(), columns.sources.data(), columns.size, 1,
                           columns.scales.data());
}

HB_INSTANTIATE_NATIVE(SymbolicFactors);

}  // namespace hornbeam::detail
