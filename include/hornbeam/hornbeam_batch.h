/// @file
/// Batches of small systems from C. The rules of hornbeam.h hold, and batch.hpp explains the options.

#ifndef HORNBEAM_HORNBEAM_BATCH_H
#define HORNBEAM_HORNBEAM_BATCH_H

#include "hornbeam/hornbeam.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hornbeam_batch_method {
    HORNBEAM_BATCH_AUTOMATIC = 0,
    HORNBEAM_BATCH_LU = 1,
    HORNBEAM_BATCH_CG = 2,
    HORNBEAM_BATCH_BICGSTAB = 3,
    HORNBEAM_BATCH_GMRES = 4
} hornbeam_batch_method;

typedef enum hornbeam_batch_preconditioner {
    HORNBEAM_BATCH_JACOBI = 0,
    HORNBEAM_BATCH_ILU = 1,
    HORNBEAM_BATCH_NONE = 2
} hornbeam_batch_preconditioner;

/// A zero stands for the default.
typedef struct hornbeam_batch_options {
    hornbeam_batch_method method;
    hornbeam_batch_preconditioner preconditioner;
    double tolerance;
    int64_t max_iterations;
    int64_t restart;
} hornbeam_batch_options;

typedef struct hornbeam_batch_solver hornbeam_batch_solver;

/// Analyses a square pattern, whose arrays are not needed afterwards. `options` may be NULL.
hornbeam_status hornbeam_batch_solver_create(const hornbeam_executor* executor, hornbeam_type type,
                                             hornbeam_array row_ptrs, hornbeam_array col_idxs, int base,
                                             const hornbeam_batch_options* options,
                                             hornbeam_batch_solver** solver);
void hornbeam_batch_solver_destroy(hornbeam_batch_solver* solver);

/// Each array has a row for each system. It returns HORNBEAM_NOT_CONVERGED if any system has not converged.
hornbeam_status hornbeam_batch_solve(hornbeam_batch_solver* solver, hornbeam_array values, hornbeam_array b,
                                     hornbeam_array x);

/// The first keeps a copy of the values, with their factors, for any number of calls of the second.
hornbeam_status hornbeam_batch_factor(hornbeam_batch_solver* solver, hornbeam_array values);
hornbeam_status hornbeam_batch_solve_factored(hornbeam_batch_solver* solver, hornbeam_array b,
                                              hornbeam_array x);

/// The outcome of a batch. Its three arrays have an element for each system. They belong to the solver, and
/// are valid until its next solve.
typedef struct hornbeam_batch_result {
    int64_t systems;
    const int32_t* statuses;  ///< 0 for a system that has converged.
    const float* relative_residuals;
    const int32_t* iterations;
    int64_t failures;
    int64_t retried;
    int is_direct;
    double seconds;
    int64_t transferred_bytes;
} hornbeam_batch_result;

hornbeam_status hornbeam_batch_solver_result(hornbeam_batch_solver* solver, hornbeam_batch_result* result);

/// For one of a result's `statuses`: "converged", "breakdown", and so on. It is "" for any other number.
const char* hornbeam_batch_status_name(int32_t status);

#ifdef __cplusplus
}
#endif

#endif
