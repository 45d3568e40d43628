#pragma once

// hornbeam._core wraps the C interface and adds nothing. The Python modules keep the borrowed objects alive.

#include <hornbeam/hornbeam.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>

#include <exception>
#include <memory>

namespace hornbeam::python {

namespace nb = nanobind;
using namespace nb::literals;

template <class T, void (*Destroy)(T*)>
struct Handle {
    std::shared_ptr<T> pointer;

    /// `make` takes the place for the new handle, and returns a status.
    template <class Make>
    static Handle create(Make make);

    operator T*() const { return pointer.get(); }
};

using Executor = Handle<hornbeam_executor, hornbeam_executor_destroy>;
using Matrix = Handle<hornbeam_matrix, hornbeam_matrix_destroy>;
using Options = Handle<hornbeam_options, hornbeam_options_destroy>;
using Solver = Handle<hornbeam_solver, hornbeam_solver_destroy>;

/// A borrowed array. Without an `owner`, it is valid only during one callback, or as long as the matrix that
/// it is from.
struct Array {
    hornbeam_array described;
    Executor executor{};
    nb::ndarray<nb::ro> owner{};
};

/// The type for a name such as "float64".
hornbeam_type type_named(const char* name);

hornbeam_executor_options executor_options(std::optional<std::uintptr_t> stream, int threads,
                                           std::optional<std::int64_t> memory_limit);

/// Raises what a callback raised, or else the exception for this status.
void check(hornbeam_status status);
void keep_for_check(std::exception_ptr raised);

/// While one lives, Ctrl-C reaches the library's set-ups and solves on this thread.
class SignalWatch {
public:
    SignalWatch();
    SignalWatch(const SignalWatch&) = delete;
    SignalWatch& operator=(const SignalWatch&) = delete;
    ~SignalWatch();
};

/// Calls the library without the GIL.
template <class Call>
void run(Call call) {
    check([&] {
        const nb::gil_scoped_release released;
        const SignalWatch watch;
        return call();
    }());
}

/// Runs `work` for a callback from the library, with the GIL. An exception is kept for check() to raise.
template <class Work>
int in_python(Work work) {
    const nb::gil_scoped_acquire acquired;
    try {
        work();
        return 0;
    } catch (...) {
        keep_for_check(std::current_exception());
        return 1;
    }
}

template <class T, void (*Destroy)(T*)>
template <class Make>
Handle<T, Destroy> Handle<T, Destroy>::create(Make make) {
    T* made = nullptr;
    run([&] { return make(&made); });
    return {{made, Destroy}};
}

/// The Result of the last solve, which had so many columns.
nb::object last_result(const Solver& solver, std::int64_t columns);

void bind_arrays(nb::module_& module);
void bind_assembly(nb::module_& module);
void bind_batches(nb::module_& module);
void bind_eigenvalues(nb::module_& module);
void bind_matrices(nb::module_& module);
void bind_solvers(nb::module_& module);

}  // namespace hornbeam::python
