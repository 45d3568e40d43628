#include "core/system/ordering/fill_reducing.hpp"

#include <cmath>
#include <numeric>

#include "core/runtime/sections.hpp"
#include "core/system/ordering/centred_tree.hpp"
#include "core/system/ordering/fill_estimate.hpp"
#include "core/system/ordering/minimum_degree.hpp"
#include "core/system/ordering/nested_dissection.hpp"

namespace hornbeam::detail {
namespace {

/// A graph without its dense rows and its lone nodes.
class SparseCore {
public:
    SparseCore(Backend& host, const WeightedGraph& whole) : host_(host), whole_(whole) {
        const double most_degree = most_sparse_degree(whole.size(), static_cast<double>(whole.edge_ends()));
        const auto is_in_core = [&](Node v) { return whole.degree(v) > 0 && whole.degree(v) <= most_degree; };
        Node v = 0;
        while (v < whole.size() && is_in_core(v)) ++v;
        if (v == whole.size()) return;
        nodes_ = {host, whole.size()};
        std::iota(nodes_.begin(), nodes_.end(), 0);
        const std::span<Node> others = std::ranges::stable_partition(nodes_, is_in_core);
        std::ranges::stable_sort(others, {}, [&](Node u) { return whole.degree(u); });
        core_ = subgraph(host, whole, {nodes_.data(), others.data()}, HostArray<Node>(host, whole.size(), -1),
                         Threading::shared);
    }

    [[nodiscard]] const WeightedGraph& graph() const { return core_ ? *core_ : whole_; }

    /// That of the whole graph, with the core in the order that `method` gives.
    [[nodiscard]] EliminationTree tree(Ordering method) const {
        const HostArray<Node> order(host_, whole_.size());
        const std::span<Node> sparse(order.data(), graph().size());
        if (method == Ordering::amd) {
            in_section(host_, "minimum degree", [&] { order_by_minimum_degree(host_, graph(), sparse); });
        } else {
            order_by_nested_dissection(host_, graph(), sparse);
        }
        if (core_) {
            for (Node& v : sparse) v = nodes_[v];
            std::copy(nodes_.begin() + sparse.size(), nodes_.end(), order.begin() + sparse.size());
        }
        return in_section(host_, "elimination tree", [&] {
            EliminationTree tree = elimination_tree(host_, whole_, order);
            if (method != Ordering::amd) return tree;
            const HostArray<Node> centred = order_from_both_ends(host_, tree);
            return centred.size() == 0 ? std::move(tree) : elimination_tree(host_, whole_, centred);
        });
    }

private:
    Backend& host_;
    const WeightedGraph& whole_;
    std::optional<WeightedGraph> core_;
    /// Those of the core, and then the others by their degrees.
    HostArray<Node> nodes_;
};

bool has_network_shape(const WeightedGraph& graph) {
    const auto is_thin = [](WeightedGraph::Row row) {
        return row.end - row.begin == 1 || row.end - row.begin == 2;
    };
    return is_network(std::ranges::count_if(graph.rows, is_thin), graph.size());
}

/// Whether a smaller factor could repay a second ordering, which takes as long as so many operations.
bool repays_another_order(const WeightedGraph& graph, FactorCost cost, double operations_per_edge_end) {
    constexpr double least_operations = 2e8;
    return cost.operations >
           least_operations + operations_per_edge_end * static_cast<double>(graph.edge_ends());
}

}  // namespace

EliminationTree fill_reducing_tree(Backend& host, const WeightedGraph& graph, Ordering ordering,
                                   FirstOrder first) {
    const SparseCore core(host, graph);
    if (ordering == Ordering::amd) return core.tree(Ordering::amd);
    const bool is_large = core.graph().total_weight() >= least_dissected;
    if (is_large && first != FirstOrder::minimum_degree && !has_network_shape(core.graph()))
        return core.tree(Ordering::nested_dissection);
    // Only a GPU asks to dissect a network, and it does many more operations in the time of an ordering.
    const bool dissects = is_large && first == FirstOrder::dissection;
    EliminationTree tree = core.tree(dissects ? Ordering::nested_dissection : Ordering::amd);
    if (!repays_another_order(graph, tree.cost, dissects ? 30'000 : 1000)) return tree;
    EliminationTree other = core.tree(dissects ? Ordering::amd : Ordering::nested_dissection);
    return std::move(other.cost.operations < tree.cost.operations ? other : tree);
}

}  // namespace hornbeam::detail
