#include <fmt/core.h>

#include "c/matrix_values.hpp"
#include "c/together.hpp"
#include "hornbeam/matrix_market.hpp"
#include "hornbeam/sparse_view.hpp"

namespace hornbeam::c {
namespace {

detail::SparseArrays sparse_arrays(Size size, const hornbeam_array& outer, const hornbeam_array& inner,
                                   const hornbeam_view_options& options) {
    using detail::SparseFormat;
    constexpr std::array formats{SparseFormat::csr, SparseFormat::csc, SparseFormat::coo, SparseFormat::bsr};
    constexpr std::array symmetries{Symmetry::general, Symmetry::symmetric, Symmetry::hermitian};
    const auto format = static_cast<unsigned>(options.format);
    const auto symmetry = static_cast<unsigned>(options.symmetry);
    if (format >= formats.size() || symmetry >= symmetries.size())
        throw InvalidInput(fmt::format("the format {} or the symmetry {} is unknown", format, symmetry));
    return {formats.at(format),
            size,
            indices_of(outer, options.format == HORNBEAM_COO ? "the array of rows" : "the array of pointers"),
            indices_of(inner, options.format == HORNBEAM_CSC ? "the array of rows" : "the array of columns"),
            {options.base, symmetries.at(symmetry),
             options.column_major != 0 ? BlockOrder::column_major : BlockOrder::row_major},
            options.format == HORNBEAM_BSR ? options.block_size : 1};
}

template <Value V>
hornbeam_matrix view_of(const detail::SparseArrays& arrays, const Array<V>& values) {
    if (arrays.format == detail::SparseFormat::csr && arrays.options.symmetry == Symmetry::general)
        return hornbeam_matrix(
            Csr<V>(arrays.size, arrays.outer, arrays.inner, values, {arrays.options.base}));
    if (arrays.outer.executor() != values.executor() || arrays.inner.executor() != values.executor())
        throw WrongMemory("the three arrays of a matrix must name one executor");
    return hornbeam_matrix(detail::sparse_view(arrays, values));
}

template <Value V>
hornbeam_matrix copy_of(detail::SparseArrays arrays, const Array<V>& own) {
    for (IndexArray* indices : {&arrays.outer, &arrays.inner})
        *indices = {indices->storage().clone(indices->executor()), indices->type()};
    hornbeam_matrix matrix = view_of(arrays, own);
    matrix.set_values =
        values_setter(own, matrix.csr ? std::optional(std::get<Csr<V>>(*matrix.csr)) : std::nullopt);
    return matrix;
}

hornbeam_status create_sparse(Holding holding, Index rows, Index columns, const hornbeam_array& outer,
                              const hornbeam_array& inner, const hornbeam_array& values,
                              const hornbeam_view_options* options, hornbeam_matrix** matrix) {
    return create(matrix, [&] {
        const auto arrays =
            sparse_arrays({rows, columns}, outer, inner, given(options, "the view's options"));
        return with_value_type(values.type, values_name, [&]<Value V>() {
            const Array<V> held = held_values<V>(values, holding);
            return holding == Holding::view ? view_of(arrays, held) : copy_of(arrays, held);
        });
    });
}

template <Value V>
ApplyFunction<V> calling(hornbeam_apply_function function, void* context, const hornbeam_executor& where,
                         const char* name) {
    if (function == nullptr) return {};
    return [=](const Dense<V>& x, Dense<V>& y) {
        const hornbeam_array from = describe(where, x);
        const hornbeam_array to = describe(where, y);
        check_callback(function(context, &from, &to), name);
    };
}

Size size_of(const hornbeam_matrix* matrix) {
    return matrix == nullptr ? Size{} : std::visit([](const auto& op) { return op.size(); }, matrix->op);
}

hornbeam_status apply_either(const hornbeam_matrix* matrix, const hornbeam_array& x, const hornbeam_array& y,
                             bool adjoint) {
    return guarded([&] {
        std::visit(
            [&]<Value V>(const LinOp<V>& op) {
                together(op, [&] {
                    const Dense<V> from = vectors_of<V>(x, "x");
                    const Dense<V> to = vectors_of<V>(y, "y");
                    adjoint ? op.apply_adjoint(from, to) : op.apply(from, to);
                });
            },
            given(matrix, "the matrix").op);
    });
}

}  // namespace
}  // namespace hornbeam::c

using namespace hornbeam;
using namespace hornbeam::c;

hornbeam_status hornbeam_csr_view(int64_t rows, int64_t columns, hornbeam_array row_ptrs,
                                  hornbeam_array col_idxs, hornbeam_array values, int base,
                                  hornbeam_matrix** matrix) {
    hornbeam_view_options options{};
    options.base = base;
    return hornbeam_sparse_view(rows, columns, row_ptrs, col_idxs, values, &options, matrix);
}

hornbeam_status hornbeam_sparse_view(int64_t rows, int64_t columns, hornbeam_array outer,
                                     hornbeam_array inner, hornbeam_array values,
                                     const hornbeam_view_options* options, hornbeam_matrix** matrix) {
    return create_sparse(Holding::view, rows, columns, outer, inner, values, options, matrix);
}

hornbeam_status hornbeam_ldu_view(hornbeam_array owners, hornbeam_array neighbours, hornbeam_array diagonal,
                                  hornbeam_array lower, hornbeam_array upper, int base,
                                  hornbeam_matrix** matrix) {
    return create(matrix, [&] {
        return with_value_type(diagonal.type, "the diagonal", [&]<Value V>() {
            return hornbeam_matrix(detail::ldu_view(
                indices_of(owners, "the array of owners"), indices_of(neighbours, "the array of neighbours"),
                values_of<V>(diagonal, "the diagonal"), values_of<V>(lower, "the lower array"),
                values_of<V>(upper, "the upper array"), base));
        });
    });
}

hornbeam_status hornbeam_csr_copy(int64_t rows, int64_t columns, hornbeam_array row_ptrs,
                                  hornbeam_array col_idxs, hornbeam_array values, int base,
                                  hornbeam_matrix** matrix) {
    hornbeam_view_options options{};
    options.base = base;
    return hornbeam_sparse_copy(rows, columns, row_ptrs, col_idxs, values, &options, matrix);
}

hornbeam_status hornbeam_sparse_copy(int64_t rows, int64_t columns, hornbeam_array outer,
                                     hornbeam_array inner, hornbeam_array values,
                                     const hornbeam_view_options* options, hornbeam_matrix** matrix) {
    return create_sparse(Holding::copy, rows, columns, outer, inner, values, options, matrix);
}

hornbeam_status hornbeam_matrix_set_values(const hornbeam_matrix* matrix, hornbeam_array values) {
    return guarded([&] {
        if (!given(matrix, "the matrix").set_values) {
            throw Unsupported(
                "only a copy, as from hornbeam_csr_copy, takes new values this way; a view "
                "follows the array that it borrows");
        }
        matrix->set_values(values);
    });
}

hornbeam_status hornbeam_matrix_read(const hornbeam_executor* executor, const char* path, hornbeam_type type,
                                     hornbeam_matrix** matrix) {
    return create(matrix, [&] {
        require(path, "the path");
        return with_value_type(type, "the type", [&]<Value V>() {
            return hornbeam_matrix(read_csr<V>(given(executor, "the executor").exec, path));
        });
    });
}

hornbeam_status hornbeam_operator_create(const hornbeam_executor* where, hornbeam_type type, int64_t rows,
                                         int64_t columns, const hornbeam_callbacks* callbacks,
                                         hornbeam_matrix** matrix) {
    return create(matrix, [&] {
        const hornbeam_executor& place = given(where, "the executor");
        const hornbeam_callbacks& calls = given(callbacks, "the struct of callbacks");
        if (calls.apply == nullptr) throw InvalidInput("the callback apply is null");
        return with_value_type(type, "the type", [&]<Value V>() {
            OperatorOptions<V> options{
                .apply_adjoint = calling<V>(calls.apply_adjoint, calls.context, place, "apply_adjoint"),
                .capturable = calls.capturable != 0,
                .linear = calls.varies == 0};
            if (calls.diagonal != nullptr) options.diagonal = vectors_of<V>(*calls.diagonal, "the diagonal");
            return hornbeam_matrix(make_operator<V>(place.exec, {rows, columns},
                                                    calling<V>(calls.apply, calls.context, place, "apply"),
                                                    options));
        });
    });
}

int64_t hornbeam_matrix_rows(const hornbeam_matrix* matrix) { return size_of(matrix).rows; }

int64_t hornbeam_matrix_columns(const hornbeam_matrix* matrix) { return size_of(matrix).columns; }

hornbeam_status hornbeam_matrix_arrays(const hornbeam_matrix* matrix, hornbeam_array* row_ptrs,
                                       hornbeam_array* col_idxs, hornbeam_array* values) {
    return guarded([&] {
        std::visit(
            [&]<Value V>(const Csr<V>& csr) {
                if (row_ptrs != nullptr) *row_ptrs = describe(matrix->where, csr.row_ptrs());
                if (col_idxs != nullptr) *col_idxs = describe(matrix->where, csr.col_idxs());
                if (values != nullptr) *values = describe(matrix->where, Dense<V>(csr.values()));
            },
            csr_of(matrix, "the matrix"));
    });
}

hornbeam_status hornbeam_apply(const hornbeam_matrix* matrix, hornbeam_array x, hornbeam_array y) {
    return apply_either(matrix, x, y, false);
}

hornbeam_status hornbeam_apply_adjoint(const hornbeam_matrix* matrix, hornbeam_array x, hornbeam_array y) {
    return apply_either(matrix, x, y, true);
}

void hornbeam_matrix_destroy(hornbeam_matrix* matrix) { delete matrix; }
