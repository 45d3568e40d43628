#pragma once

#include "core/base/disjoint_sets.hpp"
#include "core/matrix/csr/csr_kernels_impl.hpp"
#include "core/matrix/csr/for_each_row_of.hpp"
#include "core/runtime/row_launcher.hpp"
#include "core/solver/convergence/convergence_kernels.hpp"

namespace hornbeam::detail {

/// Within a factor of √2 of the modulus, at a fraction of its cost.
template <class T>
HB_INLINE Real<T> absolute(T value) {
    if constexpr (is_complex<T>) {
        return std::abs(value.re) + std::abs(value.im);
    } else {
        return std::abs(value);
    }
}

/// Rounds into the range of R. A NaN becomes the largest number.
template <class R>
HB_INLINE R saturated(double value) {
    return value < largest<R> ? static_cast<R>(value) : largest<R>;
}

/// The exponent field of a double, without its bias: faster than ilogb, and defined for 0 and infinity.
HB_INLINE int stored_exponent(double value) {
    return static_cast<int>(bits_of(value) >> 52U & 0x7ffU) - 1023;
}

HB_INLINE double double_from(std::uint64_t bits) {
    double value = 0;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

HB_INLINE double share_of(DiagonalDrop drop) {
    return drop == no_diagonal ? 0 : double_from(std::uint64_t{1023U - drop} << 52U);
}

/// Calls f(column) for each off-diagonal entry that is not far below the row's largest off-diagonal entry.
template <class T, class F>
HB_KERNEL void for_each_link(const CsrData<T>& a, Index row, F f) {
    const Index first = a.pattern.row_ptrs[row];
    const Index last = a.pattern.row_ptrs[row + 1];
    Real<T> top = 0;
    for (Index k = first; k < last; ++k) {
        if (a.pattern.col_idxs[k] != row) top = larger(top, absolute(a.values[k]));
    }
    for (Index k = first; k < last; ++k) {
        if (a.pattern.col_idxs[k] != row && absolute(a.values[k]) > 0x1p-14 * top) f(a.pattern.col_idxs[k]);
    }
}

template <class T>
struct SurveyRow {
    RowData<T> data;
    int shift;
    SizeBand* bands;

    HB_KERNEL void operator()(Index row, bool is_sample) const {
        const double size = data.keys[row];
        // So close to underflow, a residual has no digits to test.
        if (size * epsilon<T> < smallest_normal<T>) return;
        SizeBand& band = bands[(stored_exponent(size) - shift + SizeBand::bias) / SizeBand::bits];
        const int entry = -stored_exponent(data.weights[row]);
        const bool is_loaded = data.b != nullptr && absolute(data.b[row]) > 0x1p-20 * size;
        atomic_max(band.heaviest, SizeBand::bias + entry);
        atomic_max(band.lightest, SizeBand::bias - entry);
        if (is_loaded) atomic_max(band.is_loaded, 1);
        if (is_sample) atomic_increment(band.samples);
        if (is_sample && is_loaded) atomic_increment(band.loaded_samples);
    }
};

template <class T>
HB_INLINE double weighted_modulus(const T* v, const Real<T>* weights, Index i) {
    return double{modulus(v[i])} * (weights == nullptr ? 1 : weights[i]);
}

template <class On, class T>
class PortableConvergence final : public ConvergenceKernels<T> {
    using R = Real<T>;
    using Team = typename On::RowTeam;
    using Four = Sums<double, 4>;

public:
    explicit PortableConvergence(On on) : on_(on) {}

    void absolute_product(CsrData<T> a, double scale, const T* x, const T* b, R* sizes,
                          DiagonalDrop* drops) const override {
        for_each_row_of(on_, a.pattern, [=] HB_KERNEL(Team team, Index row) {
            const Index first = a.pattern.row_ptrs[row];
            const auto sums =
                team.template fold<Pair<double>>(a.pattern.length(row), [&](Pair<double>& sum, Index k) {
                    const Index column = a.pattern.col_idxs[first + k];
                    const double term = scale * absolute(a.values[first + k]) * absolute(x[column]);
                    sum += {term, column == row ? term : 0};
                });
            if (!team.leads()) return;
            const double size = sums[0] + (b == nullptr ? 0 : absolute(b[row]));
            const int drop = smaller<int>(stored_exponent(size) - stored_exponent(sums[1]), no_diagonal - 1);
            sizes[row] = saturated<R>(size);
            if (drops != nullptr) drops[row] = sums[1] > 0 ? static_cast<DiagonalDrop>(drop) : no_diagonal;
        });
    }

    void row_norms(CsrData<T> a, const R* weights, double scale, R* norms) const override {
        using Square = Sums<double, 1>;
        for_each_row_of(on_, a.pattern, [=] HB_KERNEL(Team team, Index row) {
            const T* values = a.values + a.pattern.row_ptrs[row];
            const auto square = team.template fold<Square>(a.pattern.length(row), [&](Square& sum, Index k) {
                sum[0] += squared(weights[row] * values[k]);
            });
            if (team.leads()) norms[row] = saturated<R>(std::sqrt(square[0]) * (scale / weights[row]));
        });
    }

    [[nodiscard]] Index find_empty_row(CsrData<T> a, const T* b, double limit) const override {
        return find_first(on_, a.pattern.size.rows, [=] HB_KERNEL(Index row) {
            for (Index k = a.pattern.row_ptrs[row]; k < a.pattern.row_ptrs[row + 1]; ++k) {
                if (a.values[k] != T{0}) return false;
            }
            return absolute(b[row]) > limit;
        });
    }

    void randomise(const T* x, double scale, Index seed, MultiVectorView<T> y) const override {
        on_.for_each(y.size.rows, [=] HB_KERNEL(Index i) {
            const double uniform = 0x1p-31 * static_cast<std::int32_t>(mix(seed, i));
            const auto factor = static_cast<R>(scale * (uniform + (uniform < 0 ? -0.5 : 0.5)));
            y.data[i] = x == nullptr ? T{factor} : factor * x[i];
        });
    }

    void add_absolute(MultiVectorView<const T> y, double scale, R* sizes) const override {
        on_.for_each(y.size.rows, [=] HB_KERNEL(Index i) {
            sizes[i] = saturated<R>(sizes[i] + scale * absolute(y.data[i]));
        });
    }

    void invert(const R* from, Index count, R* to) const override {
        on_.for_each(count,
                     [=] HB_KERNEL(Index i) { to[i] = from[i] == 0 ? 0 : saturated<R>(1.0 / from[i]); });
    }

    [[nodiscard]] double absolute_dot(const T* x, const T* y, Index rows) const override {
        return on_.template total<Sums<double, 1>>(rows, [=] HB_KERNEL(Index i) {
            return Sums<double, 1>{static_cast<double>(absolute(x[i])) * absolute(y[i])};
        })[0];
    }

    [[nodiscard]] Pair<double> count_inexact(RowData<T> data, double per_size, double per_diagonal,
                                             double unit) const override {
        const double scale = 1 / unit;
        return on_.template total<Pair<double>>(data.rows, [=] HB_KERNEL(Index i) {
            const double size = data.sizes[i];
            const double share = smaller(per_size, per_diagonal * share_of(data.drops[i]));
            const bool passes = absolute(data.r[i]) <= larger<double>(share, epsilon<T> / 2) * size;
            return Pair<double>{passes ? 0.0 : 1.0, squared(scale * size)};
        });
    }

    // The samples go first, so that the atomic maxima of the many other rows rarely have to store.
    void survey(RowData<T> data, int shift, Index stride, SizeBand* bands) const override {
        const SurveyRow<T> add{data, shift, bands};
        on_.for_each(data.rows / stride, [=] HB_KERNEL(Index k) {
            add(stride == 1 ? k : k * stride + static_cast<Index>(mix(0, k) >> 1U) % stride, true);
        });
        if (stride > 1) on_.for_each(data.rows, [=] HB_KERNEL(Index row) { add(row, false); });
    }

    void add_up(RowData<T> data, RowGroup group, double doubtful, GroupSums* sums) const override {
        const double scale = 1 / group.unit;
        on_.column_sums({data.rows, 1}, &sums->squares, [=] HB_KERNEL(Index i, Index /*column*/) {
            const double factor = group.holds(data.keys[i]) ? scale : 0;
            const double diagonal = data.drops == nullptr ? 0 : share_of(data.drops[i]) * data.sizes[i];
            return Four{scaled_square(data.r[i], factor), scaled_square(data.b[i], factor),
                        scaled_square(data.sizes[i], factor), scaled_square(diagonal, factor)};
        });
        on_.column_sums({data.rows, 1}, &sums->others, [=] HB_KERNEL(Index i, Index /*column*/) {
            const double size = data.sizes[i];
            if (!group.holds(data.keys[i])) return Four{};
            return Four{data.first_r == nullptr ? 0 : scaled_square(data.first_r[i], scale),
                        group.depth < 1
                            ? scaled_square(data.r[i], scale / group.reference(size, data.weights[i]))
                            : 0,
                        1, absolute(data.r[i]) > doubtful * size ? 1.0 : 0.0};
        });
    }

    void write_norm_weights(RowData<T> data, RowGroup group, double allowance, double per_reference,
                            R* norm_weights) const override {
        on_.for_each(data.rows, [=] HB_KERNEL(Index i) {
            if (!group.holds(data.keys[i])) return;
            const double own = per_reference * group.reference(data.sizes[i], data.weights[i]);
            norm_weights[i] = larger(saturated<R>(1 / smaller(allowance, own)), smallest_normal<T>);
        });
    }

    void write_mask(RowData<T> data, double bound, R* mask) const override {
        on_.for_each(data.rows, [=] HB_KERNEL(Index i) { mask[i] = data.keys[i] < bound ? 1 : 0; });
    }

    [[nodiscard]] Index label_components(CsrData<T> a, Word* labels) const override {
        using Count = Sums<Index, 1>;
        const Index rows = a.pattern.size.rows;
        const DisjointSets sets{labels};
        on_.for_each(rows, [=] HB_KERNEL(Index row) { labels[row] = static_cast<Word>(row); });
        on_.for_each_task(rows, [=] HB_KERNEL(Index row) {
            for_each_link(a, row, [&](Index column) {
                if (column < rows) sets.join(row, column);
            });
        });
        on_.for_each_task(rows, [=] HB_KERNEL(Index row) { atomic_min(labels[row], sets.root_of(row)); });
        return on_.template total<Count>(rows, [=] HB_KERNEL(Index row) {
            return Count{labels[row] == static_cast<Word>(row) ? 1 : 0};
        })[0];
    }

    void raise_tops(CsrData<T> a, const Word* labels, const R* sizes, const T* ghost_keys,
                    Word* tops) const override {
        const Index rows = a.pattern.size.rows;
        on_.for_each_task(rows, [=] HB_KERNEL(Index row) {
            if (ghost_keys == nullptr) return atomic_max(tops[labels[row]], bits_of(double{sizes[row]}));
            for_each_link(a, row, [&](Index column) {
                if (column >= rows) atomic_max(tops[labels[row]], bits_of(double{real(ghost_keys[column])}));
            });
        });
    }

    void write_keys(Index rows, const Word* labels, const Word* tops, R* keys) const override {
        on_.for_each(
            rows, [=] HB_KERNEL(Index row) { keys[row] = static_cast<R>(double_from(tops[labels[row]])); });
    }

    void bound_others(RowData<T> data, RowGroup group, const T* x, T* y) const override {
        on_.for_each(data.rows, [=] HB_KERNEL(Index i) {
            const bool has_diagonal = data.drops == nullptr || data.drops[i] != no_diagonal;
            const R hidden = has_diagonal ? saturated<R>(double{data.sizes[i]} * data.weights[i]) : 0;
            y[i] = T{group.holds(data.keys[i]) ? 0 : larger(absolute(x[i]), hidden)};
        });
    }

    [[nodiscard]] double worst_row(RowData<T> data, double least_x) const override {
        using Worst = Sums<Largest<double>, 1>;
        return on_
            .template total<Worst>(
                data.rows,
                [=] HB_KERNEL(Index i) {
                    return Worst{ratio(absolute(data.r[i]), data.sizes[i] + least_x / data.weights[i])};
                })[0]
            .value;
    }

    [[nodiscard]] double absolute_norm(const T* v, const R* weights, Index count,
                                       bool is_sum) const override {
        using Sum = Sums<double, 1>;
        using Top = Sums<Largest<double>, 1>;
        if (is_sum) {
            return on_.template total<Sum>(
                count, [=] HB_KERNEL(Index i) { return Sum{weighted_modulus(v, weights, i)}; })[0];
        }
        return on_
            .template total<Top>(
                count, [=] HB_KERNEL(Index i) { return Top{{{weighted_modulus(v, weights, i)}}}; })[0]
            .value;
    }

    void widen(const R* from, Index count, T* to) const override {
        on_.for_each(count, [=] HB_KERNEL(Index i) { to[i] = T{from[i]}; });
    }

    void select_misfits(RowData<T> data, RowGroup group, double fitted, T* y) const override {
        on_.for_each(data.rows, [=] HB_KERNEL(Index i) {
            y[i] =
                group.holds(data.keys[i]) && absolute(data.r[i]) > fitted * data.sizes[i] ? data.r[i] : T{0};
        });
    }

    void merge_misfits(const R* misfits, Index count, R* least, R* total) const override {
        on_.for_each(count, [=] HB_KERNEL(Index j) {
            if (misfits[j] > 0 && (least[j] == 0 || misfits[j] < least[j])) least[j] = misfits[j];
            total[j] += misfits[j];
        });
    }

    [[nodiscard]] Pair<double> worst_gradient(LeastSquaresData<T> data) const override {
        using Worst = Pair<Largest<double>>;
        const auto worst = on_.template total<Worst>(data.unknowns, [=] HB_KERNEL(Index j) {
            const double gradient = modulus(data.gradient[j]);
            double allowed = data.per_norm * data.column_norms[j];
            allowed = smaller(allowed, larger<double>(data.most_gradient, 4.0 * epsilon<T> * data.sizes[j]));
            double noise = data.per_size * data.sizes[j];
            if (data.misfits != nullptr && data.misfits[j] > 0) {
                allowed = smaller(allowed, data.per_misfit * data.misfits[j]);
                // A misfit below the rounding error of Aᴴr cannot be resolved, so the test fails.
                const bool is_visible = epsilon<T> * data.total_misfits[j] <= data.misfits[j] / 256;
                if (!is_visible) return Worst{ratio(1, 0), ratio(1, 0)};
                if (noise > data.most_noise * data.misfits[j]) noise = 0;
            }
            return Worst{ratio(gradient, allowed), ratio(gradient, larger(allowed, noise))};
        });
        return {worst[0].value, worst[1].value};
    }

private:
    template <class U>
    HB_INLINE static double scaled_square(U value, double factor) {
        return squared(factor * real(value)) + (is_complex<U> ? squared(factor * imag(value)) : 0);
    }

    HB_INLINE static Largest<double> ratio(double value, double allowed) {
        return {value == 0 ? 0 : saturated<double>(value / allowed)};
    }

    On on_;
};

template <class On>
void install_portable_convergence(KernelTable& table, const On& on) {
    KernelTable::for_each_type([&]<class T>() { table.add<PortableConvergence<On, T>>(on); });
}

}  // namespace hornbeam::detail
