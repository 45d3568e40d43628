#include "python/core/core.hpp"

namespace hornbeam::python {
namespace {

std::optional<std::uintptr_t> adopt_stream(nb::handle stream) {
    if (stream.is_none()) return {};
    for (const char* name : {"ptr", "cuda_stream"}) {
        if (!nb::hasattr(stream, name)) continue;
        // Leak the stream: it must outlive every object on the executor, and Python frees objects in any
        // order.
        stream.inc_ref();
        return nb::cast<std::uintptr_t>(stream.attr(name));
    }
    PyErr_SetString(nb::module_::import_("hornbeam._errors").attr("WrongType").ptr(),
                    "stream must be a Stream of CuPy or PyTorch; wrap an address in their ExternalStream");
    throw nb::python_error();
}

void bind_executors(nb::module_& module) {
    module.def("adopt_stream", adopt_stream, "stream"_a.none());
    const auto make = [](Executor* self, const char* name, std::optional<std::uintptr_t> stream, int threads,
                         std::optional<std::int64_t> memory_limit) {
        const hornbeam_executor_options options = executor_options(stream, threads, memory_limit);
        new (self) Executor(
            Executor::create([&](auto made) { return hornbeam_executor_create(name, &options, made); }));
    };
    nb::class_<Executor>(module, "Executor")
        .def("__init__", make, "name"_a, "stream"_a.none(), "threads"_a, "memory_limit"_a.none())
        .def_prop_ro("description", [](const Executor& self) { return hornbeam_executor_description(self); })
        .def_prop_ro("is_host", [](const Executor& self) { return hornbeam_executor_master(self) == self; })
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
        .def("repays_gpu",
             [](const Executor& self, std::int64_t rows, std::int64_t entries) {
                 int repays = 0;
                 check(hornbeam_repays_gpu(self, rows, entries, &repays));
                 return repays != 0;
             })
        .def("release_memory",
             [](const Executor& self) { run([&] { return hornbeam_executor_release_memory(self); }); })
        .def("synchronize",
             [](const Executor& self) { run([&] { return hornbeam_executor_synchronize(self); }); });
}

}  // namespace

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
    bind_assembly(module);
    bind_batches(module);
    bind_eigenvalues(module);
}
