#pragma once

// Each level is stored with a unit diagonal. That keeps it within the range of a float, and leaves its
// smoother no diagonal to read.

#include <array>

#include "core/matrix/packed/packing_kernels.hpp"
#include "core/preconditioners/multigrid/multigrid_kernels.hpp"
#include "core/runtime/launcher.hpp"

namespace hornbeam::detail {

/// A row's diagonal, and the sum of the sizes of its other entries.
template <class T, class Team>
HB_KERNEL Pair<T> diagonal_and_rest(Team team, const BlockCsrView<const T>& a, Index row) {
    const Position begin = a.graph.begin(row);
    const Node* columns = a.graph.targets + begin;
    const T* values = a.values + begin;
    return team.sum(a.graph.length(row), [&](Index k) {
        const T value = values[k];
        return columns[k] == row ? Pair<T>{value, T{0}} : Pair<T>{T{0}, T{modulus(value)}};
    });
}

/// Returns false, and scales the row by zero, unless its diagonal is finite and above `noise`.
template <class T>
HB_KERNEL bool scale_row(Pair<T> sums, bool l1, Real<T> noise, const LevelScaling<T>& scaling, Index row) {
    using R = Real<T>;
    const R diagonal = modulus(sums[0]);
    const R rest = real(sums[1]);
    const R root = 1 / std::sqrt(l1 ? diagonal + rest : diagonal);
    const bool usable = diagonal > noise && is_finite(diagonal + rest) && is_finite(root * root);

    scaling.left[row] = usable ? conj(sums[0]) / diagonal * root : T{0};
    const int passed =
        (rest <= diagonal / 2 ? 1 : 0) + (rest <= diagonal / 10 ? 1 : 0) + (rest <= diagonal / 1000 ? 1 : 0);
    scaling.dominance[row] = usable ? static_cast<Dominance>(passed) : Dominance::complete;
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
        const Position begin = from.matrix.graph.begin(row);
        const int length = from.matrix.graph.length(row);
        const Node* columns = from.matrix.graph.targets + begin;
        const T* values = from.matrix.values + begin;
        Real<To> zero_if_finite = 0;
        // The factors meet first, so that a symmetric matrix stays so to the bit.
        const auto write = [&](auto factor) {
            team.generate(to + begin, length, [&](Index k) {
                const T value = factor(columns[k]) * values[k];
                const To rounded =
                    from_parts<To>(static_cast<Real<To>>(real(value)), static_cast<Real<To>>(imag(value)));
                zero_if_finite += 0 * real(rounded) + 0 * imag(rounded);
                return rounded;
            });
        };
        const T own =
            from.invert == Invert::rows ? T{finite_or_zero(1 / from.rows.right(row))} : from.rows.left[row];
        if (from.invert == Invert::columns) {
            write([&](Node column) { return finite_or_zero(own / from.columns.left[column]); });
        } else {
            write([&](Node column) { return own * from.columns.right(column); });
        }
        if (zero_if_finite != 0) overflow();
    }
};

template <class T, class S>
struct EnterAgain {
    static constexpr bool seldom_runs = true;

    MultiVectorView<const T> x;
    CycleScale<T> scale;
    MultiVectorView<S> y;

    [[nodiscard]] HB_KERNEL bool skips(Index j) const { return scale.exponent(j) == 0; }
    [[nodiscard]] HB_KERNEL auto bind(Index j) const {
        return [*this, j, power = PowerOfTwo(-scale.exponent(j))](Index i) {
            y(i, j) =
                power.template times<S>(widened(scale.rows.entering(i, scale.adjoint)) * widened(x(i, j)));
        };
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

    [[nodiscard]] Asymmetry asymmetry(BlockCsrView<const T> matrix) const override {
        const Graph a = matrix.graph;
        const Index count = smaller<Index>(a.rows, 2048);
        const auto sums = on_.template total<Pair<double>>(count, [=] HB_KERNEL(Index sample) {
            const Index row = sampled_row(a.rows, count, sample);
            const Index length = a.length(row);
            if (length < 2) return Pair<double>{};
            const Index entry = a.begin(row) + static_cast<Index>(mix(1, sample) % length);
            const Index column = a.targets[entry];
            if (column >= a.rows) return Pair<double>{};
            // Of a very long row, the beginning says enough.
            const auto rest = [&](Index of) {
                R sum = 0;
                for (int k = 0; k < smaller(a.length(of), 256); ++k)
                    sum += a.targets[a.begin(of) + k] == of ? 0 : modulus(matrix.values[a.begin(of) + k]);
                return sum;
            };
            const R own_rest = rest(row);
            // A Dirichlet row whose column was left in does not count.
            if (!(own_rest > 0) || rest(column) == 0) return Pair<double>{};
            const T own = matrix.values[entry];
            const T mirror = own_entry(matrix, column, row);
            const auto share = [&](T difference) {
                return smaller<double>(modulus(difference) / own_rest * static_cast<R>(length), 1);
            };
            return Pair<double>{share(own - mirror), share(own - conj(mirror))};
        });
        const auto samples = static_cast<double>(larger<Index>(count, 1));
        return {sums[0] / samples, sums[1] / samples};
    }

    [[nodiscard]] Index find_scaling(BlockCsrView<const T> a, bool l1,
                                     LevelScaling<T> scaling) const override {
        const Index rows = a.graph.rows;
        const Buffer<Word> fault(on_.backend(), std::array{static_cast<Word>(rows)});
        Word* first = fault.data();
        on_.for_each_row(rows, a.graph.entries, [=] HB_KERNEL(Team team, Index row) {
            const Pair<T> sums = diagonal_and_rest(team, a, row);
            const bool is_empty = sums[0] == T{0} && sums[1] == T{0};
            if (team.leads() && !scale_row(sums, l1, 0, scaling, row) && !is_empty)
                atomic_min(*first, static_cast<Word>(row));
        });
        return static_cast<Index>(fault.read(0));
    }

    void find_coarse_scaling(BlockCsrView<const T> a, bool l1, const R* mass,
                             LevelScaling<T> scaling) const override {
        on_.for_each_row(a.graph.rows, a.graph.entries, [=] HB_KERNEL(Team team, Index row) {
            const Pair<T> sums = diagonal_and_rest(team, a, row);
            if (team.leads()) scale_row(sums, l1, rounding_share<T> * mass[row], scaling, row);
        });
    }

    void restrict_mass(BlockCsrView<const T> r, LevelScaling<T> fine, const R* fine_mass,
                       R* mass) const override {
        on_.for_each_row(r.graph.rows, r.graph.entries, [=] HB_KERNEL(Team team, Index row) {
            const Index begin = r.graph.begin(row);
            const R sum = team.template fold<R>(r.graph.length(row), [&](R& total, Index k) {
                const Index column = r.graph.targets[begin + k];
                const T weight = r.values[begin + k];
                total += fine_mass != nullptr
                             ? squared(weight) * fine_mass[column]
                             : squared(fine.right(column) > 0 ? weight / fine.right(column) : T{0});
            });
            if (team.leads()) mass[row] = sum;
        });
    }

    void scale(const ScaledMatrix<T>& from, T* to, Flag::Raiser overflow) const override {
        const Graph& a = from.matrix.graph;
        on_.for_each_row(a.rows, 2 * a.entries, ScaleRow<T, T>{from, to, overflow});
    }
    void scale(const ScaledMatrix<T>& from, Other* to, Flag::Raiser overflow) const override {
        const Graph& a = from.matrix.graph;
        if constexpr (sizeof(Other) < sizeof(T))
            on_.for_each_row(a.rows, 2 * a.entries, ScaleRow<T, Other>{from, to, overflow});
    }

    [[nodiscard]] Index count_changed_rows(const Dominance* before, const Dominance* now,
                                           Index rows) const override {
        return on_.template total<Sums<Index, 1>>(rows, [=] HB_KERNEL(Index i) {
            const bool freed = before[i] >= Dominance::strong && now[i] == Dominance::ordinary;
            const bool fixed = before[i] < Dominance::strong && now[i] == Dominance::complete;
            return Sums<Index, 1>{freed || fixed ? 1 : 0};
        })[0];
    }

    [[nodiscard]] Index count_outliers(const R* weights, Index rows, int exponent,
                                       int spread) const override {
        const double low = std::ldexp(1.0, exponent - spread);
        const double high = std::ldexp(1.0, exponent + spread);
        return on_.template total<Sums<Index, 1>>(rows, [=] HB_KERNEL(Index i) {
            return Sums<Index, 1>{weights[i] < low || weights[i] > high ? 1 : 0};
        })[0];
    }

    void enter(MultiVectorView<const T> x, CycleScale<T> scale, MultiVectorView<T> y) const override {
        enter_as(x, scale, y);
    }
    void enter(MultiVectorView<const T> x, CycleScale<T> scale, MultiVectorView<Other> y) const override {
        if constexpr (sizeof(Other) < sizeof(T)) enter_as(x, scale, y);
    }
    void enter_again(MultiVectorView<const T> x, CycleScale<T> scale, MultiVectorView<T> y) const override {
        on_.run(y.size, EnterAgain<T, T>{x, scale, y});
    }
    void enter_again(MultiVectorView<const T> x, CycleScale<T> scale,
                     MultiVectorView<Other> y) const override {
        if constexpr (sizeof(Other) < sizeof(T)) on_.run(y.size, EnterAgain<T, Other>{x, scale, y});
    }
    void leave(MultiVectorView<const T> x, CycleScale<T> scale, MultiVectorView<T> y) const override {
        leave_as(x, scale, y);
    }
    void leave(MultiVectorView<const Other> x, CycleScale<T> scale, MultiVectorView<T> y) const override {
        if constexpr (sizeof(Other) < sizeof(T)) leave_as(x, scale, y);
    }

    template <class S>
    void enter_as(MultiVectorView<const T> x, CycleScale<T> scale, MultiVectorView<S> y) const {
        on_.column_sums(x.size, scale.norms, [=] HB_KERNEL(Index i, Index j) {
            const auto value = widened(scale.rows.entering(i, scale.adjoint)) * widened(x(i, j));
            y(i, j) = from_parts<S>(static_cast<Real<S>>(real(value)), static_cast<Real<S>>(imag(value)));
            return square_terms(value, 1);
        });
    }

    template <class S>
    void leave_as(MultiVectorView<const S> x, CycleScale<T> scale, MultiVectorView<T> y) const {
        on_.for_each_column(y.size, [=] HB_KERNEL(Index j) {
            const PowerOfTwo power(scale.exponent(j));
            return [=](Index i) {
                y(i, j) = power.times<T>(widened(scale.rows.leaving(i, scale.adjoint)) * widened(x(i, j)));
            };
        });
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

}  // namespace hornbeam::detail
