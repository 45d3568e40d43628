#pragma once

// One row of a classical interpolation. A fine node first draws on its strong neighbours of less depth, which
// is direct or multipass interpolation. It then draws on all of them, each through that rough row, and takes
// back the part of a neighbour that depends on the node itself. That is extended+i interpolation (De Sterck,
// Falgout, Nolting and Yang, 2008), in a form that also serves aggressive levels.

#include "core/preconditioners/multigrid/candidate_weights.hpp"

namespace hornbeam::detail {

template <class T, bool Extended>
class ClassicalRow {
public:
    HB_KERNEL ClassicalRow(const Interpolating<T>& level, Index row) : row_(row) {
        const int depth = level.splitting.depth[row];
        if (depth == 0) candidates_.add(level.coarse_number(row), T{1});
        if (depth == 0 || depth == Splitting::apart) return;

        const Graph& graph = level.a.graph;
        const int limit = Extended ? Splitting::apart : depth;
        const T unit = level.scaling.left[row] * level.scaling.right(row);
        Pair<T> sums{};  // of the diagonal with the weak entries, and of the strong ones
        T reach{0};
        for (Position k = graph.begin(row), end = graph.end(row); k < end;) {
            // Which neighbours count cannot be predicted, so they are first picked out without a branch.
            const Position first = k;
            unsigned sources = 0;
            for (const Position stop = k + smaller<Position>(end - k, 32); k < stop; ++k) {
                const std::uint8_t link = level.splitting.links[k];
                const int far =
                    level.splitting.depth[graph.targets[k]] | (link >= Link::strong ? 0 : Splitting::apart);
                sums[0] += static_cast<Real<T>>((far == Splitting::apart) & (link != Link::fixed)) *
                           level.a.values[k];
                sums[1] += static_cast<Real<T>>(far != Splitting::apart) * level.a.values[k];
                sources |= (far < limit ? 1U : 0U) << (k - first);
            }
            for (; sources != 0; sources &= sources - 1) {
                const Position source = first + lowest_bit(sources);
                const Node other = graph.targets[source];
                const T value = level.a.values[source];
                reach += value;
                if (limit == 1) {
                    candidates_.add(level.coarse_number(other), unit * value);
                    continue;
                }
                const T returned = Extended ? value * returning_share(level, other, value) : T{0};
                const T drawn = draw_on(level.rough, other, unit * (value - returned));
                sums += {returned, drawn * (value - returned) - value};
            }
        }
        if (level.reach != nullptr && !Extended) level.reach[row] = reach;
        total_ = -sums[1] / sums[0];
        // Where the diagonal has all but cancelled, a constant is still the best guess.
        if (!(real(total_) >= 0 && squared(total_) <= 4)) total_ = T{1};
    }

    /// The row of `p` after a step of Jacobi, with the same sum. Unlike the passes above, the step heeds weak
    /// and positive entries, and those hold the direction of an anisotropy that is not along the mesh.
    HB_KERNEL ClassicalRow(const Interpolating<T>& level, Index row, const ShortRows<T>& p) : row_(row) {
        total_ = draw_on(p, row, T{1});
        if (candidates_.empty() || level.splitting.depth[row] == 0) return;
        const Graph& graph = level.a.graph;
        const T step = -Real<T>{jacobi_weight} * level.scaling.left[row] * level.scaling.right(row);
        for (Position k = graph.begin(row); k < graph.end(row); ++k) {
            const T factor = step * level.a.values[k];
            if (squared(factor) > least_step * least_step) draw_on(p, graph.targets[k], factor);
        }
    }

    HB_KERNEL void write(const ShortRows<T>& to) const { candidates_.write(to, row_, total_); }

private:
    static constexpr float jacobi_weight = 0.65F;
    /// The Jacobi step skips a neighbour that has less weight in it.
    static constexpr float least_step = 0.01F;

    /// The share of a neighbour's value that comes from this row's, which has `value` for it.
    [[nodiscard]] HB_KERNEL T returning_share(const Interpolating<T>& level, Node other, T value) const {
        const int depth = level.splitting.depth[other];
        if (depth == 0 || depth > level.splitting.depth[row_]) return T{0};
        if (!level.hermitian && other >= level.a.graph.rows) return T{0};  // its row is another rank's
        const T back = level.hermitian ? conj(value) : own_entry(level.a, other, row_);
        const T share = back / (level.reach[other] + back);
        return real(share) > 0 && squared(share) < 1 ? share : T{0};
    }

    /// Adds a multiple of a row. Returns the sum of that row.
    HB_KERNEL T draw_on(const ShortRows<T>& rows, Index other, T factor) {
        T sum{0};
        for (Index k = rows.begin(other), end = k + rows.length(other); k < end; ++k) {
            candidates_.add(rows.columns[k], factor * rows.weights[k]);
            sum += rows.weights[k];
        }
        return sum;
    }

    Index row_;
    T total_{1};  ///< What all the candidates' weights should add up to.
    CandidateWeights<T, Extended ? 24 : ShortRows<T>::widest> candidates_;
};

}  // namespace hornbeam::detail
