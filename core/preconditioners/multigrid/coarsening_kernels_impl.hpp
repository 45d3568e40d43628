#pragma once

// Coarse nodes are a maximal independent set of the strong links, found in parallel rounds in which a node
// that outranks all its undecided neighbours joins the set. At distance 1 that is PMIS (De Sterck, Yang and
// Heys, 2006). At distance 2 it gives aggressive coarsening, and the roots of aggregates (Bell, Dalton and
// Olson, 2012).

#include "core/matrix/sparse/graphs.hpp"
#include "core/preconditioners/multigrid/multigrid_kernels.hpp"
#include "core/runtime/launcher.hpp"

namespace hornbeam::detail {

template <class On>
class PortableCoarsening final : public CoarseningKernels {
    using Team = typename On::RowTeam;

public:
    /// A node's rank while it is undecided, and else one of these.
    using Key = unsigned;
    static constexpr Key out = 0;
    static constexpr Key in = ~Key{0};

    struct IsOpen {
        const Key* keys;
        HB_KERNEL bool operator()(Index node) const { return keys[node] != in && keys[node] != out; }
    };

    explicit PortableCoarsening(On on) : on_(on) {}

    /// The largest of `keys` at a node and at those to which it has a strong link.
    HB_KERNEL static Key best_around(Team team, const Graph& graph, const std::uint8_t* links,
                                     const Key* keys, Index node) {
        const Position begin = graph.begin(node);
        const Node* targets = graph.targets + begin;
        const std::uint8_t* own = links + begin;
        const auto best = team.sum(graph.length(node), [&](Index k) {
            return Largest<Key>{keys[targets[k]] & (own[k] >= Link::self ? in : out)};
        });
        return best.value;
    }

    /// Chance decides, but at distance 1 first the number of nodes that depend on one.
    void rank_nodes(Graph graph, const std::uint8_t* links, int distance, Index first, Key* keys,
                    std::uint8_t* depth) const {
        on_.for_each_row(graph.rows, graph.entries, [=] HB_KERNEL(Team team, Index node) {
            const Position begin = graph.begin(node);
            const int strong = team.template fold<int>(graph.length(node), [&](int& count, Index k) {
                count += links[begin + k] >= Link::strong ? 1 : 0;
                // A ghost is taken to depend on this node as it does on the ghost.
                const Node other = graph.targets[begin + k];
                if (distance == 1 && links[begin + k] >= Link::strong)
                    atomic_increment(keys[other < graph.rows ? other : node]);
            });
            if (team.leads()) depth[node] = strong > 0 ? 0 : Splitting::apart;
        });
        on_.for_each(graph.rows, [=] HB_KERNEL(Index node) {
            const Key rank =
                (smaller<Key>(keys[node], 62) + 1) << 25U | static_cast<Key>(mix(0, first + node) >> 39U);
            keys[node] = depth[node] == Splitting::apart ? out : rank;
        });
    }

    void play_round(Graph graph, const std::uint8_t* links, int distance, Key* keys, Key* near,
                    Flag::Raiser unfinished, const GhostNodes& neighbours) const {
        // At distance 2, a decided node still passes on what it sees, until that is final.
        for_each_row_where(on_, graph.rows, graph.entries, IsOpen{distance == 1 ? keys : near},
                           [=] HB_KERNEL(Team team, Index node) {
                               const Key best = best_around(team, graph, links, keys, node);
                               if (team.leads()) near[node] = best;
                           });
        if (distance > 1) neighbours.share(near);
        const auto decide = [=] HB_KERNEL(Team team, Index node) {
            const Key best =
                distance == 1 || near[node] == in ? near[node] : best_around(team, graph, links, near, node);
            if (!team.leads()) return;
            if (best == in || best == keys[node]) {
                keys[node] = best == in ? out : in;
            } else {
                unfinished();
            }
        };
        for_each_row_where(on_, graph.rows, distance == 1 ? 0 : graph.entries, IsOpen{keys}, decide);
        neighbours.share(keys);
    }

    [[nodiscard]] Node split(Graph graph, int distance, Splitting splitting,
                             const GhostNodes& neighbours) const override {
        Backend& backend = on_.backend();
        const auto ranks = Buffer<Key>::zeros(backend, graph.columns);
        const Buffer<Key> best(backend, graph.columns);
        Key* keys = ranks.data();
        Key* near = best.data();
        rank_nodes(graph, splitting.links, distance, neighbours.first(), keys, splitting.depth);
        neighbours.share(keys);
        best.copy_in(keys, best.size());

        const Flag unfinished(backend);
        const int rounds = neighbours ? 1 : backend.tuning().rounds_per_wait;
        do {
            for (int round = 0; round < rounds; ++round) {
                if (round == rounds - 1) unfinished.lower();
                play_round(graph, splitting.links, distance, keys, near, unfinished.raiser(), neighbours);
            }
        } while (neighbours.ranks().any(unfinished.raised()));

        const Buffer<Index> numbers(backend, Index{graph.rows} + 1);
        Index* number = numbers.data();
        on_.for_each(graph.rows, [=] HB_KERNEL(Index node) { number[node] = keys[node] == in ? 1 : 0; });
        const Index count = accumulate_lengths(backend, numbers);
        on_.for_each_row(graph.rows, distance == 1 ? 0 : graph.entries, [=] HB_KERNEL(Team team, Index node) {
            const bool chosen = keys[node] == in;
            const bool fine = !chosen && splitting.depth[node] != Splitting::apart;
            const bool far = fine && distance > 1 && near[node] != in &&
                             best_around(team, graph, splitting.links, keys, node) != in;
            team.wait();
            if (!team.leads()) return;
            splitting.coarse[node] = chosen ? static_cast<Node>(number[node]) : -1;
            if (fine) splitting.depth[node] = far ? 2 : 1;
        });
        return static_cast<Node>(count);
    }

    [[nodiscard]] Node keep_marked(const std::uint8_t* marks, Index nodes,
                                   Splitting splitting) const override {
        const Buffer<Index> numbers(on_.backend(), nodes + 1);
        Index* number = numbers.data();
        on_.for_each(nodes, [=] HB_KERNEL(Index node) { number[node] = marks[node] != 0 ? 1 : 0; });
        const Index count = accumulate_lengths(on_.backend(), numbers);
        on_.for_each(nodes, [=] HB_KERNEL(Index node) {
            splitting.coarse[node] = marks[node] != 0 ? static_cast<Node>(number[node]) : -1;
            splitting.depth[node] = marks[node] != 0 ? 0 : Splitting::apart;
        });
        return static_cast<Node>(count);
    }

    /// The largest label(other) among the neighbours of less depth to which a node has its strongest link, or
    /// −1.
    template <class Label>
    HB_KERNEL static Node strongest_below(Team team, const Graph& graph, const Splitting& splitting,
                                          int depth, Index node, Label label) {
        const Position begin = graph.begin(node);
        const Word best = largest_in(team, graph.length(node), [&](Index k) {
            const Word link = splitting.links[begin + k];
            const Node other = graph.targets[begin + k];
            return link >= Link::strong && splitting.depth[other] < depth
                       ? link << 32U | static_cast<Position>(label(other))
                       : 0;
        });
        return best == 0 ? -1 : static_cast<Node>(best & 0xffffffffU);
    }

    [[nodiscard]] Node drop_lone_roots(Graph graph, Splitting splitting,
                                       const GhostNodes& neighbours) const override {
        neighbours.share(splitting.depth);
        const auto members = Buffer<Key>::zeros(on_.backend(), graph.columns);
        Key* joining = members.data();
        on_.for_each_row(graph.rows, graph.entries, [=] HB_KERNEL(Team team, Index node) {
            if (splitting.depth[node] != 1) return;
            const Node root =
                strongest_below(team, graph, splitting, 1, node, [](Node other) { return other; });
            if (team.leads() && root >= 0) atomic_increment(joining[root]);
        });
        const Buffer<Index> numbers(on_.backend(), Index{graph.rows} + 1);
        Index* number = numbers.data();
        on_.for_each_row(graph.rows, graph.entries, [=] HB_KERNEL(Team team, Index node) {
            const bool is_root = splitting.depth[node] == 0;
            const Position begin = graph.begin(node);
            const int length = is_root && joining[node] == 0 ? graph.length(node) : 0;
            // Fine neighbours that it could join, and those of other ranks, which may have joined it.
            const auto fine = team.template fold<Pair<int>>(length, [&](Pair<int>& counts, Index k) {
                const Node other = graph.targets[begin + k];
                if (splitting.depth[other] == 1)
                    counts +=
                        {splitting.links[begin + k] >= Link::strong ? 1 : 0, other >= graph.rows ? 1 : 0};
            });
            if (team.leads()) number[node] = is_root && (fine[0] == 0 || fine[1] > 0) ? 1 : 0;
        });
        const Index count = accumulate_lengths(on_.backend(), numbers);
        on_.for_each(graph.rows, [=] HB_KERNEL(Index node) {
            const bool stays = number[node + 1] > number[node];
            splitting.coarse[node] = stays ? static_cast<Node>(number[node]) : -1;
            if (!stays && splitting.depth[node] == 0) splitting.depth[node] = 2;
        });
        return static_cast<Node>(count);
    }

    void join_aggregates(Graph graph, Splitting splitting, int depth) const override {
        on_.for_each_row(graph.rows, graph.entries, [=] HB_KERNEL(Team team, Index node) {
            if (splitting.depth[node] != depth) return;
            const Node number = strongest_below(team, graph, splitting, depth, node,
                                                [&](Node other) { return splitting.coarse[other]; });
            if (team.leads()) splitting.coarse[node] = number;
        });
    }

    [[nodiscard]] OwnedGraph aggregates(const Node* numbers, Size size) const override {
        const Buffer<Index> lengths(on_.backend(), size.rows + 1);
        Index* length = lengths.data();
        on_.for_each(size.rows, [=] HB_KERNEL(Index node) { length[node] = numbers[node] >= 0 ? 1 : 0; });
        OwnedGraph result = graph_with_lengths(on_.backend(), lengths, size.columns);
        Node* targets = result.own_targets.data();
        on_.for_each(size.rows, [=] HB_KERNEL(Index node) {
            if (numbers[node] >= 0) targets[length[node]] = numbers[node];
        });
        return result;
    }

private:
    On on_;
};

}  // namespace hornbeam::detail
