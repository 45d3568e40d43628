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
    double least_nonzero = std::numeric_limits<double>::infinity();
    double zero = 0;
    for (Index k = 0; k < pairs.values.size(); ++k) {
        const double size = std::abs(pairs.values[k]);
        if (is_zero(k)) zero = std::max(zero, floors_of_zero * pairs.floors[k]);
        // A value whose residual is as large as itself need not be near any eigenvalue.
        if (!is_zero(k) && pairs.residuals[k] < size / 2) least_nonzero = std::min(least_nonzero, size);
    }
    for (const double other : pairs.others) {
        if (std::abs(other) > zero) least_nonzero = std::min(least_nonzero, std::abs(other));
    }
    std::vector<Eigenvalue> verdicts;
    for (Index k = 0; k < pairs.values.size(); ++k) {
        const double residual = pairs.residuals[k];
        const double scale = !is_zero(k)                ? std::abs(pairs.values[k])
                             : is_finite(least_nonzero) ? least_nonzero
                                                        : residual;
        const double relative = residual == 0 ? 0 : residual / scale;
        // Only a wide gap tells a rigid-body mode from a low one that the precision cannot resolve.
        const bool is_at_floor =
            residual <= accepted_floors * pairs.floors[k] && relative <= (is_zero(k) ? 1e-3 : 1e-2);
        const bool is_at_normwise_floor =
            has_stalled && residual <= accepted_floors * pairs.normwise_floors[k] && relative <= 1e-4;
        verdicts.push_back({pairs.values[k], relative,
                            relative <= tolerance || (!is_strict && (is_at_floor || is_at_normwise_floor))});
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
    pencil.times_stiffness(second.columns(0, 1), first.columns(0, 1));
    const double norm_of_k = pencil.norms(first.columns(0, 1))[0] / pencil.norms(second.columns(0, 1))[0];
    pencil.dense().multiply_rows(second.data, x, first);
    pencil.times_stiffness(first, second);
    const Eigen::VectorXd weights = pencil.norms(times_m);
    pairs.floors = 2 * pencil.norms(second);
    pairs.floors = epsilon<T> * (pairs.floors.cwiseQuotient(weights) + pairs.values.cwiseAbs());
    pairs.normwise_floors = epsilon<T> * norm_of_k * pencil.norms(x).cwiseQuotient(weights);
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
