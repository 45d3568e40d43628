#pragma once

// Arithmetic on a group's Value, whose real numbers may be scalars or the compiler's vectors.

#include "core/batch/batch_kernels.hpp"

namespace hornbeam::detail {

/// |re| + |im|, which is within √2 of the modulus.
template <class V>
HB_KERNEL Real<V> size_of(V value) {
    if constexpr (is_complex<V>) {
        return size_of(value.re) + size_of(value.im);
    } else {
        return larger(value, -value);
    }
}

template <class V>
HB_KERNEL V reciprocal(V value) {
    if constexpr (is_complex<V>) {
        const Real<V> scale = 1 / size_of(value);
        const V unit = scale * value;
        return scale / squared(unit) * V{unit.re, -unit.im};
    } else {
        return 1 / value;
    }
}

/// `value` in the lanes of the mask, and else zero.
template <class Mask, class V>
HB_KERNEL V where(Mask mask, V value) {
    if constexpr (is_complex<V>) {
        return {where(mask, value.re), where(mask, value.im)};
    } else {
        return mask ? value : V{};
    }
}

/// Zeroes so many slots, and adds each of the caller's values to its own.
template <class Group, class T, class Slots>
HB_KERNEL void load_values(const Group& group, const BatchSystems<T>& systems, const int* entry_slots,
                           Slots slots, int count) {
    const auto value = group.reader(systems.values);
    group.for_each(count, [&](int slot) { slots[slot] = typename Group::Value{}; });
    group.wait();
    if (systems.has_duplicates) {
        group.for_each(systems.rows, [&](int row) {
            for (int k = systems.starts[row]; k < systems.starts[row + 1]; ++k)
                slots[entry_slots[k]] += value(k);
        });
    } else {
        group.for_each(systems.entries, [&](int k) { slots[entry_slots[k]] = value(k); });
    }
    group.wait();
}

template <class Group, class Slots>
HB_KERNEL void run_program(const Group& group, const SlotProgram& program, Slots slots) {
    using Task = SlotProgram::Task;
    for (int stage = 0; stage < program.stages; ++stage) {
        const int first = program.stage_starts[stage];
        group.for_each(program.stage_starts[stage + 1] - first, [&](int k) {
            const Task task = program.tasks[first + k];
            typename Group::Value sum = slots[task.target];
            for (int t = task.first_term; t < task.end_term; ++t) {
                const SlotProgram::Term term = program.terms[t];
                sum -= slots[term.left] * slots[term.right];
            }
            if (task.finish == Task::inverts) sum = reciprocal(sum);
            if (task.finish >= 0) sum = sum * slots[task.finish];
            slots[task.target] = sum;
        });
        group.wait();
    }
}

}  // namespace hornbeam::detail
