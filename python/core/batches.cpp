#include <hornbeam/hornbeam_batch.h>

#include "python/core/core.hpp"

namespace hornbeam::python {
namespace {

using BatchSolver = Handle<hornbeam_batch_solver, hornbeam_batch_solver_destroy>;

BatchSolver make_batch_solver(const Executor& executor, const char* dtype, const Array& row_ptrs,
                              const Array& col_idxs, int method, int preconditioner, double tolerance,
                              std::int64_t max_iterations, std::int64_t restart) {
    const hornbeam_batch_options options{static_cast<hornbeam_batch_method>(method),
                                         static_cast<hornbeam_batch_preconditioner>(preconditioner),
                                         tolerance, max_iterations, restart};
    const hornbeam_type type = type_named(dtype);
    return BatchSolver::create([&](auto made) {
        return hornbeam_batch_solver_create(executor, type, row_ptrs.described, col_idxs.described, 0,
                                            &options, made);
    });
}

/// Returns the fields of a BatchResult, with bytes for its arrays. One that holds only zeros is left empty.
nb::tuple solve_batch(const BatchSolver& solver, const Array* values, const Array& b, const Array& x) {
    run([&] {
        return values == nullptr ? hornbeam_batch_solve_factored(solver, b.described, x.described)
                                 : hornbeam_batch_solve(solver, values->described, b.described, x.described);
    });
    hornbeam_batch_result result{};
    check(hornbeam_batch_solver_result(solver, &result));
    const auto copy = [&](const auto* each, bool is_zero) {
        return nb::bytes(static_cast<const void*>(each), is_zero ? 0 : sizeof(*each) * result.systems);
    };
    return nb::make_tuple(copy(result.statuses, result.failures == 0), copy(result.relative_residuals, false),
                          copy(result.iterations, result.is_direct != 0), result.failures, result.retried,
                          result.is_direct != 0, result.seconds, result.transferred_bytes);
}

}  // namespace

void bind_batches(nb::module_& module) {
    nb::class_<BatchSolver>(module, "BatchSolver")
        .def("solve", solve_batch, "values"_a.none(), "b"_a, "x"_a)
        .def("factor", [](const BatchSolver& self, const Array& values) {
            run([&] { return hornbeam_batch_factor(self, values.described); });
        });
    module.def("make_batch_solver", make_batch_solver);
    module.def("status_name", hornbeam_batch_status_name);
}

}  // namespace hornbeam::python
