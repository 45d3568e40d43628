#include <fmt/core.h>

#include "c/assembler.hpp"
#include "hornbeam/combine.hpp"

namespace hornbeam::c {
namespace {

struct SerialMatrices {
    template <Value V>
    static hornbeam_matrix to_handle(const Csr<V>& csr) {
        return hornbeam_matrix(csr);
    }
    static const Any<Csr>& from_handle(const hornbeam_matrix* matrix) { return csr_of(matrix, "the matrix"); }
};

hornbeam_assembler serial_assembler(const Assembler& assembler) {
    return handle_of<SerialMatrices>(assembler, [](const std::function<void()>& work) { work(); });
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
        return serial_assembler(assembler_of_elements(executor, nodes, connectivity, options));
    });
}

hornbeam_status hornbeam_triplet_assembler_create(const hornbeam_executor* executor, int64_t rows,
                                                  int64_t columns, hornbeam_array row_idxs,
                                                  hornbeam_array col_idxs, int base,
                                                  hornbeam_assembler** assembler) {
    return create(assembler, [&] {
        return serial_assembler(triplet_assembler(given(executor, "the executor").exec, {rows, columns},
                                                  indices_of(row_idxs, "the array of rows"),
                                                  indices_of(col_idxs, "the array of columns"), {base}));
    });
}

void hornbeam_assembler_destroy(hornbeam_assembler* assembler) { delete assembler; }

hornbeam_status hornbeam_assembler_matrix(const hornbeam_assembler* assembler, hornbeam_type type,
                                          hornbeam_matrix** matrix) {
    return create(
        matrix, [&](const std::function<void()>& work) { given(assembler, "the assembler").together(work); },
        [&] { return assembler->make_matrix(type); });
}

hornbeam_status hornbeam_assemble_matrix(const hornbeam_assembler* assembler, hornbeam_array values,
                                         const hornbeam_matrix* matrix) {
    return guarded([&] {
        given(assembler, "the assembler").together([&] { assembler->assemble_matrix(values, matrix); });
    });
}

hornbeam_status hornbeam_assemble_vector(const hornbeam_assembler* assembler, hornbeam_array values,
                                         hornbeam_array vector) {
    return guarded([&] {
        given(assembler, "the assembler").together([&] { assembler->assemble_vector(values, vector); });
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

hornbeam_status hornbeam_dirichlet_restore(const hornbeam_dirichlet* dirichlet) {
    return guarded([&] {
        std::visit([](const auto& typed) { typed.restore(); },
                   given(dirichlet, "the conditions' handle").typed);
    });
}

hornbeam_status hornbeam_dirichlet_apply(const hornbeam_dirichlet* dirichlet, hornbeam_array values,
                                         hornbeam_array b) {
    return guarded([&] {
        given(dirichlet, "the conditions' handle").together([&] {
            std::visit(
                [&]<Value V>(const Dirichlet<V>& typed) {
                    typed.apply(vectors_of<V>(values, "the array of values"), vectors_of<V>(b, "b"));
                },
                dirichlet->typed);
        });
    });
}

void hornbeam_dirichlet_destroy(hornbeam_dirichlet* dirichlet) { delete dirichlet; }
