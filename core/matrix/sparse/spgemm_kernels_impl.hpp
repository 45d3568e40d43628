#pragma once

#include "core/matrix/csr/for_each_row_of.hpp"
#include "core/matrix/sparse/graphs.hpp"
#include "core/runtime/row_launcher.hpp"

namespace hornbeam::detail {

/// Whether an entry is the first of its block, among the rows from `first_row` to its own.
HB_KERNEL inline bool opens_block(const Graph& graph, Index first_row, Index row, Position entry, int block) {
    const Index first_column = graph.targets[entry] / block * block;
    if (entry > graph.begin(row) && graph.targets[entry - 1] >= first_column) return false;
    for (Index above = first_row; above < row; ++above) {
        const Position k = graph.lower_bound(above, first_column);
        if (k < graph.end(above) && graph.targets[k] < first_column + block) return false;
    }
    return true;
}

/// All graph kernels but the symbolic product and the transpose, which each backend supplies.
template <class On>
class PortableGraph : public GraphKernels {
    using Team = typename On::RowTeam;

public:
    explicit PortableGraph(On on) : on_(on) {}

    [[nodiscard]] OwnedGraph multiply(const GraphProduct& product) const override {
        const Buffer<Index> lengths(on_.backend(), Index{product.a.rows} + 1);
        count_product(product, lengths.data());
        OwnedGraph result = graph_with_lengths(on_.backend(), lengths, product.b.columns);
        fill_product(product, result);
        return result;
    }

    void narrow(const Index* from, Index count, Position* to) const override {
        on_.for_each(count, [=] HB_KERNEL(Index i) { to[i] = static_cast<Position>(from[i]); });
    }

    void fill_identity(const OwnedGraph& result) const override {
        Position* starts = result.own_starts.data();
        Node* targets = result.own_targets.data();
        const Index rows = result.rows;
        on_.for_each(rows + 1, [=] HB_KERNEL(Index i) {
            starts[i] = static_cast<Position>(i);
            if (i < rows) targets[i] = static_cast<Node>(i);
        });
    }

    [[nodiscard]] bool is_sorted(Pattern a) const override {
        const bool narrow = width_of(a.col_idxs.type) == 4;
        const Flag descends(on_.backend());
        const Flag::Raiser raise = descends.raiser();
        for_each_row_of(on_, a, [=] HB_KERNEL(Team team, Index row) {
            const Index begin = a.row_ptrs[row];
            const auto descents = [&](const auto* columns) {
                return team.template fold<int>(a.row_ptrs[row + 1] - begin - 1, [&](int& any, Index k) {
                    any |= columns[begin + k] >= columns[begin + k + 1] ? 1 : 0;
                });
            };
            if ((narrow ? descents(static_cast<const std::uint32_t*>(a.col_idxs.data))
                        : descents(static_cast<const std::int64_t*>(a.col_idxs.data))) > 0)
                raise();
        });
        return !descends.raised();
    }

    /// An entry and its mirror image add the same hash with opposite signs, so no search is needed.
    [[nodiscard]] PatternShape shape_of(Graph graph) const override {
        using Totals = Sums<Word, 2>;
        const Totals totals =
            total_over_rows<Totals>(on_, graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
                return team.template fold<Totals>(graph.length(row), [&](Totals& own, Index k) {
                    const Index column = graph.targets[graph.begin(row) + k];
                    const Word hash = mix(static_cast<Word>(row) * column, row + column);
                    own += {hash * static_cast<Word>(column - row), static_cast<Word>(column == row)};
                });
            });
        return {totals[0] == 0, static_cast<Index>(totals[1]) == graph.rows};
    }

    void fill_joined(Pattern a, int block, const OwnedGraph& result) const override {
        Position* starts = result.own_starts.data();
        Node* targets = result.own_targets.data();
        on_.for_each(Index{result.rows} + 1,
                     [=] HB_KERNEL(Index i) { starts[i] = static_cast<Position>(a.row_ptrs[i * block]); });
        // Multiplying by the rounded-up reciprocal gives the exact integer quotient here, much faster than
        // dividing.
        const double inverse = (1 + 0x1p-40) / block;
        on_.for_each(a.entries, [=] HB_KERNEL(Index k) {
            targets[k] = static_cast<Node>(static_cast<double>(a.col_idxs[k]) * inverse);
        });
    }

    void fill_side_by_side(Pattern a, Pattern b, const OwnedGraph& result) const override {
        Position* starts = result.own_starts.data();
        Node* targets = result.own_targets.data();
        on_.for_each(a.size.rows + 1, [=] HB_KERNEL(Index row) {
            starts[row] = static_cast<Position>(a.row_ptrs[row] + b.row_ptrs[row]);
        });
        for_each_row_of(on_, result.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const Index first = starts[row];
            const Index own = a.length(row);
            team.for_each(own + b.length(row), [&](Index k) {
                targets[first + k] = static_cast<Node>(k < own ? a.col_idxs[a.row_ptrs[row] + k]
                                                               : b.col_idxs[b.row_ptrs[row] + k - own]);
            });
        });
    }

    void fill_expanded(Graph graph, int height, int width, const OwnedGraph& result) const override {
        Position* starts = result.own_starts.data();
        const BlockCsrView<Node> targets{graph, height, width, result.own_targets.data()};
        on_.for_each_row(Index{result.rows} + 1, result.entries, [=] HB_KERNEL(Team team, Index row) {
            const Node node = static_cast<Node>(row) / height;
            Node* line = node == graph.rows ? targets.values + targets.count()
                                            : targets.line(node, static_cast<Node>(row) % height);
            if (team.leads()) starts[row] = static_cast<Position>(line - targets.values);
            if (node == graph.rows) return;
            const Node* columns = graph.targets + graph.begin(node);
            team.for_each(graph.length(node), width,
                          [&](int k, int j) { line[Index{k} * width + j] = columns[k] * width + j; });
        });
    }

    void write_indices(Graph graph, NewIndices row_ptrs, NewIndices col_idxs) const override {
        on_.for_each(Index{graph.rows} + 1, [=] HB_KERNEL(Index i) { row_ptrs.set(i, graph.starts[i]); });
        on_.for_each(graph.entries, [=] HB_KERNEL(Index k) { col_idxs.set(k, graph.targets[k]); });
    }

    [[nodiscard]] Index least_product_entries(Graph a, Graph b) const override {
        return total_over_rows<Sums<Index, 1>>(on_, a.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const Node* columns = a.targets + a.begin(row);
            return Sums<Index, 1>{
                largest_in(team, a.length(row), [&](Index k) { return b.length(columns[k]); })};
        })[0];
    }

    [[nodiscard]] std::vector<BlockFill> block_fill(Graph graph) const override {
        using Counts = Sums<int, 3>;  // entries, lines and blocks
        constexpr Index samples = 128;
        constexpr Index sizes = largest_found_block + 1;
        const auto counts = Buffer<Counts>::zeros(on_.backend(), sizes * samples);
        Counts* count = counts.data();
        const Index mean = divide_up(graph.entries, larger(graph.rows, 1));
        on_.for_each_row(counts.size(), counts.size() * mean, [=] HB_KERNEL(Team team, Index task) {
            const auto block = static_cast<int>(task / samples);
            if (block < 2 || graph.rows % block != 0 || graph.rows == 0) return;
            const Index first = static_cast<Index>(mix(0, task) % (graph.rows / block)) * block;
            Counts own{};
            for (Index row = first; row < first + block; ++row) {
                // The first 1024 entries of a very long row are a large enough sample.
                own +=
                    team.template fold<Counts>(smaller(graph.length(row), 1024), [&](Counts& sum, Index k) {
                        const Position entry = graph.begin(row) + static_cast<Position>(k);
                        sum += {1, opens_block(graph, row, row, entry, block) ? 1 : 0,
                                opens_block(graph, first, row, entry, block) ? 1 : 0};
                    });
            }
            if (team.leads()) count[task] = own;
        });
        const std::vector<Counts> seen = counts.to_vector();
        std::vector<BlockFill> fill(sizes);
        for (Index block = 2; block < sizes; ++block) {
            Counts sum{};
            for (Index k = 0; k < samples; ++k) sum += seen[block * samples + k];
            const auto lines = static_cast<double>(larger(sum[2], 1) * block);
            fill[block] = {sum[0] / lines / static_cast<double>(block), sum[1] / lines};
        }
        return fill;
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

/// All kernels but the numeric product, which each backend supplies.
template <class On, class T>
class PortableSpgemm : public SpgemmKernels<T> {
    using Team = typename On::RowTeam;

public:
    explicit PortableSpgemm(On on) : on_(on) {}

    void accumulate(T factor, CsrData<T> from, BlockCsrView<T> to) const override {
        const Pattern a = from.pattern;
        // One lane adds a whole row, so that duplicates are summed in a fixed order.
        on_.for_each_task(a.size.rows, [=] HB_KERNEL(Index row) {
            const Node node = static_cast<Node>(row) / to.height;
            T* line = to.line(node, static_cast<Node>(row) % to.height);
            for (Index k = a.row_ptrs[row], end = a.row_ptrs[row + 1]; k < end; ++k) {
                const auto column = static_cast<Node>(a.col_idxs[k]);
                const Index place = to.graph.lower_bound(node, column / to.width) - to.graph.begin(node);
                line[place * to.width + column % to.width] +=
                    factor == T{1} ? from.values[k] : factor * from.values[k];
            }
        });
    }

    void transpose(BlockCsrView<const T> from, const Position* order, bool conjugate,
                   BlockCsrView<T> to) const override {
        if (to.height * to.width == 1) {
            on_.for_each(to.graph.entries, [=] HB_KERNEL(Index k) {
                to.values[k] = conjugate ? conj(from.values[order[k]]) : from.values[order[k]];
            });
            return;
        }
        on_.for_each_row(to.graph.rows, to.graph.entries * to.width, [=] HB_KERNEL(Team team, Index row) {
            const Position begin = to.graph.begin(row);
            const Index stride = Index{to.graph.length(row)} * to.width;
            T* first_line = to.line(row, 0);
            team.for_each(to.graph.length(row), to.width, [&](int k, int j) {
                const Node source = to.graph.targets[begin + k];
                const T* values =
                    from.line(source, j) + Index{order[begin + k] - from.graph.begin(source)} * from.width;
                for (int i = 0; i < to.height; ++i)
                    first_line[i * stride + Index{k} * to.width + j] =
                        conjugate ? conj(values[i]) : values[i];
            });
        });
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

}  // namespace hornbeam::detail
