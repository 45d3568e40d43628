#include "python/core/core.hpp"

namespace hornbeam::python {
namespace {

using Assembler = Handle<hornbeam_assembler, hornbeam_assembler_destroy>;

Assembler element_assembler(const Executor& executor, std::int64_t nodes, const Array& connectivity,
                            std::int64_t nodes_per_element, std::int64_t block_size) {
    const hornbeam_element_options options{nodes_per_element, nullptr, 0, block_size, 0};
    return Assembler::create([&](auto made) {
        return hornbeam_element_assembler_create(executor, nodes, connectivity.described, &options, made);
    });
}

Assembler triplet_assembler(const Executor& executor, std::int64_t rows, std::int64_t columns,
                            const Array& row_idxs, const Array& col_idxs) {
    return Assembler::create([&](auto made) {
        return hornbeam_triplet_assembler_create(executor, rows, columns, row_idxs.described,
                                                 col_idxs.described, 0, made);
    });
}

/// A matrix of zeros, and its three arrays, which are valid as long as it is.
nb::tuple new_matrix(const Assembler& assembler, const char* dtype) {
    const hornbeam_type type = type_named(dtype);
    const Matrix matrix =
        Matrix::create([&](auto made) { return hornbeam_assembler_matrix(assembler, type, made); });
    Array row_ptrs{};
    Array col_idxs{};
    Array values{};
    check(hornbeam_matrix_arrays(matrix, &row_ptrs.described, &col_idxs.described, &values.described));
    return nb::make_tuple(matrix, row_ptrs, col_idxs, values);
}

}  // namespace

void bind_assembly(nb::module_& module) {
    nb::class_<Assembler>(module, "Assembler")
        .def("new_matrix", new_matrix)
        .def("assemble_matrix",
             [](const Assembler& self, const Array& values, const Matrix& matrix) {
                 run([&] { return hornbeam_assemble_matrix(self, values.described, matrix); });
             })
        .def("assemble_vector", [](const Assembler& self, const Array& values, const Array& vector) {
            run([&] { return hornbeam_assemble_vector(self, values.described, vector.described); });
        });
    module.def("element_assembler", element_assembler);
    module.def("triplet_assembler", triplet_assembler);
}

}  // namespace hornbeam::python
