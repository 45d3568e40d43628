#include "hornbeam/assembly.hpp"

#include <fmt/core.h>

#include "c/arrays.hpp"
#include "hornbeam/combine.hpp"

struct hornbeam_assembler {
    hornbeam::Assembler assembler;
};

struct hornbeam_dirichlet {
    hornbeam::c::Any<hornbeam::Dirichlet> typed;
};

namespace hornbeam::c {
namespace {

const Assembler& assembler_in(const hornbeam_assembler* handle) {
    return given(handle, "the assembler").assembler;
}

template <Value V>
Term<V> term_of(V factor, const hornbeam_matrix* matrix) {
    const Any<Csr>& any = csr_of(matrix, "a term");
    if (const auto* real = std::get_if<Csr<Real<V>>>(&any)) return {factor, *real};
    static_cast<void>(operator_of<V>(matrix, "a term"));
    return {factor, std::get<Csr<V>>(any)};
}

}  // namespace
}  // namespace hornbeam::c

using namespace hornbeam;
using namespace hornbeam::c;

hornbeam_status hornbeam_element_assembler_create(const hornbeam_executor* executor, int64_t nodes,
                                                  hornbeam_array connectivity,
                                                  const hornbeam_element_options* options,
                                                  hornbeam_assembler** assembler) {
    return create(assembler, [&] {
        const Executor& exec = given(executor, "the executor").exec;
        const hornbeam_element_options& set = given(options, "the elements' options");
        const IndexArray list = indices_of(connectivity, "the connectivity");
        const ElementOptions converted{set.base, set.block_size == 0 ? 1 : set.block_size,
                                       set.column_major != 0 ? Order::column_major : Order::row_major};
        if (set.offsets == nullptr)
            return element_assembler(exec, nodes, list, set.nodes_per_element, converted);
        if (set.nodes_per_element != 0) throw InvalidInput("set nodes_per_element or offsets, but not both");
        return element_assembler(exec, nodes, list, indices_of(*set.offsets, "the array of offsets"),
                                 converted);
    });
}

hornbeam_status hornbeam_triplet_assembler_create(const hornbeam_executor* executor, int64_t rows,
                                                  int64_t columns, hornbeam_array row_idxs,
                                                  hornbeam_array col_idxs, int base,
                                                  hornbeam_assembler** assembler) {
    return create(assembler, [&] {
        return triplet_assembler(given(executor, "the executor").exec, {rows, columns},
                                 indices_of(row_idxs, "the array of rows"),
                                 indices_of(col_idxs, "the array of columns"), {base});
    });
}

void hornbeam_assembler_destroy(hornbeam_assembler* assembler) { delete assembler; }

hornbeam_status hornbeam_assembler_matrix(const hornbeam_assembler* assembler, hornbeam_type type,
                                          hornbeam_matrix** matrix) {
    return create(matrix, [&] {
        return with_value_type(type, "the type", [&]<Value V>() {
            return hornbeam_matrix(assembler_in(assembler).make_matrix<V>());
        });
    });
}

hornbeam_status hornbeam_assemble_matrix(const hornbeam_assembler* assembler, hornbeam_array values,
                                         const hornbeam_matrix* matrix) {
    return guarded([&] {
        std::visit(
            [&]<Value V>(const Csr<V>& csr) {
                assembler_in(assembler).assemble(values_of<V>(values, "the array of values"), csr);
            },
            csr_of(matrix, "the matrix"));
    });
}

hornbeam_status hornbeam_assemble_vector(const hornbeam_assembler* assembler, hornbeam_array values,
                                         hornbeam_array vector) {
    return guarded([&] {
        with_value_type(vector.type, "the vector", [&]<Value V>() {
            assembler_in(assembler).assemble(vectors_of<V>(values, "the array of values"),
                                             vectors_of<V>(vector, "the vector"));
        });
    });
}

hornbeam_status hornbeam_combine(const hornbeam_matrix* target, int64_t count, hornbeam_matrix* const* terms,
                                 hornbeam_array factors) {
    return guarded([&] {
        if (count < 0 || (factors.rows != count && factors.rows - 1 != count)) {
            throw InvalidInput(
                fmt::format("there are {} terms, which need as many factors or one more, but there are {}",
                            count, factors.rows));
        }
        if (count > 0) require(terms, "the array of terms");
        std::visit(
            [&]<Value V>(const Csr<V>& csr) {
                const std::vector<V> numbers = values_of<V>(factors, "the array of factors").to_vector();
                std::vector<Term<V>> sum;
                sum.reserve(count);
                for (Index k = 0; k < count; ++k) sum.push_back(term_of(numbers[k], terms[k]));
                combine(csr, sum, factors.rows > count ? numbers.back() : V{0});
            },
            csr_of(target, "the target"));
    });
}

hornbeam_status hornbeam_dirichlet_create(const hornbeam_matrix* matrix, hornbeam_array unknowns, int base,
                                          hornbeam_dirichlet** dirichlet) {
    return create(dirichlet, [&] {
        return std::visit(
            [&]<Value V>(const Csr<V>& csr) -> Any<Dirichlet> {
                return Dirichlet<V>(csr, indices_of(unknowns, "the array of unknowns"), {base});
            },
            csr_of(matrix, "the matrix"));
    });
}

hornbeam_status hornbeam_dirichlet_eliminate(const hornbeam_dirichlet* dirichlet) {
    return guarded([&] {
        std::visit([](const auto& typed) { typed.eliminate(); },
                   given(dirichlet, "the conditions' handle").typed);
    });
}

hornbeam_status hornbeam_dirichlet_apply(const hornbeam_dirichlet* dirichlet, hornbeam_array values,
                                         hornbeam_array b) {
    return guarded([&] {
        std::visit(
            [&]<Value V>(const Dirichlet<V>& typed) {
                typed.apply(vectors_of<V>(values, "the array of values"), vectors_of<V>(b, "b"));
            },
            given(dirichlet, "the conditions' handle").typed);
    });
}

void hornbeam_dirichlet_destroy(hornbeam_dirichlet* dirichlet) { delete dirichlet; }
