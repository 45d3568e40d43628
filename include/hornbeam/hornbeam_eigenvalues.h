/// @file
/// Eigenpairs from C. The rules of hornbeam.h hold, and eigenvalues.hpp explains the options.

#ifndef HORNBEAM_HORNBEAM_EIGENVALUES_H
#define HORNBEAM_HORNBEAM_EIGENVALUES_H

#include "hornbeam/hornbeam.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hornbeam_eigen_method {
    HORNBEAM_EIGEN_AUTOMATIC = 0,
    HORNBEAM_EIGEN_LOBPCG = 1,
    HORNBEAM_EIGEN_LANCZOS = 2
} hornbeam_eigen_method;

/// A zero stands for the default.
typedef struct hornbeam_eigen_options {
    hornbeam_eigen_method method;
    int has_near;  ///< Whether the eigenvalues nearest to `near` are wanted, and not the lowest.
    double near;
    double tolerance;
    int64_t max_iterations;
    double time_limit;
    /// LOBPCG takes the `preconditioner` of these options, or from "auto" also the hints.
    const hornbeam_options* preconditioner;
} hornbeam_eigen_options;

typedef struct hornbeam_eigenvalue {
    double value;
    double relative_residual;
    int converged;
} hornbeam_eigenvalue;

typedef struct hornbeam_eigen_result {
    const char* status;            ///< "converged", "max_iterations", and so on. It stays valid.
    hornbeam_eigen_method method;  ///< The one that ran last.
    int is_confirmed;              ///< Whether the inertia of factors shows that none was missed.
    int64_t iterations;
    double seconds;
} hornbeam_eigen_result;

/// Finds as many eigenpairs of K x = λ M x as `vectors` has columns, and `values` has room for as many.
/// `mass`, `options` and `result` may be NULL. After HORNBEAM_NOT_CONVERGED, all outputs are written too. It
/// is collective for distributed matrices.
hornbeam_status hornbeam_eigenpairs(const hornbeam_executor* executor, const hornbeam_matrix* stiffness,
                                    const hornbeam_matrix* mass, const hornbeam_eigen_options* options,
                                    hornbeam_eigenvalue* values, hornbeam_array vectors,
                                    hornbeam_eigen_result* result);

#ifdef __cplusplus
}
#endif

#endif
