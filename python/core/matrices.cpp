#include "python/core/core.hpp"

namespace hornbeam::python {
namespace {

Matrix view(int format, std::int64_t rows, std::int64_t columns, const Array& outer, const Array& inner,
            const Array& values, std::int64_t block_size) {
    const hornbeam_view_options options{static_cast<hornbeam_format>(format), 0, HORNBEAM_GENERAL, block_size,
                                        0};
    return Matrix::create([&](auto made) {
        return hornbeam_sparse_view(rows, columns, outer.described, inner.described, values.described,
                                    &options, made);
    });
}

template <bool Adjoint>
int call_product(void* product, const hornbeam_array* x, const hornbeam_array* y) {
    return in_python([&] { nb::handle(static_cast<PyObject*>(product))(Array{*x}, Array{*y}, Adjoint); });
}

Matrix from_callback(const Executor& executor, bool on_host, const char* dtype, std::int64_t rows,
                     std::int64_t columns, nb::handle product, bool has_adjoint) {
    const hornbeam_callbacks callbacks{
        call_product<false>, product.ptr(), has_adjoint ? call_product<true> : nullptr, nullptr, 0, 0};
    const hornbeam_type type = type_named(dtype);
    return Matrix::create([&](auto made) {
        return hornbeam_operator_create(on_host ? hornbeam_executor_master(executor) : executor, type, rows,
                                        columns, &callbacks, made);
    });
}

}  // namespace

void bind_matrices(nb::module_& module) {
    nb::class_<Matrix>(module, "Matrix")
        .def("apply",
             [](const Matrix& self, const Array& x, const Array& y, bool adjoint) {
                 run([&] {
                     return (adjoint ? hornbeam_apply_adjoint : hornbeam_apply)(self, x.described,
                                                                                y.described);
                 });
             })
        .def("values_gradient",
             [](const Matrix& self, const Array& x, const Array& b_gradient, const Array& gradient) {
                 run([&] {
                     return hornbeam_values_gradient(self, x.described, b_gradient.described,
                                                     gradient.described);
                 });
             })
        .def("refresh",
             [](const Matrix& self) { run([&] { return hornbeam_preconditioner_refresh(self); }); });
    module.def("view", view);
    module.def("from_callback", from_callback);
    module.def(
        "make_preconditioner", [](const Executor& executor, const Matrix& matrix, const Options& options) {
            return Matrix::create(
                [&](auto made) { return hornbeam_preconditioner_create(executor, matrix, options, made); });
        });
}

}  // namespace hornbeam::python
