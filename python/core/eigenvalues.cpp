#include <hornbeam/hornbeam_eigenvalues.h>

#include <vector>

#include "python/core/core.hpp"

namespace hornbeam::python {
namespace {

/// Returns a tuple for each pair, and then the fields of an EigenResult.
nb::tuple eigenpairs(const Executor& executor, const Matrix& stiffness, const Matrix* mass,
                     const Array& vectors, int method, std::optional<double> near, double tolerance,
                     std::int64_t max_iterations, double time_limit, const Options& preconditioner) {
    const hornbeam_eigen_options options{static_cast<hornbeam_eigen_method>(method),
                                         near ? 1 : 0,
                                         near.value_or(0),
                                         tolerance,
                                         max_iterations,
                                         time_limit,
                                         preconditioner};
    std::vector<hornbeam_eigenvalue> values(vectors.described.columns + 1);
    hornbeam_eigen_result result{};
    run([&] {
        return hornbeam_eigenpairs(executor, stiffness, mass == nullptr ? nullptr : mass->pointer.get(),
                                   &options, values.data(), vectors.described, &result);
    });
    const nb::str message(hornbeam_last_error());
    nb::list pairs;
    for (std::int64_t k = 0; k < vectors.described.columns; ++k)
        pairs.append(nb::make_tuple(values[k].value, values[k].relative_residual, values[k].converged != 0));
    return nb::make_tuple(pairs, static_cast<int>(result.method), result.status, result.is_confirmed != 0,
                          result.iterations, message, result.seconds);
}

}  // namespace

void bind_eigenvalues(nb::module_& module) {
    module.def("eigenpairs", eigenpairs, "executor"_a, "stiffness"_a, "mass"_a.none(), "vectors"_a,
               "method"_a, "near"_a.none(), "tolerance"_a, "max_iterations"_a, "time_limit"_a,
               "preconditioner"_a);
}

}  // namespace hornbeam::python
