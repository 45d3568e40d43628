#pragma once

// One row of a classical interpolation. A fine node first draws on its strong neighbours of less depth, which
// is direct or multipass interpolation. It then draws on all of them, each through that rough row, and takes
// back the part of a neighbour that depends on the node itself. That is extended+i interpolation (De Sterck,
// Falgout, Nolting and Yang, 2008), in a form that also serves aggressive levels.

#include "core/amg/kernels.hpp"

namespace hornbeam::detail {

template <class T>
class ClassicalRow {
public:
    /// Draws on the neighbours of less depth than `limit`.
    HB_KERNEL ClassicalRow(const Interpolating<T>& level, Index row, int limit) : row_(row) {
        const Splitting& splitting = level.splitting;
        const int depth = splitting.depth[row];
        if (depth == 0) add(splitting.coarse[row], T{1});
        if (depth == 0 || depth == Splitting::apart) return;

        const Graph& graph = level.a.graph;
        const T unit = level.scaling.left[row] * level.scaling.right[row];
        T diagonal{0};
        T passed_over{0};
        T drawn{0};
        for (Position k = graph.begin(row), end = graph.end(row); k < end; ++k) {
            const std::uint8_t link = splitting.links[k];
            const T value = unit * level.a.values[k];
            const Node other = graph.targets[k];
            const int other_depth = link >= Link::strong ? splitting.depth[other] : Splitting::apart;
            if (other_depth == Splitting::apart) {
                if (link != Link::fixed) diagonal += value;
            } else if (other_depth >= limit) {
                passed_over += value;
            } else if (other_depth == 0) {
                reach_ += level.a.values[k];
                drawn += value;
                add(splitting.coarse[other], value);
            } else {
                const T returned = other_depth <= depth ? value * returning_share(level, other) : T{0};
                reach_ += level.a.values[k];
                diagonal += returned;
                drawn += draw_on(level.rough, other, value - returned);
            }
        }
        total_ = -(drawn + passed_over) / diagonal;
        // Where the diagonal has all but cancelled, a constant is still the best guess.
        if (!(real(total_) >= 0 && squared(total_) <= 4)) total_ = T{1};
    }

    [[nodiscard]] HB_KERNEL T reach() const { return reach_; }

    /// Writes the largest weights, in the order of their columns. Returns how many.
    HB_KERNEL int write(ShortRows<T> to, Real<T> least_share) {
        const int length = keep_largest(to.width, least_share);
        Node* columns = to.columns + row_ * to.width;
        T* weights = to.weights + row_ * to.width;
        const Rescale rescale = rescaling(length);
        for (int k = 0; k < length; ++k) {
            int rank = 0;
            for (int other = 0; other < length; ++other) rank += columns_[other] < columns_[k] ? 1 : 0;
            columns[rank] = columns_[k];
            weights[rank] = rescale(weights_[k]);
        }
        if (length < to.width) columns[length] = -1;
        return length;
    }

    /// Writes the weights of the columns that `to` has.
    HB_KERNEL void write(Blocks<T> to) {
        const Position begin = to.graph.begin(row_);
        const int length = to.graph.length(row_);
        T found[ShortRows<T>::widest];
        for (int k = 0; k < length; ++k) {
            const int place = find(to.graph.targets[begin + k]);
            found[k] = place < count_ ? weights_[place] : T{0};
        }
        for (int k = 0; k < length; ++k) weights_[k] = found[k];
        const Rescale rescale = rescaling(length);
        for (int k = 0; k < length; ++k) to.values[begin + k] = rescale(found[k]);
    }

private:
    static constexpr int capacity = 24;

    struct Rescale {
        T factor;
        T offset;
        HB_KERNEL T operator()(T weight) const { return factor * weight + offset; }
    };

    /// Makes the first weights add up to what all would have, evenly if they have cancelled.
    [[nodiscard]] HB_KERNEL Rescale rescaling(int length) const {
        T sum{0};
        Real<T> squares = 0;
        for (int k = 0; k < length; ++k) {
            sum += weights_[k];
            squares += squared(weights_[k]);
        }
        if (squared(sum) > squares / 100) return {total_ / sum, T{0}};
        return {T{0}, total_ / static_cast<Real<T>>(larger(length, 1))};
    }

    /// The share of a neighbour's value that comes from this row's.
    [[nodiscard]] HB_KERNEL T returning_share(const Interpolating<T>& level, Node other) const {
        const Graph& graph = level.a.graph;
        const Position back = graph.lower_bound(other, row_);
        if (back == graph.end(other) || graph.targets[back] != row_) return T{0};
        const T share = level.a.values[back] / (level.reach[other] + level.a.values[back]);
        return real(share) > 0 && squared(share) < 1 ? share : T{0};
    }

    /// Returns the sum of what it added.
    HB_KERNEL T draw_on(const ShortRows<T>& rows, Index other, T factor) {
        T sum{0};
        for (Index k = other * rows.width; k < (other + 1) * rows.width && rows.columns[k] >= 0; ++k) {
            const T weight = factor * rows.weights[k];
            add(rows.columns[k], weight);
            sum += weight;
        }
        return sum;
    }

    [[nodiscard]] HB_KERNEL int find(Node column) const {
        int place = count_;
        for (int k = 0; k < count_; ++k) place = columns_[k] == column ? k : place;
        return place;
    }

    HB_KERNEL void add(Node column, T weight) {
        // Few of the candidates are kept in the end, so a full list can spare its smaller half.
        if (count_ == capacity) count_ = keep_largest(capacity / 2, 0);
        const int place = find(column);
        weights_[count_] = T{0};
        columns_[count_] = column;
        weights_[place] += weight;
        count_ += place == count_ ? 1 : 0;
    }

    /// Moves up to `most` weights to the front, none below `least_share` of the largest. Returns how many.
    HB_KERNEL int keep_largest(int most, Real<T> least_share) {
        if (count_ < 2) return count_;
        Real<T> sizes[capacity];
        Real<T> top = 0;
        for (int k = 0; k < count_; ++k) {
            // Chance breaks ties, which on a grid would all fall in one direction.
            const unsigned noise = (static_cast<unsigned>(columns_[k]) + static_cast<unsigned>(row_)) * 0x9e3779b9U >> 22U;
            sizes[k] = squared(weights_[k]) * (1 + static_cast<Real<T>>(noise) * Real<T>{0x1p-17});
            top = larger(top, sizes[k]);
        }
        int kept = 0;
        for (int k = 0; k < count_; ++k) {
            int rank = 0;
            for (int other = 0; other < count_ && count_ > most; ++other) rank += sizes[other] > sizes[k] ? 1 : 0;
            columns_[kept] = columns_[k];
            weights_[kept] = weights_[k];
            kept += rank < most && kept < most && !(sizes[k] < least_share * least_share * top) ? 1 : 0;
        }
        return kept;
    }

    Index row_;
    int count_ = 0;
    T total_{1};
    T reach_{0};
    Node columns_[capacity];
    T weights_[capacity];
};

}  // namespace hornbeam::detail
