#pragma once

#include "core/matrix/csr/for_each_row_of.hpp"
#include "core/matrix/sparse/selection_kernels.hpp"
#include "core/matrix/sparse/spgemm_kernels.hpp"
#include "core/preconditioners/direct/arrowhead_kernels.hpp"
#include "core/runtime/launcher.hpp"
#include "core/runtime/row_launcher.hpp"

namespace hornbeam::detail {

template <class On, class T>
class PortableArrowheads : public ArrowheadKernels<T> {
    using Team = typename On::RowTeam;

public:
    explicit PortableArrowheads(On on) : on_(on) {}

    void scale_diagonal(BlockCsrView<const T> a, double* scales) const override {
        on_.for_each_task(a.graph.rows, [=] HB_KERNEL(Index row) {
            scales[row] = 1 / sqrt(double{modulus(a.entry(row, row))});
        });
    }

    void balance(BlockCsrView<const T> a, int sign, double* scales) const override {
        constexpr int most_steps = 12;
        const Index n = a.graph.rows;
        const Buffer<double> buffer(on_.backend(), n);
        double* tops = buffer.data();
        on_.for_each_task(n, [=] HB_KERNEL(Index row) {
            const T diagonal = a.entry(row, row);
            const bool is_primal =
                sign == 0 ? diagonal != T{0} : real(diagonal) * static_cast<Real<T>>(sign) > 0;
            scales[row] = is_primal ? 1 / sqrt(double{modulus(diagonal)}) : 0;
        });
        find_tops(a, scales, tops);
        on_.for_each_task(n, [=] HB_KERNEL(Index row) {
            if (scales[row] > 0) return;
            const double size = larger(tops[row], sqrt(double{modulus(a.entry(row, row))}));
            scales[row] = size > 0 && is_finite(size) ? 1 / size : 1;
        });
        // Ruiz's iteration, for the rows that are still far from 1.
        const Flag uneven(on_.backend());
        const Flag::Raiser raise = uneven.raiser();
        for (int step = 0; step == 0 || (step < most_steps && uneven.raised()); ++step) {
            uneven.lower();
            find_tops(a, scales, tops);
            on_.for_each(n, [=] HB_KERNEL(Index row) {
                const double top = scales[row] * tops[row];
                if (!(top > 0 && is_finite(top)) || (top > 0.25 && top < 4)) return;
                scales[row] /= sqrt(top);
                raise();
            });
        }
    }

    /// tops[i] ← the largest |a(i, j)| · scales[j]
    void find_tops(BlockCsrView<const T> a, const double* scales, double* tops) const {
        const Graph graph = a.graph;
        for_each_row_of(on_, graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const double top = largest_in(team, graph.length(row), [&](Index k) {
                const Index entry = graph.begin(row) + k;
                const T value = a.values[entry];
                return scales[graph.targets[entry]] * larger(std::abs(real(value)), std::abs(imag(value)));
            });
            if (team.leads()) tops[row] = top;
        });
    }

    void equilibrate(BlockCsrView<const T> a, double* row_scales, double* column_scales) const override {
        TransformKernels<T>::of(on_.backend()).equilibrate(a, nullptr, nullptr, row_scales, column_scales);
    }

    void mark_weak_rows(BlockCsrView<const T> a, const double* row_scales, const double* column_scales,
                        double least, std::uint8_t* weak) const override {
        on_.for_each_task(a.graph.rows, [=] HB_KERNEL(Index row) {
            weak[row] = row_scales[row] * modulus(a.entry(row, row)) * column_scales[row] < least ? 1 : 0;
        });
    }

    void permute_scales(const double* from, const Node* sources, Index count, int sign,
                        double* to) const override {
        on_.for_each_task(count, [=] HB_KERNEL(Index i) {
            constexpr double half_a_binade = 1.4142135623730951;
            to[i] = ldexp(static_cast<double>(sign), exponent_of(from[sources[i]] * half_a_binade));
        });
    }

    /// Transposing the lower triangle gives the upper one with sorted rows.
    [[nodiscard]] OwnedGraph pattern_of(Graph symmetric, const Node* order) const override {
        const Node n = symmetric.rows;
        const Buffer<Node> places(on_.backend(), n);
        const SelectionKernels& selection = SelectionKernels::of(on_.backend());
        selection.invert(order, n, places.data(), n);
        return GraphKernels::of(on_.backend())
            .transpose(selection.select(symmetric, {{n, n}, order, places.data(), Part::lower}))
            .graph;
    }

    void find_sources(Graph a, Graph pattern, const Node* rows, const Node* columns, bool transposed,
                      Position* sources) const override {
        for_each_row_of(on_, pattern.pattern(), [=] HB_KERNEL(Team team, Index j) {
            team.for_each(pattern.length(j), [&](Index k) {
                const Index entry = pattern.begin(j) + k;
                const Index i = pattern.targets[entry];
                const Index row = rows[transposed ? i : j];
                const Index column = columns[transposed ? j : i];
                const Position place = a.lower_bound(row, column);
                sources[entry] =
                    place < a.end(row) && a.targets[place] == column ? place : ArrowheadMap::absent;
            });
        });
    }

    void gather(const ArrowheadMap& map, const T* values, T* to) const override {
        gather_as(map, values, to);
    }
    void gather(const ArrowheadMap& map, const T* values, OtherPrecision<T>* to) const override {
        gather_as(map, values, to);
    }

    Index regularise(Graph pattern, const Node* order, const std::int8_t* signs, double least,
                     double replacement, T* values) const override {
        using Count = Sums<std::uint64_t, 1>;
        return static_cast<Index>(on_.template total<Count>(pattern.rows, [=] HB_KERNEL(Index j) {
            T& diagonal = values[pattern.begin(j)];
            if (modulus(diagonal) >= least) return Count{0};
            diagonal = T{static_cast<Real<T>>(signs[order[j]] * replacement)};
            return Count{1};
        })[0]);
    }

    template <class F>
    void gather_as(ArrowheadMap map, const T* values, F* to) const {
        const Graph pattern = map.pattern;
        for_each_row_of(on_, pattern.pattern(), [=] HB_KERNEL(Team team, Index j) {
            team.for_each(pattern.length(j), [&](Index k) {
                const Index entry = pattern.begin(j) + k;
                to[entry] = map.template scaled<F>(values, j, entry);
            });
        });
    }

private:
    On on_;
};

template <class On>
void install_portable_arrowheads(KernelTable& table, const On& on) {
    KernelTable::for_each_type([&]<class T>() { table.add<PortableArrowheads<On, T>>(on); });
}

}  // namespace hornbeam::detail
