#pragma once

#include "core/preconditioners/incomplete/block_row.hpp"

namespace hornbeam::detail {

template <class On, class T>
class PortableBlockFactors : public BlockFactorKernels<T> {
    using Team = typename On::RowTeam;

public:
    explicit PortableBlockFactors(On on) : on_(on) {}

    void solve(const TriangularSolve<T>& task) const override {
        on_.mark_pending(task.y);
        const int size = task.triangle.height;
        if (size <= 4) return size <= 2 ? substitute<2>(task) : substitute<4>(task);
        // A gas in three dimensions has five unknowns. With fewer registers, twice as many rows are under
        // way.
        return size == 5 ? substitute<5>(task) : substitute<8>(task);
    }

    /// It works out `Lines` rows of a block at a time. A lane takes a column of those, and reads it before it
    /// waits for the unknown, so that little is left to do once that has come.
    template <int Lines>
    void substitute(const TriangularSolve<T>& given) const {
        using Column = Sums<T, Lines>;
        const TriangularSolve<T> task = given;
        on_.for_each_in_order(*task.schedule, [=] HB_KERNEL(Team team, Index row) {
            const Graph& graph = task.triangle.graph;
            const int size = task.triangle.height;
            const int width = graph.length(row) * size;
            const T* values = task.triangle.line(row, 0);
            const T* pivot = task.factors != nullptr ? task.factors + row * size * size : nullptr;
            for (Index j = 0; j < task.y.size.columns; ++j) {
                T* solution = task.y.column(j);
                for (int first = 0; first < size; first += Lines) {
                    // The block's own x comes first, and the nearest block last, since it was the last to
                    // end.
                    const auto sums = team.template fold<Column>(size + width, [&](Column& total, Index k) {
                        const bool is_own = k < size;
                        const auto place =
                            static_cast<int>(is_own                         ? k
                                             : task.sweep == Sweep::forward ? k - size
                                                                            : size + width - 1 - k);
                        Column column{};
                        for (int i = 0; i < Lines; ++i) {
                            const Index line = smaller(first + i, size - 1);
                            column[i] = !is_own            ? -values[line * width + place]
                                        : pivot != nullptr ? pivot[line * size + place]
                                                           : T(line == place ? 1 : 0);
                        }
                        const T unknown =
                            is_own
                                ? task.x(row * size + place, j)
                                : On::await(
                                      solution[Index{graph.targets[graph.begin(row) + place / size]} * size +
                                               place % size]);
                        for (int i = 0; i < Lines; ++i) total[i] += column[i] * unknown;
                    });
                    for (int i = 0; i < Lines; ++i) {
                        if (team.leads() && first + i < size)
                            On::publish(solution[row * size + first + i], sums[i]);
                    }
                }
            }
        });
    }

    [[nodiscard]] Index eliminate(const BlockFactorisation<T>& task) const override {
        return eliminate_with<0>(task);
    }

    template <int Known>
    [[nodiscard]] Index eliminate_with(const BlockFactorisation<T>& given) const {
        const BlockFactorisation<T> task = given;
        const auto counter = Buffer<Word>::zeros(on_.backend(), 1);
        const Buffer<Node> marks(on_.backend(), task.lower.graph.rows);
        Word* replaced = counter.data();
        Node* finished = marks.data();
        on_.mark_pending(MultiVectorView<Node>{finished, {marks.size(), 1}});
        on_.for_each_in_order(*task.schedule, [=] HB_KERNEL(Team team, Index row) {
            const BlockRowElimination<Team, T, Known> own(task, team, row);
            const Graph& lower = task.lower.graph;
            own.load();
            for (int k = 0; k < lower.length(row); ++k) {
                On::await(finished[lower.targets[lower.begin(row) + k]]);
                On::fence();
                own.eliminate(k);
            }
            const int count = own.finish();
            if (count > 0 && team.leads()) atomic_add(*replaced, static_cast<Word>(count));
            On::fence();
            team.wait();
            if (team.leads()) On::publish(finished[row], Node{0});
        });
        return static_cast<Index>(counter.read(0));
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

/// `On` has the loops of core/runtime/ordered_launcher.hpp.
template <template <class, class> class Factors = PortableBlockFactors, class On>
void install_portable_block_factors(KernelTable& table, const On& on) {
    KernelTable::for_each_type([&]<class T>() { table.add<Factors<On, T>>(on); });
}

}  // namespace hornbeam::detail
