/// @file
/// Hornbeam's C interface, for C99 and later. Each call behaves as its namesake in C++.
///
/// A function that can fail returns a status, and hornbeam_last_error() then has the cause. A failed call
/// sets the handle that it was to make to NULL. Handles may be destroyed in any order, and destroying NULL
/// does nothing. Start a struct from the function that makes it, and where there is none, from zeros. Later
/// releases keep every struct as it is, and add functions and JSON options.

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

/// The cause of the status that this thread got last, and "" after a success. It lasts until the next one.
const char* hornbeam_last_error(void);

/// Such as "0.1.0".
const char* hornbeam_version(void);

/// @name Executors
/// @{

typedef struct hornbeam_executor hornbeam_executor;

typedef struct hornbeam_executor_options {
    int has_stream;        ///< Whether all work goes on `stream`, a cudaStream_t.
    void* stream;          ///< It must outlive all that is made on the executor.
    int threads;           ///< 0 takes OpenMP's setting, or else the usable CPUs.
    int64_t memory_limit;  ///< In bytes, and 0 for none.
} hornbeam_executor_options;

/// `name` is "auto", "reference", "omp", "cuda" or "cuda:N". `options` may be NULL.
hornbeam_status hornbeam_executor_create(const char* name, const hornbeam_executor_options* options,
                                         hornbeam_executor** executor);
void hornbeam_executor_destroy(hornbeam_executor* executor);

/// The executor of host memory. It belongs to `executor`, as does the description.
const hornbeam_executor* hornbeam_executor_master(const hornbeam_executor* executor);
const char* hornbeam_executor_description(const hornbeam_executor* executor);
/// The GPU's number, and −1 for a CPU.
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

/// Describes memory of the caller's, and owns nothing. Entry (i, j) lies `i * row_stride + j * column_stride`
/// elements after `data`. The arrays of a matrix are one contiguous column.
typedef struct hornbeam_array {
    const hornbeam_executor* where;  ///< It is checked that `data` lies there.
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

/// A hash of one contiguous column, taken where it lives, that tells whether it has changed.
hornbeam_status hornbeam_fingerprint(hornbeam_array array, uint64_t* fingerprint);

/// Zeros on an executor, column by column, for programs with no allocator of their own there.
typedef struct hornbeam_buffer hornbeam_buffer;

hornbeam_status hornbeam_buffer_create(const hornbeam_executor* executor, hornbeam_type type, int64_t rows,
                                       int64_t columns, hornbeam_buffer** buffer);
hornbeam_array hornbeam_buffer_array(const hornbeam_buffer* buffer);
void hornbeam_buffer_destroy(hornbeam_buffer* buffer);

/// `coordinates` has a row for each node, and 2 or 3 columns. `modes` gets a row for each unknown, and 3
/// or 6.
hornbeam_status hornbeam_rigid_body_modes(hornbeam_array coordinates, hornbeam_array modes);

/// @}
/// @name Matrices
/// A view borrows its arrays. They must outlive it and all that is made from it, and keep their pattern.
/// @{

/// A matrix, a callback or a preconditioner.
typedef struct hornbeam_matrix hornbeam_matrix;

/// `base` is what the first row pointer and the first column are called: 0 or 1.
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
    int64_t block_size;  ///< Of BSR.
    int column_major;    ///< Of the values within a block.
} hornbeam_view_options;

/// `outer` has the pointers, or for COO the rows.
hornbeam_status hornbeam_sparse_view(int64_t rows, int64_t columns, hornbeam_array outer,
                                     hornbeam_array inner, hornbeam_array values,
                                     const hornbeam_view_options* options, hornbeam_matrix** matrix);

/// As the two views, but the matrix owns a copy of the arrays, on their executor. The values may be strided.
hornbeam_status hornbeam_csr_copy(int64_t rows, int64_t columns, hornbeam_array row_ptrs,
                                  hornbeam_array col_idxs, hornbeam_array values, int base,
                                  hornbeam_matrix** matrix);
hornbeam_status hornbeam_sparse_copy(int64_t rows, int64_t columns, hornbeam_array outer,
                                     hornbeam_array inner, hornbeam_array values,
                                     const hornbeam_view_options* options, hornbeam_matrix** matrix);
/// Gives such a copy new values, in the same order and from any executor. Its solvers see them, as they do
/// those of a view. Over MPI it takes this rank's values, and is not collective.
hornbeam_status hornbeam_matrix_set_values(const hornbeam_matrix* matrix, hornbeam_array values);

/// Reads a Matrix Market file into a matrix that owns its arrays.
hornbeam_status hornbeam_matrix_read(const hornbeam_executor* executor, const char* path, hornbeam_type type,
                                     hornbeam_matrix** matrix);

/// Writes every entry of y from x, each one contiguous column. Other than 0, the result ends the solve with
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

/// A matrix that is known by its products. The callbacks get vectors in the memory of `where`.
hornbeam_status hornbeam_operator_create(const hornbeam_executor* where, hornbeam_type type, int64_t rows,
                                         int64_t columns, const hornbeam_callbacks* callbacks,
                                         hornbeam_matrix** matrix);

int64_t hornbeam_matrix_rows(const hornbeam_matrix* matrix);
int64_t hornbeam_matrix_columns(const hornbeam_matrix* matrix);

/// The arrays of a CSR matrix, valid while it is. Any of the three may be NULL.
hornbeam_status hornbeam_matrix_arrays(const hornbeam_matrix* matrix, hornbeam_array* row_ptrs,
                                       hornbeam_array* col_idxs, hornbeam_array* values);

/// y ← A x, and y ← Aᴴ x. If all three are on one GPU, the work may only be queued.
hornbeam_status hornbeam_apply(const hornbeam_matrix* matrix, hornbeam_array x, hornbeam_array y);
hornbeam_status hornbeam_apply_adjoint(const hornbeam_matrix* matrix, hornbeam_array x, hornbeam_array y);

void hornbeam_matrix_destroy(hornbeam_matrix* matrix);

/// @}
/// @name Options
/// @{

/// JSON options, and what JSON cannot hold.
typedef struct hornbeam_options hornbeam_options;

/// NULL stands for `{"method": "auto"}`.
hornbeam_status hornbeam_options_create(const char* json, hornbeam_options** options);

/// `field` is a path such as "preconditioner.near_nullspace", or a bare name. The array is borrowed, as by a
/// view.
hornbeam_status hornbeam_options_set_array(hornbeam_options* options, const char* field,
                                           hornbeam_array array);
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

/// For one solve; start from hornbeam_default_stop(). A negative number keeps the solver's value.
typedef struct hornbeam_stop {
    double tolerance;
    double absolute_tolerance;
    int64_t max_iterations;
    double time_limit;
    /// Hears of every iteration, from a GPU in bursts. Other than 0, its result abandons the solve with
    /// HORNBEAM_CALLBACK_FAILED.
    hornbeam_iteration_function monitor;
    /// Asked after every iteration, for which a GPU waits. Other than 0, its result ends that column in
    /// order.
    hornbeam_iteration_function criterion;
    void* context;
} hornbeam_stop;

/// One that changes nothing.
hornbeam_stop hornbeam_default_stop(void);

/// Solves for each column of b, from the guess in x, and returns with x complete. `stop` may be NULL.
hornbeam_status hornbeam_solve(hornbeam_solver* solver, hornbeam_array b, hornbeam_array x,
                               const hornbeam_stop* stop);

/// The same for Aᴴ x = b, with the same set-up.
hornbeam_status hornbeam_solve_adjoint(hornbeam_solver* solver, hornbeam_array b, hornbeam_array x,
                                       const hornbeam_stop* stop);

/// The gradient of a loss with respect to the values of `matrix`, from the solution x and the gradient with
/// respect to b. That is the adjoint solve's x, for the gradient with respect to x as its b.
hornbeam_status hornbeam_values_gradient(const hornbeam_matrix* matrix, hornbeam_array x,
                                         hornbeam_array b_gradient, hornbeam_array gradient);

/// Its texts last until the solver's next solve.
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

/// Of the last solve: for one column, counted from 0, or with −1 the worst of them.
hornbeam_status hornbeam_solver_result(hornbeam_solver* solver, int64_t column, hornbeam_result* result);

/// The same for the share of b's norm that lay in the declared nullspace, and was removed.
hornbeam_status hornbeam_solver_nullspace_share(hornbeam_solver* solver, int64_t column, double* share);

/// From now on, this thread's set-ups and solves call `check` about 20 times a second. Other than 0, its
/// result ends the call with HORNBEAM_CALLBACK_FAILED. NULL turns that off. Over MPI, every rank needs one.
void hornbeam_set_interrupt_check(int (*check)(void* context), void* context);

hornbeam_status hornbeam_solver_refresh(hornbeam_solver* solver);
hornbeam_status hornbeam_solver_rebuild(hornbeam_solver* solver);
hornbeam_status hornbeam_solver_set_matrix(hornbeam_solver* solver, const hornbeam_matrix* matrix,
                                           const hornbeam_matrix* preconditioner_matrix);

typedef enum hornbeam_topic {
    HORNBEAM_DECISION = 0,   ///< JSON with the options in use, and the reason.
    HORNBEAM_HIERARCHY = 1,  ///< A table of the multigrid levels.
    HORNBEAM_PROFILE = 2  ///< A table of the first set-up, and of all since hornbeam_solver_start_profile().
} hornbeam_topic;

hornbeam_status hornbeam_solver_start_profile(hornbeam_solver* solver);
/// The text lasts until the solver is described again.
hornbeam_status hornbeam_solver_describe(hornbeam_solver* solver, hornbeam_topic topic, const char** text);

/// Writes what `hornbeam solve FOLDER` replays. `guess` and `stop` may be NULL.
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
    int64_t nodes_per_element;      ///< Of elements of one size.
    const hornbeam_array* offsets;  ///< Or, for mixed sizes, where each begins and the last ends.
    int base;
    int64_t block_size;  ///< The unknowns of a node. 0 stands for 1.
    int column_major;    ///< Of the values within an element's matrix.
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
/// After each assembly of the matrix.
hornbeam_status hornbeam_dirichlet_eliminate(const hornbeam_dirichlet* dirichlet);
/// Puts back what all conditions have eliminated from the matrix, so that its values can be changed in place.
hornbeam_status hornbeam_dirichlet_restore(const hornbeam_dirichlet* dirichlet);
/// Once after each assembly of b.
hornbeam_status hornbeam_dirichlet_apply(const hornbeam_dirichlet* dirichlet, hornbeam_array values,
                                         hornbeam_array b);
void hornbeam_dirichlet_destroy(hornbeam_dirichlet* dirichlet);

/// @}

#ifdef __cplusplus
}
#endif

#endif
