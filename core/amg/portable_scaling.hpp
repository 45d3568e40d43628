#pragma once

// Each level is stored with a unit diagonal. That keeps it within the range of a float, and leaves its
// smoother no diagonal to read.

#include "core/amg/kernels.hpp"
#include "core/launch/launcher.hpp"
#include "core/pack/portable_fill.hpp"

namespace hornbeam::detail {

/// A row's diagonal, and the sum of the sizes of its other entries.
template <class T, class Team>
HB_KERNEL Pair<T> diagonal_and_rest(Team team, const CsrData<T>& a, Index row) {
    const Index begin = a.pattern.row_ptrs[row];
    return team.template fold<Pair<T>>(a.pattern.length(row), [&](Pair<T>& sums, Index k) {
        const bool on_diagonal = a.pattern.col_idxs[begin + k] == row;
        const T value = a.values[begin + k];
        sums += {on_diagonal ? value : T{0}, T{on_diagonal ? 0 : modulus(value)}};
    });
}

/// Returns false, and scales the row by zero, unless its diagonal is finite and above `noise`.
template <class T>
HB_KERNEL bool scale_row(Pair<T> sums, bool l1, Real<T> noise, const Scaling<T>& scaling, Index row) {
    using R = Real<T>;
    const R diagonal = modulus(sums[0]);
    const R rest = real(sums[1]);
    const R root = 1 / std::sqrt(l1 ? diagonal + rest : diagonal);
    const bool usable = diagonal > noise && is_finite(diagonal + rest) && is_finite(root * root);
    scaling.right[row] = usable ? root : 0;
    scaling.left[row] = usable ? conj(sums[0]) / diagonal * root : T{0};
    scaling.dominant[row] = !usable || rest <= diagonal / 10 ? 1 : 0;
    return usable;
}

template <class T, class To>
struct ScaleRow {
    ScaledMatrix<T> from;
    To* to;
    Flag::Raiser overflow;

    template <class Team>
    HB_KERNEL void operator()(Team team, Index row) const {
        using Invert = typename ScaledMatrix<T>::Invert;
        const Pattern& a = from.matrix.pattern;
        const Index begin = a.row_ptrs[row];
        const T own = from.invert == Invert::rows ? T{finite_or_zero(1 / from.rows.right[row])} : from.rows.left[row];
        team.for_each(a.length(row), [&](Index k) {
            const Index column = a.col_idxs[begin + k];
            // The factors meet first, so that a symmetric matrix stays so to the bit.
            const T factor = from.invert == Invert::columns ? finite_or_zero(own / from.columns.left[column])
                                                            : own * from.columns.right[column];
            const T value = factor * from.matrix.values[begin + k];
            const To rounded = from_parts<To>(static_cast<Real<To>>(real(value)), static_cast<Real<To>>(imag(value)));
            to[begin + k] = rounded;
            if (!is_finite(rounded)) overflow();
        });
    }
};

/// The half of the CycleKernels that is about scales.
template <class On, class T>
class PortableScaling : public CycleKernels<T> {
    using Team = typename On::RowTeam;
    using R = Real<T>;
    using Other = OtherPrecision<T>;

public:
    explicit PortableScaling(On on) : on_(on) {}

    [[nodiscard]] Asymmetry asymmetry(CsrData<T> matrix) const override {
        const Pattern a = matrix.pattern;
        const Index count = smaller(a.size.rows, Index{2048});
        const auto sums = on_.template total<Pair<double>>(count, [=] HB_KERNEL(Index sample) {
            const Index row = sampled_row(a.size.rows, count, sample);
            const Index length = a.length(row);
            if (length < 2) return Pair<double>{};
            const Index column = a.col_idxs[a.row_ptrs[row] + static_cast<Index>(mix(1, sample) % length)];
            // A Dirichlet row whose column was left in does not count.
            const auto rest = [&](Index of) {
                R sum = 0;
                for (Index k = a.row_ptrs[of]; k < a.row_ptrs[of + 1]; ++k)
                    sum += a.col_idxs[k] == of ? 0 : modulus(matrix.values[k]);
                return sum;
            };
            const R own_rest = rest(row);
            if (!(own_rest > 0) || rest(column) == 0) return Pair<double>{};
            const T own = entry_of(matrix, row, column);
            const T mirror = entry_of(matrix, column, row);
            const auto share = [&](T difference) {
                return smaller<double>(modulus(difference) / own_rest * static_cast<R>(length), 1);
            };
            return Pair<double>{share(own - mirror), share(own - conj(mirror))};
        });
        const auto samples = static_cast<double>(larger<Index>(count, 1));
        return {sums[0] / samples, sums[1] / samples};
    }

    [[nodiscard]] Index find_scaling(CsrData<T> a, bool l1, Scaling<T> scaling) const override {
        const Index rows = a.pattern.size.rows;
        const Buffer<Word> fault(on_.backend(), std::array{static_cast<Word>(rows)});
        Word* first = fault.data();
        on_.for_each_row(rows, a.pattern.entries, [=] HB_KERNEL(Team team, Index row) {
            const Pair<T> sums = diagonal_and_rest(team, a, row);
            if (team.leads() && !scale_row(sums, l1, 0, scaling, row)) atomic_min(*first, static_cast<Word>(row));
        });
        return static_cast<Index>(fault.read(0));
    }

    void find_coarse_scaling(CsrData<T> a, bool l1, const R* mass, Scaling<T> scaling) const override {
        on_.for_each_row(a.pattern.size.rows, a.pattern.entries, [=] HB_KERNEL(Team team, Index row) {
            const Pair<T> sums = diagonal_and_rest(team, a, row);
            if (team.leads()) scale_row(sums, l1, 8 * epsilon<T> * mass[row], scaling, row);
        });
    }

    void restrict_mass(CsrData<T> r, Scaling<T> fine, const R* fine_mass, R* mass) const override {
        on_.for_each_row(r.pattern.size.rows, r.pattern.entries, [=] HB_KERNEL(Team team, Index row) {
            const Index begin = r.pattern.row_ptrs[row];
            const R sum = team.template fold<R>(r.pattern.length(row), [&](R& total, Index k) {
                const Index column = r.pattern.col_idxs[begin + k];
                const T weight = r.values[begin + k];
                total += fine_mass != nullptr ? squared(weight) * fine_mass[column] : squared(weight / fine.right[column]);
            });
            if (team.leads()) mass[row] = sum;
        });
    }

    void scale(const ScaledMatrix<T>& from, T* to, Flag::Raiser overflow) const override {
        const Pattern& a = from.matrix.pattern;
        on_.for_each_row(a.size.rows, 2 * a.entries, ScaleRow<T, T>{from, to, overflow});
    }
    void scale(const ScaledMatrix<T>& from, Other* to, Flag::Raiser overflow) const override {
        const Pattern& a = from.matrix.pattern;
        if constexpr (sizeof(Other) < sizeof(T))
            on_.for_each_row(a.size.rows, 2 * a.entries, ScaleRow<T, Other>{from, to, overflow});
    }

    void enter(Block<const T> x, const T* left, const SquareSum* norms, Block<Other> y) const override {
        on_.for_each_column(y.size, [=] HB_KERNEL(Index j) {
            const PowerOfTwo scale(-exponent_of(norm_of(norms[j])));
            return [=](Index i) { y(i, j) = scale.times<Other>(left[i] * x(i, j)); };
        });
    }

    void leave(Block<const Other> x, const R* right, const SquareSum* norms, Block<T> y) const override {
        on_.for_each_column(y.size, [=] HB_KERNEL(Index j) {
            const PowerOfTwo scale(exponent_of(norm_of(norms[j])));
            return [=](Index i) { y(i, j) = right[i] * scale.times<T>(x(i, j)); };
        });
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

}  // namespace hornbeam::detail
