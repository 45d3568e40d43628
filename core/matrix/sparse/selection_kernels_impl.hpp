#pragma once

#include "core/matrix/sparse/graphs.hpp"
#include "core/matrix/sparse/selection_kernels.hpp"
#include "core/runtime/launcher.hpp"
#include "core/runtime/row_launcher.hpp"

namespace hornbeam::detail {

/// Turns a team's fold() into a bitwise OR.
struct BitSet {
    Word bits;

    HB_INLINE BitSet& operator+=(const BitSet& other) {
        bits |= other.bits;
        return *this;
    }
};

template <class On>
class PortableSelection final : public SelectionKernels {
    using Team = typename On::RowTeam;

public:
    explicit PortableSelection(On on) : on_(on) {}

    [[nodiscard]] OwnedGraph select(Graph graph, const Selector& given) const override {
        const Selector selector = given;
        const Buffer<Index> buffer(on_.backend(), selector.size.rows + 1);
        Index* lengths = buffer.data();
        on_.for_each_row(selector.size.rows, graph.entries, [=] HB_KERNEL(Team team, Index row) {
            const Index source = selector.source(row);
            const Node* columns = graph.targets + graph.begin(source);
            const int length = team.template fold<int>(graph.length(source), [&](int& count, Index k) {
                count += selector.column(row, columns[k]) >= 0 ? 1 : 0;
            });
            if (team.leads()) lengths[row] = length;
        });
        OwnedGraph result = graph_with_lengths(on_.backend(), buffer, selector.size.columns);
        const Position* starts = result.starts;
        Node* targets = result.own_targets.data();
        on_.for_each_task(selector.size.rows, [=] HB_KERNEL(Index row) {
            const Index source = selector.source(row);
            Node* next = targets + starts[row];
            for (Position k = graph.begin(source), end = graph.end(source); k < end; ++k) {
                const Node column = selector.column(row, graph.targets[k]);
                if (column >= 0) *next++ = column;
            }
        });
        return result;
    }

    void invert(const Node* order, Index count, Node* places, Index bound) const override {
        if (count < bound) on_.for_each(bound, [=] HB_KERNEL(Index i) { places[i] = -1; });
        on_.for_each(count, [=] HB_KERNEL(Index i) { places[order[i]] = static_cast<Node>(i); });
    }

    /// Each node takes the first colour that no earlier neighbour has, so a grid becomes red and black.
    [[nodiscard]] Buffer<Node> order_by_colour(Graph lower) const override {
        Backend& backend = on_.backend();
        const Buffer<Index> keys(backend, lower.rows);
        Index* colours = keys.data();
        on_.mark_pending(MultiVectorView<Index>{colours, {lower.rows, 1}});
        const auto plan = on_.schedule(lower, Sweep::forward, Use::once);
        on_.for_each_in_order(*plan, [=] HB_KERNEL(Team team, Index row) {
            const Node* neighbours = lower.targets + lower.begin(row);
            Index colour = -64;
            Word taken = ~Word{0};
            while (taken == ~Word{0}) {
                colour += 64;
                taken = team.template fold<BitSet>(lower.length(row),
                                                   [&](BitSet& seen, Index k) {
                                                       const Index offset =
                                                           On::await(colours[neighbours[k]]) - colour;
                                                       if (offset >= 0 && offset < 64)
                                                           seen.bits |= Word{1} << offset;
                                                   })
                            .bits;
            }
            for (; (taken & 1U) != 0; taken >>= 1U) ++colour;
            if (team.leads()) On::publish(colours[row], colour);
        });
        const Buffer<Index> wide(backend, lower.rows);
        backend.sort(colours, lower.rows, lower.rows, wide.data());
        Buffer<Node> order(backend, lower.rows);
        GraphKernels::of(backend).narrow(wide.data(), lower.rows, reinterpret_cast<Position*>(order.data()));
        return order;
    }

    [[nodiscard]] int longest_row(Graph graph) const override {
        using Longest = Sums<Largest<int>, 1>;
        return on_
            .template total<Longest>(graph.rows,
                                     [=] HB_KERNEL(Index row) { return Longest{{{graph.length(row)}}}; })[0]
            .value;
    }

    void find_repeated_rows(Graph graph, std::uint8_t* repeats) const override {
        on_.for_each_row(graph.rows, graph.entries, [=] HB_KERNEL(Team team, Index row) {
            const int length = graph.length(row);
            const Node* own = graph.targets + graph.begin(row);
            const bool same = row > 0 && graph.length(row - 1) == length &&
                              team.template fold<int>(length, [&](int& differences, Index k) {
                                  differences += own[k] != own[k - length] ? 1 : 0;
                              }) == 0;
            if (team.leads()) repeats[row] = same ? 1 : 0;
        });
    }

    [[nodiscard]] std::unique_ptr<Schedule> schedule(Graph triangle, Sweep sweep) const override {
        return on_.schedule(triangle, sweep, Use::often);
    }

private:
    On on_;
};

/// `On` has the loops of core/runtime/ordered_launcher.hpp.
template <class On>
void install_portable_selection(KernelTable& table, const On& on) {
    table.add<PortableSelection<On>>(on);
}

}  // namespace hornbeam::detail
