#include "core/amg/small_problems.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace hornbeam::detail {

/// By bisection: above every eigenvalue, all the pivots of the shifted matrix are negative.
double largest_tridiagonal_eigenvalue(std::span<const double> diagonal,
                                      std::span<const double> squared_neighbours) {
    if (diagonal.empty()) return 0;
    double low = std::ranges::max(diagonal);
    double high = low + 2 * std::sqrt(std::ranges::max(squared_neighbours));
    for (int halving = 0; halving < 24; ++halving) {
        const double middle = (low + high) / 2;
        double pivot = -1;
        for (std::size_t k = 0; k < diagonal.size() && pivot < 0; ++k)
            pivot = diagonal[k] - middle - squared_neighbours[k] / pivot;
        (pivot < 0 ? high : low) = middle;
    }
    return high;
}

/// Gauss-Jordan elimination. It takes the largest diagonal entry first, so that null vectors come last and
/// show as tiny pivots, and exchanges rows only where the diagonal is far from the largest in its column.
template <class T>
void invert_with_pins(std::span<T> matrix, Index rows, double noise) {
    const auto row = [&](Index i) { return matrix.data() + i * rows; };
    std::vector<Index> waiting(rows);
    for (Index i = 0; i < rows; ++i) waiting[i] = i;
    std::vector<std::pair<Index, Index>> exchanges;
    while (!waiting.empty()) {
        const auto next = std::ranges::max_element(waiting, {}, [&](Index i) { return squared(row(i)[i]); });
        const Index k = *next;
        const Index rival = std::ranges::max(waiting, {}, [&](Index i) { return squared(row(i)[k]); });
        waiting.erase(next);
        const double best = modulus(row(rival)[k]);
        if (best <= noise) {
            row(k)[k] = T{1};
        } else if (modulus(row(k)[k]) < best / 10) {
            std::swap_ranges(row(k), row(k) + rows, row(rival));
            exchanges.emplace_back(k, rival);
        }
        T* pivot_row = row(k);
        const T inverse = T{1} / std::exchange(pivot_row[k], T{1});
        for (Index j = 0; j < rows; ++j) pivot_row[j] = pivot_row[j] * inverse;
        for (Index i = 0; i < rows; ++i) {
            if (i == k || row(i)[k] == T{0}) continue;
            T* target = row(i);
            const T factor = std::exchange(target[k], T{0});
            for (Index j = 0; j < rows; ++j) target[j] -= factor * pivot_row[j];
        }
    }
    for (auto exchange = exchanges.rbegin(); exchange != exchanges.rend(); ++exchange) {
        for (Index i = 0; i < rows; ++i) std::swap(row(i)[exchange->first], row(i)[exchange->second]);
    }
}

template void invert_with_pins(std::span<double>, Index, double);
template void invert_with_pins(std::span<Complex<double>>, Index, double);

}  // namespace hornbeam::detail
