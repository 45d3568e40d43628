#pragma once

#include "core/assembly/elimination_kernels_impl.hpp"
#include "core/assembly/plan_kernels_impl.hpp"

namespace hornbeam::detail {

/// All kernels but matrix assembly, which differs between CPU and GPU.
template <class On, class T>
class PortableAssembly : public PortableElimination<On, T> {
public:
    using PortableElimination<On, T>::PortableElimination;

    void assemble_vector(const Scatter& scatter, Strided<const T> values, Strided<T> vector) const override {
        const Scatter::View view = scatter.view();
        this->on().for_each_task(vector.size.rows, [=] HB_KERNEL(Index row) {
            for (Index column = 0; column < vector.size.columns; ++column) {
                T sum{};
                for (Position r = view.first_runs[row]; r < view.first_runs[row + 1]; ++r)
                    sum += values(view.runs[r].slot, column);
                vector(row, column) = sum;
            }
        });
    }

    void sum(AlignedTerms<T> aligned, Index count, T* target) const override {
        this->on().for_each(count, [=] HB_KERNEL(Index k) {
            T total{};
            for (int t = 0; t < AlignedTerms<T>::most; ++t) {
                if (t < aligned.count) total += aligned.terms[t][k];
            }
            target[k] = total;
        });
    }

    void add(Scaled<T> term, Pattern from, Pattern to, T* target) const override {
        this->on().for_each_task(from.size.rows, [=] HB_KERNEL(Index row) {
            for (Index k = from.row_ptrs[row]; k < from.row_ptrs[row + 1]; ++k)
                target[find_entry(to, row, from.col_idxs[k])] += term[k];
        });
    }

    void shift(T amount, Pattern a, T* values) const override {
        this->on().for_each_task(smaller(a.size.rows, a.size.columns),
                                 [=] HB_KERNEL(Index row) { values[find_entry(a, row, row)] += amount; });
    }

    void outer_product(Pattern a, Strided<const T> y, Strided<const T> x, T* values) const override {
        this->on().for_each_row(a.size.rows, a.entries, [=] HB_KERNEL(typename On::RowTeam team, Index row) {
            const Index first = a.row_ptrs[row];
            team.for_each(a.row_ptrs[row + 1] - first, [&](Index k) {
                const Index column = a.col_idxs[first + k];
                T total{};
                for (Index j = 0; j < x.size.columns; ++j) total -= y(row, j) * conj(x(column, j));
                values[first + k] = total;
            });
        });
    }

    /// Each value feeds one entry directly and at most one as a mirror image, so two passes need no atomics.
    void spread(const ValueMap& map, const T* entries, T* values) const override {
        const Index* sources = map.sources.data();
        const Index* firsts = map.firsts.size() > 0 ? map.firsts.data() : nullptr;
        const Index count = map.count;
        const bool conjugates = map.conjugates;
        for (int images = 0; images < (map.sources.size() > count ? 2 : 1); ++images) {
            this->on().for_each(map.entries, [=] HB_KERNEL(Index entry) {
                const Index end = firsts != nullptr ? firsts[entry + 1] : entry + 1;
                for (Index k = firsts != nullptr ? firsts[entry] : entry; k < end; ++k) {
                    if (images == 0 && sources[k] < count) values[sources[k]] = entries[entry];
                    if (images == 1 && sources[k] >= count)
                        values[sources[k] - count] += conjugates ? conj(entries[entry]) : entries[entry];
                }
            });
        }
    }
};

template <template <class, class> class Sums, class On, class Plan = PortableAssemblyPlan<On>>
void install_portable_assembly(KernelTable& table, const On& on) {
    table.add<Plan>(on);
    KernelTable::for_each_type([&]<class T>() { table.add<Sums<On, T>>(on); });
}

}  // namespace hornbeam::detail
