#include "python/core/core.hpp"

namespace hornbeam::python {
namespace {

int tell_iteration(void* callback, const hornbeam_iteration* now) {
    return in_python([&] {
        (*static_cast<nb::handle*>(callback))(now->column, now->number, now->residual_norm,
                                              now->relative_residual, now->seconds);
    });
}

/// `limits` is None, or has the first four fields, each negative if it is not set.
hornbeam_stop stop_of(nb::handle limits) {
    hornbeam_stop stop = hornbeam_default_stop();
    if (limits.is_none()) return stop;
    stop.tolerance = nb::cast<double>(limits[0]);
    stop.absolute_tolerance = nb::cast<double>(limits[1]);
    stop.max_iterations = nb::cast<std::int64_t>(limits[2]);
    stop.time_limit = nb::cast<double>(limits[3]);
    return stop;
}

void solve(const Solver& solver, const Array& b, const Array& x, nb::handle limits, nb::handle callback,
           bool adjoint) {
    hornbeam_stop stop = stop_of(limits);
    if (!callback.is_none()) stop.monitor = tell_iteration;
    stop.context = &callback;
    run([&] {
        return (adjoint ? hornbeam_solve_adjoint : hornbeam_solve)(solver, b.described, x.described, &stop);
    });
}

void write_replay(const Solver& solver, const nb::bytes& folder, const Array& b, const Array* guess,
                  nb::handle limits) {
    const hornbeam_stop stop = stop_of(limits);
    const char* path = folder.c_str();
    run([&] {
        return hornbeam_write_replay(path, solver, b.described,
                                     guess == nullptr ? nullptr : &guess->described, &stop);
    });
}

template <hornbeam_status (*Call)(hornbeam_solver*)>
void call_on(const Solver& solver) {
    run([&] { return Call(solver); });
}

}  // namespace

void bind_solvers(nb::module_& module) {
    nb::class_<Options>(module, "Options")
        .def("set_array",
             [](const Options& self, const char* field, const Array& array) {
                 check(hornbeam_options_set_array(self, field, array.described));
             })
        .def("set_matrix",
             [](const Options& self, const char* field, const Matrix& matrix) {
                 check(hornbeam_options_set_matrix(self, field, matrix));
             })
        .def("set_operator", [](const Options& self, const char* field, const Matrix& inverse) {
            check(hornbeam_options_set_operator(self, field, inverse));
        });
    module.def("make_options", [](const char* json) {
        return Options::create([&](auto made) { return hornbeam_options_create(json, made); });
    });

    nb::class_<Solver>(module, "Solver")
        .def("solve", solve, "b"_a, "x"_a, "limits"_a.none(), "callback"_a.none(), "adjoint"_a)
        .def("result", last_result)
        .def("write_replay", write_replay, "folder"_a, "b"_a, "guess"_a.none(), "limits"_a.none())
        .def("residual",
             [](const Solver& self, const Array& b, const Array& x, const Array& r) {
                 run([&] { return hornbeam_solver_residual(self, b.described, x.described, r.described); });
             })
        .def("values_changed", call_on<hornbeam_solver_values_changed>)
        .def("refresh", call_on<hornbeam_solver_refresh>)
        .def("rebuild", call_on<hornbeam_solver_rebuild>)
        .def("start_profile", call_on<hornbeam_solver_start_profile>)
        .def("set_matrix",
             [](const Solver& self, const Matrix& matrix, const Matrix& preconditioner_matrix) {
                 run([&] { return hornbeam_solver_set_matrix(self, matrix, preconditioner_matrix); });
             })
        .def("describe", [](const Solver& self, int topic) {
            const char* text = nullptr;
            run([&] { return hornbeam_solver_describe(self, static_cast<hornbeam_topic>(topic), &text); });
            return text;
        });
    module.def("schur_complement", [](const Executor& executor, const Matrix& matrix, const Array& rows,
                                      const Array& complement) {
        run([&] {
            return hornbeam_schur_complement(executor, matrix, rows.described, complement.described);
        });
    });
    module.def("make_solver", [](const Executor& executor, const Matrix& matrix,
                                 const Matrix& preconditioner_matrix, const Options& options) {
        return Solver::create([&](auto made) {
            return hornbeam_solver_create_with(executor, matrix, preconditioner_matrix, options, made);
        });
    });
}

}  // namespace hornbeam::python
