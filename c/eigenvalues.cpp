#include "hornbeam/eigenvalues.hpp"

#include "c/arrays.hpp"
#include "c/together.hpp"
#include "hornbeam/hornbeam_eigenvalues.h"

namespace hornbeam::c {
namespace {

EigenOptions eigen_options(const hornbeam_eigen_options& set, Index count) {
    EigenOptions options{.count = count,
                         .near = set.has_near != 0 ? std::optional(set.near) : std::nullopt,
                         .method = static_cast<EigenMethod>(set.method),
                         .tolerance = unless_zero(set.tolerance),
                         .time_limit = unless_zero(set.time_limit)};
    if (set.max_iterations != 0) options.max_iterations = set.max_iterations;
    if (set.preconditioner == nullptr) return options;
    const SolverOptions& holder = set.preconditioner->options;
    const Auto* hints = holder.get_if<Auto>();
    options.preconditioner = hints != nullptr ? Preconditioner(*hints) : holder.preconditioner();
    return options;
}

}  // namespace
}  // namespace hornbeam::c

using namespace hornbeam;
using namespace hornbeam::c;

hornbeam_status hornbeam_eigenpairs(const hornbeam_executor* executor, const hornbeam_matrix* stiffness,
                                    const hornbeam_matrix* mass, const hornbeam_eigen_options* options,
                                    hornbeam_eigenvalue* values, hornbeam_array vectors,
                                    hornbeam_eigen_result* result) {
    EigenResult found;
    const auto find = [&]<Value V>(const LinOp<V>& k) {
        found = together(k, [&] {
            require(values, "the place for the eigenvalues");
            const Dense<V> block = vectors_of<V>(vectors, "the block of vectors");
            return make_eigensolver(given(executor, "the executor").exec, k,
                                    mass == nullptr ? std::nullopt : std::optional(operator_of<V>(mass, "M")),
                                    eigen_options(options == nullptr ? hornbeam_eigen_options{} : *options,
                                                  block.columns()))
                .solve(block);
        });
    };
    const hornbeam_status status = guarded([&] { std::visit(find, given(stiffness, "K").op); });
    if (status != HORNBEAM_SUCCESS) return status;
    for (const Eigenvalue& pair : found.eigenvalues)
        *values++ = {pair.value, pair.relative_residual, pair.converged ? 1 : 0};
    if (result != nullptr) {
        *result = {to_string(found.status).data(), static_cast<hornbeam_eigen_method>(found.method),
                   found.is_confirmed ? 1 : 0, found.iterations, found.seconds};
    }
    return found.converged() ? status : fail(HORNBEAM_NOT_CONVERGED, found.message.c_str());
}
