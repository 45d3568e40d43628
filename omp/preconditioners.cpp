#include "core/preconditioners/install.hpp"
#include "omp/arrowheads.hpp"
#include "omp/block_factors.hpp"
#include "omp/entries.hpp"
#include "omp/install.hpp"
#include "omp/stages.hpp"

namespace hornbeam::detail::omp {
namespace {

/// Forward or backward substitution. Each row usually depends on the one before, so that result stays in a
/// register, and its term is added last.
template <int Step, class T>
[[gnu::noinline]] void substitute(const TriangularSolve<T>& task, Index column, Index first, Index count) {
    const Position* starts = task.triangle.graph.starts + (Step > 0 ? 0 : 1);
    const Node* targets = task.triangle.graph.targets;
    const T* values = task.triangle.values;
    const T* factors = task.factors;
    const T* x = task.x.column(column);
    T* y = task.y.column(column);
    T previous{0};
    Index previous_row = -1;
    for (Index row = first; row != first + Step * count; row += Step) {
        T sum = factors != nullptr ? factors[row] * x[row] : x[row];
        Index k = Index{starts[row]} - (Step > 0 ? 0 : 1);
        const Index nearest = Index{starts[row + Step]} - (Step > 0 ? 1 : 0);
        if (k != nearest + Step) {
            if (Step * (nearest - k) >= 8) {
                // Four accumulators, since in a long row the latency of the additions would be the
                // bottleneck.
                std::array<T, 4> parts{};
                for (; Step * (nearest - k) >= 4; k += 4 * Step) {
#pragma GCC unroll 4
                    for (int lane = 0; lane < 4; ++lane)
                        parts[lane] += values[k + Step * lane] * y[targets[k + Step * lane]];
                }
                sum -= (parts[0] + parts[1]) + (parts[2] + parts[3]);
            }
            for (; k != nearest; k += Step) sum -= values[k] * y[targets[k]];
            sum -= values[k] * (targets[k] == previous_row ? previous : y[targets[k]]);
        }
        y[row] = previous = sum;
        previous_row = row;
    }
}

/// `window` is a dense work row, from column `offset` on, that covers all of this row's updates. Positions
/// outside the row's pattern collect garbage that is never read, which is cheaper than a search.
template <class T>
[[gnu::always_inline]] inline void eliminate_row(const Elimination<T>& task, Index row, T* window,
                                                 Index offset, PivotReport& report) {
    const auto dense = [=](Index column) -> T& { return window[column - offset]; };
    const auto left = Stretch<T>::of(task.lower, row);
    const auto right = Stretch<T>::of(task.upper, row);
    for (Index k = 0; k < left.length; ++k) dense(left.columns[k]) = left.values[k];
    for (Index k = 0; k < right.length; ++k) dense(right.columns[k]) = right.values[k];
    dense(row) = (1 + task.shift) * task.diagonal[row];
    Real<T> terms = modulus(dense(row));
    for (Index k = 0; k < left.length; ++k) {
        const T factor = dense(left.columns[k]);
        const T pivot = dense(row);
        const auto other = Stretch<T>::of(task.upper, left.columns[k]);
        if (other.length <= 16 * (left.length + right.length)) {
            for (Index j = 0; j < other.length; ++j) dense(other.columns[j]) -= factor * other.values[j];
        } else {
            const auto update = [&](Node column) {
                if (const T* value = other.find(column)) dense(column) -= factor * *value;
            };
            std::for_each(left.columns + k + 1, left.columns + left.length, update);
            update(static_cast<Node>(row));
            std::for_each(right.columns, right.columns + right.length, update);
        }
        terms += modulus(dense(row) - pivot);
        left.values[k] = factor * task.inverse_pivots[left.columns[k]];
    }
    const T inverse = T{1} / settle_pivot(task, row, dense(row), terms, &report);
    for (Index k = 0; k < right.length; ++k) right.values[k] = inverse * dense(right.columns[k]);
    task.inverse_pivots[row] = inverse;
}

Index bandwidth(const Parallel& on, Graph lower, Graph upper) {
    using Widest = Sums<Largest<Index>, 1>;
    return on
        .total<Widest>(
            lower.rows,
            [=](Index row) {
                const Index left = lower.length(row) > 0 ? row - lower.targets[lower.begin(row)] : 0;
                const Index right = upper.length(row) > 0 ? upper.targets[upper.end(row) - 1] - row : 0;
                return Widest{{{std::max(left, right)}}};
            })[0]
        .value;
}

template <class On, class T>
class StagedFactors final : public PortableInverses<On, T> {
public:
    using PortableInverses<On, T>::PortableInverses;

    void solve(const TriangularSolve<T>& task) const override {
        const auto sweep = task.sweep == Sweep::forward ? substitute<1, T> : substitute<-1, T>;
        static_cast<const Stages*>(task.schedule)
            ->run(this->on().threads(), [&](int /*thread*/, Index first, Index count) {
                for (Index column = 0; column < task.y.size.columns; ++column)
                    sweep(task, column, first, count);
            });
    }

    [[nodiscard]] PivotReport eliminate(const Elimination<T>& task) const override {
        const Threads& threads = this->on().threads();
        const Index reach = bandwidth(this->on(), task.lower.graph, task.upper.graph);
        const Index window = padded_stride(std::min<Index>(2 * reach + 1, task.lower.graph.rows));
        const auto windows = Buffer<T>::zeros(this->on().backend(), threads.count() * window);
        PivotReport report;
        static_cast<const Stages*>(task.schedule)->run(threads, [&](int thread, Index first, Index count) {
            for (Index row = first; row < first + count; ++row)
                eliminate_row(task, row, windows.data() + thread * window, std::max<Index>(row - reach, 0),
                              report);
        });
        return report;
    }
};

}  // namespace

void install_preconditioners(KernelTable& table, const Parallel& on) {
    const InStages ordered(on);
    install_portable_preconditioners<InStages, HostEntries<InStages>>(table, ordered);
    install_arrowheads(table, on);
    install_portable_block_factors<StagedBlockFactors>(table, ordered);
    install_portable_factors<StagedFactors>(table, ordered);
}

}  // namespace hornbeam::detail::omp
