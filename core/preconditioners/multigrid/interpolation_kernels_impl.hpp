#pragma once

#include "core/matrix/sparse/graphs.hpp"
#include "core/preconditioners/multigrid/classical_row.hpp"
#include "core/preconditioners/multigrid/inverse_factor_row.hpp"
#include "core/runtime/launcher.hpp"

namespace hornbeam::detail {

/// Whether a node stays out of the aggregates. One with more than `most_links` does, or the smoothed
/// interpolation would have a dense row, and the coarse matrix would be dense throughout.
template <class T>
HB_KERNEL bool is_left_out(const BlockCsrView<const T>& a, const LevelScaling<T>& scaling, Index most_links,
                           Index node) {
    bool dominant = true;
    for (int i = 0; i < a.height; ++i) dominant = dominant && scaling.is_dominant(node * a.height + i);
    return dominant || (node < a.graph.rows && a.graph.length(node) > most_links);
}

/// How strongly a node depends on the one that entry k of its row names.
template <class T>
HB_KERNEL Real<T> coupling(const BlockCsrView<const T>& a, const LevelScaling<T>& scaling, bool by_sign,
                           Index node, Index k) {
    const Index other = a.graph.targets[a.graph.begin(node) + k];
    if (by_sign) return -real(a.values[a.graph.begin(node) + k] * scaling.left[node]) * scaling.right(other);
    Real<T> sum = 0;
    for (int i = 0; i < a.height; ++i) {
        const T* values = a.line(node, i) + k * a.width;
        const Real<T> own = scaling.right(node * a.height + i);
        for (int j = 0; j < a.width; ++j)
            sum += squared(values[j] * (own * scaling.right(other * a.width + j)));
    }
    return std::sqrt(sum);
}

/// Just under the share, so that rounding does not decide for entries that lie exactly on it.
template <class R>
R least_strong(double share) {
    return static_cast<R>(larger(share * 0.9999, 1e-12));
}

/// What to add to a row's share. Stretched elements couple the weak direction by positive entries, and offset
/// those by negative ones that only look strong. The small positive entries of an ordinary mesh add next to
/// nothing.
template <class T, class Team>
HB_KERNEL Real<T> surcharge(Team team, const BlockCsrView<const T>& a, const LevelScaling<T>& scaling,
                            Index node) {
    using R = Real<T>;
    const Position begin = a.graph.begin(node);
    const auto sums = team.template fold<Pair<R>>(a.graph.length(node), [&](Pair<R>& total, Index k) {
        const R value = larger<R>(real(a.values[begin + k] * scaling.left[node]), 0);
        total += {a.graph.targets[begin + k] == node ? value : 0, value};
    });
    const R positive = finite_or_zero(sums[1] / sums[0] - 1);
    return R{1.5} * positive * positive;
}

template <class On, class T>
class PortableInterpolation final : public InterpolationKernels<T> {
    using Team = typename On::RowTeam;
    using R = Real<T>;

public:
    explicit PortableInterpolation(On on) : on_(on) {}

    void mark_classical_links(BlockCsrView<const T> a, LevelScaling<T> scaling, Strength strength,
                              std::uint8_t* links) const override {
        const R least = least_strong<R>(strength.share);
        const auto most = static_cast<R>(strength.most_surcharge);
        on_.for_each_row(a.graph.rows, a.graph.entries, [=] HB_KERNEL(Team team, Index node) {
            const Node* others = a.graph.targets + a.graph.begin(node);
            const T* values = a.values + a.graph.begin(node);
            std::uint8_t* own = links + a.graph.begin(node);
            const int length = a.graph.length(node);
            const T against = -scaling.left[node];
            const auto top = team.sum(length, [&](Index k) {
                const R size = real(values[k] * against);
                return Largest<R>{scaling.is_dominant(others[k]) ? 0 : size};
            });
            const R share = most > 0 ? least + smaller(surcharge(team, a, scaling, node), most) : least;
            const R threshold = top.value > 0 && !scaling.is_dominant(node) ? share * top.value : largest<T>;
            team.generate(own, length, [&](Index k) {
                const int link =
                    Link::weak +
                    (real(values[k] * against) > threshold ? 1 : 0) * (Link::strong - Link::weak) +
                    (others[k] == node ? 1 : 0) * (Link::self - Link::weak);
                return static_cast<std::uint8_t>(scaling.is_dominant(others[k]) ? Link::fixed : link);
            });
        });
    }

    void rank_links(BlockCsrView<const T> a, LevelScaling<T> scaling, double share, bool by_sign,
                    std::uint8_t* links) const override {
        const R least = least_strong<R>(share);
        const Index most_links = 8 * divide_up(a.graph.entries, larger(a.graph.rows, 1)) + 64;
        on_.for_each_row(a.graph.rows, a.graph.entries * a.width, [=] HB_KERNEL(Team team, Index node) {
            const Node* others = a.graph.targets + a.graph.begin(node);
            std::uint8_t* own = links + a.graph.begin(node);
            const int length = a.graph.length(node);
            const bool left_out = is_left_out(a, scaling, most_links, node);
            const R top = largest_in(team, length, [&](Index k) {
                const bool fixed = left_out || is_left_out(a, scaling, most_links, others[k]);
                const std::uint8_t link = fixed ? Link::fixed : others[k] == node ? Link::self : Link::weak;
                own[k] = link;
                return link == Link::weak ? coupling(a, scaling, by_sign, node, k) : 0;
            });
            const R inverse = 1 / top;
            if (!is_finite(inverse)) return;
            team.for_each(length, [&](Index k) {
                const R part = smaller<R>(coupling(a, scaling, by_sign, node, k) * inverse, 1);
                if (own[k] == Link::weak && part >= least)
                    own[k] = Link::strong + static_cast<int>(std::rint(part * Link::ranks));
            });
        });
    }

    void interpolate(const Interpolating<T>& level, Pass pass, ShortRows<T> to) const override {
        const Index nodes = level.a.graph.rows;
        if (pass == Pass::extended)
            return on_.for_each_task(
                nodes, [=] HB_KERNEL(Index node) { ClassicalRow<T, true>(level, node).write(to); });
        const std::uint8_t* depth = level.splitting.depth;
        for_each_task_where(
            on_, nodes, [=] HB_KERNEL(Index node) { return (depth[node] == 2) == (pass == Pass::far); },
            [=] HB_KERNEL(Index node) { ClassicalRow<T, false>(level, node).write(to); });
    }

    void relax(const Interpolating<T>& level, ShortRows<T> from, ShortRows<T> to) const override {
        on_.for_each_task(level.a.graph.rows,
                          [=] HB_KERNEL(Index node) { ClassicalRow<T, true>(level, node, from).write(to); });
    }

    [[nodiscard]] OwnedGraph compress(ShortRows<T> from, Size size, Buffer<T>& storage) const override {
        const Buffer<Index> lengths(on_.backend(), size.rows + 1);
        Index* starts = lengths.data();
        on_.for_each(size.rows, [=] HB_KERNEL(Index row) { starts[row] = from.lengths[row]; });
        OwnedGraph graph = graph_with_lengths(on_.backend(), lengths, size.columns);
        storage = Buffer<T>(on_.backend(), graph.entries);
        Node* targets = graph.own_targets.data();
        T* values = storage.data();
        on_.for_each_row(size.rows, graph.entries, [=] HB_KERNEL(Team team, Index row) {
            const Index start = starts[row];
            team.generate(targets + start, from.lengths[row],
                          [&](Index k) { return from.columns[row * from.width + k]; });
            team.generate(values + start, from.lengths[row],
                          [&](Index k) { return from.weights[row * from.width + k]; });
        });
        return graph;
    }

    /// Gram-Schmidt, twice over. A vector that the aggregate cannot tell from the others becomes zero.
    void factor_aggregates(MultiVectorView<const T> vectors, LevelScaling<T> scaling, Graph members,
                           BlockCsrView<T> tentative, MultiVectorView<T> coarse_vectors) const override {
        const int height = tentative.height;
        const int width = tentative.width;
        const R dependent = 1e4F * epsilon<T> * epsilon<T> + R{1e-16};
        on_.for_each_row(members.rows, members.entries * height, [=] HB_KERNEL(Team team, Index aggregate) {
            const Node* nodes = members.targets + members.begin(aggregate);
            // A lane keeps to its own members, so no lane waits for another.
            const auto sum_over_rows = [&](auto term) {
                return team.template fold<T>(members.length(aggregate), [&](T& sum, Index m) {
                    T* q = tentative.line(nodes[m], 0);
                    for (int i = 0; i < height; ++i) sum += term(q + i * width, Index{nodes[m]} * height + i);
                });
            };
            for (int j = 0; j < width; ++j) {
                T* r = &coarse_vectors(aggregate * width, j);
                for (int i = 0; i < width && team.leads(); ++i) r[i] = T{0};
                // A penalty row would spoil every coarse unknown that it had a part in.
                const R before = real(sum_over_rows([&](T* q, Index row) {
                    q[j] = scaling.is_dominant(row) ? T{0} : vectors(row, j);
                    return T{squared(q[j])};
                }));
                // Each pass takes out one part and finds the next. The last finds the squared norm.
                T part = j == 0 ? T{before}
                                : sum_over_rows([&](T* q, Index /*row*/) { return conj(q[0]) * q[j]; });
                for (int step = 0; step < 2 * j; ++step) {
                    const int i = step % j;
                    const int next = step + 1 < 2 * j ? (step + 1) % j : j;
                    if (team.leads()) r[i] += part;
                    part = sum_over_rows([&](T* q, Index /*row*/) {
                        const T rest = q[j] - part * q[i];
                        const T other = next == j ? rest : q[next];
                        q[j] = rest;
                        return conj(other) * rest;
                    });
                }
                const R after = real(part);
                const R norm = after > dependent * before ? std::sqrt(after) : 0;
                sum_over_rows([&](T* q, Index /*row*/) { return q[j] = norm > 0 ? q[j] / norm : T{0}; });
                if (team.leads()) r[j] = T{norm};
            }
        });
    }

    void smooth(BlockCsrView<const T> a, Filter filter, LevelScaling<T> scaling, R weight,
                BlockCsrView<const T> tentative, BlockCsrView<T> p) const override {
        on_.for_each_row(p.graph.rows, p.graph.entries * p.width, [=] HB_KERNEL(Team team, Index node) {
            T lumped{0};
            if (filter.least > Link::weak) {
                const Position begin = a.graph.begin(node);
                lumped = team.template fold<T>(a.graph.length(node), [&](T& sum, Index k) {
                    sum += filter.marks[begin + k] == Link::weak ? a.values[begin + k] : T{0};
                });
            }
            const Node own =
                tentative.graph.length(node) > 0 ? tentative.graph.targets[tentative.graph.begin(node)] : -1;
            const Node* columns = p.graph.targets + p.graph.begin(node);
            for (int i = 0; i < p.height; ++i) {
                const Index row = node * p.height + i;
                const T step = weight * scaling.right(row) * scaling.left[row];
                T* values = p.line(node, i);
                team.for_each(p.graph.length(node), p.width, [&](int k, int j) {
                    const T start = columns[k] == own ? tentative.line(node, i)[j] : T{0};
                    T& value = values[Index{k} * p.width + j];
                    value = start - step * (value + lumped * start);
                });
            }
        });
    }

    [[nodiscard]] OwnedGraph inverse_factor_pattern(BlockCsrView<const T> a) const override {
        const Index rows = a.graph.rows;
        const Buffer<Node> chosen(on_.backend(), rows * inverse_factor_width);
        const Buffer<Index> lengths(on_.backend(), rows + 1);
        Node* columns = chosen.data();
        Index* starts = lengths.data();
        on_.for_each_task(rows, [=] HB_KERNEL(Index row) {
            starts[row] = choose_factor_columns(a, row, columns + row * inverse_factor_width);
        });
        OwnedGraph graph = graph_with_lengths(on_.backend(), lengths, rows);
        Node* targets = graph.own_targets.data();
        on_.for_each_row(rows, graph.entries, [=] HB_KERNEL(Team team, Index row) {
            team.for_each(starts[row + 1] - starts[row], [&](Index k) {
                targets[starts[row] + k] = columns[row * inverse_factor_width + k];
            });
        });
        return graph;
    }

    void fill_inverse_factor(BlockCsrView<const T> a, BlockCsrView<T> factor) const override {
        on_.for_each_task(a.graph.rows, [=] HB_KERNEL(Index row) {
            const Position begin = factor.graph.begin(row);
            InverseFactorRow<T>(a, factor.graph.targets + begin, factor.graph.length(row))
                .write(factor.values + begin);
        });
    }

private:
    On on_;
};

}  // namespace hornbeam::detail
