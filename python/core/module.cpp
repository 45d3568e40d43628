#include <cstring>
#include <utility>

#include "python/core/core.hpp"

namespace hornbeam::python {
namespace {

thread_local std::exception_ptr raised_in_callback;

void* adopt_stream(nb::handle stream) {
    for (const char* name : {"ptr", "cuda_stream"}) {
        if (!nb::hasattr(stream, name)) continue;
        // It must outlive all that is made on the executor, and Python frees objects in any order.
        stream.inc_ref();
        return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(stream.attr(name)));
    }
    PyErr_SetString(nb::module_::import_("hornbeam._errors").attr("WrongType").ptr(),
                    "stream must be a Stream of CuPy or PyTorch; wrap an address in their ExternalStream");
    throw nb::python_error();
}

void bind_executors(nb::module_& module) {
    const auto make = [](Executor* self, const char* name, nb::handle stream, int threads,
                         std::optional<std::int64_t> memory_limit) {
        const bool has_stream = !stream.is_none();
        const hornbeam_executor_options options{has_stream ? 1 : 0,
                                                has_stream ? adopt_stream(stream) : nullptr, threads,
                                                memory_limit.value_or(0)};
        new (self) Executor(
            Executor::create([&](auto made) { return hornbeam_executor_create(name, &options, made); }));
    };
    nb::class_<Executor>(module, "Executor",
                         "Where work runs: 'auto', 'reference', 'omp', 'cuda' or 'cuda:N'.")
        .def("__init__", make, "name"_a = "auto", nb::kw_only(), "stream"_a = nb::none(), "threads"_a = 0,
             "memory_limit"_a = nb::none())
        .def("__repr__",
             [](const Executor& self) {
                 return nb::str("<Executor {}>").format(hornbeam_executor_description(self));
             })
        .def_prop_ro("description", [](const Executor& self) { return hornbeam_executor_description(self); })
        .def_prop_ro("device",
                     [](const Executor& self) {
                         const int device = hornbeam_executor_device(self);
                         return device < 0 ? std::nullopt : std::optional(device);
                     })
        .def_prop_ro("stream",
                     [](const Executor& self) {
                         return reinterpret_cast<std::uintptr_t>(hornbeam_executor_stream(self));
                     })
        .def_prop_ro("memory_in_use",
                     [](const Executor& self) { return hornbeam_executor_memory_in_use(self); })
        .def("synchronize",
             [](const Executor& self) { run([&] { return hornbeam_executor_synchronize(self); }); });
}

}  // namespace

void keep_for_check(std::exception_ptr raised) { raised_in_callback = std::move(raised); }

void check(hornbeam_status status) {
    if (raised_in_callback) std::rethrow_exception(std::exchange(raised_in_callback, nullptr));
    if (status == HORNBEAM_SUCCESS || status == HORNBEAM_NOT_CONVERGED) return;
    const nb::bytes cause(hornbeam_last_error(), std::strlen(hornbeam_last_error()));
    nb::module_::import_("hornbeam._errors").attr("raise_for")(static_cast<int>(status), cause);
}

}  // namespace hornbeam::python

NB_MODULE(_core, module) {
    using namespace hornbeam::python;
    // A solver that is still alive at exit is no fault.
    nb::set_leak_warnings(false);
    module.attr("version") = hornbeam_version();
    bind_executors(module);
    bind_arrays(module);
    bind_matrices(module);
    bind_solvers(module);
}
