#pragma once

#include <array>

#include "core/matrix/sparse/graphs.hpp"
#include "core/preconditioners/incomplete/pivots.hpp"
#include "core/runtime/launcher.hpp"
#include "core/runtime/row_launcher.hpp"

namespace hornbeam::detail {

/// For a team's fold(): "adding" these keeps the one that ranks first. Zeros rank last.
struct RankedEntry {
    double size;
    Index key;  ///< Decides between equal sizes.

    [[nodiscard]] HB_INLINE bool beats(const RankedEntry& other) const {
        return size > other.size || (size == other.size && key > other.key);
    }
    HB_INLINE RankedEntry& operator+=(const RankedEntry& other) {
        return *this = other.beats(*this) ? other : *this;
    }
};

/// The transpose of A(J, J) with unit vectors beside it, which a team reduces by Gaussian elimination.
template <class Team, class T>
struct LocalSystem {
    Team team;
    const Node* nodes;
    int order;
    int width;
    T* entries;

    HB_KERNEL T& at(Index i, Index j) const { return entries[i * width + j]; }
    /// One more line holds the size against which each column's pivot is judged.
    HB_KERNEL T& measure(Index j) const { return at(order, j); }

    HB_KERNEL void load(const BlockCsrView<const T>& a, Index first_row, bool definite) const {
        team.for_each(width, [&](Index j) {
            Real<T> top = 0;
            for (int i = 0; i < order; ++i) {
                at(i, j) =
                    j < order ? a.entry(nodes[j], nodes[i]) : T(nodes[i] == first_row + j - order ? 1 : 0);
                if (!definite || i == j) top = larger(top, modulus(at(i, j)));
            }
            measure(j) = T{top};
        });
        team.wait();
    }

    HB_KERNEL void bring_largest_up(int k) const {
        const auto best = team.template fold<RankedEntry>(order - k, [&](RankedEntry& most, Index i) {
            most += {modulus(at(k + i, k)), order - k - i};
        });
        const Index row = best.key > 0 ? order - best.key : k;
        team.wait();
        team.for_each(row == k ? 0 : width - k, [&](Index j) {
            const T kept = at(k, k + j);
            at(k, k + j) = at(row, k + j);
            at(row, k + j) = kept;
        });
        team.wait();
    }

    HB_KERNEL void eliminate_below(int k, T pivot) const {
        const T inverse = T{1} / pivot;
        team.for_each(width - k - 1, [&](Index j) { at(k, k + 1 + j) = inverse * at(k, k + 1 + j); });
        for (int i = k + 1; i < order; ++i) {
            const T factor = at(i, k);
            if (factor == T{0}) continue;
            team.for_each(width - k - 1, [&](Index j) { at(i, k + 1 + j) -= factor * at(k, k + 1 + j); });
        }
        team.wait();
    }

    HB_KERNEL void substitute_back() const {
        for (int k = order - 1; k > 0; --k) {
            team.for_each(k, [&](Index i) {
                for (int j = order; j < width; ++j) at(i, j) -= at(i, k) * at(k, j);
            });
            team.wait();
        }
    }
};

/// All but the triangular work.
template <class On, class T>
class PortableInverses : public FactorKernels<T> {
    using Team = typename On::RowTeam;

public:
    explicit PortableInverses(On on) : on_(on) {}

    [[nodiscard]] bool solves_in_place() const override { return std::derived_from<On, NeverWaits>; }

    [[nodiscard]] OwnedGraph keep_largest(Graph graph, BlockCsrView<const T> a, int most) const override {
        const Buffer<Index> buffer(on_.backend(), Index{graph.rows} + 1);
        Index* lengths = buffer.data();
        on_.for_each(graph.rows,
                     [=] HB_KERNEL(Index row) { lengths[row] = smaller(graph.length(row), most); });
        OwnedGraph result = graph_with_lengths(on_.backend(), buffer, graph.columns);
        const Position* starts = result.starts;
        Node* targets = result.own_targets.data();
        const Buffer<Real<T>> size_buffer(on_.backend(), graph.entries);
        Real<T>* all_sizes = size_buffer.data();
        on_.for_each_row(graph.rows, graph.entries, [=] HB_KERNEL(Team team, Index row) {
            const Node* columns = graph.targets + graph.begin(row);
            Node* kept = targets + starts[row];
            if (graph.length(row) <= most) {
                team.for_each(graph.length(row), [&](Index k) { kept[k] = columns[k]; });
                return;
            }
            Real<T>* sizes = all_sizes + graph.begin(row);
            team.for_each(graph.length(row), [&](Index k) { sizes[k] = modulus(a.entry(row, columns[k])); });
            team.wait();
            // A key falls with the distance from the diagonal, and its last bit tells the side.
            constexpr Index nearest = Index{1} << 40;
            RankedEntry last{largest<double>, nearest};
            if (team.leads()) kept[0] = static_cast<Node>(row);
            for (int place = 1; place < most; ++place) {
                last = team.template fold<RankedEntry>(graph.length(row), [&](RankedEntry& best, Index k) {
                    const Index offset = columns[k] - row;
                    const RankedEntry own{sizes[k], nearest - (offset < 0 ? -2 * offset : 2 * offset + 1)};
                    if (offset != 0 && last.beats(own)) best += own;
                });
                const Index code = nearest - last.key;
                if (team.leads())
                    kept[place] = static_cast<Node>(code % 2 == 0 ? row - code / 2 : row + code / 2);
            }
        });
        return result;
    }

    [[nodiscard]] PivotReport invert_locally(const LocalInversion<T>& given) const override {
        const LocalInversion<T> task = given;
        const Index most = larger(task.most_entries, 1);
        const Index slot = (most + 1) * (task.group_starts != nullptr ? 2 * most : most + 1);
        const Index room = on_.backend().tuning().scratch_bytes / Index{sizeof(T)};
        const Index batch = smaller(task.groups, larger<Index>(room / slot, 64));
        const Buffer<T> scratch_buffer(on_.backend(), batch * slot);
        const Buffer<PivotReport> buffer(on_.backend(), std::array{PivotReport{}});
        T* scratch = scratch_buffer.data();
        PivotReport* report = buffer.data();
        const Index mean = divide_up(task.inverse.graph.entries, larger(task.inverse.graph.rows, 1));
        for (Index first = 0; first < task.groups; first += batch) {
            const Index count = smaller(batch, task.groups - first);
            on_.for_each_row(count, count * mean * mean, [=] HB_KERNEL(Team team, Index place) {
                const Index group = first + place;
                const Index row = task.group_starts != nullptr ? task.group_starts[group] : group;
                const Index rows = task.group_starts != nullptr ? task.group_starts[group + 1] - row : 1;
                const Graph& graph = task.inverse.graph;
                const int order = graph.length(row);
                const LocalSystem<Team, T> local{team, graph.targets + graph.begin(row), order,
                                                 order + static_cast<int>(rows), scratch + place * slot};
                local.load(task.a, row, task.sign != 0);
                for (int k = 0; k < order; ++k) {
                    if (task.sign == 0) local.bring_largest_up(k);
                    T pivot = local.at(k, k);
                    if (has_vanished(pivot, real(local.measure(k)))) {
                        pivot = substitute_pivot(T(task.sign < 0 ? -1 : 1), task.weights[local.nodes[k]]);
                        if (team.leads()) atomic_increment(report->replaced);
                    } else if (static_cast<Real<T>>(task.sign) * real(pivot) < 0) {
                        atomic_min(report->first_wrong_sign, static_cast<Word>(row));
                    }
                    local.eliminate_below(k, pivot);
                }
                local.substitute_back();
                const Real<T> scale = task.sign == 0 ? 1 : 1 / std::sqrt(modulus(local.at(order - 1, order)));
                team.for_each(rows * order, [&](Index k) {
                    task.inverse.values[graph.begin(row) + k] =
                        scale * local.at(k % order, order + k / order);
                });
            });
        }
        return buffer.read(0);
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

}  // namespace hornbeam::detail
