#pragma once

#include <array>

#include "core/base/atomic.hpp"
#include "core/matrix/csr/csr_kernels.hpp"
#include "core/matrix/csr/for_each_row_of.hpp"
#include "core/runtime/row_launcher.hpp"

namespace hornbeam::detail {

template <class Holds>
struct KeepFirst {
    Holds holds;
    Word* first;

    HB_KERNEL void operator()(Index i) const {
        if (holds(i)) atomic_min(*first, static_cast<Word>(i));
    }
};

/// The first position in [0, count) at which `holds` is true, or `count`.
template <class On, class Holds>
Index find_first(const On& on, Index count, Holds holds) {
    const Buffer<Word> first(on.backend(), std::array{static_cast<Word>(count)});
    on.for_each(count, KeepFirst<Holds>{holds, first.data()});
    return static_cast<Index>(first.read(0));
}

template <class On>
class PortablePattern : public PatternKernels {
public:
    explicit PortablePattern(On on) : on_(on) {}

    [[nodiscard]] PatternFaults find_faults(Pattern a) const override {
        const Index rows = a.size.rows;
        const Index decreasing = find_first(on_, rows, [=] HB_KERNEL(Index row) {
            return a.row_ptrs.stored(row + 1) < a.row_ptrs.stored(row);
        });
        const Index outside = find_first(on_, a.entries, [=] HB_KERNEL(Index entry) {
            const Index column = a.col_idxs.stored(entry);
            return column < a.col_idxs.base || column - a.col_idxs.base >= a.size.columns;
        });
        return {decreasing, outside};
    }

    [[nodiscard]] std::uint64_t fingerprint(Words outer, Words inner) const override {
        const Index split = outer.pairs();
        return on_.template total<Fingerprint>(split + inner.pairs(), [=] HB_KERNEL(Index k) {
            return fingerprint_term(k < split ? outer.pair(k) : inner.pair(k - split), k);
        })[0];
    }

    void transpose(Pattern a, NewIndices row_ptrs, NewIndices col_idxs, Index* order) const override {
        const Buffer<Index> buffer(on_.backend(), a.entries);
        Index* keys = buffer.data();
        on_.for_each(a.entries, [=] HB_KERNEL(Index k) { keys[k] = a.col_idxs[k]; });
        on_.backend().sort(keys, a.entries, a.size.columns, order);
        on_.for_each(a.size.columns + 1, [=] HB_KERNEL(Index column) {
            row_ptrs.set(column, first_where(a.entries, [&](Index k) { return keys[order[k]] >= column; }));
        });
        // Searching in the entries' own order keeps the row pointers in cache.
        on_.for_each(a.entries, [=] HB_KERNEL(Index k) { keys[k] = a.row_of(k); });
        on_.for_each(a.entries, [=] HB_KERNEL(Index k) { col_idxs.set(k, keys[order[k]]); });
    }

private:
    On on_;
};

/// One row's part of CsrKernels::row_weights().
template <class Team, class T>
HB_KERNEL ExponentSum weigh_row(Team team, const CsrData<T>& matrix, Index row, Real<T>* weights) {
    const T* values = matrix.values + matrix.pattern.row_ptrs[row];
    const Real<T> top =
        largest_in(team, matrix.pattern.length(row), [&](Index k) { return modulus(values[k]); });
    const bool counts = top > 0 && is_finite(top);
    if (team.leads()) weights[row] = counts ? smaller(1 / top, largest<T>) : 1;
    // The exponent field spares a call of the maths library.
    const auto field = static_cast<int>(bits_of(double{top}) >> 52U);
    const int exponent = field > 0 ? field - 1023 : exponent_of(top);
    return counts ? ExponentSum{static_cast<double>(exponent), 1.0} : ExponentSum{};
}

/// All CSR kernels but SpMV, which each backend supplies.
template <class On, class T>
class PortableCsr : public CsrKernels<T> {
    using Team = typename On::RowTeam;

public:
    explicit PortableCsr(On on) : on_(on) {}

    void diagonal(CsrData<T> matrix, T* diagonal) const override {
        const Pattern a = matrix.pattern;
        const T* values = matrix.values;
        for_each_row_of(on_, a, [=] HB_KERNEL(Team team, Index row) {
            if (row >= a.size.columns) return;
            const Index first = a.row_ptrs[row];
            const T entry = team.template fold<T>(a.length(row), [&](T& sum, Index k) {
                if (a.col_idxs[first + k] == row) sum += values[first + k];
            });
            if (team.leads()) diagonal[row] = entry;
        });
    }

    void gather(const T* from, const Index* order, Index count, bool conjugate, T* to) const override {
        on_.for_each(count, [=] HB_KERNEL(Index k) {
            const T value = from[order == nullptr ? k : order[k]];
            to[k] = conjugate ? conj(value) : value;
        });
    }

    [[nodiscard]] ExponentSum row_weights(CsrData<T> matrix, Real<T>* weights) const override {
        return total_over_rows<ExponentSum>(on_, matrix.pattern, [=] HB_KERNEL(Team team, Index row) {
            return weigh_row(team, matrix, row, weights);
        });
    }

    [[nodiscard]] Index invert(T* values, Index count) const override {
        return find_first(on_, count, [=] HB_KERNEL(Index i) {
            const T inverse = T{1} / values[i];
            const bool fails = !is_finite(inverse) || inverse == T{0};
            if (!fails) values[i] = inverse;
            return fails;
        });
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

}  // namespace hornbeam::detail
