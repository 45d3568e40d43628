#pragma once

// The convergence test of one small system. As in a large solve, the norm of the true residual must pass,
// rows of another size must not hide in it, and rounding must not swamp b.

#include "core/batch/lane_math.hpp"
#include "core/runtime/row_launcher.hpp"

namespace hornbeam::detail {

template <class R>
struct ResidualFigures {
    // The sums of squares of r, of b, and of |A||x| + |b|, each divided by the largest entry of b.
    R residual;
    R load;
    R bound;
    // The largest of the same, with each row divided by its largest entry.
    R row_residual;
    R row_load;
    R row_bound;

    HB_INLINE ResidualFigures& operator+=(const ResidualFigures& other) {
        residual += other.residual;
        load += other.load;
        bound += other.bound;
        row_residual = larger(row_residual, other.row_residual);
        row_load = larger(row_load, other.row_load);
        row_bound = larger(row_bound, other.row_bound);
        return *this;
    }

    template <class Group>
    [[nodiscard]] HB_KERNEL auto in_lane(const Group& group, int lane) const {
        const auto own = [&](R all) { return group.in_lane(all, lane); };
        return ResidualFigures<decltype(own(load))>{own(residual),     own(load),     own(bound),
                                                    own(row_residual), own(row_load), own(row_bound)};
    }

    /// Whether some row's residual is over so many times what rounding explains. It is a mask for vectors.
    template <class Scalar>
    [[nodiscard]] HB_KERNEL auto exceeds_roundings(Scalar count) const {
        return row_residual > count * epsilon<Scalar> * row_bound;
    }

    // The rest is for scalars.

    [[nodiscard]] HB_KERNEL R relative() const { return residual == 0 ? 0 : std::sqrt(residual / load); }
    [[nodiscard]] HB_KERNEL R floor() const { return bound == 0 ? 0 : epsilon<R> * std::sqrt(bound / load); }

    // A large row with a zero in b, as a fast equilibrium has, swamps the plain norms. So these two also hold
    // if they hold for the scaled rows.

    /// Whether x is small enough that b still shows in the residual.
    [[nodiscard]] HB_KERNEL bool is_meaningful() const {
        return floor() < R{0.1F} || epsilon<R> * row_bound < R{0.1F} * row_load;
    }
    [[nodiscard]] HB_KERNEL bool is_near() const {
        return relative() <= loosest_residual<R>() ||
               (is_finite(residual) && row_residual <= loosest_residual<R>() * row_load);
    }

    [[nodiscard]] HB_KERNEL bool passes(double tolerance, bool is_strict) const {
        constexpr R floors = 16;
        const bool is_at_floor = relative() <= floors * floor() && is_near();
        const bool rows_pass = row_residual <= 10 * tolerance * row_load || !exceeds_roundings(floors);
        return is_meaningful() && (relative() <= tolerance || (is_at_floor && !is_strict)) && rows_pass;
    }
};

/// One over the largest entry of b.
template <class Group, class T>
HB_KERNEL auto load_scale(const Group& group, const BatchSystems<T>& systems) {
    using R = Real<typename Group::Value>;
    const auto b = group.reader(systems.b);
    const R top = largest_in(group, systems.rows, [&](int row) { return size_of(b(row)); });
    return 1 / larger(top, R{} + smallest_normal<T>);
}

/// Takes x(column), and calls keep(row, r) with each row of b − Ax, from the caller's own values.
template <class Group, class T, class R, class Solution, class Keep>
HB_KERNEL ResidualFigures<R> take_residual(const Group& group, const BatchSystems<T>& systems, R scale,
                                           const Solution& x, const Keep& keep) {
    using Value = typename Group::Value;
    const auto value = group.reader(systems.values);
    const auto b = group.reader(systems.b);
    return group.template fold<ResidualFigures<R>>(systems.rows, [&](ResidualFigures<R>& all, int row) {
        const Value load = b(row);
        Value r = load;
        R bound = size_of(load);
        R top = R{} + smallest_normal<T>;
        for (int k = systems.starts[row]; k < systems.starts[row + 1]; ++k) {
            const Value entry = value(k);
            const Value term = entry * x(systems.columns[k]);
            r -= term;
            bound += size_of(term);
            top = larger(top, size_of(entry));
        }
        keep(row, r);
        const R weight = 1 / top;
        all += {squared(scale * r),  squared(scale * load),  squared(scale * bound),
                weight * size_of(r), weight * size_of(load), weight * bound};
    });
}

template <class Group, class T, class Solution>
HB_KERNEL void store_solution(const Group& group, const BatchSystems<T>& systems, const Solution& x) {
    group.for_each(systems.rows, [&](int column) {
        const typename Group::Value value = x(column);
        group.for_each_lane(
            [&](int lane, Index system) { systems.x(system, column) = group.in_lane(value, lane); });
    });
}

template <class T>
HB_KERNEL void report(const BatchSystems<T>& systems, Index system, Status status, Real<T> relative,
                      int iterations) {
    systems.statuses[system] = status;
    systems.residuals[system] = static_cast<float>(relative);
    systems.iterations[system] = iterations;
}

/// Ends the solve of a group's one system. After a breakdown, or if x is no better than zero or so large that
/// it says nothing, x becomes zero.
template <class Group, class T>
HB_KERNEL void finish_system(const Group& group, const BatchSystems<T>& systems,
                             ResidualFigures<Real<T>> figures, Status failure, int iterations, const T* x) {
    const bool is_useful = figures.passes(systems.tolerance, systems.is_strict) ||
                           (failure != Status::breakdown && (figures.relative() <= 1 || figures.is_near()) &&
                            figures.is_meaningful());
    if (!is_useful) {
        figures = take_residual(
            group, systems, load_scale(group, systems), [](int) { return T{0}; }, [](int, T) {});
        if (failure == Status::stagnated) failure = Status::breakdown;
        if (!is_finite(figures.residual)) failure = Status::non_finite;
    }
    store_solution(group, systems, [&](int column) { return is_useful ? x[column] : T{0}; });
    const Status status = figures.passes(systems.tolerance, systems.is_strict) ? Status::converged : failure;
    group.for_each(1, [&](int) {
        group.for_each_lane(
            [&](int, Index system) { report(systems, system, status, figures.relative(), iterations); });
    });
}

}  // namespace hornbeam::detail
