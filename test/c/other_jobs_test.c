// Eigenpairs, batches and the view of a finite-volume code.

#include <hornbeam/hornbeam_batch.h>
#include <hornbeam/hornbeam_eigenvalues.h>
#include <math.h>

#include "test/c/check.h"

static hornbeam_array rows_of(const hornbeam_executor* host, double* data, int64_t rows, int64_t columns) {
    return (hornbeam_array){host, data, HORNBEAM_DOUBLE, 0, rows, columns, columns, 1};
}

static void test_eigenpairs(const hornbeam_executor* executor) {
    const hornbeam_executor* host = hornbeam_executor_master(executor);
    const int owners[] = {1, 2};
    const int neighbours[] = {2, 3};
    const double diagonal[] = {2, 2, 2};
    const double beside[] = {-1, -1};
    double vectors[3][2];
    hornbeam_matrix* path = NULL;
    SUCCEEDS(hornbeam_ldu_view(HORNBEAM_ARRAY(host, owners, 2), HORNBEAM_ARRAY(host, neighbours, 2),
                               HORNBEAM_ARRAY(host, diagonal, 3), HORNBEAM_ARRAY(host, beside, 2),
                               HORNBEAM_ARRAY(host, beside, 2), 1, &path));
    hornbeam_eigenvalue values[2];
    hornbeam_eigen_result result;
    SUCCEEDS(
        hornbeam_eigenpairs(executor, path, NULL, NULL, values, rows_of(host, vectors[0], 3, 2), &result));
    CHECK(fabs(values[0].value - (2 - sqrt(2))) < 1e-12 && fabs(fabs(vectors[1][0]) - sqrt(0.5)) < 1e-8);
    CHECK(values[1].converged && strcmp(result.status, "converged") == 0);

    hornbeam_eigen_options options = {.has_near = 1, .near = 3};
    SUCCEEDS(
        hornbeam_eigenpairs(executor, path, NULL, &options, values, rows_of(host, vectors[0], 3, 1), NULL));
    CHECK(fabs(values[0].value - (2 + sqrt(2))) < 1e-12);
    options.method = HORNBEAM_EIGEN_LOBPCG;
    FAILS(hornbeam_eigenpairs(executor, path, NULL, &options, values, rows_of(host, vectors[0], 3, 1), NULL),
          HORNBEAM_INVALID_INPUT, "lanczos");
    hornbeam_matrix_destroy(path);
}

static void test_batches(const hornbeam_executor* executor) {
    const hornbeam_executor* host = hornbeam_executor_master(executor);
    const int row_ptrs[] = {0, 2, 3};
    const int col_idxs[] = {0, 1, 1};
    double values[] = {2, 1, 4, 1, 1, 0};
    double b[] = {4, 8, 1, 1};
    double x[4];
    hornbeam_batch_solver* solver = NULL;
    hornbeam_batch_result result;
    SUCCEEDS(hornbeam_batch_solver_create(executor, HORNBEAM_DOUBLE, HORNBEAM_ARRAY(host, row_ptrs, 3),
                                          HORNBEAM_ARRAY(host, col_idxs, 3), 0, NULL, &solver));
    FAILS(hornbeam_batch_solver_result(solver, &result), HORNBEAM_INVALID_INPUT, "no result");
    FAILS(hornbeam_batch_solve(solver, rows_of(host, values, 2, 3), rows_of(host, b, 2, 2),
                               rows_of(host, x, 2, 2)),
          HORNBEAM_NOT_CONVERGED, "1 of 2");
    SUCCEEDS(hornbeam_batch_solver_result(solver, &result));
    CHECK(x[0] == 1 && x[1] == 2 && result.statuses[0] == 0 && result.failures == 1);
    CHECK(strcmp(hornbeam_batch_status_name(result.statuses[1]), "breakdown") == 0);

    SUCCEEDS(hornbeam_batch_factor(solver, rows_of(host, values, 1, 3)));
    SUCCEEDS(hornbeam_batch_solve_factored(solver, rows_of(host, b + 2, 1, 2), rows_of(host, x, 1, 2)));
    CHECK(x[0] == 0.375 && x[1] == 0.25);
    hornbeam_batch_solver_destroy(solver);
}

int main(int argc, char** argv) {
    hornbeam_executor* executor = NULL;
    SUCCEEDS(hornbeam_executor_create(argc > 1 ? argv[1] : "auto", NULL, &executor));
    test_eigenpairs(executor);
    test_batches(executor);
    hornbeam_executor_destroy(executor);
    return EXIT_SUCCESS;
}
