// Hornbeam as the linear solver of SUNDIALS CVODE, through the C interface. The equation is
// u' = Laplace(u) - u^3 + f on a square, with f chosen so that the solution is known.
//
//   cvode [EXECUTOR]

#include <cvode/cvode.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <stdio.h>
#include <stdlib.h>
#include <sunmatrix/sunmatrix_sparse.h>

#include "sundials-solver.h"

enum { side = 48, unknowns = side * side };
static const double pi = 3.14159265358979323846;
static const double coupling = (side + 1.0) * (side + 1.0);

static double exact(double t, int node) {
    const int row = node / side;
    return (2 + cos(4 * t)) * sin(pi * (node % side + 1) / (side + 1)) * sin(pi * (row + 1) / (side + 1));
}

/// The node, and those next to it within the square.
static int stencil(int node, int* nodes) {
    int count = 0;
    if (node >= side) nodes[count++] = node - side;
    if (node % side > 0) nodes[count++] = node - 1;
    nodes[count++] = node;
    if (node % side < side - 1) nodes[count++] = node + 1;
    if (node < unknowns - side) nodes[count++] = node + side;
    return count;
}

static int rate(sunrealtype t, N_Vector state, N_Vector rates, void* unused) {
    (void)unused;
    const double* u = NV_DATA_S(state);
    const double eigenvalue = 4 * coupling * (1 - cos(pi / (side + 1)));
    for (int node = 0; node < unknowns; ++node) {
        const double known = exact(t, node);
        double sum =
            (eigenvalue - 4 * sin(4 * t) / (2 + cos(4 * t))) * known + pow(known, 3) - pow(u[node], 3);
        int nodes[5];
        for (int k = stencil(node, nodes); k-- > 0;)
            sum += (nodes[k] == node ? -4 : 1) * coupling * u[nodes[k]];
        NV_Ith_S(rates, node) = sum;
    }
    return 0;
}

static int jacobian(sunrealtype t, N_Vector state, N_Vector rates, SUNMatrix J, void* unused, N_Vector work1,
                    N_Vector work2, N_Vector work3) {
    (void)t, (void)rates, (void)unused, (void)work1, (void)work2, (void)work3;
    sunindextype next = 0;
    for (int node = 0; node < unknowns; ++node) {
        SM_INDEXPTRS_S(J)[node] = next;
        int nodes[5];
        for (int k = 0, count = stencil(node, nodes); k < count; ++k, ++next) {
            SM_INDEXVALS_S(J)[next] = nodes[k];
            SM_DATA_S(J)
            [next] = nodes[k] == node ? -4 * coupling - 3 * pow(NV_Ith_S(state, node), 2) : coupling;
        }
    }
    SM_INDEXPTRS_S(J)[unknowns] = next;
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
        sundials_solver(executor, "{\"method\": \"cg\", \"preconditioner\": \"amg\"}", context);

    N_Vector u = N_VNew_Serial(unknowns, context);
    for (int node = 0; node < unknowns; ++node) NV_Ith_S(u, node) = exact(0, node);
    SUNMatrix A = SUNSparseMatrix(unknowns, unknowns, 5 * (sunindextype)unknowns, CSR_MAT, context);
    void* cvode = CVodeCreate(CV_BDF, context);
    double t = 0;
    const int failed = CVodeInit(cvode, rate, t, u) || CVodeSStolerances(cvode, 1e-6, 1e-9) ||
                       CVodeSetLinearSolver(cvode, linear, A) || CVodeSetJacFn(cvode, jacobian) ||
                       CVode(cvode, 1, u, &t, CV_NORMAL) < 0;

    long steps = 0;
    long linear_iterations = 0;
    CVodeGetNumSteps(cvode, &steps);
    CVodeGetNumLinIters(cvode, &linear_iterations);
    double error = 0;
    for (int node = 0; node < unknowns; ++node)
        error += pow(NV_Ith_S(u, node) - exact(1, node), 2) / unknowns;
    printf("%s\n%ld steps, %ld linear iterations, error %.1e\n", hornbeam_executor_description(executor),
           steps, linear_iterations, sqrt(error));

    CVodeFree(&cvode);
    SUNMatDestroy(A);
    N_VDestroy(u);
    SUNLinSolFree(linear);
    SUNContext_Free(&context);
    hornbeam_executor_destroy(executor);
    return !failed && linear_iterations > 0 && sqrt(error) < 1e-5 ? EXIT_SUCCESS : EXIT_FAILURE;
}
