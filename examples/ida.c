// Hornbeam as the linear solver of SUNDIALS IDA. A rod obeys u' = u_xx, and its ends are algebraic equations:
// u = t on the left, and t + 1/2 on the right. The solution is t + x^2 / 2, plus a sine that decays.
//
//   ida [EXECUTOR]

#include <ida/ida.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <stdio.h>
#include <stdlib.h>
#include <sunmatrix/sunmatrix_sparse.h>

#include "sundials-solver.h"

enum { cells = 100, nodes = cells + 1 };
static const double pi = 3.14159265358979323846;
static const double coupling = (double)cells * cells;

static int is_end(int node) { return node == 0 || node == cells; }

static double decay_rate(void) { return 2 * coupling * (1 - cos(pi / cells)); }

static double wave(double t, int node) { return exp(-decay_rate() * t) * sin(pi * node / cells); }

static double exact(double t, int node) { return t + 0.5 * node * node / coupling + wave(t, node); }

static int residual(sunrealtype t, N_Vector state, N_Vector rates, N_Vector residuals, void* unused) {
    (void)unused;
    const double* u = NV_DATA_S(state);
    double* r = NV_DATA_S(residuals);
    for (int node = 0; node < nodes; ++node) {
        r[node] = is_end(node) ? u[node] - exact(t, node)
                               : NV_Ith_S(rates, node) - coupling * (u[node - 1] - 2 * u[node] + u[node + 1]);
    }
    return 0;
}

/// The residual's derivative by u, plus `shift` times that by u'.
static int jacobian(sunrealtype t, sunrealtype shift, N_Vector state, N_Vector rates, N_Vector residuals,
                    SUNMatrix J, void* unused, N_Vector work1, N_Vector work2, N_Vector work3) {
    (void)t, (void)state, (void)rates, (void)residuals, (void)unused, (void)work1, (void)work2, (void)work3;
    double* values = SM_DATA_S(J);
    sunindextype next = 0;
    for (int node = 0; node < nodes; ++node) {
        SM_INDEXPTRS_S(J)[node] = next;
        const int reach = is_end(node) ? 0 : 1;
        for (int other = node - reach; other <= node + reach; ++other, ++next) {
            SM_INDEXVALS_S(J)[next] = other;
            values[next] = is_end(node) ? 1 : other == node ? shift + 2 * coupling : -coupling;
        }
    }
    SM_INDEXPTRS_S(J)[nodes] = next;
    return 0;
}

int main(int argc, char** argv) {
    hornbeam_executor* executor = NULL;
    if (hornbeam_executor_create(argc > 1 ? argv[1] : "auto", NULL, &executor)) {
        fprintf(stderr, "%s\n", hornbeam_last_error());
        return EXIT_FAILURE;
    }
    SUNContext context = NULL;
    SUNContext_Create(SUN_COMM_NULL, &context);
    SUNLinearSolver linear =
        sundials_solver(executor, "{\"method\": \"gmres\", \"preconditioner\": \"ilu\"}", context);

    N_Vector u = N_VNew_Serial(nodes, context);
    N_Vector rates = N_VClone(u);
    for (int node = 0; node < nodes; ++node) {
        NV_Ith_S(u, node) = exact(0, node);
        NV_Ith_S(rates, node) = 1 - decay_rate() * wave(0, node);
    }
    SUNMatrix A = SUNSparseMatrix(nodes, nodes, 3 * (sunindextype)nodes, CSR_MAT, context);
    void* ida = IDACreate(context);
    double t = 0;
    const int failed = IDAInit(ida, residual, t, u, rates) || IDASStolerances(ida, 1e-6, 1e-9) ||
                       IDASetLinearSolver(ida, linear, A) || IDASetJacFn(ida, jacobian) ||
                       IDASolve(ida, 0.2, &t, u, rates, IDA_NORMAL) < 0;

    long steps = 0;
    long linear_iterations = 0;
    IDAGetNumSteps(ida, &steps);
    IDAGetNumLinIters(ida, &linear_iterations);
    double error = 0;
    for (int node = 0; node < nodes; ++node) error += pow(NV_Ith_S(u, node) - exact(0.2, node), 2) / nodes;
    printf("%s\n%ld steps, %ld linear iterations, error %.1e\n", hornbeam_executor_description(executor),
           steps, linear_iterations, sqrt(error));

    IDAFree(&ida);
    SUNMatDestroy(A);
    N_VDestroy(rates);
    N_VDestroy(u);
    SUNLinSolFree(linear);
    SUNContext_Free(&context);
    hornbeam_executor_destroy(executor);
    return !failed && linear_iterations > 0 && sqrt(error) < 1e-5 ? EXIT_SUCCESS : EXIT_FAILURE;
}
