#pragma once

#include "core/batch/system_test.hpp"

namespace hornbeam::detail {

/// A fold that keeps the largest entry of a column, and of equal ones the first.
template <class R>
struct BestPivot {
    R size;
    int row;

    HB_INLINE BestPivot& operator+=(const BestPivot& other) {
        if (other.size > size || (other.size == size && other.row < row)) *this = other;
        return *this;
    }
};

/// Adds to x the solution for its residual, by Gaussian elimination on [A r]. The first time, each row is
/// scaled to a largest entry of 1. Later it is scaled by |A||x| + |b|, which no scaling of the columns upsets
/// (Skeel, 1979).
template <class Group, class T>
HB_KERNEL void correct_with_pivots(const Group& group, const PivotingJob<T>& job, T* x, bool is_first) {
    using R = Real<T>;
    const BatchSystems<T>& systems = job.systems;
    const int n = systems.rows;
    const int pitch = job.pitch();
    T* a = &group.slots()[0];
    const auto value = group.reader(systems.values);
    const auto b = group.reader(systems.b);
    group.for_each(n, [&](int i) {
        T* row = a + i * pitch;
        for (int j = 0; j < n; ++j) row[j] = T{0};
        for (int k = systems.starts[i]; k < systems.starts[i + 1]; ++k) row[systems.columns[k]] += value(k);
        row[n] = b(i);
        R top = smallest_normal<T>;
        R bound = size_of(row[n]);
        for (int j = 0; j < n; ++j) {
            top = larger(top, size_of(row[j]));
            row[n] -= row[j] * x[j];
            bound += size_of(row[j] * x[j]);
        }
        const R size = is_first || !is_finite(top / bound) ? top : bound;
        for (int j = 0; j <= n; ++j) row[j] = row[j] / size;
    });
    for (int k = 0; k < n; ++k) {
        group.wait();
        T* pivot_row = a + k * pitch;
        const int best = group
                             .template fold<BestPivot<R>>(n - k,
                                                          [&](BestPivot<R>& top, int t) {
                                                              top += {size_of(pivot_row[t * pitch + k]), t};
                                                          })
                             .row;
        group.for_each(n + 1 - k, [&](int t) {
            const T upper = pivot_row[k + t];
            pivot_row[k + t] = pivot_row[best * pitch + k + t];
            pivot_row[best * pitch + k + t] = upper;
        });
        group.wait();
        // A column of zeros leaves its unknown at zero, which still solves a consistent system.
        const T inverse = finite_or_zero(reciprocal(pivot_row[k]));
        group.for_each(n - k - 1, [&](int t) {
            T* row = pivot_row + (t + 1) * pitch;
            const T factor = row[k] * inverse;
            if (factor == T{0}) return;
            for (int j = k + 1; j <= n; ++j) row[j] -= factor * pivot_row[j];
        });
    }
    for (int k = n - 1; k >= 0; --k) {
        group.wait();
        const T known = a[k * pitch + n] * finite_or_zero(reciprocal(a[k * pitch + k]));
        group.for_each(k + 1, [&](int i) {
            if (i < k) a[i * pitch + n] -= a[i * pitch + k] * known;
            if (i == k) x[k] += known;
        });
    }
    group.wait();
}

template <class Group, class T>
HB_KERNEL void run_job(const Group& group, const PivotingJob<T>& job) {
    constexpr int most_passes = 3;
    const BatchSystems<T>& systems = job.systems;
    T* x = &group.slots()[0] + systems.rows * job.pitch();
    group.for_each(systems.rows, [&](int i) { x[i] = T{0}; });
    const Real<T> scale = load_scale(group, systems);
    ResidualFigures<Real<T>> figures{};
    for (int pass = 0; pass < most_passes; ++pass) {
        correct_with_pivots(group, job, x, pass == 0);
        figures = take_residual(
            group, systems, scale, [&](int column) { return x[column]; }, [](int, T) {});
        if (figures.passes(systems.tolerance, systems.is_strict) || !is_finite(figures.residual)) break;
    }
    finish_system(group, systems, figures, figures.is_near() ? Status::stagnated : Status::breakdown, 0, x);
}

}  // namespace hornbeam::detail
