// Hornbeam as the linear solver of SUNDIALS CVODE, through the C interface. The equation is
// u' = Laplace(u) - u^3 + f on a square, with f chosen so that the solution is known.
//
//   cvode [EXECUTOR]

#include <cvode/cvode.h>
#include <hornbeam/hornbeam.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <stdio.h>
#include <stdlib.h>
#include <sunmatrix/sunmatrix_sparse.h>

// The adapter, which serves any CSR SUNMatrix and serial N_Vector.

typedef struct {
    const hornbeam_executor* executor;
    const char* options;
    hornbeam_solver* solver;
    const void* viewed_values;
    uint64_t pattern[2];
    hornbeam_result result;
} Adapter;

/// CVODE takes a shorter step after a positive code, and gives up after a negative one.
static int code_of(hornbeam_status status) {
    if (status == HORNBEAM_SUCCESS) return SUNLS_SUCCESS;
    if (status == HORNBEAM_NOT_CONVERGED) return SUNLS_CONV_FAIL;
    if (status == HORNBEAM_SETUP_FAILED) return SUNLS_PACKAGE_FAIL_REC;
    fprintf(stderr, "%s\n", hornbeam_last_error());
    return SUNLS_PACKAGE_FAIL_UNREC;
}

/// SUNDIALS writes the pattern anew with each Jacobian, and may move the arrays. If neither has changed, a
/// refresh is enough.
static int set_up(SUNLinearSolver linear, SUNMatrix A) {
    Adapter* self = linear->content;
    const hornbeam_executor* host = hornbeam_executor_master(self->executor);
    const sunindextype n = SM_ROWS_S(A);
    const sunindextype entries = SM_INDEXPTRS_S(A)[n];
    const hornbeam_array row_ptrs = HORNBEAM_ARRAY(host, SM_INDEXPTRS_S(A), n + 1);
    const hornbeam_array col_idxs = HORNBEAM_ARRAY(host, SM_INDEXVALS_S(A), entries);
    const uint64_t old[2] = {self->pattern[0], self->pattern[1]};
    hornbeam_status status = hornbeam_fingerprint(row_ptrs, &self->pattern[0]);
    if (!status) status = hornbeam_fingerprint(col_idxs, &self->pattern[1]);
    if (!status && self->solver && self->viewed_values == SM_DATA_S(A) && old[0] == self->pattern[0] &&
        old[1] == self->pattern[1])
        return code_of(hornbeam_solver_refresh(self->solver));

    hornbeam_solver_destroy(self->solver);
    self->solver = NULL;
    self->viewed_values = SM_DATA_S(A);
    hornbeam_matrix* matrix = NULL;
    if (!status)
        status = hornbeam_csr_view(n, n, row_ptrs, col_idxs, HORNBEAM_ARRAY(host, SM_DATA_S(A), entries), 0,
                                   &matrix);
    if (!status) status = hornbeam_solver_create(self->executor, matrix, self->options, &self->solver);
    hornbeam_matrix_destroy(matrix);
    return code_of(status);
}

static int solve(SUNLinearSolver linear, SUNMatrix A, N_Vector x, N_Vector b, sunrealtype tolerance) {
    Adapter* self = linear->content;
    const hornbeam_executor* host = hornbeam_executor_master(self->executor);
    hornbeam_stop stop = hornbeam_default_stop();
    stop.absolute_tolerance = tolerance;
    const int code = code_of(hornbeam_solve(self->solver, HORNBEAM_ARRAY(host, NV_DATA_S(b), SM_ROWS_S(A)),
                                            HORNBEAM_ARRAY(host, NV_DATA_S(x), SM_ROWS_S(A)), &stop));
    if (code >= 0) hornbeam_solver_result(self->solver, -1, &self->result);
    return code;
}

static SUNLinearSolver_Type type(SUNLinearSolver linear) {
    (void)linear;
    return SUNLINEARSOLVER_MATRIX_ITERATIVE;
}

static int iterations(SUNLinearSolver linear) { return (int)((Adapter*)linear->content)->result.iterations; }

// The simulation.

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
    if (code_of(hornbeam_executor_create(argc > 1 ? argv[1] : "auto", NULL, &executor)) != 0)
        return EXIT_FAILURE;
    SUNContext context = NULL;
    SUNContext_Create(NULL, &context);
    Adapter adapter = {.executor = executor, .options = "{\"method\": \"cg\", \"preconditioner\": \"amg\"}"};
    SUNLinearSolver linear = SUNLinSolNewEmpty(context);
    linear->content = &adapter;
    linear->ops->gettype = type;
    linear->ops->setup = set_up;
    linear->ops->solve = solve;
    linear->ops->numiters = iterations;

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
    SUNLinSolFreeEmpty(linear);
    SUNContext_Free(&context);
    hornbeam_solver_destroy(adapter.solver);
    hornbeam_executor_destroy(executor);
    return !failed && linear_iterations > 0 && sqrt(error) < 1e-5 ? EXIT_SUCCESS : EXIT_FAILURE;
}
