// Fills the dataclasses of hornbeam._results. Their own __init__ would take longer than a small solve.

#include "python/core/core.hpp"

namespace hornbeam::python {
namespace {

/// A dataclass, with the names of its fields in their order.
struct Record {
    explicit Record(const char* name)
        : type(nb::object(nb::module_::import_("hornbeam._results").attr(name)).release()),
          fields(nb::object(type.attr("__match_args__")).release()) {}

    template <class... Values>
    [[nodiscard]] nb::object make(const Values&... values) const {
        auto made = nb::steal(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0));
        if (!made) throw nb::python_error();
        Py_ssize_t place = 0;
        const auto set = [&](const nb::object& value) {
            if (PyObject_GenericSetAttr(made.ptr(), PyTuple_GetItem(fields.ptr(), place++), value.ptr()) != 0)
                throw nb::python_error();
        };
        (set(nb::cast(values)), ...);
        return made;
    }

    // Never released, since a static object may outlive the interpreter.
    nb::handle type;
    nb::handle fields;
};

std::optional<Record> column_record;
std::optional<Record> whole_record;

template <class... More>
nb::object outcome_of(const Record& record, const Solver& solver, std::int64_t column,
                      const hornbeam_result& r, const More&... more) {
    double nullspace_share = 0;
    check(hornbeam_solver_nullspace_share(solver, column, &nullspace_share));
    return record.make(r.status, r.iterations, r.initial_residual, r.final_residual, r.relative_residual,
                       r.message, r.warning,
                       r.condition_estimate > 0 ? std::optional(r.condition_estimate) : std::nullopt,
                       nullspace_share, more...);
}

}  // namespace

nb::object last_result(const Solver& solver, std::int64_t columns) {
    if (!whole_record) {
        column_record = Record("ColumnResult");
        whole_record = Record("Result");
    }
    hornbeam_result r{};
    nb::list each;
    for (std::int64_t column = 0; column < columns; ++column) {
        check(hornbeam_solver_result(solver, column, &r));
        each.append(outcome_of(*column_record, solver, column, r));
    }
    check(hornbeam_solver_result(solver, -1, &r));
    return outcome_of(*whole_record, solver, -1, r, r.seconds, r.setup_seconds, r.transferred_bytes,
                      r.transfer_seconds, r.value_check_seconds, nb::tuple(each));
}

}  // namespace hornbeam::python
