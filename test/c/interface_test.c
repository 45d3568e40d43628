#include <complex.h>
#include <math.h>

#include "test/c/check.h"

static hornbeam_executor* executor;
static const hornbeam_executor* host;

#define WHOLE(array) HORNBEAM_ARRAY(host, array, sizeof(array) / sizeof *(array))

static const int row_ptrs[] = {0, 2, 5, 7};
static const int col_idxs[] = {0, 1, 0, 1, 2, 1, 2};
static const double values[] = {4, -1, -1, 4, -1, -1, 4};
static const double b[] = {2, 4, 10};

static hornbeam_matrix* tridiagonal(void) {
    hornbeam_matrix* matrix = NULL;
    SUCCEEDS(hornbeam_csr_view(3, 3, WHOLE(row_ptrs), WHOLE(col_idxs), WHOLE(values), 0, &matrix));
    return matrix;
}

/// Takes the matrix over.
static hornbeam_solver* solver_for(hornbeam_matrix* matrix, const char* json) {
    hornbeam_solver* solver = NULL;
    SUCCEEDS(hornbeam_solver_create(executor, matrix, json, &solver));
    hornbeam_matrix_destroy(matrix);
    return solver;
}

/// Whether the solution for b is (1, 2, 3) times `scale`.
static int finds(hornbeam_solver* solver, double scale) {
    double x[3] = {0};
    SUCCEEDS(hornbeam_solve(solver, WHOLE(b), WHOLE(x), NULL));
    return fabs(x[0] - scale) + fabs(x[1] - 2 * scale) + fabs(x[2] - 3 * scale) < 1e-6;
}

static void a_failure_does_not_outlast_its_solve(void) {
    hornbeam_solver* solver = solver_for(tridiagonal(), "\"cg\"");
    hornbeam_result result;
    FAILS(hornbeam_solver_result(solver, -1, &result), HORNBEAM_INVALID_INPUT, "no result");
    double x[3] = {0};
    hornbeam_stop stop = {.tolerance = 1e-10};
    FAILS(hornbeam_solve(solver, WHOLE(b), WHOLE(x), &stop), HORNBEAM_INVALID_INPUT, "hornbeam_default_stop");
    stop = hornbeam_default_stop();
    stop.max_iterations = 1;
    FAILS(hornbeam_solve(solver, WHOLE(b), WHOLE(x), &stop), HORNBEAM_NOT_CONVERGED, "max_iterations");
    SUCCEEDS(hornbeam_solver_result(solver, 0, &result));
    CHECK(strcmp(result.status, "max_iterations") == 0 && fabs(result.relative_residual - 0.2841) < 1e-4);
    CHECK(fabs(x[2] - 3.125) < 1e-12 && *result.message != '\0');

    CHECK(finds(solver, 1));
    SUCCEEDS(hornbeam_solver_result(solver, -1, &result));
    CHECK(strcmp(result.status, "converged") == 0 && *result.message == '\0');
    CHECK((result.transferred_bytes > 0) == (hornbeam_executor_master(executor) != executor));
    hornbeam_solver_destroy(solver);
}

static void copies_own_their_arrays(void) {
    for (hornbeam_format format = HORNBEAM_CSR; format <= HORNBEAM_CSC; ++format) {
        int indices[7];
        double own[7];
        memcpy(indices, col_idxs, sizeof indices);
        memcpy(own, values, sizeof own);
        const hornbeam_view_options options = {.format = format};
        hornbeam_matrix* matrix = NULL;
        SUCCEEDS(hornbeam_sparse_copy(3, 3, WHOLE(row_ptrs), WHOLE(indices), WHOLE(own), &options, &matrix));
        memset(indices, 0, sizeof indices);
        for (int k = 0; k < 7; ++k) own[k] *= 2;
        hornbeam_solver* solver = NULL;
        SUCCEEDS(hornbeam_solver_create(executor, matrix, "\"cg\"", &solver));
        CHECK(finds(solver, 1));
        SUCCEEDS(hornbeam_matrix_set_values(matrix, WHOLE(own)));
        FAILS(hornbeam_matrix_set_values(matrix, WHOLE(indices)), HORNBEAM_INVALID_INPUT, "must be double");
        hornbeam_matrix_destroy(matrix);
        CHECK(finds(solver, 0.5));
        hornbeam_solver_destroy(solver);
    }
}

/// The new values have zeros in all cleared entries, so only the call tells that they are new.
static void new_values_end_an_elimination(void) {
    const int first[] = {0};
    const double held[] = {5}, uncoupled[] = {4, 0, 0, 3, -1, -1, 4};
    double loads[] = {1, 1, 1};
    hornbeam_matrix* matrix = NULL;
    hornbeam_dirichlet* conditions = NULL;
    SUCCEEDS(hornbeam_csr_copy(3, 3, WHOLE(row_ptrs), WHOLE(col_idxs), WHOLE(values), 0, &matrix));
    SUCCEEDS(hornbeam_dirichlet_create(matrix, WHOLE(first), 0, &conditions));
    SUCCEEDS(hornbeam_dirichlet_eliminate(conditions));
    SUCCEEDS(hornbeam_matrix_set_values(matrix, WHOLE(uncoupled)));
    FAILS(hornbeam_dirichlet_apply(conditions, WHOLE(held), WHOLE(loads)), HORNBEAM_INVALID_INPUT,
          "eliminate");
    SUCCEEDS(hornbeam_dirichlet_eliminate(conditions));
    SUCCEEDS(hornbeam_dirichlet_apply(conditions, WHOLE(held), WHOLE(loads)));
    CHECK(loads[0] == 20 && loads[1] == 1);
    hornbeam_dirichlet_destroy(conditions);
    hornbeam_matrix_destroy(matrix);
}

static void other_types_and_formats(void) {
    const size_t rows[] = {1, 2, 2, 3, 3};
    const long long columns[] = {1, 1, 2, 2, 3};
    const float complex lower[] = {4, I, 4, I, 4};
    const hornbeam_view_options options = {.format = HORNBEAM_COO, .base = 1, .symmetry = HORNBEAM_HERMITIAN};
    hornbeam_matrix* matrix = NULL;
    SUCCEEDS(hornbeam_sparse_view(3, 3, WHOLE(rows), WHOLE(columns), WHOLE(lower), &options, &matrix));
    FAILS(hornbeam_matrix_arrays(matrix, NULL, NULL, NULL), HORNBEAM_UNSUPPORTED, "CSR");
    hornbeam_solver* solver = solver_for(matrix, NULL);

    const float complex by_rows[] = {4 - 2 * I, 0, 8 - 2 * I, 0, 12 + 2 * I, 0};
    float complex x[6] = {0};
    SUCCEEDS(hornbeam_solve(solver,
                            (hornbeam_array){host, (void*)by_rows, HORNBEAM_COMPLEX_FLOAT, 1, 3, 2, 2, 1},
                            (hornbeam_array){host, x, HORNBEAM_COMPLEX_FLOAT, 0, 3, 2, 1, 3}, NULL));
    for (int k = 0; k < 6; ++k) CHECK(cabsf(x[k] - (float)(k < 3 ? k + 1 : 0)) < 1e-4F);
    hornbeam_solver_destroy(solver);
}

static void gradients(void) {
    const double skewed[] = {2, 1, 0, 1, 0, 0, 1};
    const double x[] = {1, 2, 3};
    double of_b[3] = {0};
    double of_values[7] = {0};
    hornbeam_matrix* matrix = NULL;
    hornbeam_solver* solver = NULL;
    SUCCEEDS(hornbeam_csr_view(3, 3, WHOLE(row_ptrs), WHOLE(col_idxs), WHOLE(skewed), 0, &matrix));
    SUCCEEDS(hornbeam_solver_create(executor, matrix, NULL, &solver));
    SUCCEEDS(hornbeam_solve_adjoint(solver, WHOLE(b), WHOLE(of_b), NULL));
    SUCCEEDS(hornbeam_values_gradient(matrix, WHOLE(x), WHOLE(of_b), WHOLE(of_values)));
    CHECK(fabs(of_b[0] - 1) + fabs(of_b[1] - 3) + fabs(of_values[4] + 9) + fabs(of_values[5] + 20) < 1e-6);
    hornbeam_solver_destroy(solver);
    hornbeam_matrix_destroy(matrix);
}

static int multiply(void* context, const hornbeam_array* x, const hornbeam_array* y) {
    const double* from = x->data;
    double* to = y->data;
    for (int k = 0; k < 3; ++k) to[k] = 4 * from[k] - (k > 0 ? from[k - 1] : 0) - (k < 2 ? from[k + 1] : 0);
    return *(int*)context;
}

static int ends_at_once(void* context, const hornbeam_iteration* iteration) {
    *(double*)context = iteration->residual_norm;
    return iteration->number == 1;
}

static void callbacks(void) {
    int code = 0;
    hornbeam_matrix* matrix = NULL;
    SUCCEEDS(hornbeam_operator_create(host, HORNBEAM_DOUBLE, 3, 3,
                                      &(hornbeam_callbacks){.apply = multiply, .context = &code}, &matrix));
    hornbeam_solver* solver = NULL;
    FAILS(hornbeam_solver_create(executor, matrix, "\"amg\"", &solver), HORNBEAM_UNSUPPORTED, "");
    solver = solver_for(matrix, "\"cg\"");
    double x[3] = {0};
    code = 42;
    FAILS(hornbeam_solve(solver, WHOLE(b), WHOLE(x), NULL), HORNBEAM_CALLBACK_FAILED, "apply returned 42");
    code = 0;

    double norm = 0;
    hornbeam_stop stop = hornbeam_default_stop();
    stop.context = &norm;
    stop.criterion = ends_at_once;
    FAILS(hornbeam_solve(solver, WHOLE(b), WHOLE(x), &stop), HORNBEAM_NOT_CONVERGED, "stopped");
    CHECK(fabs(norm / sqrt(120) - 0.2841) < 1e-4);
    stop.criterion = NULL;
    stop.monitor = ends_at_once;
    FAILS(hornbeam_solve(solver, WHOLE(b), WHOLE(x), &stop), HORNBEAM_CALLBACK_FAILED, "monitor");
    CHECK(finds(solver, 1));
    hornbeam_solver_destroy(solver);
}

static void assembly_and_new_values(void) {
    const unsigned rows[] = {0, 0, 1, 1, 1, 2, 2, 1, -1U};
    const int columns[] = {0, 1, 0, 1, 2, 1, 2, 1, 0};
    const double parts[] = {3, -1, -1, 1, -1, -1, 3, 2, 99};
    hornbeam_assembler* assembler = NULL;
    hornbeam_matrix* matrix = NULL;
    hornbeam_solver* solver = NULL;
    SUCCEEDS(hornbeam_triplet_assembler_create(executor, 3, 3, WHOLE(rows), WHOLE(columns), 0, &assembler));
    SUCCEEDS(hornbeam_assembler_matrix(assembler, HORNBEAM_DOUBLE, &matrix));
    FAILS(hornbeam_solver_create(executor, matrix, "{\"method\": \"cg\", \"preconditioner\": \"jacobi\"}",
                                 &solver),
          HORNBEAM_SETUP_FAILED, "row 0");
    SUCCEEDS(hornbeam_assemble_matrix(assembler, WHOLE(parts), matrix));
    hornbeam_assembler_destroy(assembler);
    SUCCEEDS(hornbeam_solver_create(executor, matrix, NULL, &solver));
    SUCCEEDS(hornbeam_solver_start_profile(solver));

    const double factor_and_shift[] = {2, 2};
    SUCCEEDS(hornbeam_combine(matrix, 1, &matrix, WHOLE(factor_and_shift)));
    hornbeam_matrix_destroy(matrix);
    SUCCEEDS(hornbeam_solver_values_changed(solver));
    SUCCEEDS(hornbeam_solver_refresh(solver));
    CHECK(finds(solver, 0.5));
    const char* text = NULL;
    SUCCEEDS(hornbeam_solver_describe(solver, HORNBEAM_PROFILE, &text));
    CHECK(strstr(text, "refresh") != NULL);
    hornbeam_solver_destroy(solver);
}

static void each_error_has_its_code(void) {
    hornbeam_executor* other = executor;
    FAILS(hornbeam_executor_create("gpu", NULL, &other), HORNBEAM_INVALID_INPUT, "gpu");
    CHECK(other == NULL);
    FAILS(hornbeam_executor_create("reference", NULL, NULL), HORNBEAM_INVALID_INPUT, "null");
    SUCCEEDS(
        hornbeam_executor_create("reference", &(hornbeam_executor_options){.memory_limit = 1000}, &other));
    hornbeam_buffer* buffer = NULL;
    FAILS(hornbeam_buffer_create(other, HORNBEAM_DOUBLE, 1000, 1, &buffer), HORNBEAM_OUT_OF_MEMORY, "1000");
    FAILS(hornbeam_buffer_create(other, HORNBEAM_DOUBLE, -1, 1, &buffer), HORNBEAM_INVALID_INPUT, "-1");
    hornbeam_executor_destroy(other);

    hornbeam_matrix* matrix = NULL;
    hornbeam_solver* solver = NULL;
    FAILS(hornbeam_csr_view(3, 3, WHOLE(row_ptrs), WHOLE(col_idxs), WHOLE(values), 1, &matrix),
          HORNBEAM_INVALID_INPUT, "");
    FAILS(hornbeam_csr_view(3, 3, WHOLE(row_ptrs), WHOLE(values), WHOLE(values), 0, &matrix),
          HORNBEAM_INVALID_INPUT, "integers");
    FAILS(hornbeam_solver_create(executor, NULL, NULL, &solver), HORNBEAM_INVALID_INPUT, "matrix is null");
    matrix = tridiagonal();
    FAILS(hornbeam_solver_create(executor, matrix, "\"gmers\"", &solver), HORNBEAM_INVALID_INPUT, "gmres");
    solver = solver_for(matrix, NULL);

    float single[3] = {0};
    double x[4] = {0};
    FAILS(hornbeam_solve(solver, WHOLE(b), WHOLE(single), NULL), HORNBEAM_INVALID_INPUT,
          "x must be double, but is float");
    FAILS(hornbeam_solve(solver, WHOLE(b), WHOLE(x), NULL), HORNBEAM_INVALID_INPUT, "4 x 1");
    FAILS(hornbeam_solve(solver, HORNBEAM_ARRAY(host, x, 3), WHOLE(b), NULL), HORNBEAM_INVALID_INPUT,
          "const");
    FAILS(hornbeam_solve(solver, WHOLE(b), (hornbeam_array){0}, NULL), HORNBEAM_INVALID_INPUT, "x");
    if (hornbeam_executor_device(executor) >= 0) {
        FAILS(hornbeam_solve(solver, WHOLE(b), HORNBEAM_ARRAY(executor, x, 3), NULL), HORNBEAM_WRONG_MEMORY,
              "master");
        SUCCEEDS(hornbeam_buffer_create(executor, HORNBEAM_DOUBLE, 3, 1, &buffer));
        hornbeam_array mislabelled = hornbeam_buffer_array(buffer);
        mislabelled.where = host;
        FAILS(hornbeam_solve(solver, WHOLE(b), mislabelled, NULL), HORNBEAM_WRONG_MEMORY, "on a GPU");
        hornbeam_buffer_destroy(buffer);
    }
    CHECK(finds(solver, 1));
    hornbeam_solver_destroy(solver);
    hornbeam_solver_destroy(NULL);
    CHECK(strcmp(hornbeam_status_name(HORNBEAM_WRONG_MEMORY), "wrong memory") == 0);
}

static void the_middle_row_can_be_eliminated(void) {
    hornbeam_matrix* matrix = tridiagonal();
    const int ends[] = {0, 2};
    double s[4] = {0};
    hornbeam_array complement = HORNBEAM_ARRAY(host, s, 2);
    complement.columns = complement.column_stride = 2;
    SUCCEEDS(hornbeam_schur_complement(executor, matrix, WHOLE(ends), complement));
    CHECK(s[0] == 3.75 && s[1] == -0.25 && s[2] == -0.25 && s[3] == 3.75);
    FAILS(hornbeam_schur_complement(executor, matrix, WHOLE(ends), WHOLE(s)), HORNBEAM_INVALID_INPUT,
          "2 x 2");
    hornbeam_matrix_destroy(matrix);
}

static void factors_give_the_inertia_and_the_determinant(void) {
    // Its eigenvalues are 1 and 1 ± 2√2.
    const double indefinite[] = {1, 2, 2, 1, 2, 2, 1};
    hornbeam_matrix* matrix = NULL;
    SUCCEEDS(hornbeam_csr_view(3, 3, WHOLE(row_ptrs), WHOLE(col_idxs), WHOLE(indefinite), 0, &matrix));
    hornbeam_solver* solver = solver_for(matrix, "{\"method\": \"direct\", \"precision\": \"working\"}");
    int64_t positive = 0, negative = 0, zero = -1;
    SUCCEEDS(hornbeam_solver_inertia(solver, &positive, &negative, &zero));
    CHECK(positive == 2 && negative == 1 && zero == 0);
    double sign[2], log_abs = 0;
    SUCCEEDS(hornbeam_solver_determinant(solver, sign, &log_abs));
    CHECK(sign[0] == -1 && sign[1] == 0 && fabs(log_abs - log(7)) < 1e-12);
    const char* text = NULL;
    SUCCEEDS(hornbeam_solver_describe(solver, HORNBEAM_FACTORS, &text));
    CHECK(strstr(text, "\"factorization\":\"ldl\"") != NULL);
    FAILS(hornbeam_solver_determinant(solver, NULL, &log_abs), HORNBEAM_INVALID_INPUT, "the sign");
    hornbeam_solver_destroy(solver);

    solver = solver_for(tridiagonal(), "\"cg\"");
    FAILS(hornbeam_solver_inertia(solver, &positive, &negative, &zero), HORNBEAM_UNSUPPORTED, "direct");
    FAILS(hornbeam_solver_determinant(solver, sign, &log_abs), HORNBEAM_UNSUPPORTED, "direct");
    hornbeam_solver_destroy(solver);
}

int main(int argc, char** argv) {
    CHECK(argc == 2);
    SUCCEEDS(hornbeam_executor_create(argv[1], NULL, &executor));
    host = hornbeam_executor_master(executor);
    a_failure_does_not_outlast_its_solve();
    copies_own_their_arrays();
    new_values_end_an_elimination();
    other_types_and_formats();
    factors_give_the_inertia_and_the_determinant();
    the_middle_row_can_be_eliminated();
    gradients();
    callbacks();
    assembly_and_new_values();
    each_error_has_its_code();
    CHECK(hornbeam_executor_memory_in_use(executor) == 0);
    hornbeam_executor_destroy(executor);
    return EXIT_SUCCESS;
}
