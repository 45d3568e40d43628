#pragma once

#include "core/assembly/portable_plan.hpp"

namespace hornbeam::detail {

/// What an eliminated entry holds. No sum that starts from zero gives a negative zero, so a matrix that has
/// nothing else in those places has not been assembled since.
template <class T>
HB_INLINE T cleared_entry() {
    return T{-Real<T>{0}};
}
template <class T>
HB_INLINE bool is_cleared(T value) {
    return bits_of(real(value)) == bits_of(real(cleared_entry<T>())) && imag(value) == 0;
}

/// All but a matrix's assembly, which differs between hosts and devices.
template <class On, class T>
class PortableSums : public SumKernels<T> {
public:
    explicit PortableSums(On on) : on_(on) {}

    void assemble_vector(const Scatter& scatter, Strided<const T> values, Strided<T> vector) const override {
        const Scatter::View view = scatter.view();
        on_.for_each_task(vector.size.rows, [=] HB_KERNEL(Index row) {
            for (Index column = 0; column < vector.size.columns; ++column) {
                T sum{};
                for (Position r = view.first_runs[row]; r < view.first_runs[row + 1]; ++r)
                    sum += values(view.runs[r].slot, column);
                vector(row, column) = sum;
            }
        });
    }

    void eliminate(const Eliminated& eliminated, T* matrix, T* saved, Word* fresh) const override {
        const Eliminated::Row* rows = eliminated.rows.data();
        const Eliminated::Entry* entries = eliminated.entries.data();
        const Flag::Raiser raise{fresh};
        on_.backend().zero(fresh, sizeof(Word));
        on_.for_each_task(eliminated.rows.size() - 1, [=] HB_KERNEL(Index r) {
            for (Index k = rows[r].first; k < rows[r + 1].first; ++k) {
                if (entries[k].listed != rows[r].listed && !is_cleared(matrix[entries[k].position])) raise();
            }
        });
        on_.for_each_task(eliminated.rows.size() - 1, [=] HB_KERNEL(Index r) {
            T diagonal{};
            Index last = -1;
            for (Index k = rows[r].first; k < rows[r + 1].first; ++k) {
                T& value = matrix[entries[k].position];
                if (entries[k].listed == rows[r].listed) {
                    diagonal += saved[k] = value;
                    last = k;
                } else if (*fresh != 0) {
                    saved[k] = value;
                    value = cleared_entry<T>();
                }
            }
            if (last >= 0 && diagonal == T{0}) saved[last] = matrix[entries[last].position] += T{1};
        });
    }

    void lift(const Eliminated& eliminated, const T* saved, Strided<const T> values,
              Strided<T> b) const override {
        const Eliminated::Row* rows = eliminated.rows.data();
        const Eliminated::Entry* entries = eliminated.entries.data();
        on_.for_each_task(eliminated.rows.size() - 1, [=] HB_KERNEL(Index r) {
            for (Index column = 0; column < b.size.columns; ++column) {
                T sum{};
                for (Index k = rows[r].first; k < rows[r + 1].first; ++k) {
                    if (entries[k].listed != Eliminated::free)
                        sum += saved[k] * values(static_cast<Index>(entries[k].listed), column);
                }
                T& entry = b(rows[r].row, column);
                entry = rows[r].listed == Eliminated::free ? entry - sum : sum;
            }
        });
    }

    void sum(AlignedTerms<T> aligned, Index count, T* target) const override {
        on_.for_each(count, [=] HB_KERNEL(Index k) {
            T total{};
            for (int t = 0; t < AlignedTerms<T>::most; ++t) {
                if (t < aligned.count) total += aligned.terms[t][k];
            }
            target[k] = total;
        });
    }

    void add(Scaled<T> term, Pattern from, Pattern to, T* target) const override {
        on_.for_each_task(from.size.rows, [=] HB_KERNEL(Index row) {
            for (Index k = from.row_ptrs[row]; k < from.row_ptrs[row + 1]; ++k)
                target[find_entry(to, row, from.col_idxs[k])] += term[k];
        });
    }

    void shift(T amount, Pattern a, T* values) const override {
        on_.for_each_task(smaller(a.size.rows, a.size.columns),
                          [=] HB_KERNEL(Index row) { values[find_entry(a, row, row)] += amount; });
    }

    void outer_product(Pattern a, Strided<const T> y, Strided<const T> x, T* values) const override {
        on_.for_each_row(a.size.rows, a.entries, [=] HB_KERNEL(typename On::RowTeam team, Index row) {
            const Index first = a.row_ptrs[row];
            team.for_each(a.row_ptrs[row + 1] - first, [&](Index k) {
                const Index column = a.col_idxs[first + k];
                T total{};
                for (Index j = 0; j < x.size.columns; ++j) total -= y(row, j) * conj(x(column, j));
                values[first + k] = total;
            });
        });
    }

    /// A value stands once for itself, and at most once for its mirror image.
    void spread(const ValueMap& map, const T* entries, T* values) const override {
        const Index* sources = map.sources.data();
        const Index* firsts = map.firsts.size() > 0 ? map.firsts.data() : nullptr;
        const Index count = map.count;
        const bool conjugates = map.conjugates;
        for (int images = 0; images < (map.sources.size() > count ? 2 : 1); ++images) {
            on_.for_each(map.entries, [=] HB_KERNEL(Index entry) {
                const Index end = firsts != nullptr ? firsts[entry + 1] : entry + 1;
                for (Index k = firsts != nullptr ? firsts[entry] : entry; k < end; ++k) {
                    if (images == 0 && sources[k] < count) values[sources[k]] = entries[entry];
                    if (images == 1 && sources[k] >= count)
                        values[sources[k] - count] += conjugates ? conj(entries[entry]) : entries[entry];
                }
            });
        }
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

template <template <class, class> class Sums, class On>
void install_portable_assembly(KernelTable& table, const On& on) {
    table.assembly = std::make_shared<PortableAssembly<On>>(on);
    table.for_each_type(
        [&]<class T>(Kernels<T>& kernels) { kernels.sum = std::make_shared<Sums<On, T>>(on); });
}

}  // namespace hornbeam::detail
