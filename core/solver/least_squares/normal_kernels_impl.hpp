#pragma once

#include "core/matrix/csr/for_each_row_of.hpp"
#include "core/solver/convergence/convergence_kernels_impl.hpp"
#include "core/solver/least_squares/normal_kernels.hpp"

namespace hornbeam::detail {

/// The height of a row without a nonzero entry. Any other is above it.
inline constexpr int no_height = -4096;

/// Both it and its inverse are normal numbers.
template <class R>
HB_INLINE R bounded_power_of_two(int exponent) {
    constexpr int limit = std::numeric_limits<R>::max_exponent - 2;
    return static_cast<R>(
        double_from(static_cast<std::uint64_t>(1023 + larger(smaller(exponent, limit), -limit)) << 52U));
}

/// An entry of the scaled KᴴK. It stands at `place` in its row.
template <class T>
HB_KERNEL T product_entry(const NormalValues<T>& from, Index row, Index place, Index column) {
    const Graph& graph = from.product.graph;
    const Index first = from.dense.places[row];
    if (first < 0)
        return graph.length(row) == 0 ? T{0}
                                      : from.scales[column] * from.product.values[graph.begin(row) + place];
    const Index second = from.dense.places[column];
    if (second < 0) return from.scales[row] * conj(from.product.entry(column, row));
    const T product =
        from.dense.products[larger(first, second) * from.dense.count + smaller(first, second)][0];
    return first < second ? conj(product) : product;
}

template <class T>
HB_KERNEL T normal_entry(const NormalValues<T>& from, Index row, Index place, Index column) {
    const Index unknowns = from.product.graph.rows;
    if (row < unknowns && column < unknowns) {
        const T sum = product_entry(from, row, place, column);
        return row == column ? T{real(sum) + from.shift * squared(from.scales[row] * from.column_norms[row])}
                             : sum;
    }
    const Index source = from.border_rows[larger(row, column) - unknowns];
    const Real<T> weight = from.row_weights[source];
    if (row == column) return T{-weight * weight};
    const Index unknown = smaller(row, column);
    const T entry = from.scales[unknown] * (weight * from.a.entry(source, unknown));
    return row < column ? conj(entry) : entry;
}

template <class On, class T>
class PortableNormal final : public NormalKernels<T> {
    using R = Real<T>;
    using Team = typename On::RowTeam;

public:
    explicit PortableNormal(On on) : on_(on) {}

    void mean_exponents(BlockCsrView<const T> a, Index columns, int* means) const override {
        for_each_row_of(on_, a.graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const Index first = a.graph.begin(row);
            const Index stride = 1 + a.graph.length(row) / 1024;
            const auto sums =
                team.template fold<Pair<Index>>(a.graph.length(row) / stride, [&](Pair<Index>& sum, Index k) {
                    const T value = a.values[first + k * stride];
                    if (value != T{0} && a.graph.targets[first + k * stride] < columns)
                        sum += {stored_exponent(absolute(value)), 1};
                });
            if (team.leads()) means[row] = static_cast<int>(sums[0] / larger<Index>(sums[1], 1));
        });
    }

    [[nodiscard]] int row_heights(BlockCsrView<const T> a, Index rows, const int* column_means,
                                  int* heights) const override {
        using Top = Sums<Largest<Index>, 1>;
        for_each_row_of(on_, a.graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const Index first = a.graph.begin(row);
            const auto top = team.template fold<Top>(a.graph.length(row), [&](Top& most, Index k) {
                const T value = a.values[first + k];
                const int height =
                    stored_exponent(absolute(value)) - column_means[a.graph.targets[first + k]];
                if (value != T{0}) most[0] += Largest<Index>{height - no_height};
            });
            if (team.leads()) heights[row] = static_cast<int>(top[0].value) + no_height;
        });
        const auto sums = on_.template total<Pair<Index>>(rows, [=] HB_KERNEL(Index row) {
            return heights[row] == no_height ? Pair<Index>{} : Pair<Index>{heights[row], 1};
        });
        return static_cast<int>(sums[0] / larger<Index>(sums[1], 1));
    }

    [[nodiscard]] RowCensus choose_border(Graph a, const int* heights, BorderRule rule,
                                          std::uint8_t* is_bordered, R* weights) const override {
        using Counts = Sums<Index, 3>;
        const Counts counts = on_.template total<Counts>(a.rows, [=] HB_KERNEL(Index row) {
            const Index length = a.length(row);
            // A row of one entry only adds to the diagonal, where it hides nothing.
            const bool borders = length > 1 && (length > rule.most_length || heights[row] > rule.most_height);
            is_bordered[row] = borders ? 1 : 0;
            weights[row] =
                bounded_power_of_two<R>(borders ? smaller(rule.usual_height - heights[row], 0) : 0);
            return borders ? Counts{1, static_cast<Index>(mix(0, row) >> 33U), 0}
                           : Counts{0, 0, length * length};
        });
        return {counts[0], counts[1], counts[2]};
    }

    void scale_columns(BlockCsrView<const T> adjoint, const int* means, const R* row_weights, R usual,
                       bool is_uniform, R* norms, R* scales) const override {
        using Square = Sums<double, 1>;
        const Graph graph = adjoint.graph;
        for_each_row_of(on_, graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const Index first = graph.begin(row);
            const double unit = bounded_power_of_two<double>(-means[row]);
            const auto square = team.template fold<Square>(graph.length(row), [&](Square& sum, Index k) {
                sum[0] += squared(unit * row_weights[graph.targets[first + k]] *
                                  absolute(adjoint.values[first + k]));
            });
            if (!team.leads()) return;
            const double widened = square[0] * (1 + std::sqrt(static_cast<double>(graph.length(row))) / 32);
            const R norm = widened > 0
                               ? bounded_power_of_two<R>(means[row] + (stored_exponent(widened) + 1) / 2)
                               : usual;
            norms[row] = norm;
            scales[row] = 1 / (is_uniform ? usual : norm);
        });
    }

    void widen_marks(const std::uint8_t* marks, Index count, Index* to) const override {
        on_.for_each(count, [=] HB_KERNEL(Index i) { to[i] = marks[i]; });
    }

    void mark_rows(Graph graph, Index least, Index most, Index* marks) const override {
        on_.for_each(graph.rows, [=] HB_KERNEL(Index row) {
            marks[row] = graph.length(row) >= least && graph.length(row) <= most ? 1 : 0;
        });
    }

    void list_marked(const Index* places, Index count, Node* list) const override {
        on_.for_each_task(count, [=] HB_KERNEL(Index i) {
            if (places[i + 1] > places[i]) list[places[i]] = static_cast<Node>(i);
        });
    }

    void mark_kept_entries(Graph adjoint, const std::uint8_t* is_bordered,
                           std::uint8_t* marks) const override {
        on_.for_each(adjoint.entries,
                     [=] HB_KERNEL(Index k) { marks[k] = is_bordered[adjoint.targets[k]] == 0 ? 1 : 0; });
    }

    void count_short_part(Graph adjoint, const Node* dense_places, Index* lengths) const override {
        on_.for_each(adjoint.rows, [=] HB_KERNEL(Index row) {
            lengths[row] = dense_places[row] < 0 ? adjoint.length(row) : 0;
        });
    }

    void fill_short_part(Graph adjoint, const OwnedGraph& result) const override {
        const Graph graph = result;
        Node* targets = result.own_targets.data();
        for_each_row_of(on_, graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            team.for_each(graph.length(row), [&](Index k) {
                targets[graph.begin(row) + k] = adjoint.targets[adjoint.begin(row) + k];
            });
        });
    }

    void scale_short_part(BlockCsrView<const T> adjoint, const R* scales, BlockCsrView<T> to) const override {
        for_each_row_of(on_, to.graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const T* from = adjoint.values + adjoint.graph.begin(row);
            T* values = to.values + to.graph.begin(row);
            team.for_each(to.graph.length(row), [&](Index k) { values[k] = scales[row] * from[k]; });
        });
    }

    void spread_column(BlockCsrView<const T> adjoint, Node column, const R* scales,
                       const std::uint8_t* is_bordered, T* vector) const override {
        const Graph graph = adjoint.graph;
        on_.for_each_task(graph.columns, [=] HB_KERNEL(Index k) {
            if (k >= graph.length(column)) return;
            const Index entry = graph.begin(column) + k;
            const Node row = graph.targets[entry];
            if (is_bordered[row] == 0) vector[row] = scales[column] * conj(adjoint.values[entry]);
        });
    }

    void dot_column(BlockCsrView<const T> adjoint, Node column, const R* scales, const T* vector,
                    Sums<T, 1>* result) const override {
        const Graph graph = adjoint.graph;
        on_.column_sums({graph.columns, 1}, result, [=] HB_KERNEL(Index k, Index /*vector*/) {
            if (k >= graph.length(column)) return Sums<T, 1>{};
            const Index entry = graph.begin(column) + k;
            return Sums<T, 1>{scales[column] * adjoint.values[entry] * vector[graph.targets[entry]]};
        });
    }

    // A row of the product holds its diagonal, unless it is empty.
    void count_normal(NormalPattern pieces, Index* lengths) const override {
        const Node unknowns = pieces.product.rows;
        on_.for_each(Index{unknowns} + pieces.border.rows, [=] HB_KERNEL(Index row) {
            if (row >= unknowns) {
                lengths[row] = pieces.border.length(row - unknowns) + 1;
                return;
            }
            const Index own = pieces.dense_places[row] < 0 ? larger(pieces.product.length(row), 1) : unknowns;
            lengths[row] = own + pieces.transposed_border.length(row);
        });
    }

    void fill_normal(NormalPattern pieces, const OwnedGraph& result) const override {
        const Node unknowns = pieces.product.rows;
        const Graph graph = result;
        Node* targets = result.own_targets.data();
        for_each_row_of(on_, graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const bool is_border = row >= unknowns;
            const bool is_full = !is_border && pieces.dense_places[row] >= 0;
            const Graph left = is_border ? pieces.border : pieces.product;
            const Index own = is_border ? row - unknowns : row;
            const Graph right = pieces.transposed_border;
            const Index first_right = is_border ? graph.length(row) : graph.length(row) - right.length(row);
            team.for_each(graph.length(row), [&](Index k) {
                targets[graph.begin(row) + k] =
                    k < left.length(own) ? left.targets[left.begin(own) + k]
                    : k < first_right    ? static_cast<Node>(is_full ? k : row)
                                         : unknowns + right.targets[right.begin(row) + k - first_right];
            });
        });
    }

    void write_normal(NormalValues<T> from, BlockCsrView<T> to) const override {
        for_each_row_of(on_, to.graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const Index first = to.graph.begin(row);
            team.for_each(to.graph.length(row), [&](Index k) {
                to.values[first + k] = normal_entry(from, row, k, to.graph.targets[first + k]);
            });
        });
    }

    void fill_damped(Graph a, const OwnedGraph& result) const override {
        Position* starts = result.own_starts.data();
        Node* targets = result.own_targets.data();
        on_.for_each(Index{result.rows} + 1, [=] HB_KERNEL(Index row) {
            starts[row] = row < a.rows ? a.starts[row] : static_cast<Position>(a.entries + row - a.rows);
        });
        on_.for_each(result.entries, [=] HB_KERNEL(Index k) {
            targets[k] = k < a.entries ? a.targets[k] : static_cast<Node>(k - a.entries);
        });
    }

private:
    On on_;
};

template <class On>
void install_portable_normal(KernelTable& table, const On& on) {
    KernelTable::for_each_type([&]<class T>() { table.add<PortableNormal<On, T>>(on); });
}

}  // namespace hornbeam::detail
