#pragma once

#include "core/batch/system_test.hpp"

namespace hornbeam::detail {

/// Crout's method, in which a worker takes one entry of row k and one of column k. It reads the two vectors
/// that all workers share from the same addresses, and writes each slot once.
template <class Group, class Slots>
HB_KERNEL void factor_tail(const Group& group, const EliminationView& plan, Slots slots) {
    using Value = typename Group::Value;
    const int pitch = plan.tail_pitch;
    for (int k = 0; k < plan.tail; ++k) {
        const int row = plan.tail_start + k * pitch;
        const int column = plan.tail_start + k;
        group.for_each(plan.tail - k, [&](int t) {
            Value upper = slots[row + k + t];
            Value lower = slots[row + t * pitch + k];
            for (int p = 0; p < k; ++p) {
                upper -= slots[row + p] * slots[column + p * pitch + t];
                lower -= slots[row + t * pitch + p] * slots[column + p * pitch];
            }
            slots[row + t * pitch + k] = lower;
            slots[row + k + t] = t == 0 ? reciprocal(upper) : upper;
        });
        group.wait();
        const Value inverse = slots[row + k];
        group.for_each(plan.tail - k - 1, [&](int t) {
            Value& lower = slots[row + (t + 1) * pitch + k];
            lower = lower * inverse;
        });
        group.wait();
    }
}

/// Solves in place, in the slots after the factors.
template <class Group, class Slots>
HB_KERNEL void substitute(const Group& group, const EliminationView& plan, int rows, Slots slots) {
    using Value = typename Group::Value;
    const int y = plan.factor_slots + rows - plan.tail;
    const auto entry = [&](int i, int j) { return slots[plan.tail_start + i * plan.tail_pitch + j]; };
    run_program(group, plan.forward, slots);
    for (int k = 0; k + 1 < plan.tail; ++k) {
        const Value known = slots[y + k];
        group.for_each(plan.tail - k - 1,
                       [&](int t) { slots[y + k + 1 + t] -= entry(k + 1 + t, k) * known; });
        group.wait();
    }
    for (int k = plan.tail - 1; k > 0; --k) {
        const Value known = slots[y + k] * entry(k, k);
        group.for_each(k, [&](int i) { slots[y + i] -= entry(i, k) * known; });
        group.wait();
    }
    group.for_each(plan.tail, [&](int k) { slots[y + k] = slots[y + k] * entry(k, k); });
    group.wait();
    run_program(group, plan.backward, slots);
}

/// The order of pivots is fixed, so refinement makes up for some growth. A system whose residual stays far
/// above rounding is reported as a breakdown, and the caller solves it again.
template <class Group, class T>
HB_KERNEL void solve_with_factors(const Group& group, const LuJob<T>& job) {
    using R = Real<T>;
    constexpr int most_refinements = 2;
    constexpr R roundings_to_refine = 32;
    constexpr R roundings_to_refuse = 512;
    const BatchSystems<T>& systems = job.systems;
    const EliminationView& plan = job.plan;
    const auto slots = group.slots();
    const int work = plan.factor_slots;
    const int solution = work + systems.rows;
    const auto x = [&](int column) { return slots[solution + column]; };
    const auto keep = [&](int row, typename Group::Value r) { slots[work + plan.row_places[row]] = r; };

    const auto b = group.reader(systems.b);
    const auto scale = load_scale(group, systems);
    group.for_each(systems.rows, [&](int row) {
        keep(row, b(row));
        slots[solution + row] = typename Group::Value{};
    });
    ResidualFigures<Real<typename Group::Value>> figures{};
    auto is_open = figures.load == 0;  // in every lane
    for (int step = 0; step <= most_refinements && group.any(is_open); ++step) {
        substitute(group, plan, systems.rows, slots);
        group.for_each(systems.rows, [&](int column) {
            slots[solution + column] += where(is_open, slots[work + plan.column_places[column]]);
        });
        group.wait();
        figures = take_residual(group, systems, scale, x, keep);
        is_open = figures.exceeds_roundings(roundings_to_refine);
    }
    store_solution(group, systems, x);
    group.for_each(1, [&](int) {
        group.for_each_lane([&](int lane, Index system) {
            const ResidualFigures<R> own = figures.in_lane(group, lane);
            const bool passes = own.passes(systems.tolerance, systems.is_strict) &&
                                !own.exceeds_roundings(roundings_to_refuse);
            report(systems, system, passes ? Status::converged : Status::breakdown, own.relative(), 0);
        });
    });
}

template <class Group, class T>
HB_KERNEL void run_job(const Group& group, const LuJob<T>& job) {
    using Mode = typename LuJob<T>::Mode;
    const EliminationView& plan = job.plan;
    const auto slots = group.slots();
    if (job.mode == Mode::solve) {
        const auto kept = group.kept(job.kept, plan.factor_slots);
        group.for_each(plan.factor_slots, [&](int slot) { slots[slot] = kept[slot]; });
    } else {
        load_values(group, job.systems, plan.entry_slots, slots, plan.factor_slots);
        run_program(group, plan.factor, slots);
        factor_tail(group, plan, slots);
    }
    if (job.mode != Mode::factor) return solve_with_factors(group, job);
    const auto kept = group.kept(job.kept, plan.factor_slots);
    group.for_each(plan.factor_slots, [&](int slot) { kept[slot] = slots[slot]; });
}

}  // namespace hornbeam::detail
