#pragma once

#include "core/assembly/assembly_kernels.hpp"
#include "core/base/sums.hpp"

namespace hornbeam::detail {

template <class T>
HB_INLINE std::uint64_t hash_of_entry(T value, Index position) {
    const std::uint64_t hash = scalar_mix(bits_of(real(value)), position);
    return is_complex<T> ? mix(bits_of(imag(value)) ^ hash, position) : hash;
}

template <class T>
HB_KERNEL std::uint64_t hash_of_row(const ConstrainedMatrix<T>& a, Index row) {
    std::uint64_t hash = 0;
    for (Index k = a.pattern.row_ptrs[row], end = a.pattern.row_ptrs[row + 1]; k < end; ++k)
        hash += hash_of_entry(a.values[k], k);
    return hash;
}

/// The kernels for Dirichlet conditions. Each lane handles one row. An entry is on the diagonal if its
/// `listed` equals its row's.
template <class On, class T>
class PortableElimination : public AssemblyKernels<T> {
    using Row = Eliminated::Row;
    using Entry = Eliminated::Entry;
    using Count = Sums<std::uint64_t, 1>;

public:
    explicit PortableElimination(On on) : on_(on) {}

    void eliminate(const Eliminated& places, T* saved, int number, ConstrainedMatrix<T> a) const override {
        const Row* rows = places.rows.data();
        const Entry* entries = places.entries.data();
        on_.for_each_task(places.row_count(), [=] HB_KERNEL(Index r) {
            const Row row = rows[r];
            T diagonal{};
            Index last = -1;
            for (Index k = row.first; k < rows[r + 1].first; ++k) {
                T& value = a.values[entries[k].position];
                if (entries[k].listed == row.listed) {
                    diagonal += value;
                    last = k;
                } else {
                    saved[k] += value;
                    value = T{0};
                }
            }
            if (last >= 0 && diagonal == T{0}) {
                a.values[entries[last].position] += T{1};
                saved[last] -= T{1};
            }
            if (row.listed != Eliminated::free && a.owners[row.row] == 0) a.owners[row.row] = number;
            a.row_hashes[row.row] = hash_of_row(a, row.row);
        });
    }

    void restore(const Eliminated& places, T* saved, ConstrainedMatrix<T> a) const override {
        const Entry* entries = places.entries.data();
        on_.for_each_task(places.entries.size(), [=] HB_KERNEL(Index k) {
            a.values[entries[k].position] += saved[k];
            saved[k] = T{0};
        });
    }

    [[nodiscard]] RowChanges find_changes(const Eliminated& places, const T* saved,
                                          ConstrainedMatrix<T> a) const override {
        using Counts = Sums<std::uint64_t, 4>;
        const Row* rows = places.rows.data();
        const Entry* entries = places.entries.data();
        const Counts counts = on_.template total<Counts>(places.row_count(), [=] HB_KERNEL(Index r) {
            const Row row = rows[r];
            T diagonal{};
            bool refilled = false;
            bool coupled = false;
            for (Index k = row.first; k < rows[r + 1].first; ++k) {
                const T value = a.values[entries[k].position];
                if (entries[k].listed == row.listed) {
                    diagonal += value;
                } else {
                    refilled = refilled || value != T{0};
                    coupled = coupled || saved[k] != T{0};
                }
            }
            refilled = refilled || (row.listed != Eliminated::free && diagonal == T{0});
            coupled = coupled && a.owners[row.row] == 0;
            const bool changed = hash_of_row(a, row.row) != a.row_hashes[row.row];
            return Counts{refilled, changed, coupled && changed, coupled && !changed};
        });
        return {counts[0] > 0, counts[1] > 0, counts[2] > 0, counts[3] > 0};
    }

    bool lift(const Eliminated& places, const T* saved, int number, ConstrainedMatrix<T> a,
              Strided<const T> values, Strided<T> b) const override {
        const Row* rows = places.rows.data();
        const Entry* entries = places.entries.data();
        const Count lifted = on_.template total<Count>(places.row_count(), [=] HB_KERNEL(Index r) {
            const int owner = a.owners[rows[r].row];
            if (owner != 0 && owner != number) return Count{0};
            bool changed = false;
            for (Index column = 0; column < b.size.columns; ++column) {
                T sum{};
                for (Index k = rows[r].first; k < rows[r + 1].first; ++k) {
                    if (entries[k].listed == Eliminated::free) continue;
                    sum += (owner == 0 ? saved[k] : a.values[entries[k].position]) *
                           values(static_cast<Index>(entries[k].listed), column);
                }
                T& entry = b(rows[r].row, column);
                const T result = owner == 0 ? entry - sum : sum;
                changed = changed || (owner == 0 && result != entry);
                entry = result;
            }
            return Count{changed};
        });
        return lifted[0] > 0;
    }

    [[nodiscard]] bool shares_unknowns(const Eliminated& places, int owner,
                                       ConstrainedMatrix<T> a) const override {
        const Row* rows = places.rows.data();
        const Count shared = on_.template total<Count>(places.row_count(), [=] HB_KERNEL(Index r) {
            return Count{rows[r].listed != Eliminated::free && a.owners[rows[r].row] == owner};
        });
        return shared[0] > 0;
    }

    [[nodiscard]] std::uint64_t hash_rows(const Eliminated& places, Strided<T> b) const override {
        const Row* rows = places.rows.data();
        return on_.template total<Count>(places.row_count(), [=] HB_KERNEL(Index r) {
            Count hash{};
            for (Index column = 0; column < b.size.columns; ++column)
                hash[0] += hash_of_entry(b(rows[r].row, column), column * b.size.rows + rows[r].row);
            return hash;
        })[0];
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

}  // namespace hornbeam::detail
