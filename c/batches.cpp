#include "c/solver_handles.hpp"
#include "hornbeam/batch.hpp"
#include "hornbeam/hornbeam_batch.h"

struct hornbeam_batch_solver {
    hornbeam::c::Any<hornbeam::BatchSolver> typed;
    hornbeam::detail::ExclusiveUse in_use{};
    std::optional<hornbeam::BatchResult> last{};
};

namespace hornbeam::c {
namespace {

BatchOptions batch_options(const hornbeam_batch_options& set) {
    BatchOptions options{static_cast<BatchMethod>(set.method),
                         static_cast<BatchPreconditioner>(set.preconditioner), unless_zero(set.tolerance)};
    if (set.max_iterations != 0) options.max_iterations = set.max_iterations;
    if (set.restart != 0) options.restart = set.restart;
    return options;
}

/// Without `values`, for those that were factored.
hornbeam_status solve_batch(hornbeam_batch_solver* solver, const hornbeam_array* values,
                            const hornbeam_array& b, const hornbeam_array& x) {
    return keeping_result(solver, [&]<Value V>(const BatchSolver<V>& typed) {
        const Dense<V> rhs = vectors_of<V>(b, "b");
        const Dense<V> solution = vectors_of<V>(x, "x");
        return values == nullptr ? typed.solve(rhs, solution)
                                 : typed.solve(vectors_of<V>(*values, "the block of values"), rhs, solution);
    });
}

}  // namespace
}  // namespace hornbeam::c

using namespace hornbeam;
using namespace hornbeam::c;

hornbeam_status hornbeam_batch_solver_create(const hornbeam_executor* executor, hornbeam_type type,
                                             hornbeam_array row_ptrs, hornbeam_array col_idxs, int base,
                                             const hornbeam_batch_options* options,
                                             hornbeam_batch_solver** solver) {
    return create(solver, [&] {
        return with_value_type(type, "the type", [&]<Value V>() -> Any<BatchSolver> {
            return make_batch_solver<V>(
                given(executor, "the executor").exec, indices_of(row_ptrs, "the array of pointers"),
                indices_of(col_idxs, "the array of columns"),
                options == nullptr ? BatchOptions{} : batch_options(*options), {base});
        });
    });
}

void hornbeam_batch_solver_destroy(hornbeam_batch_solver* solver) { delete solver; }

hornbeam_status hornbeam_batch_solve(hornbeam_batch_solver* solver, hornbeam_array values, hornbeam_array b,
                                     hornbeam_array x) {
    return solve_batch(solver, &values, b, x);
}

hornbeam_status hornbeam_batch_factor(hornbeam_batch_solver* solver, hornbeam_array values) {
    return with_solver(solver, [&]<Value V>(const BatchSolver<V>& typed) {
        typed.factor(vectors_of<V>(values, "the block of values"));
    });
}

hornbeam_status hornbeam_batch_solve_factored(hornbeam_batch_solver* solver, hornbeam_array b,
                                              hornbeam_array x) {
    return solve_batch(solver, nullptr, b, x);
}

hornbeam_status hornbeam_batch_solver_result(hornbeam_batch_solver* solver, hornbeam_batch_result* result) {
    static_assert(std::same_as<std::underlying_type_t<Status>, std::int32_t>);
    return with_solver(solver, [&](const auto& /*typed*/) {
        const BatchResult& last = last_result(*solver);
        given(result, "the place for the result") = {
            std::ssize(last.statuses),
            reinterpret_cast<const std::int32_t*>(last.statuses.data()),
            last.relative_residuals.data(),
            last.iterations.data(),
            last.failures,
            last.retried,
            last.is_direct ? 1 : 0,
            last.seconds,
            last.transferred_bytes};
    });
}

const char* hornbeam_batch_status_name(int32_t status) {
    return status < 0 || status > static_cast<int>(Status::stopped)
               ? ""
               : to_string(static_cast<Status>(status)).data();
}
