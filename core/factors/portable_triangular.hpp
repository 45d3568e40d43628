#pragma once

#include <array>

#include "core/factors/kernels.hpp"
#include "core/launch/launcher.hpp"
#include "core/launch/rows.hpp"

namespace hornbeam::detail {

/// What stands in for a pivot that has vanished: the largest entry of the row, with the diagonal's sign.
template <class T>
HB_INLINE T substitute_pivot(T diagonal, Real<T> weight) {
    return T{(real(diagonal) < 0 ? -1 : 1) / weight};
}

template <class T>
HB_INLINE bool has_vanished(T pivot, Real<T> terms) {
    return modulus(pivot) <= static_cast<Real<T>>(pivot_noise) * epsilon<T> * terms ||
           (is_finite(pivot) && !is_finite(T{1} / pivot));
}

/// A run of a row's sorted entries.
template <class T>
struct Stretch {
    const Node* columns;
    T* values;
    Index length;

    [[nodiscard]] HB_KERNEL static Stretch of(const Blocks<T>& matrix, Index row, Index skipped = 0) {
        const Index first = matrix.graph.begin(row) + skipped;
        return {matrix.graph.targets + first, matrix.values + first, matrix.graph.length(row) - skipped};
    }
    /// Null if there is none.
    [[nodiscard]] HB_KERNEL T* find(Node column) const {
        if (length == 0 || column < columns[0] || column > columns[length - 1]) return nullptr;
        const Index k = first_where(length, [&](Index i) { return columns[i] >= column; });
        return columns[k] == column ? values + k : nullptr;
    }
};

/// own −= factor · other, on the pattern of `own`. It walks the shorter one, so a dense row costs little.
template <class Team, class T>
HB_KERNEL void subtract_on_pattern(Team team, Stretch<T> own, T factor, Stretch<T> other) {
    const bool walks_own = own.length < other.length;
    const Stretch<T> walked = walks_own ? own : other;
    const Stretch<T> searched = walks_own ? other : own;
    team.for_each(walked.length, [&](Index k) {
        T* found = searched.find(walked.columns[k]);
        if (found == nullptr) return;
        *(walks_own ? walked.values + k : found) -= factor * *(walks_own ? found : walked.values + k);
    });
}

template <class On, class T>
class PortableTriangular : public FactorKernels<T> {
    using Team = typename On::RowTeam;

public:
    explicit PortableTriangular(On on) : on_(on) {}

    void solve(const TriangularSolve<T>& task) const override {
        on_.mark_pending(task.y);
        // The nearest entry comes last, since its row was the last to end.
        return task.sweep == Sweep::forward ? substitute<1>(task) : substitute<-1>(task);
    }

    template <int Step>
    void substitute(const TriangularSolve<T>& task) const {
        const Graph graph = task.triangle.graph;
        const T* values = task.triangle.values;
        const T* factors = task.factors;
        const Block<const T> x = task.x;
        const Block<T> y = task.y;
        on_.for_each_in_order(*task.schedule, [=] HB_KERNEL(Team team, Index row) {
            const Index first = Step > 0 ? Index{graph.begin(row)} : Index{graph.end(row)} - 1;
            const int length = graph.length(row);
            Index j = 0;
            do {
                T* solution = y.column(j);
                const T given = factors != nullptr ? factors[row] * x(row, j) : x(row, j);
                const T sum = team.template fold<T>(length, [&](T& total, Index k) {
                    const Index entry = first + Step * k;
                    const T value = values[entry];
                    total += value * On::await(solution[graph.targets[entry]]);
                });
                if (team.leads()) On::publish(solution[row], given - sum);
            } while (++j < y.size.columns);
        });
    }

    /// Row by row. A row's inverse pivot tells the others that its part of `upper` is complete.
    [[nodiscard]] PivotReport eliminate(const Elimination<T>& given) const override {
        const Elimination<T> task = given;
        const Buffer<PivotReport> buffer(on_.backend(), std::array{PivotReport{}});
        PivotReport* report = buffer.data();
        on_.mark_pending(Block<T>{task.inverse_pivots, {task.lower.graph.rows, 1}});
        on_.for_each_in_order(*task.schedule, [=] HB_KERNEL(Team team, Index row) {
            const auto left = Stretch<T>::of(task.lower, row);
            const auto right = Stretch<T>::of(task.upper, row);
            T pivot = (1 + task.shift) * task.diagonal[row];
            Real<T> terms = modulus(pivot);
            for (Index k = 0; k < left.length; ++k) {
                const T inverse = On::await(task.inverse_pivots[left.columns[k]]);
                On::fence();
                const T factor = left.values[k];
                const auto other = Stretch<T>::of(task.upper, left.columns[k]);
                subtract_on_pattern(team, Stretch<T>::of(task.lower, row, k + 1), factor, other);
                subtract_on_pattern(team, right, factor, other);
                if (const T* mirror = other.find(static_cast<Node>(row))) {
                    pivot -= factor * *mirror;
                    terms += modulus(factor * *mirror);
                }
                team.wait();
                if (team.leads()) left.values[k] = factor * inverse;
            }
            if (task.sign != 0) pivot = T{real(pivot)};
            if (has_vanished(pivot, terms)) {
                pivot = substitute_pivot(task.diagonal[row], task.weights[row]);
                if (team.leads()) atomic_increment(report->replaced);
            } else if (task.sign != 0 && !(static_cast<Real<T>>(task.sign) * real(pivot) > 0)) {
                atomic_min(report->first_wrong_sign, static_cast<Word>(row));
            }
            const T inverse = T{1} / pivot;
            team.for_each(right.length, [&](Index k) { right.values[k] = inverse * right.values[k]; });
            On::fence();
            team.wait();
            if (team.leads()) On::publish(task.inverse_pivots[row], inverse);
        });
        return buffer.read(0);
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

}  // namespace hornbeam::detail
