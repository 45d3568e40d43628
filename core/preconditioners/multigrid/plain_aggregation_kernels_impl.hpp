#pragma once

#include "core/preconditioners/multigrid/interpolation_kernels_impl.hpp"
#include "core/preconditioners/multigrid/plain_aggregation_kernels.hpp"

namespace hornbeam::detail {

/// The links of one node, in the matrix for which the smooth vector has become a constant.
template <class T>
class WeightedLinks {
    using R = Real<T>;

public:
    HB_KERNEL WeightedLinks(const BlockCsrView<const T>& a, LevelScaling<T> scaling, const T* smooth,
                            Index node)
        : others_(a.graph.targets + a.graph.begin(node)),
          values_(a.values + a.graph.begin(node)),
          scaling_(scaling),
          smooth_(smooth),
          against_(-scaling.left[node] * (smooth != nullptr ? conj(smooth[node]) : T{1})),
          own_lightness_(lightness(node)) {}

    /// Up to a factor that is the same throughout the row. It is negative for the diagonal.
    [[nodiscard]] HB_KERNEL R weight(Index k) const {
        return real(against_ * values_[k] * (smooth_ != nullptr ? smooth_[others_[k]] : T{1}));
    }
    /// The weight against the diagonal of the lighter end. Its inverse bounds the condition number of a pair
    /// (Napov and Notay, 2012). It is small between two hubs, which therefore stay apart.
    [[nodiscard]] HB_KERNEL R tightness(Index k) const {
        return weight(k) * larger(own_lightness_, lightness(others_[k]));
    }

private:
    [[nodiscard]] HB_KERNEL R lightness(Index node) const {
        const R inverse_diagonal = squared(scaling_.left[node]);
        return smooth_ != nullptr ? finite_or_zero(inverse_diagonal / squared(smooth_[node]))
                                  : inverse_diagonal;
    }

    const Node* others_;
    const T* values_;
    LevelScaling<T> scaling_;
    const T* smooth_;
    T against_;
    R own_lightness_;
};

template <class On, class T>
class PortablePlainAggregation final : public PlainAggregationKernels<T> {
    using Team = typename On::RowTeam;
    using R = Real<T>;

public:
    static constexpr int tie_ranks = 8;

    explicit PortablePlainAggregation(On on) : on_(on) {}

    void rank_links(BlockCsrView<const T> a, LevelScaling<T> scaling, const T* smooth, double share,
                    std::uint8_t* links) const override {
        const R least = least_strong<R>(share);
        on_.for_each_row(a.graph.rows, a.graph.entries, [=] HB_KERNEL(Team team, Index node) {
            const Node* others = a.graph.targets + a.graph.begin(node);
            std::uint8_t* own = links + a.graph.begin(node);
            const int length = a.graph.length(node);
            const WeightedLinks<T> row(a, scaling, smooth, node);
            const R tightest = largest_in(team, length, [&](Index k) {
                const bool fixed = scaling.is_dominant(node) || scaling.is_dominant(others[k]);
                own[k] = fixed ? Link::fixed : others[k] == node ? Link::self : Link::weak;
                return fixed ? 0 : row.tightness(k);
            });
            if (!(tightest > 0)) return;
            const R least_tightness = least / 2 * tightest;
            const R heaviest = largest_in(team, length, [&](Index k) {
                const bool is_tight = own[k] == Link::weak && row.tightness(k) >= least_tightness;
                own[k] = is_tight ? Link::strong : own[k];
                return is_tight ? row.weight(k) : 0;
            });
            const R inverse = finite_or_zero(1 / heaviest);
            team.for_each(length, [&](Index k) {
                if (own[k] != Link::strong) return;
                const R part = smaller<R>(row.weight(k) * inverse, 1);
                // Chance breaks ties. If all fell one way, every root would keep a member, and aggregates
                // stay small.
                const auto chance = static_cast<int>(mix(node, others[k]) % tie_ranks);
                own[k] =
                    part >= least
                        ? Link::strong + static_cast<int>(part * (Link::ranks - tie_ranks) + R{0.5}) + chance
                        : Link::weak;
            });
        });
    }

    void relax(LevelScaling<T> scaling, R weight, const T* product, T* smooth, Index rows) const override {
        on_.for_each(rows, [=] HB_KERNEL(Index i) {
            smooth[i] -= weight * scaling.right(i) * scaling.left[i] * product[i];
        });
    }

    void fill_interpolation(const T* smooth, BlockCsrView<T> p) const override {
        on_.for_each(p.graph.rows, [=] HB_KERNEL(Index row) {
            if (p.graph.length(row) > 0)
                p.values[p.graph.begin(row)] = smooth != nullptr ? smooth[row] : T{1};
        });
    }

    void weigh_entries(BlockCsrView<const T> a, BlockCsrView<const T> p, bool conjugates,
                       T* weighted) const override {
        on_.for_each_row(a.graph.rows, a.graph.entries, [=] HB_KERNEL(Team team, Index row) {
            const auto weight = [&](Index node) {
                return p.graph.length(node) > 0 ? p.values[p.graph.begin(node)] : T{0};
            };
            const T own = conjugates ? conj(weight(row)) : weight(row);
            const Position begin = a.graph.begin(row);
            team.for_each(a.graph.length(row), [&](Index k) {
                weighted[begin + k] = own * weight(a.graph.targets[begin + k]) * a.values[begin + k];
            });
        });
    }

    /// A hub's diagonal has very many terms, which all but cancel, so they are added in double precision.
    void add_terms(Graph terms, const T* fine, T* coarse) const override {
        on_.for_each_row(terms.rows, terms.entries, [=] HB_KERNEL(Team team, Index entry) {
            const Node* sources = terms.targets + terms.begin(entry);
            const auto sum = team.template fold<Wide<T>>(terms.length(entry), [&](Wide<T>& total, Index k) {
                total += widened(fine[static_cast<Position>(sources[k])]);
            });
            if (team.leads())
                coarse[entry] = from_parts<T>(static_cast<R>(real(sum)), static_cast<R>(imag(sum)));
        });
    }

private:
    On on_;
};

}  // namespace hornbeam::detail
