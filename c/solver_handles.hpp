#pragma once

// What the handles of solvers and of batch solvers share. Each has the members `typed`, `in_use` and `last`.

#include "c/arrays.hpp"
#include "core/base/exclusive_use.hpp"

namespace hornbeam::c {

/// Calls `use` with the solver inside, one call at a time.
template <class Handle, class Use>
hornbeam_status with_solver(Handle* solver, Use use) {
    return guarded([&] {
        detail::Claims claims;
        given(solver, "the solver").in_use.claim(claims);
        std::visit(use, solver->typed);
    });
}

/// Keeps the result that `solve` returns for the solver inside. A smoother ends at its limit in every call,
/// and an exception would cost more than a small solve, so none is thrown for that.
template <class Handle, class Solve>
hornbeam_status keeping_result(Handle* solver, Solve solve) {
    std::string shortfall;
    const hornbeam_status status = with_solver(solver, [&](const auto& typed) {
        solver->last.reset();
        solver->last = solve(typed);
        if (!solver->last->converged()) shortfall = text_of(*solver->last);
    });
    return shortfall.empty() ? status : fail(HORNBEAM_NOT_CONVERGED, shortfall.c_str());
}

template <class Handle>
const auto& last_result(const Handle& solver) {
    if (!solver.last) throw InvalidInput("there is no result, since the last solve did not run to its end");
    return *solver.last;
}

}  // namespace hornbeam::c
