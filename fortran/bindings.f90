! The constants and types of hornbeam.h, and those of its functions that Fortran can call as they are.
module hornbeam_bindings
    use, intrinsic :: iso_c_binding
    implicit none

    enum, bind(C)
        enumerator :: HORNBEAM_SUCCESS = 0, HORNBEAM_NOT_CONVERGED, HORNBEAM_INVALID_INPUT, HORNBEAM_WRONG_MEMORY, &
                      HORNBEAM_OUT_OF_MEMORY, HORNBEAM_SETUP_FAILED, HORNBEAM_UNSUPPORTED, HORNBEAM_DEVICE_ERROR, &
                      HORNBEAM_CALLBACK_FAILED, HORNBEAM_OTHER_ERROR
        enumerator :: HORNBEAM_INT32 = 1, HORNBEAM_UINT32, HORNBEAM_INT64, HORNBEAM_UINT64, HORNBEAM_FLOAT, &
                      HORNBEAM_DOUBLE, HORNBEAM_COMPLEX_FLOAT, HORNBEAM_COMPLEX_DOUBLE
        enumerator :: HORNBEAM_CSR = 0, HORNBEAM_CSC, HORNBEAM_COO, HORNBEAM_BSR
        enumerator :: HORNBEAM_GENERAL = 0, HORNBEAM_SYMMETRIC, HORNBEAM_HERMITIAN
        enumerator :: HORNBEAM_DECISION = 0, HORNBEAM_HIERARCHY, HORNBEAM_PROFILE, HORNBEAM_FACTORS
    end enum

    ! A type that holds one pointer is passed as that pointer is, and lets the compiler tell handles apart.
    type, bind(C) :: hornbeam_executor
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(C) :: hornbeam_buffer
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(C) :: hornbeam_matrix
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(C) :: hornbeam_options
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(C) :: hornbeam_solver
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(C) :: hornbeam_assembler
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(C) :: hornbeam_dirichlet
        type(c_ptr) :: handle = c_null_ptr
    end type

    type, bind(C) :: hornbeam_array
        type(hornbeam_executor) :: where
        type(c_ptr) :: data = c_null_ptr
        integer(c_int) :: type = 0, read_only = 0
        integer(c_int64_t) :: rows = 0, columns = 0, row_stride = 0, column_stride = 0
    end type

    type, bind(C) :: hornbeam_executor_options
        integer(c_int) :: has_stream = 0
        type(c_ptr) :: stream = c_null_ptr
        integer(c_int) :: threads = 0
        integer(c_int64_t) :: memory_limit = 0
    end type

    type, bind(C) :: hornbeam_view_options
        integer(c_int) :: format = HORNBEAM_CSR, base = 1, symmetry = HORNBEAM_GENERAL
        integer(c_int64_t) :: block_size = 1
        integer(c_int) :: column_major = 1
    end type

    type, bind(C) :: hornbeam_callbacks
        type(c_funptr) :: apply = c_null_funptr
        type(c_ptr) :: context = c_null_ptr
        type(c_funptr) :: apply_adjoint = c_null_funptr
        type(c_ptr) :: diagonal = c_null_ptr
        integer(c_int) :: varies = 0, capturable = 0
    end type

    type, bind(C) :: hornbeam_iteration
        integer(c_int64_t) :: column, number
        real(c_double) :: residual_norm, relative_residual, seconds
    end type

    type, bind(C) :: hornbeam_stop
        real(c_double) :: tolerance = -1, absolute_tolerance = -1
        integer(c_int64_t) :: max_iterations = -1
        real(c_double) :: time_limit = -1
        type(c_funptr) :: monitor = c_null_funptr, criterion = c_null_funptr
        type(c_ptr) :: context = c_null_ptr
    end type

    interface
        type(hornbeam_executor) function hornbeam_executor_master(executor) bind(C)
            import
            type(hornbeam_executor), value :: executor
        end function
        integer(c_int) function hornbeam_executor_device(executor) bind(C)
            import
            type(hornbeam_executor), value :: executor
        end function
        type(c_ptr) function hornbeam_executor_stream(executor) bind(C)
            import
            type(hornbeam_executor), value :: executor
        end function
        integer(c_int64_t) function hornbeam_executor_memory_in_use(executor) bind(C)
            import
            type(hornbeam_executor), value :: executor
        end function
        integer(c_int) function hornbeam_repays_gpu(cpu, rows, entries, repays) bind(C)
            import
            type(hornbeam_executor), value :: cpu
            integer(c_int64_t), value :: rows, entries
            integer(c_int), intent(out) :: repays
        end function
        integer(c_int) function hornbeam_executor_synchronize(executor) bind(C)
            import
            type(hornbeam_executor), value :: executor
        end function
        integer(c_int) function hornbeam_executor_release_memory(executor) bind(C)
            import
            type(hornbeam_executor), value :: executor
        end function
        subroutine hornbeam_set_interrupt_check(check, context) bind(C)
            import
            type(c_funptr), value :: check
            type(c_ptr), value :: context
        end subroutine
        subroutine hornbeam_executor_destroy(executor) bind(C)
            import
            type(hornbeam_executor), value :: executor
        end subroutine
        type(hornbeam_array) function hornbeam_array_of(where, data, type, read_only, count) bind(C)
            import
            type(hornbeam_executor), value :: where
            type(c_ptr), value :: data
            integer(c_int), value :: type, read_only
            integer(c_int64_t), value :: count
        end function
        integer(c_int) function hornbeam_copy(from, to) bind(C)
            import
            type(hornbeam_array), value :: from, to
        end function
        integer(c_int) function hornbeam_fingerprint(array, fingerprint) bind(C)
            import
            type(hornbeam_array), value :: array
            integer(c_int64_t), intent(out) :: fingerprint
        end function
        type(hornbeam_array) function hornbeam_buffer_array(buffer) bind(C)
            import
            type(hornbeam_buffer), value :: buffer
        end function
        subroutine hornbeam_buffer_destroy(buffer) bind(C)
            import
            type(hornbeam_buffer), value :: buffer
        end subroutine
        integer(c_int) function hornbeam_rigid_body_modes(coordinates, modes) bind(C)
            import
            type(hornbeam_array), value :: coordinates, modes
        end function
        integer(c_int) function hornbeam_matrix_set_values(matrix, values) bind(C)
            import
            type(hornbeam_matrix), value :: matrix
            type(hornbeam_array), value :: values
        end function
        integer(c_int64_t) function hornbeam_matrix_rows(matrix) bind(C)
            import
            type(hornbeam_matrix), value :: matrix
        end function
        integer(c_int64_t) function hornbeam_matrix_columns(matrix) bind(C)
            import
            type(hornbeam_matrix), value :: matrix
        end function
        integer(c_int) function hornbeam_matrix_arrays(matrix, row_ptrs, col_idxs, values) bind(C)
            import
            type(hornbeam_matrix), value :: matrix
            type(hornbeam_array), intent(out), optional :: row_ptrs, col_idxs, values
        end function
        integer(c_int) function hornbeam_apply(matrix, x, y) bind(C)
            import
            type(hornbeam_matrix), value :: matrix
            type(hornbeam_array), value :: x, y
        end function
        integer(c_int) function hornbeam_apply_adjoint(matrix, x, y) bind(C)
            import
            type(hornbeam_matrix), value :: matrix
            type(hornbeam_array), value :: x, y
        end function
        subroutine hornbeam_matrix_destroy(matrix) bind(C)
            import
            type(hornbeam_matrix), value :: matrix
        end subroutine
        subroutine hornbeam_options_destroy(options) bind(C)
            import
            type(hornbeam_options), value :: options
        end subroutine
        integer(c_int) function hornbeam_solver_create_with(executor, matrix, preconditioner_matrix, options, solver) bind(C)
            import
            type(hornbeam_executor), value :: executor
            type(hornbeam_matrix), value :: matrix, preconditioner_matrix
            type(hornbeam_options), value :: options
            type(hornbeam_solver), intent(out) :: solver
        end function
        integer(c_int) function hornbeam_solve(solver, b, x, stop) bind(C)
            import
            type(hornbeam_solver), value :: solver
            type(hornbeam_array), value :: b, x
            type(hornbeam_stop), intent(in), optional :: stop
        end function
        integer(c_int) function hornbeam_solve_adjoint(solver, b, x, stop) bind(C)
            import
            type(hornbeam_solver), value :: solver
            type(hornbeam_array), value :: b, x
            type(hornbeam_stop), intent(in), optional :: stop
        end function
        integer(c_int) function hornbeam_values_gradient(matrix, x, b_gradient, gradient) bind(C)
            import
            type(hornbeam_matrix), value :: matrix
            type(hornbeam_array), value :: x, b_gradient, gradient
        end function
        integer(c_int) function hornbeam_solver_residual(solver, b, x, r) bind(C)
            import
            type(hornbeam_solver), value :: solver
            type(hornbeam_array), value :: b, x, r
        end function
        integer(c_int) function hornbeam_solver_values_changed(solver) bind(C)
            import
            type(hornbeam_solver), value :: solver
        end function
        integer(c_int) function hornbeam_solver_refresh(solver) bind(C)
            import
            type(hornbeam_solver), value :: solver
        end function
        integer(c_int) function hornbeam_solver_rebuild(solver) bind(C)
            import
            type(hornbeam_solver), value :: solver
        end function
        integer(c_int) function hornbeam_solver_set_matrix(solver, matrix, preconditioner_matrix) bind(C)
            import
            type(hornbeam_solver), value :: solver
            type(hornbeam_matrix), value :: matrix, preconditioner_matrix
        end function
        integer(c_int) function hornbeam_solver_start_profile(solver) bind(C)
            import
            type(hornbeam_solver), value :: solver
        end function
        integer(c_int) function hornbeam_solver_inertia(solver, positive, negative, zero) bind(C)
            import
            type(hornbeam_solver), value :: solver
            integer(c_int64_t), intent(out) :: positive, negative, zero
        end function
        integer(c_int) function hornbeam_solver_determinant(solver, sign, log_abs) bind(C)
            import
            type(hornbeam_solver), value :: solver
            complex(c_double_complex), intent(out) :: sign
            real(c_double), intent(out) :: log_abs
        end function
        integer(c_int) function hornbeam_schur_complement(executor, matrix, rows, complement) bind(C)
            import
            type(hornbeam_executor), value :: executor
            type(hornbeam_matrix), value :: matrix
            type(hornbeam_array), value :: rows, complement
        end function
        subroutine hornbeam_solver_destroy(solver) bind(C)
            import
            type(hornbeam_solver), value :: solver
        end subroutine
        integer(c_int) function hornbeam_preconditioner_create(executor, matrix, options, preconditioner) bind(C)
            import
            type(hornbeam_executor), value :: executor
            type(hornbeam_matrix), value :: matrix
            type(hornbeam_options), value :: options
            type(hornbeam_matrix), intent(out) :: preconditioner
        end function
        integer(c_int) function hornbeam_preconditioner_refresh(preconditioner) bind(C)
            import
            type(hornbeam_matrix), value :: preconditioner
        end function
        integer(c_int) function hornbeam_assembler_matrix(assembler, type, matrix) bind(C)
            import
            type(hornbeam_assembler), value :: assembler
            integer(c_int), value :: type
            type(hornbeam_matrix), intent(out) :: matrix
        end function
        integer(c_int) function hornbeam_assemble_matrix(assembler, values, matrix) bind(C)
            import
            type(hornbeam_assembler), value :: assembler
            type(hornbeam_array), value :: values
            type(hornbeam_matrix), value :: matrix
        end function
        integer(c_int) function hornbeam_assemble_vector(assembler, values, vector) bind(C)
            import
            type(hornbeam_assembler), value :: assembler
            type(hornbeam_array), value :: values, vector
        end function
        subroutine hornbeam_assembler_destroy(assembler) bind(C)
            import
            type(hornbeam_assembler), value :: assembler
        end subroutine
        integer(c_int) function hornbeam_dirichlet_create(matrix, unknowns, base, dirichlet) bind(C)
            import
            type(hornbeam_matrix), value :: matrix
            type(hornbeam_array), value :: unknowns
            integer(c_int), value :: base
            type(hornbeam_dirichlet), intent(out) :: dirichlet
        end function
        integer(c_int) function hornbeam_dirichlet_eliminate(dirichlet) bind(C)
            import
            type(hornbeam_dirichlet), value :: dirichlet
        end function
        integer(c_int) function hornbeam_dirichlet_restore(dirichlet) bind(C)
            import
            type(hornbeam_dirichlet), value :: dirichlet
        end function
        integer(c_int) function hornbeam_dirichlet_apply(dirichlet, values, b) bind(C)
            import
            type(hornbeam_dirichlet), value :: dirichlet
            type(hornbeam_array), value :: values, b
        end function
        subroutine hornbeam_dirichlet_destroy(dirichlet) bind(C)
            import
            type(hornbeam_dirichlet), value :: dirichlet
        end subroutine
    end interface
end module
