// In C99, and with every array on the executor.

#include "test/c/check.h"

int main(int argc, char** argv) {
    const char* data = getenv("HORNBEAM_TEST_DATA");
    if (data == NULL) return HORNBEAM_SKIP_CODE;
    char path[4096];
    snprintf(path, sizeof path, "%s/matrices/sherman5.mtx.gz", data);
    hornbeam_executor* executor = NULL;
    hornbeam_matrix* matrix = NULL;
    CHECK(argc == 2);
    SUCCEEDS(hornbeam_executor_create(argv[1], NULL, &executor));
    SUCCEEDS(hornbeam_matrix_read(executor, path, HORNBEAM_DOUBLE, &matrix));

    enum { rows = 3312 };
    static double numbers[rows];
    const hornbeam_array on_host =
        hornbeam_array_of(hornbeam_executor_master(executor), numbers, HORNBEAM_DOUBLE, 0, rows);
    hornbeam_buffer* b = NULL;
    hornbeam_buffer* x = NULL;
    SUCCEEDS(hornbeam_buffer_create(executor, HORNBEAM_DOUBLE, hornbeam_matrix_rows(matrix), 1, &b));
    SUCCEEDS(hornbeam_buffer_create(executor, HORNBEAM_DOUBLE, hornbeam_matrix_columns(matrix), 1, &x));
    for (int k = 0; k < rows; ++k) numbers[k] = 1;
    SUCCEEDS(hornbeam_apply(matrix, on_host, hornbeam_buffer_array(b)));

    hornbeam_solver* solver = NULL;
    hornbeam_result result;
    SUCCEEDS(hornbeam_solver_create(executor, matrix,
                                    "{\"method\": \"auto\", \"stop\": {\"tolerance\": 1e-12}}", &solver));
    hornbeam_matrix_destroy(matrix);
    SUCCEEDS(hornbeam_solve(solver, hornbeam_buffer_array(b), hornbeam_buffer_array(x), NULL));
    SUCCEEDS(hornbeam_solver_result(solver, -1, &result));
    // The factors of opencl lie on the host.
    CHECK((result.transferred_bytes == 0) == (strcmp(argv[1], "opencl") != 0));
    memset(numbers, 0, sizeof numbers);
    SUCCEEDS(hornbeam_copy(hornbeam_buffer_array(x), on_host));
    for (int k = 0; k < rows; ++k) CHECK(numbers[k] > 1 - 1e-5 && numbers[k] < 1 + 1e-5);

    hornbeam_executor_destroy(executor);
    hornbeam_solver_destroy(solver);
    hornbeam_buffer_destroy(b);
    hornbeam_buffer_destroy(x);
    return EXIT_SUCCESS;
}
