#pragma once

#include "core/base/disjoint_sets.hpp"
#include "core/matrix/csr/for_each_row_of.hpp"
#include "core/runtime/row_launcher.hpp"
#include "core/solver/auto/floating_kernels.hpp"

namespace hornbeam::detail {

enum class RowSum { empty, balanced, nearly_balanced, unbalanced };

template <class T, class Team = SerialTeam>
HB_KERNEL RowSum classify_row(const CsrData<T>& a, Index row, Team team = {}) {
    const Index first = a.pattern.row_ptrs[row];
    const auto sums = team.template fold<Sums<T, 3>>(a.pattern.length(row), [&](Sums<T, 3>& own, Index k) {
        const T value = a.values[first + k];
        own += {value, a.pattern.col_idxs[first + k] == row ? value : T{0}, T{modulus(value)}};
    });
    const T sum = sums[0];
    const T diagonal = sums[1];
    const Real<T> size = real(sums[2]);
    if (size == 0) return RowSum::empty;
    if (modulus(sum) <= vanishing_sum<T> * size) return RowSum::balanced;
    return 100 * modulus(sum) <= modulus(diagonal) ? RowSum::nearly_balanced : RowSum::unbalanced;
}

/// The mean over a row's part, in `sums.unit`. It is zero for an anchored part.
template <class T>
HB_KERNEL Pair<double> mean_around(Index row, PartLabels labels, PartSums sums, const Word* sizes) {
    Pair<double> mean{};
    if (labels.of(row) == PartLabels::anchored) return mean;
    const Word place = labels.of(row) * FloatingKernels<T>::words_per_slot;
    for (int k = 0; k < FloatingKernels<T>::words_per_slot; ++k)
        mean[k] = static_cast<double>(static_cast<Index>(sums.words[place + k])) /
                  static_cast<double>(sizes[place]);
    return mean;
}

template <class On, class T>
class PortableFloating final : public FloatingKernels<T> {
public:
    explicit PortableFloating(On on) : on_(on) {}

    [[nodiscard]] RowCounts count_rows(CsrData<T> a) const override {
        using Counts = Sums<Index, 3>;
        const Counts counts =
            total_over_rows<Counts>(on_, a.pattern, [=] HB_KERNEL(typename On::RowTeam team, Index row) {
                const RowSum kind = classify_row(a, row, team);
                return Counts{kind == RowSum::balanced ? 1 : 0, kind == RowSum::empty ? 1 : 0,
                              kind == RowSum::nearly_balanced ? 1 : 0};
            });
        return {counts[0], counts[1], counts[0] + counts[2]};
    }

    void join_parts(CsrData<T> a, PartLabels labels) const override {
        const DisjointSets sets{labels.slots};
        on_.for_each(labels.rows + Index{PartLabels::first_row},
                     [=] HB_KERNEL(Index slot) { labels.slots[slot] = static_cast<Word>(slot); });
        on_.for_each_task(labels.rows, [=] HB_KERNEL(Index row) {
            const Word own = PartLabels::first_row + row;
            if (classify_row(a, row) != RowSum::balanced) sets.join(own, PartLabels::anchored);
            for (Index k = a.pattern.row_ptrs[row], end = a.pattern.row_ptrs[row + 1]; k < end; ++k) {
                const Index column = a.pattern.col_idxs[k];
                // The matrix is symmetric, so one triangle has every link.
                if (a.values[k] == T{0} || (column >= row && column < labels.rows)) continue;
                sets.join(own, column < row ? PartLabels::first_row + column : PartLabels::shared);
            }
        });
    }

    void label_constraints(CsrData<T> a, PartLabels labels, T* indicator) const override {
        on_.for_each_task(labels.rows, [=] HB_KERNEL(Index row) {
            T diagonal{0};
            for (Index k = a.pattern.row_ptrs[row], end = a.pattern.row_ptrs[row + 1]; k < end; ++k)
                diagonal += a.pattern.col_idxs[k] == row ? a.values[k] : T{0};
            const bool is_constraint = diagonal == T{0} && classify_row(a, row) != RowSum::empty;
            labels.slots[PartLabels::first_row + row] =
                is_constraint ? Word{PartLabels::shared} : Word{PartLabels::anchored};
            indicator[row] = is_constraint ? T{1} : T{0};
        });
    }

    [[nodiscard]] Index flatten(PartLabels labels) const override {
        using Count = Sums<Index, 1>;
        const DisjointSets sets{labels.slots};
        on_.for_each_task(labels.rows + Index{PartLabels::first_row},
                          [=] HB_KERNEL(Index slot) { atomic_min(labels.slots[slot], sets.root_of(slot)); });
        return on_.template total<Count>(labels.rows, [=] HB_KERNEL(Index row) {
            return Count{labels.of(row) != PartLabels::anchored ? 1 : 0};
        })[0];
    }

    /// Consecutive rows mostly share a part, so each task adds a whole run of them with one atomic operation.
    void add_up(PartLabels labels, const T* vector, PartSums sums) const override {
        constexpr Index task_rows = 256;
        on_.for_each_task(divide_up(labels.rows, task_rows), [=] HB_KERNEL(Index task) {
            const Index end = smaller((task + 1) * task_rows, labels.rows);
            Pair<double> run{};
            for (Index row = task * task_rows; row < end; ++row) {
                const T entry = vector != nullptr ? vector[row] : T{1};
                run += {real(entry), imag(entry)};
                if (row + 1 < end && labels.of(row + 1) == labels.of(row)) continue;
                for (int k = 0; k < FloatingKernels<T>::words_per_slot; ++k)
                    atomic_add(sums.words[labels.of(row) * FloatingKernels<T>::words_per_slot + k],
                               static_cast<Word>(llround(run[k] / sums.unit)));
                run = {};
            }
        });
    }

    [[nodiscard]] double measure_means(PartLabels labels, PartSums sums, const Word* sizes) const override {
        using Square = Sums<double, 1>;
        return on_.template total<Square>(labels.rows, [=] HB_KERNEL(Index row) {
            const Pair<double> mean = mean_around<T>(row, labels, sums, sizes);
            return Square{mean[0] * mean[0] + mean[1] * mean[1]};
        })[0];
    }

    void subtract_means(PartLabels labels, PartSums sums, const Word* sizes, T* vector) const override {
        auto* numbers = reinterpret_cast<Real<T>*>(vector);
        on_.for_each(labels.rows, [=] HB_KERNEL(Index row) {
            const Pair<double> mean = mean_around<T>(row, labels, sums, sizes);
            for (int k = 0; k < FloatingKernels<T>::words_per_slot; ++k)
                numbers[row * FloatingKernels<T>::words_per_slot + k] -=
                    static_cast<Real<T>>(mean[k] * sums.unit);
        });
    }

private:
    On on_;
};

template <class On>
void install_portable_floating(KernelTable& table, const On& on) {
    KernelTable::for_each_type([&]<class T>() { table.add<PortableFloating<On, T>>(on); });
}

}  // namespace hornbeam::detail
