// A C program that traps floating-point exceptions.

#define _GNU_SOURCE
#include <fenv.h>

#include "test/c/check.h"

static const int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;

static int count_call(void* calls, const hornbeam_iteration* iteration) {
    (void)iteration;
    CHECK(fegetexcept() == traps);
    ++*(int*)calls;
    return 0;
}

int main(int argc, char** argv) {
    CHECK(argc == 2);
    if (feenableexcept(traps) == -1) return HORNBEAM_SKIP_CODE;
    hornbeam_executor* executor = NULL;
    SUCCEEDS(hornbeam_executor_create(argv[1], NULL, &executor));
    const hornbeam_executor* host = hornbeam_executor_master(executor);
    const int indices[] = {0, 1, 2};
    const double ones[] = {1, 1};
    hornbeam_matrix* identity = NULL;
    SUCCEEDS(hornbeam_csr_view(2, 2, HORNBEAM_ARRAY(host, &indices[0], 3),
                               HORNBEAM_ARRAY(host, &indices[0], 2), HORNBEAM_ARRAY(host, &ones[0], 2), 0,
                               &identity));
    hornbeam_solver* solver = NULL;
    SUCCEEDS(hornbeam_solver_create(executor, identity, "{\"method\": \"auto\"}", &solver));

    int calls = 0;
    hornbeam_stop stop = hornbeam_default_stop();
    stop.monitor = stop.criterion = count_call;
    stop.context = &calls;
    for (int size = 0; size < 2; ++size) {
        double b[] = {size, size};
        double x[] = {0, 0};
        SUCCEEDS(hornbeam_solve(solver, HORNBEAM_ARRAY(host, b, 2), HORNBEAM_ARRAY(host, x, 2), &stop));
        CHECK(x[1] > size - 1e-9 && x[1] < size + 1e-9);
    }
    CHECK(calls > 0 && fegetexcept() == traps && fetestexcept(traps) == 0);

    hornbeam_solver_destroy(solver);
    hornbeam_matrix_destroy(identity);
    hornbeam_executor_destroy(executor);
    return EXIT_SUCCESS;
}
