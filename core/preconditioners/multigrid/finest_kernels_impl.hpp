#pragma once

#include "core/matrix/packed/packing_kernels.hpp"
#include "core/preconditioners/multigrid/convective_row.hpp"
#include "core/preconditioners/multigrid/finest_kernels.hpp"
#include "core/runtime/launcher.hpp"

namespace hornbeam::detail {

/// Whether every column of one of the rank's `own` rows is also in row `outer`.
HB_KERNEL inline bool is_within(const Graph& all, Node own, Index inner, Index outer) {
    const Position end = all.end(outer);
    Position cursor = all.begin(outer);
    for (Position k = all.begin(inner); k < all.end(inner); ++k) {
        const Node column = all.targets[k];
        if (outer < own && column < own) {
            if (!seek_own_column(all.targets, own, column, cursor, end)) return false;
            continue;
        }
        Position place = all.begin(outer);
        while (place < end && all.targets[place] != column) ++place;
        if (place == end) return false;
    }
    return true;
}

/// A row's diagonal, and the sum of its entries in the marked columns.
template <class T, class Team>
HB_KERNEL Pair<T> diagonal_and_marked(Team team, const BlockCsrView<const T>& a, const std::uint8_t* marks,
                                      Index row) {
    const Position begin = a.graph.begin(row);
    return team.template fold<Pair<T>>(a.graph.length(row), [&](Pair<T>& sums, Index k) {
        const Node other = a.graph.targets[begin + k];
        sums += {other == row ? a.values[begin + k] : T{0}, marks[other] != 0 ? a.values[begin + k] : T{0}};
    });
}

/// A row's entries, divided by its diagonal.
struct RowShape {
    template <class T>
    HB_KERNEL RowShape(const BlockCsrView<const T>& a, Index row) {
        const T inverse = finite_or_zero(T{1} / own_entry(a, row, row));
        for (Position k = a.graph.begin(row); k < a.graph.end(row); ++k) {
            const double value = real(a.values[k] * inverse);
            sum += value;
            positive += value > 0 && a.graph.targets[k] != row ? value : 0;
            strongest = larger(strongest, -value);
        }
    }

    [[nodiscard]] HB_KERNEL bool is_unbalanced() const { return std::abs(sum) > 0.01; }
    /// One direction dominates, but not a line of the mesh, which would give each of two entries a half.
    [[nodiscard]] HB_KERNEL bool is_oblique() const {
        return positive > 0.2 && positive < 0.6 && strongest > 0.3 && std::abs(strongest - 0.5) > 0.025;
    }

    double sum = 0;
    double positive = 0;
    double strongest = 0;
};

/// A team of one lane, for a kernel that gives each lane a row.
struct OneLane {
    template <class S, class F>
    HB_KERNEL static S fold(Index count, F f) {
        S total{};
        for (Index k = 0; k < count; ++k) f(total, k);
        return total;
    }
};

template <class On, class T>
class PortableFinest final : public FinestKernels<T> {
    using Team = typename On::RowTeam;
    using R = Real<T>;

public:
    static constexpr std::uint8_t vertex = 1;
    static constexpr std::uint8_t twin = 2;
    static constexpr std::uint8_t guessed = 3;

    explicit PortableFinest(On on) : on_(on) {}

    [[nodiscard]] RowStatistics sample_rows(BlockCsrView<const T> a, bool hermitian) const override {
        using Terms = Sums<double, 4>;
        constexpr int longest = 1024;
        const Index count = smaller<Index>(a.graph.rows, 1024);
        const auto sums = on_.template total<Terms>(count, [=] HB_KERNEL(Index sample) {
            const Index row = sampled_row(a.graph.rows, count, sample);
            if (a.graph.length(row) > longest) return Terms{};
            const RowShape shape(a, row);
            const bool convective = !hermitian && ConvectiveRow<T>(a, row).is_unstable(OneLane{});
            return Terms{smaller(shape.positive, 1.0), shape.is_unbalanced() ? 1.0 : 0.0,
                         convective ? 1.0 : 0.0, shape.is_oblique() ? 1.0 : 0.0};
        });
        const auto samples = static_cast<double>(larger<Index>(count, 1));
        return {sums[0] / samples, sums[1] / samples, sums[2] / samples, sums[3] / samples};
    }

    void upwind(BlockCsrView<const T> a, T* values) const override {
        on_.for_each_row(a.graph.rows, a.graph.entries, [=] HB_KERNEL(Team team, Index row) {
            ConvectiveRow<T>(a, row).write_upwinded(team, values);
        });
    }

    void mark_maximal_rows(BlockCsrView<const T> a, Graph all, std::uint8_t* marks) const override {
        const Node own = a.graph.rows;
        // A dense row holds all others, and is no vertex.
        const Index longest = 32 * divide_up(a.graph.entries, larger(own, 1));
        on_.for_each_task(own, [=] HB_KERNEL(Index row) {
            const int length = all.length(row);
            const auto lies_in_row_of = [&](Index least, Index most) {
                for (Position k = all.begin(row); k < all.end(row); ++k) {
                    const Node other = all.targets[k];
                    const int size = all.length(other);
                    if (other != row && size >= least && size <= most && is_within(all, own, row, other))
                        return true;
                }
                return false;
            };
            const bool maximal = length > 1 && length <= longest && !lies_in_row_of(length + 1, longest);
            marks[row] = !maximal ? 0 : lies_in_row_of(length, length) ? twin : vertex;
        });
    }

    /// For each row, the energy by which changing its entry alone could lower that of the marks' indicator.
    /// With `only_missing`, it is zero unless the row is unmarked and that change is about 1.
    [[nodiscard]] Buffer<R> find_gains(BlockCsrView<const T> a, const GhostNodes& neighbours,
                                       const std::uint8_t* marks, bool only_missing) const {
        Buffer<R> gains(on_.backend(), a.graph.columns);
        R* gain = gains.data();
        on_.for_each_row(a.graph.rows, a.graph.entries, [=] HB_KERNEL(Team team, Index row) {
            const Pair<T> sums = diagonal_and_marked(team, a, marks, row);
            const R step = finite_or_zero(-real(sums[1] / sums[0]));
            const bool counts = !only_missing || (marks[row] == 0 && 2 * step > 1 && 2 * step < 3);
            if (team.leads()) gain[row] = counts ? step * step * modulus(sums[0]) : 0;
        });
        neighbours.share(gain);
        return gains;
    }

    HB_KERNEL static R largest_around(Team team, const Graph& graph, const R* gain, Index row) {
        const Node* others = graph.targets + graph.begin(row);
        return largest_in(team, graph.length(row), [&](Index k) { return gain[others[k]]; });
    }

    /// A missing vertex leaves minus its own column in A · marks, and so gains more than its neighbours do.
    void guess_vertices(BlockCsrView<const T> a, const GhostNodes& neighbours,
                        std::uint8_t* marks) const override {
        const Buffer<R> gains = find_gains(a, neighbours, marks, true);
        const R* gain = gains.data();
        on_.for_each_row(a.graph.rows, a.graph.entries, [=] HB_KERNEL(Team team, Index row) {
            if (gain[row] == 0) return;
            const R best = largest_around(team, a.graph, gain, row);
            if (team.leads() && best <= 3 * gain[row]) marks[row] = guessed;
        });
        neighbours.share(marks);
    }

    void drop_wrong_guesses(BlockCsrView<const T> a, const GhostNodes& neighbours,
                            std::uint8_t* marks) const override {
        const Buffer<R> gains = find_gains(a, neighbours, marks, false);
        const R* gain = gains.data();
        on_.for_each_row(a.graph.rows, a.graph.entries, [=] HB_KERNEL(Team team, Index row) {
            if (marks[row] != guessed) return;
            const R diagonal = modulus(own_entry(a, row, row));
            const R best = largest_around(team, a.graph, gain, row);
            team.wait();
            if (team.leads() && (2 * best > diagonal || 16 * gain[row] > diagonal)) marks[row] = 0;
        });
        neighbours.share(marks);
    }

    [[nodiscard]] VertexCounts count_vertices(BlockCsrView<const T> a,
                                              const std::uint8_t* marks) const override {
        const auto sums = on_.template total<Sums<Index, 3>>(a.graph.rows, [=] HB_KERNEL(Index row) {
            if (marks[row] == 0) return Sums<Index, 3>{};
            const Pair<T> sum = diagonal_and_marked(OneLane{}, a, marks, row);
            return Sums<Index, 3>{1, 4 * modulus(sum[1]) <= modulus(sum[0]) ? 1 : 0,
                                  marks[row] == twin ? 1 : 0};
        });
        return {sums[0], sums[1], sums[2]};
    }

private:
    On on_;
};

}  // namespace hornbeam::detail
