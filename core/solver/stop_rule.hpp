#pragma once

#include "core/math.hpp"
#include "hornbeam/stop.hpp"

namespace hornbeam::detail {

/// A Stop with every field settled.
struct StopRule {
    double tolerance;
    double absolute_tolerance = 0;
    Index max_iterations = 10'000;
    std::optional<double> time_limit{};
    RelativeTo relative_to = RelativeTo::right_hand_side;
    bool scale_rows = false;
    std::function<bool(const Iteration&)> criterion{};

    template <class T>
    static StopRule defaults() {
        return {std::is_same_v<Real<T>, float> ? 1e-5 : 1e-8};
    }

    /// This rule, but for the fields that `stop` sets.
    [[nodiscard]] StopRule with(const Stop& stop) const {
        return {stop.tolerance.value_or(tolerance),
                stop.absolute_tolerance.value_or(absolute_tolerance),
                stop.max_iterations.value_or(max_iterations),
                stop.time_limit ? stop.time_limit : time_limit,
                stop.relative_to.value_or(relative_to),
                stop.scale_rows.value_or(scale_rows),
                stop.criterion ? stop.criterion : criterion};
    }

    [[nodiscard]] Stop as_stop() const {
        return {tolerance,   absolute_tolerance, max_iterations, time_limit,
                relative_to, scale_rows,         criterion};
    }
};

}  // namespace hornbeam::detail
