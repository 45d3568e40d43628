#include "core/matrix/sparse/patterns.hpp"

namespace hornbeam::detail {

OwnedGraph part_of(Backend& backend, Graph graph, Part part) {
    return SelectionKernels::of(backend).select(graph, {.size = {graph.rows, graph.columns}, .part = part});
}

OwnedGraph with_diagonal(Backend& backend, Graph graph) {
    return unite(backend, graph.pattern(), identity_graph(backend, graph.rows).pattern());
}

OwnedGraph symmetrised(Backend& backend, OwnedGraph graph) {
    const GraphKernels& kernels = GraphKernels::of(backend);
    const PatternShape shape = kernels.is_sorted(graph.pattern()) ? kernels.shape_of(graph) : PatternShape{};
    return symmetrised(backend, std::move(graph), shape);
}

OwnedGraph symmetrised(Backend& backend, OwnedGraph graph, PatternShape shape) {
    if (!shape.is_symmetric)
        graph = unite(backend, graph.pattern(), GraphKernels::of(backend).transpose(graph).graph.pattern());
    return shape.has_diagonal ? std::move(graph) : with_diagonal(backend, graph);
}

Structure structure_of(const Executor& exec, OwnedGraph graph) {
    const auto owner = std::make_shared<OwnedGraph>(std::move(graph));
    const auto share = [&](const void* indices, Index count, IndexType type) {
        return IndexArray(Access::storage(exec, owner, indices, count * width_of(type), false), type);
    };
    return {{owner->rows, owner->columns},
            share(owner->starts, Index{owner->rows} + 1, IndexType::uint32),
            share(owner->targets, owner->entries, IndexType::int32)};
}

}  // namespace hornbeam::detail
