/// @file
/// Hornbeam's C interface, for C99 and later. Each function behaves like the C++ call of the same name.
///
/// A function that can fail returns a status, and hornbeam_last_error() then has the cause. A failed call
/// sets its output handle to NULL. The caller owns each handle that a call creates, and destroys it. Handles
/// may be destroyed in any order, and destroying NULL does nothing. Initialise a struct with its function,
/// such as hornbeam_default_stop(), or with zeros if it has none. Later releases keep every struct as it is,
/// and add functions and JSON options.

#ifndef HORNBEAM_HORNBEAM_H
#define HORNBEAM_HORNBEAM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hornbeam_status {
    HORNBEAM_SUCCESS = 0,
    HORNBEAM_NOT_CONVERGED = 1,  ///< x holds the last finite iterate, and hornbeam_solver_result() says why.
    HORNBEAM_INVALID_INPUT = 2,
    HORNBEAM_WRONG_MEMORY = 3,
    HORNBEAM_OUT_OF_MEMORY = 4,
    HORNBEAM_SETUP_FAILED = 5,
    HORNBEAM_UNSUPPORTED = 6,
    HORNBEAM_DEVICE_ERROR = 7,
    HORNBEAM_CALLBACK_FAILED = 8,
    HORNBEAM_OTHER_ERROR = 9
} hornbeam_status;

/// "invalid input", and so on.
const char* hornbeam_status_name(hornbeam_status status);

/// The message for the last status returned on this thread, and "" after a success. It is valid until the
/// thread's next call that returns a status.
const char* hornbeam_last_error(void);

/// Such as "0.1.0".
const char* hornbeam_version(void);

/// @name Executors
/// @{

typedef struct hornbeam_executor hornbeam_executor;

typedef struct hornbeam_executor_options {
    int has_stream;        ///< Whether all work goes on `stream`, a cudaStream_t or cl_command_queue.
    void* stream;          ///< It must outlive every object on the executor.
    int threads;           ///< 0 takes OpenMP's setting, or else the usable CPUs.
    int64_t memory_limit;  ///< In bytes, and 0 for none.
} hornbeam_executor_options;

/// `name` is "auto", "cpu", "reference", "omp", "cuda", "cuda:N", "opencl" or "opencl:N". `options` may be
/// NULL.
hornbeam_status hornbeam_executor_create(const char* name, const hornbeam_executor_options* options,
                                         hornbeam_executor** executor);
void hornbeam_executor_destroy(hornbeam_executor* executor);

/// Sets `*repays` to 1 if a GPU would solve a typical system of this size, which lies in host memory, sooner
/// than `cpu` would, and else to 0. It does not start CUDA.
hornbeam_status hornbeam_repays_gpu(const hornbeam_executor* cpu, int64_t rows, int64_t entries, int* repays);

/// The executor of host memory, and a description of the hardware. Both belong to `executor`.
const hornbeam_executor* hornbeam_executor_master(const hornbeam_executor* executor);
const char* hornbeam_executor_description(const hornbeam_executor* executor);
/// The GPU's number as CUDA counts them, and −1 for all other executors than cuda.
int hornbeam_executor_device(const hornbeam_executor* executor);
void* hornbeam_executor_stream(const hornbeam_executor* executor);
int64_t hornbeam_executor_memory_in_use(const hornbeam_executor* executor);
hornbeam_status hornbeam_executor_synchronize(const hornbeam_executor* executor);
/// Returns to the system the memory that was freed and is kept for reuse.
hornbeam_status hornbeam_executor_release_memory(const hornbeam_executor* executor);

/// @}
/// @name Arrays
/// @{

typedef enum hornbeam_type {
    HORNBEAM_INT32 = 1,
    HORNBEAM_UINT32 = 2,
    HORNBEAM_INT64 = 3,
    HORNBEAM_UINT64 = 4,
    HORNBEAM_FLOAT = 5,
    HORNBEAM_DOUBLE = 6,
    HORNBEAM_COMPLEX_FLOAT = 7,
    HORNBEAM_COMPLEX_DOUBLE = 8
} hornbeam_type;

/// Describes the caller's memory, and owns nothing. Entry (i, j) lies `i * row_stride + j * column_stride`
/// elements after `data`. The arrays of a matrix are one contiguous column.
typedef struct hornbeam_array {
    const hornbeam_executor* where;  ///< The executor that `data` lies on, which is checked.
    void* data;
    hornbeam_type type;
    int read_only;
    int64_t rows;
    int64_t columns;
    int64_t row_stride;
    int64_t column_stride;
} hornbeam_array;

/// Describes `count` contiguous elements.
hornbeam_array hornbeam_array_of(const hornbeam_executor* where, const void* data, hornbeam_type type,
                                 int read_only, int64_t count);

#if !defined(__cplusplus) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
// clang-format off
/// As hornbeam_array_of(), from C11 on. It takes the type, and whether it is const, from the pointer.
#define HORNBEAM_ARRAY(where, pointer, count)                                                              \
    hornbeam_array_of((where), (pointer),                                                                  \
        _Generic(*(pointer),                                                                               \
            int: HORNBEAM_INT32, unsigned: HORNBEAM_UINT32,                                                \
            long: sizeof(long) == 8 ? HORNBEAM_INT64 : HORNBEAM_INT32,                                     \
            unsigned long: sizeof(long) == 8 ? HORNBEAM_UINT64 : HORNBEAM_UINT32,                          \
            long long: HORNBEAM_INT64, unsigned long long: HORNBEAM_UINT64,                                \
            float: HORNBEAM_FLOAT, double: HORNBEAM_DOUBLE,                                                \
            float _Complex: HORNBEAM_COMPLEX_FLOAT, double _Complex: HORNBEAM_COMPLEX_DOUBLE),             \
        _Generic(1 ? (pointer) : (void*)1, const void*: 1, default: 0), (count))
// clang-format on
#endif

/// Copies between any two executors, and is done when it returns. Types and shapes must agree.
hornbeam_status hornbeam_copy(hornbeam_array from, hornbeam_array to);

/// Hashes one contiguous column on its executor. Compare two hashes to see whether the data has changed.
hornbeam_status hornbeam_fingerprint(hornbeam_array array, uint64_t* fingerprint);

/// A zeroed, column-major array on an executor, for programs that cannot allocate there themselves.
typedef struct hornbeam_buffer hornbeam_buffer;

hornbeam_status hornbeam_buffer_create(const hornbeam_executor* executor, hornbeam_type type, int64_t rows,
                                       int64_t columns, hornbeam_buffer** buffer);
hornbeam_array hornbeam_buffer_array(const hornbeam_buffer* buffer);
void hornbeam_buffer_destroy(hornbeam_buffer* buffer);

/// `coordinates` has a row for each node, and 2 or 3 columns. `modes` is the output, with a row for each
/// unknown, and 3 or 6 columns.
hornbeam_status hornbeam_rigid_body_modes(hornbeam_array coordinates, hornbeam_array modes);

/// @}
/// @name Matrices
/// A view borrows its arrays. They must outlive the view and everything made from it, and the indices must
/// not change.
/// @{

/// A matrix, a callback or a preconditioner.
typedef struct hornbeam_matrix hornbeam_matrix;

/// Makes a view of CSR arrays. `base` is 0 for zero-based indices, and 1 for one-based ones.
hornbeam_status hornbeam_csr_view(int64_t rows, int64_t columns, hornbeam_array row_ptrs,
                                  hornbeam_array col_idxs, hornbeam_array values, int base,
                                  hornbeam_matrix** matrix);

typedef enum hornbeam_format {
    HORNBEAM_CSR = 0,
    HORNBEAM_CSC = 1,
    HORNBEAM_COO = 2,
    HORNBEAM_BSR = 3
} hornbeam_format;

typedef enum hornbeam_symmetry {
    HORNBEAM_GENERAL = 0,
    HORNBEAM_SYMMETRIC = 1,  ///< The arrays hold one triangle.
    HORNBEAM_HERMITIAN = 2   ///< The same.
} hornbeam_symmetry;

typedef struct hornbeam_view_options {
    hornbeam_format format;
    int base;
    hornbeam_symmetry symmetry;
    int64_t block_size;  ///< The rows of a block, for BSR.
    int column_major;    ///< Whether each block's values are stored by columns.
} hornbeam_view_options;

/// Makes a view in any format. `outer` has the row or column pointers, or for COO the row indices, and
/// `inner` has the other indices.
hornbeam_status hornbeam_sparse_view(int64_t rows, int64_t columns, hornbeam_array outer,
                                     hornbeam_array inner, hornbeam_array values,
                                     const hornbeam_view_options* options, hornbeam_matrix** matrix);

/// Makes a view of a finite-volume code's arrays. Face f has the entry `upper[f]` in row `owners[f]` and
/// column `neighbours[f]`, and `lower[f]` opposite it. For a symmetric matrix, pass one array for both.
hornbeam_status hornbeam_ldu_view(hornbeam_array owners, hornbeam_array neighbours, hornbeam_array diagonal,
                                  hornbeam_array lower, hornbeam_array upper, int base,
                                  hornbeam_matrix** matrix);

/// As the first two views, but the matrix owns a copy of the arrays, on their executor. The values may be
/// strided.
hornbeam_status hornbeam_csr_copy(int64_t rows, int64_t columns, hornbeam_array row_ptrs,
                                  hornbeam_array col_idxs, hornbeam_array values, int base,
                                  hornbeam_matrix** matrix);
hornbeam_status hornbeam_sparse_copy(int64_t rows, int64_t columns, hornbeam_array outer,
                                     hornbeam_array inner, hornbeam_array values,
                                     const hornbeam_view_options* options, hornbeam_matrix** matrix);
/// Gives such a copy new values, in the same order and from any executor. Its solvers see the new values, as
/// they would a view's. Over MPI it takes this rank's values, and is not collective.
hornbeam_status hornbeam_matrix_set_values(const hornbeam_matrix* matrix, hornbeam_array values);

/// Reads a file, in any format that MatrixMarketReader takes, into a matrix that owns its arrays.
hornbeam_status hornbeam_matrix_read(const hornbeam_executor* executor, const char* path, hornbeam_type type,
                                     hornbeam_matrix** matrix);

/// Writes every entry of y from x, each one contiguous column. A nonzero return value ends the solve with
/// HORNBEAM_CALLBACK_FAILED.
typedef int (*hornbeam_apply_function)(void* context, const hornbeam_array* x, const hornbeam_array* y);

typedef struct hornbeam_callbacks {
    hornbeam_apply_function apply;
    void* context;
    hornbeam_apply_function apply_adjoint;  ///< May be NULL.
    const hornbeam_array* diagonal;         ///< For Jacobi. May be NULL; its data is borrowed.
    int varies;                             ///< Set it for a preconditioner that differs from call to call.
    int capturable;                         ///< Set it if a call only launches work on the executor's stream.
} hornbeam_callbacks;

/// A matrix-free operator. The callbacks get vectors in the memory of `where`.
hornbeam_status hornbeam_operator_create(const hornbeam_executor* where, hornbeam_type type, int64_t rows,
                                         int64_t columns, const hornbeam_callbacks* callbacks,
                                         hornbeam_matrix** matrix);

int64_t hornbeam_matrix_rows(const hornbeam_matrix* matrix);
int64_t hornbeam_matrix_columns(const hornbeam_matrix* matrix);

/// Gives the arrays of a CSR matrix, which are valid as long as the matrix is. Any of the three outputs may
/// be NULL.
hornbeam_status hornbeam_matrix_arrays(const hornbeam_matrix* matrix, hornbeam_array* row_ptrs,
                                       hornbeam_array* col_idxs, hornbeam_array* values);

/// y ← A x, and y ← Aᴴ x. If all three are on one GPU, the call may return before the work is done.
hornbeam_status hornbeam_apply(const hornbeam_matrix* matrix, hornbeam_array x, hornbeam_array y);
hornbeam_status hornbeam_apply_adjoint(const hornbeam_matrix* matrix, hornbeam_array x, hornbeam_array y);

void hornbeam_matrix_destroy(hornbeam_matrix* matrix);

/// @}
/// @name Options
/// @{

/// A solver's options: JSON text, with the arrays, matrices and operators that JSON cannot hold.
typedef struct hornbeam_options hornbeam_options;

/// NULL stands for `{"method": "auto"}`.
hornbeam_status hornbeam_options_create(const char* json, hornbeam_options** options);

/// `field` is a path such as "preconditioner.solvers.0.near_nullspace", or a bare name such as "coordinates".
/// The array is borrowed, as by a view. The integers of "fields" are labels, to which no index base applies.
hornbeam_status hornbeam_options_set_array(hornbeam_options* options, const char* field,
                                           hornbeam_array array);
/// For "discrete_gradient": a sparse matrix of floats or doubles, whatever the type of the system.
hornbeam_status hornbeam_options_set_matrix(hornbeam_options* options, const char* field,
                                            const hornbeam_matrix* matrix);
hornbeam_status hornbeam_options_set_operator(hornbeam_options* options, const char* field,
                                              const hornbeam_matrix* inverse);
void hornbeam_options_destroy(hornbeam_options* options);

/// @}
/// @name Solvers
/// @{

typedef struct hornbeam_solver hornbeam_solver;

/// Sets up on `executor` for a matrix that may live anywhere. `json` may be NULL.
hornbeam_status hornbeam_solver_create(const hornbeam_executor* executor, const hornbeam_matrix* matrix,
                                       const char* json, hornbeam_solver** solver);
/// Builds the preconditioner from `preconditioner_matrix`, unless that is NULL.
hornbeam_status hornbeam_solver_create_with(const hornbeam_executor* executor, const hornbeam_matrix* matrix,
                                            const hornbeam_matrix* preconditioner_matrix,
                                            const hornbeam_options* options, hornbeam_solver** solver);
void hornbeam_solver_destroy(hornbeam_solver* solver);

typedef struct hornbeam_iteration {
    int64_t column;
    int64_t number;
    double residual_norm;
    double relative_residual;
    double seconds;
} hornbeam_iteration;

typedef int (*hornbeam_iteration_function)(void* context, const hornbeam_iteration* iteration);

/// Limits and callbacks for one solve; start from hornbeam_default_stop(). A negative number keeps the
/// solver's value.
typedef struct hornbeam_stop {
    double tolerance;
    double absolute_tolerance;
    int64_t max_iterations;
    double time_limit;
    /// Called for every iteration, on a GPU in bursts. A nonzero return value abandons the solve with
    /// HORNBEAM_CALLBACK_FAILED.
    hornbeam_iteration_function monitor;
    /// Called after every iteration, so a GPU waits for the host each time. A nonzero return value ends that
    /// column normally, with the status "stopped".
    hornbeam_iteration_function criterion;
    void* context;
} hornbeam_stop;

/// A hornbeam_stop that keeps all of the solver's settings.
hornbeam_stop hornbeam_default_stop(void);

/// Solves for each column of b, from the guess in x, and returns with x complete. `stop` may be NULL.
hornbeam_status hornbeam_solve(hornbeam_solver* solver, hornbeam_array b, hornbeam_array x,
                               const hornbeam_stop* stop);

/// The same for Aᴴ x = b, with the same set-up.
hornbeam_status hornbeam_solve_adjoint(hornbeam_solver* solver, hornbeam_array b, hornbeam_array x,
                                       const hornbeam_stop* stop);

/// Writes the gradient of a loss with respect to the values of `matrix`, from the solution x and from
/// `b_gradient`. To get `b_gradient`, call hornbeam_solve_adjoint() with the loss's gradient with respect to
/// x as the right-hand side.
hornbeam_status hornbeam_values_gradient(const hornbeam_matrix* matrix, hornbeam_array x,
                                         hornbeam_array b_gradient, hornbeam_array gradient);

/// The outcome of a solve. Its strings belong to the solver, and are valid until the solver's next solve.
typedef struct hornbeam_result {
    const char* status;  ///< "converged", "max_iterations", and so on.
    int64_t iterations;
    double initial_residual;
    double final_residual;
    double relative_residual;
    const char* message;
    const char* warning;
    double condition_estimate;  ///< 0 if there is none.
    double seconds;
    int64_t transferred_bytes;
    double transfer_seconds;
    double value_check_seconds;
    double setup_seconds;  ///< Of the last set-up or refresh.
} hornbeam_result;

/// Gives the outcome of the last solve for one column, counted from 0, or with −1 for the worst column.
hornbeam_status hornbeam_solver_result(hornbeam_solver* solver, int64_t column, hornbeam_result* result);

/// The same for the share of b's norm that lay in the declared nullspace, and was removed.
hornbeam_status hornbeam_solver_nullspace_share(hornbeam_solver* solver, int64_t column, double* share);

/// From now on, this thread's set-ups and solves call `check` about 20 times a second. A nonzero return value
/// ends the call with HORNBEAM_CALLBACK_FAILED. NULL turns the check off. Over MPI, every rank needs one.
void hornbeam_set_interrupt_check(int (*check)(void* context), void* context);

/// r = b - A x, with the values of the last solve or refresh. r may be b.
hornbeam_status hornbeam_solver_residual(hornbeam_solver* solver, hornbeam_array b, hornbeam_array x,
                                         hornbeam_array r);
/// For "values": "on_refresh". The next solve takes the matrix's new values, and the preconditioner may lag.
hornbeam_status hornbeam_solver_values_changed(hornbeam_solver* solver);
/// Updates the preconditioner for the matrix's current values, and reuses all analysis of the pattern.
hornbeam_status hornbeam_solver_refresh(hornbeam_solver* solver);
/// Sets everything up again.
hornbeam_status hornbeam_solver_rebuild(hornbeam_solver* solver);
/// Sets up for other matrices of the same size. After a failure, the solver keeps the old ones.
hornbeam_status hornbeam_solver_set_matrix(hornbeam_solver* solver, const hornbeam_matrix* matrix,
                                           const hornbeam_matrix* preconditioner_matrix);

typedef enum hornbeam_topic {
    HORNBEAM_DECISION = 0,   ///< JSON with the options in use, and the reason.
    HORNBEAM_HIERARCHY = 1,  ///< A table of the multigrid levels.
    HORNBEAM_PROFILE = 2,  ///< A table of the first set-up, and of all since hornbeam_solver_start_profile().
    HORNBEAM_FACTORS = 3   ///< JSON with the size of the factors, their pivots, and what the two below give.
} hornbeam_topic;

hornbeam_status hornbeam_solver_start_profile(hornbeam_solver* solver);
/// The text belongs to the solver, and is valid until the next call of this function for that solver.
hornbeam_status hornbeam_solver_describe(hornbeam_solver* solver, hornbeam_topic topic, const char** text);

/// How many eigenvalues of the matrix have each sign; `zero` is to rounding. Returns HORNBEAM_UNSUPPORTED
/// unless "direct" has made Cholesky or LDL factors of the whole matrix, which is real symmetric or
/// Hermitian.
hornbeam_status hornbeam_solver_inertia(hornbeam_solver* solver, int64_t* positive, int64_t* negative,
                                        int64_t* zero);
/// The determinant is (sign[0] + i sign[1]) exp(log_abs), as accurately as the factors have it. Returns
/// HORNBEAM_UNSUPPORTED unless "direct" has factored the whole matrix.
hornbeam_status hornbeam_solver_determinant(hornbeam_solver* solver, double sign[2], double* log_abs);

/// Writes the Schur complement of the k `rows`, counted from 0, into the k x k `complement`. It returns
/// HORNBEAM_SETUP_FAILED if the matrix without those rows and columns is singular.
hornbeam_status hornbeam_schur_complement(const hornbeam_executor* executor, const hornbeam_matrix* matrix,
                                          hornbeam_array rows, hornbeam_array complement);

/// Writes the system into a folder, which `hornbeam solve FOLDER` replays. `guess` and `stop` may be NULL.
hornbeam_status hornbeam_write_replay(const char* folder, hornbeam_solver* solver, hornbeam_array b,
                                      const hornbeam_array* guess, const hornbeam_stop* stop);

/// Sets up the `preconditioner` of the options on its own, for hornbeam_apply() or another solver.
hornbeam_status hornbeam_preconditioner_create(const hornbeam_executor* executor,
                                               const hornbeam_matrix* matrix, const hornbeam_options* options,
                                               hornbeam_matrix** preconditioner);
hornbeam_status hornbeam_preconditioner_refresh(const hornbeam_matrix* preconditioner);

/// @}
/// @name Assembly
/// @{

typedef struct hornbeam_assembler hornbeam_assembler;

typedef struct hornbeam_element_options {
    int64_t nodes_per_element;      ///< If all elements have the same size.
    const hornbeam_array* offsets;  ///< Or, for mixed sizes, where each begins and the last ends.
    int base;
    int64_t block_size;  ///< The unknowns of a node. 0 stands for 1.
    int column_major;    ///< Whether each element's matrix is stored by columns.
} hornbeam_element_options;

/// In these two, an index below the base stands for a constrained unknown, whose values are skipped.
hornbeam_status hornbeam_element_assembler_create(const hornbeam_executor* executor, int64_t nodes,
                                                  hornbeam_array connectivity,
                                                  const hornbeam_element_options* options,
                                                  hornbeam_assembler** assembler);
hornbeam_status hornbeam_triplet_assembler_create(const hornbeam_executor* executor, int64_t rows,
                                                  int64_t columns, hornbeam_array row_idxs,
                                                  hornbeam_array col_idxs, int base,
                                                  hornbeam_assembler** assembler);
void hornbeam_assembler_destroy(hornbeam_assembler* assembler);

/// A new matrix of zeros with the assembler's pattern.
hornbeam_status hornbeam_assembler_matrix(const hornbeam_assembler* assembler, hornbeam_type type,
                                          hornbeam_matrix** matrix);
hornbeam_status hornbeam_assemble_matrix(const hornbeam_assembler* assembler, hornbeam_array values,
                                         const hornbeam_matrix* matrix);
hornbeam_status hornbeam_assemble_vector(const hornbeam_assembler* assembler, hornbeam_array values,
                                         hornbeam_array vector);

/// target ← Σ factors[k] · terms[k] + shift · I. `factors` is a host array of the target's type, with one for
/// each of the `count` terms, and then the shift if there is one.
hornbeam_status hornbeam_combine(const hornbeam_matrix* target, int64_t count, hornbeam_matrix* const* terms,
                                 hornbeam_array factors);

typedef struct hornbeam_dirichlet hornbeam_dirichlet;

hornbeam_status hornbeam_dirichlet_create(const hornbeam_matrix* matrix, hornbeam_array unknowns, int base,
                                          hornbeam_dirichlet** dirichlet);
/// Zeroes the constrained rows and columns. Call it after each assembly of the matrix.
hornbeam_status hornbeam_dirichlet_eliminate(const hornbeam_dirichlet* dirichlet);
/// Puts back what all conditions have eliminated from the matrix, so that its values can be changed in place.
hornbeam_status hornbeam_dirichlet_restore(const hornbeam_dirichlet* dirichlet);
/// Puts the prescribed `values` into b. Call it once after each assembly of b.
hornbeam_status hornbeam_dirichlet_apply(const hornbeam_dirichlet* dirichlet, hornbeam_array values,
                                         hornbeam_array b);
void hornbeam_dirichlet_destroy(hornbeam_dirichlet* dirichlet);

/// @}

#ifdef __cplusplus
}
#endif

#endif
