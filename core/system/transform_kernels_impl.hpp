#pragma once

#include <algorithm>
#include <array>

#include "core/matrix/csr/for_each_row_of.hpp"
#include "core/runtime/launcher.hpp"
#include "core/runtime/row_launcher.hpp"
#include "core/system/transform_kernels.hpp"

namespace hornbeam::detail {

/// The product is taken in double, where a scale may lie outside the range of a float.
template <class T>
HB_INLINE T scaled_by(T value, double scale) {
    return from_parts<T>(static_cast<Real<T>>(real(value) * scale),
                         static_cast<Real<T>>(imag(value) * scale));
}

/// One row's part of MatrixProperties: a bit for each count that it adds to.
enum RowTrait : int {
    positive_row,
    negative_row,
    imaginary_row,
    zero_row,
    dominant_row,
    weak_row,
    row_traits
};

/// Of real parts, of imaginary parts, of their conjugates, and all squares.
using Gaps = Sums<double, 4>;

template <class T>
struct RowSums {
    Gaps gaps;
    T diagonal;
    Real<T> others;

    HB_INLINE void operator+=(const RowSums& more) {
        gaps += more.gaps;
        diagonal += more.diagonal;
        others += more.others;
    }
};

template <class On, class T>
class PortableTransform final : public TransformKernels<T> {
    using Team = typename On::RowTeam;
    using R = Real<T>;

public:
    explicit PortableTransform(On on) : on_(on) {}

    void pick(BlockCsrView<const T> from, AxisMap rows, AxisMap columns, BlockCsrView<T> to) const override {
        for_each_row_of(on_, to.graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const Index source = rows.source(row);
            const double scale = rows.scale(row);
            const Position first = to.graph.begin(row);
            const int length = to.graph.length(row);
            // Often the row is the beginning or the end of its source, and needs no search.
            const Index spare = from.graph.length(source) - length;
            const bool fits = spare >= 0 && length > 0 && columns.sources == nullptr;
            const Index likely =
                from.graph.begin(source) + (fits && to.graph.targets[first] > row ? spare : 0);
            team.for_each(length, [&](Index k) {
                const Node column = to.graph.targets[first + k];
                const T value = fits && from.graph.targets[likely + k] == column
                                    ? from.values[likely + k]
                                    : from.entry(source, columns.source(column));
                // The scales meet first, so that a symmetric matrix stays so to the bit.
                to.values[first + k] = scaled_by(value, scale * columns.scale(column));
            });
        });
    }

    void scale_entries(BlockCsrView<T> matrix, EntryFactors<T> factors) const override {
        const Graph graph = matrix.graph;
        for_each_row_of(on_, graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const T own = factors.factor * (factors.rows != nullptr ? factors.rows[row] : T{1});
            team.for_each(graph.length(row), [&](Index k) {
                const Index entry = graph.begin(row) + k;
                const T other = factors.columns != nullptr ? factors.columns[graph.targets[entry]] : T{1};
                matrix.values[entry] = own * other * matrix.values[entry];
            });
        });
    }

    void pass(VectorMap passage, MultiVectorView<const T> x, MultiVectorView<T> y) const override {
        on_.for_each_entry(passage.to_new ? y.size : x.size, [=] HB_KERNEL(Index i, Index j) {
            const Index source = passage.axis.source(i);
            T value = x(passage.to_new ? source : i, j);
            if (const double* scales = passage.axis.scales)
                value = scaled_by(value, passage.divides ? 1 / scales[i] : scales[i]);
            y(passage.to_new ? i : source, j) = value;
        });
    }

    void equilibrate(BlockCsrView<const T> a, const Node* row_sources, const Node* column_sources,
                     double* row_scales, double* column_scales) const override {
        // Each step halves the exponents of the largest entries.
        constexpr int most_steps = 16;
        const Graph graph = a.graph;
        const Index n = graph.rows;
        // Rows first, and then columns. The sizes' bits are inverted, so that the least is the largest.
        const Buffer<double> scale_buffer(on_.backend(), 2 * n);
        const Buffer<Word> size_buffer(on_.backend(), 2 * n);
        double* scales = scale_buffer.data();
        Word* sizes = size_buffer.data();
        on_.for_each(2 * n, [=] HB_KERNEL(Index i) {
            scales[i] = 1;
            sizes[i] = ~Word{0};
        });
        const Flag uneven(on_.backend());
        const Flag::Raiser raise = uneven.raiser();
        for (int step = 0; step == 0 || (step < most_steps && uneven.raised()); ++step) {
            uneven.lower();
            for_each_row_of(on_, graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
                const double top = largest_in(team, graph.length(row), [&](Index k) {
                    const Index entry = graph.begin(row) + k;
                    const Index column = n + graph.targets[entry];
                    const double size =
                        finite_or_zero(scales[row] * scales[column] * modulus(a.values[entry]));
                    atomic_min(sizes[column], ~bits_of(size));
                    return size;
                });
                if (team.leads()) sizes[row] = ~bits_of(top);
            });
            on_.for_each(2 * n, [=] HB_KERNEL(Index i) {
                const Word bits = ~sizes[i];
                double size = 0;
                memcpy(&size, &bits, sizeof(size));
                sizes[i] = ~Word{0};
                if (size == 0) return;
                scales[i] /= sqrt(size);
                if (size < 0.8 || size > 1.25) raise();
            });
        }
        on_.for_each(n, [=] HB_KERNEL(Index i) {
            row_scales[i] = scales[AxisMap{row_sources}.source(i)];
            column_scales[i] = scales[n + AxisMap{column_sources}.source(i)];
        });
    }

    [[nodiscard]] Index find_unusable_row(BlockCsrView<const T> a) const override {
        const Graph graph = a.graph;
        const Buffer<Word> buffer(on_.backend(), std::array{static_cast<Word>(graph.rows)});
        Word* first = buffer.data();
        for_each_row_of(on_, graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const auto counts =
                team.template fold<Pair<int>>(graph.length(row), [&](Pair<int>& sum, Index k) {
                    const T value = a.values[graph.begin(row) + k];
                    sum += {value == T{0} ? 0 : 1, is_finite(value) ? 0 : 1};
                });
            if (counts[0] == 0 || counts[1] > 0) atomic_min(*first, static_cast<Word>(row));
        });
        return static_cast<Index>(buffer.read(0));
    }

    [[nodiscard]] Index count_small_diagonals(BlockCsrView<const T> a, double share) const override {
        return total_over_rows<Sums<Index, 1>>(on_, a.graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const T* values = a.values + a.graph.begin(row);
            const R top = largest_in(team, a.graph.length(row), [&](Index k) { return modulus(values[k]); });
            return Sums<Index, 1>{modulus(a.entry(row, row)) < share * top ? 1 : 0};
        })[0];
    }

    /// Each entry is weighed by a hash that it shares with its mirror image, so that the two cancel in a sum
    /// just if they are equal. That needs no search, and takes rows in any order.
    [[nodiscard]] MatrixProperties inspect(CsrData<T> matrix, const R* weights, GlobalColumns global,
                                           const Ranks& ranks) const override {
        using Counts = Sums<std::uint32_t, row_traits>;
        const Pattern a = matrix.pattern;
        const Buffer<std::uint8_t> buffer(on_.backend(), a.size.rows);
        std::uint8_t* traits = buffer.data();
        Gaps gaps = total_over_rows<Gaps>(on_, a, [=] HB_KERNEL(Team team, Index row) {
            const R own = weights[row];
            const Index first = a.row_ptrs[row];
            const auto [sums, diagonal, others] =
                team.template fold<RowSums<T>>(a.length(row), [&](RowSums<T>& sum, Index k) {
                    const Index column = a.col_idxs[first + k];
                    const T value = matrix.values[first + k];
                    sum.diagonal += column == row ? value : T{0};
                    sum.others += column == row ? 0 : modulus(value);
                    const Index i = global.first + row;
                    const Index j = global[column];
                    const auto hash = static_cast<std::int32_t>(mix(static_cast<Word>(i) * j, i + j));
                    const double weight = smaller(own, weights[column]) * (1 + hash * 0x1p-32);
                    const double re = weight * real(value);
                    const double im = weight * imag(value);
                    const double side = (j > i ? 1 : 0) - (j < i ? 1 : 0);
                    sum.gaps += {side * re, side * im, im, re * re + im * im};
                });
            if (!team.leads()) return sums;
            const RowTrait sign = real(diagonal) > 0   ? positive_row
                                  : real(diagonal) < 0 ? negative_row
                                  : diagonal == T{0}   ? zero_row
                                                       : imaginary_row;
            const R size = modulus(diagonal);
            traits[row] =
                static_cast<std::uint8_t>(1 << sign | (others < 0.96 * size ? 1 << dominant_row : 0) |
                                          (others > 2 * size ? 1 << weak_row : 0));
            return sums;
        });
        const Counts counts = on_.template total<Counts>(a.size.rows, [=] HB_KERNEL(Index row) {
            Counts own{};
            for (int k = 0; k < row_traits; ++k) own[k] = traits[row] >> k & 1;
            return own;
        });
        std::array<double, row_traits> all{};
        std::ranges::copy(counts.terms, all.begin());
        ranks.add_up(all);
        ranks.add_up(gaps.terms);
        const auto rows = [&](RowTrait trait) { return static_cast<Index>(all[trait]); };
        const double rounding = std::max(1e-11, 16.0 * epsilon<T>) * std::sqrt(gaps[3]);
        const auto vanishes = [&](int k) { return std::abs(gaps[k]) <= rounding; };
        return {is_finite(gaps[3]), vanishes(0) && vanishes(2), vanishes(0) && vanishes(1),
                rows(positive_row), rows(negative_row),         rows(imaginary_row),
                rows(zero_row),     rows(dominant_row),         rows(weak_row)};
    }

private:
    On on_;
};

template <class On>
void install_portable_transforms(KernelTable& table, const On& on) {
    KernelTable::for_each_type([&]<class T>() { table.add<PortableTransform<On, T>>(on); });
}

}  // namespace hornbeam::detail
