#include "core/eigenvalues/pair_test.hpp"

#include <algorithm>
#include <numeric>

#include "core/base/instantiate.hpp"

namespace hornbeam::detail {

std::vector<Eigenvalue> PairTest::judge(const PairFigures& pairs, bool has_stalled) const {
    constexpr double floors_of_zero = 16;
    const double accepted_floors = has_stalled ? 64 : 8;
    const auto is_zero = [&](Index k) {
        return std::abs(pairs.values[k]) <= floors_of_zero * pairs.floors[k];
    };
    // A value whose residual is as large as itself need not be near any eigenvalue.
    std::optional<double> least_nonzero;
    for (Index k = 0; k < pairs.values.size(); ++k) {
        const double size = std::abs(pairs.values[k]);
        if (!is_zero(k) && pairs.residuals[k] < size / 10)
            least_nonzero = std::min(least_nonzero.value_or(size), size);
    }
    std::vector<Eigenvalue> verdicts;
    for (Index k = 0; k < pairs.values.size(); ++k) {
        const double residual = pairs.residuals[k];
        const bool has_scale = !is_zero(k) || least_nonzero;
        const double scale =
            is_zero(k) ? least_nonzero.value_or(pairs.floors[k] / rounding) : std::abs(pairs.values[k]);
        const bool is_at_floor = residual <= accepted_floors * pairs.floors[k];
        const bool passes =
            has_scale ? residual <= tolerance * scale || (is_at_floor && !is_strict) : is_at_floor;
        verdicts.push_back(
            {pairs.values[k], residual == 0 ? 0 : residual / scale, passes && is_finite(residual)});
    }
    return verdicts;
}

template <class T>
Eigen::VectorXd take_residuals(Pencil<T>& pencil, const Eigen::VectorXd& values,
                               MultiVectorView<const T> times_k, MultiVectorView<const T> times_m,
                               MultiVectorView<T> residuals) {
    pencil.dense().copy(times_k, residuals);
    for (Index j = 0; j < values.size(); ++j)
        pencil.dense().update(T{static_cast<Real<T>>(-values[j])}, times_m.columns(j, 1), T{1},
                              residuals.columns(j, 1));
    const Eigen::VectorXd norms = pencil.norms(residuals);
    return norms.cwiseQuotient(pencil.norms(times_m));
}

template <class T>
PairFigures measure_pairs(Pencil<T>& pencil, MultiVectorView<const T> x, MultiVectorView<T> times_k,
                          MultiVectorView<T> times_m, MultiVectorView<T> spare) {
    const Index count = x.size.columns;
    const MultiVectorView<T> first = spare.columns(0, count);
    const MultiVectorView<T> second = spare.columns(count, count);
    pencil.times_stiffness(x, times_k);
    pencil.times_mass(x, times_m);
    PairFigures pairs;
    pairs.values = pencil.dots(x, times_k);
    pairs.values.array() /= pencil.dots(x, times_m).array();
    pairs.residuals = take_residuals<T>(pencil, pairs.values, times_k, times_m, first);
    // With random factors on the entries of x, nothing cancels in K x, so its norm is near that of |K||x|.
    pencil.randomise(second.columns(0, 1));
    pencil.dense().multiply_rows(second.data, x, first);
    pencil.times_stiffness(first, second);
    pairs.floors = 2 * pencil.norms(second);
    pairs.floors = epsilon<T> * (pairs.floors.cwiseQuotient(pencil.norms(times_m)) + pairs.values.cwiseAbs());
    return pairs;
}

template <class T>
void EigenTask<T>::deliver(std::vector<Eigenvalue> pairs, MultiVectorView<const T> x,
                           EigenResult& result) const {
    std::vector<Index> order(count());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index k) { return finite_or_zero(pairs[k].value); });
    result.eigenvalues.clear();
    for (Index j = 0; j < count(); ++j) {
        result.eigenvalues.push_back(pairs[order[j]]);
        pencil.dense().copy(x.columns(order[j], 1), vectors.columns(j, 1));
    }
}

HB_INSTANTIATE_NATIVE(EigenTask);
#define HB_MEASURE_PAIRS(V)                                                                    \
    template PairFigures measure_pairs(Pencil<Native<V>>&, MultiVectorView<const Native<V>>,   \
                                       MultiVectorView<Native<V>>, MultiVectorView<Native<V>>, \
                                       MultiVectorView<Native<V>>);                            \
    template Eigen::VectorXd take_residuals(Pencil<Native<V>>&, const Eigen::VectorXd&,        \
                                            MultiVectorView<const Native<V>>,                  \
                                            MultiVectorView<const Native<V>>, MultiVectorView<Native<V>>)
HB_FOR_EACH_VALUE(HB_MEASURE_PAIRS);

}  // namespace hornbeam::detail
