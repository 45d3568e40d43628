#include "python/core/core.hpp"

#include <cstring>
#include <utility>

namespace hornbeam::python {
namespace {

thread_local std::exception_ptr raised_in_callback;
/// A callback may call the library again.
thread_local int signal_watches = 0;

int check_signals(void* /*context*/) {
    return in_python([] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
}

}  // namespace

SignalWatch::SignalWatch() {
    if (signal_watches++ == 0) hornbeam_set_interrupt_check(check_signals, nullptr);
}

SignalWatch::~SignalWatch() {
    if (--signal_watches == 0) hornbeam_set_interrupt_check(nullptr, nullptr);
}

hornbeam_executor_options executor_options(std::optional<std::uintptr_t> stream, int threads,
                                           std::optional<std::int64_t> memory_limit) {
    return {stream ? 1 : 0, reinterpret_cast<void*>(stream.value_or(0)), threads, memory_limit.value_or(0)};
}

void keep_for_check(std::exception_ptr raised) { raised_in_callback = std::move(raised); }

void check(hornbeam_status status) {
    if (raised_in_callback) std::rethrow_exception(std::exchange(raised_in_callback, nullptr));
    if (status == HORNBEAM_SUCCESS || status == HORNBEAM_NOT_CONVERGED) return;
    const nb::bytes cause(hornbeam_last_error(), std::strlen(hornbeam_last_error()));
    nb::module_::import_("hornbeam._errors").attr("raise_for")(static_cast<int>(status), cause);
}

}  // namespace hornbeam::python
