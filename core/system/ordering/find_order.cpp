#include "core/system/ordering/find_order.hpp"

#include "core/matrix/sparse/patterns.hpp"
#include "core/system/ordering/compression.hpp"
#include "core/system/ordering/fill_reducing.hpp"
#include "core/system/ordering/orderings.hpp"

namespace hornbeam::detail {

Buffer<Node> find_order(Backend& backend, const HostTransfer& transfer, Graph graph, Ordering ordering) {
    if (ordering == Ordering::natural) return {};
    const OwnedGraph both_ways = symmetrised(backend, {graph});
    if (ordering == Ordering::multicolour)
        return SelectionKernels::of(backend).order_by_colour(
            part_of(backend, both_ways, Part::strictly_lower));
    if (ordering == Ordering::rcm) return transfer.send(reverse_cuthill_mckee(transfer.fetch(both_ways)));

    const auto [nodes, unknowns] = compress(backend, transfer, both_ways, Twins::joined);
    const EliminationTree tree = fill_reducing_tree(backend.master(), nodes, ordering);
    std::vector<Node> order;
    order.reserve(graph.rows);
    for (const Node v : tree.order) order.insert(order.end(), unknowns[v].begin(), unknowns[v].end());
    return transfer.send(order);
}

}  // namespace hornbeam::detail
