#include "core/preconditioners/direct/analysis.hpp"

#include <numeric>

#include "core/preconditioners/direct/symbolic.hpp"
#include "core/runtime/sections.hpp"
#include "core/system/ordering/compression.hpp"
#include "core/system/ordering/fill_reducing.hpp"
#include "core/system/ordering/find_order.hpp"

namespace hornbeam::detail {
namespace {

/// Each node comes where its first unknown does. An empty order is the natural one.
HostArray<Node> order_of_nodes(Backend& host, const NodeGroups& unknowns, std::span<const Node> order) {
    HostArray<Node> nodes(host, unknowns.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    Node* next = nodes.data();
    for (const Node unknown : order) {
        const Node node = unknowns.group_of[unknown];
        if (unknowns[node].front() == unknown) *next++ = node;
    }
    return nodes;
}

/// Sets the order of `result`, and returns the new number of each node's first unknown. Partners come first
/// in their front, so each pair begins at an even place.
HostArray<Node> number_unknowns(Backend& host, const EliminationTree& tree, const NodeGroups& unknowns,
                                const NodeGroups& nodes_of_fronts, std::span<const Node> partners,
                                AssemblyTree& result) {
    result.order = {host, unknowns.members.size()};
    HostArray<Node> first_unknowns(host, tree.size());
    for_each_node(host, nodes_of_fronts.size(), [&](Node front) {
        Node next = result.fronts.data()[front].first_pivot;
        const auto number = [&](bool pairs) {
            for (const Node j : nodes_of_fronts[front]) {
                const std::span<const Node> own = unknowns[tree.order[j]];
                if (!partners.empty() && (partners[own.front()] >= 0) != pairs) continue;
                first_unknowns[j] = next;
                for (const Node unknown : own) result.order.data()[next++] = unknown;
            }
        };
        if (!partners.empty()) number(true);
        number(false);
    });
    return first_unknowns;
}

AssemblyTree assembly_tree(Backend& host, const EliminationTree& tree, const NodeGroups& unknowns,
                           const AnalysisOptions& options) {
    auto [fronts, nodes_of_fronts] = find_supernodes(host, tree, options.amalgamation);
    FactorCost cost;
    for (const Front& front : fronts) cost.add(front.pivots, front.updates);
    AssemblyTree result{{}, std::move(fronts), {}, {}, cost.entries, cost.operations};
    const HostArray<Node> first_unknowns =
        number_unknowns(host, tree, unknowns, nodes_of_fronts, options.partners, result);
    find_update_rows(host, tree.later, nodes_of_fronts, first_unknowns, result);
    return result;
}

}  // namespace

std::optional<AssemblyTree> analyse(Backend& backend, const HostTransfer& transfer, Graph symmetric,
                                    const AnalysisOptions& options) {
    Backend& host = backend.master();
    const bool is_fixed = !reduces_fill(options.ordering) || !options.order.empty();
    const CompressedGraph compressed = in_section(backend, "compression", [&] {
        return compress(backend, transfer, symmetric, is_fixed ? Twins::apart : Twins::joined,
                        options.partners);
    });
    const EliminationTree tree = in_section(backend, "ordering", [&] {
        const FirstOrder first = options.is_no_mesh                  ? FirstOrder::minimum_degree
                                 : backend.tuning().suits_deep_trees ? FirstOrder::by_shape
                                                                     : FirstOrder::dissection;
        if (!is_fixed) return fill_reducing_tree(host, compressed.graph, options.ordering, first);
        if (!options.order.empty())
            return elimination_tree(host, compressed.graph,
                                    order_of_nodes(host, compressed.unknowns, options.order));
        const Buffer<Node> order = find_order(backend, transfer, symmetric, options.ordering);
        return elimination_tree(
            host, compressed.graph,
            order_of_nodes(host, compressed.unknowns, transfer.fetch(order.data(), order.size())));
    });
    if (tree.cost.entries > options.most_entries) return {};
    return in_section(backend, "fronts",
                      [&] { return assembly_tree(host, tree, compressed.unknowns, options); });
}

}  // namespace hornbeam::detail
