! The names of hornbeam_batch.h. Use it beside the module hornbeam.
module hornbeam_batches
    use hornbeam_bindings
    use hornbeam_conversions, only: chosen, from_c
    implicit none
    private :: chosen, from_c

    enum, bind(C)
        enumerator :: HORNBEAM_BATCH_AUTOMATIC = 0, HORNBEAM_BATCH_LU, HORNBEAM_BATCH_CG, HORNBEAM_BATCH_BICGSTAB, &
                      HORNBEAM_BATCH_GMRES
        enumerator :: HORNBEAM_BATCH_JACOBI = 0, HORNBEAM_BATCH_ILU, HORNBEAM_BATCH_NONE
    end enum

    type, bind(C) :: hornbeam_batch_solver
        type(c_ptr) :: handle = c_null_ptr
    end type

    type, bind(C) :: hornbeam_batch_options
        integer(c_int) :: method = HORNBEAM_BATCH_AUTOMATIC, preconditioner = HORNBEAM_BATCH_JACOBI
        real(c_double) :: tolerance = 0
        integer(c_int64_t) :: max_iterations = 0, restart = 0
    end type

    ! Its arrays belong to the solver, and are valid until its next solve.
    type :: hornbeam_batch_result
        integer(c_int32_t), pointer :: statuses(:) => null(), iterations(:) => null()
        real(c_float), pointer :: relative_residuals(:) => null()
        integer(c_int64_t) :: failures = 0, retried = 0, transferred_bytes = 0
        logical :: is_direct = .false.
        real(c_double) :: seconds = 0
    end type

    interface
        integer(c_int) function hornbeam_batch_solve(solver, values, b, x) bind(C)
            import
            type(hornbeam_batch_solver), value :: solver
            type(hornbeam_array), value :: values, b, x
        end function
        integer(c_int) function hornbeam_batch_factor(solver, values) bind(C)
            import
            type(hornbeam_batch_solver), value :: solver
            type(hornbeam_array), value :: values
        end function
        integer(c_int) function hornbeam_batch_solve_factored(solver, b, x) bind(C)
            import
            type(hornbeam_batch_solver), value :: solver
            type(hornbeam_array), value :: b, x
        end function
        subroutine hornbeam_batch_solver_destroy(solver) bind(C)
            import
            type(hornbeam_batch_solver), value :: solver
        end subroutine
    end interface

contains

    integer function hornbeam_batch_solver_create(executor, type, row_ptrs, col_idxs, solver, options, base) &
        result(status)
        type(hornbeam_executor), intent(in) :: executor
        integer, intent(in) :: type
        type(hornbeam_array), intent(in) :: row_ptrs, col_idxs
        type(hornbeam_batch_solver), intent(out) :: solver
        type(hornbeam_batch_options), intent(in), optional :: options
        integer, intent(in), optional :: base
        interface
            integer(c_int) function batch_in_c(executor, type, row_ptrs, col_idxs, base, options, solver) &
                bind(C, name='hornbeam_batch_solver_create')
                import
                type(hornbeam_executor), value :: executor
                integer(c_int), value :: type, base
                type(hornbeam_array), value :: row_ptrs, col_idxs
                type(hornbeam_batch_options), intent(in), optional :: options
                type(hornbeam_batch_solver), intent(out) :: solver
            end function
        end interface
        status = batch_in_c(executor, type, row_ptrs, col_idxs, chosen(base, 1), options, solver)
    end function

    integer function hornbeam_batch_solver_result(solver, result) result(status)
        type(hornbeam_batch_solver), intent(in) :: solver
        type(hornbeam_batch_result), intent(out) :: result
        type, bind(C) :: c_result
            integer(c_int64_t) :: systems
            type(c_ptr) :: statuses, relative_residuals, iterations
            integer(c_int64_t) :: failures, retried
            integer(c_int) :: is_direct
            real(c_double) :: seconds
            integer(c_int64_t) :: transferred_bytes
        end type
        interface
            integer(c_int) function batch_result_in_c(solver, result) bind(C, name='hornbeam_batch_solver_result')
                import
                type(hornbeam_batch_solver), value :: solver
                type(c_result), intent(out) :: result
            end function
        end interface
        type(c_result) :: c
        status = batch_result_in_c(solver, c)
        if (status /= HORNBEAM_SUCCESS) return
        result = hornbeam_batch_result(null(), null(), null(), c%failures, c%retried, c%transferred_bytes, &
                                       c%is_direct /= 0, c%seconds)
        call c_f_pointer(c%statuses, result%statuses, [c%systems])
        call c_f_pointer(c%relative_residuals, result%relative_residuals, [c%systems])
        call c_f_pointer(c%iterations, result%iterations, [c%systems])
    end function

    function hornbeam_batch_status_name(status) result(text)
        integer(c_int32_t), intent(in) :: status
        character(:), allocatable :: text
        interface
            type(c_ptr) function batch_name_in_c(status) bind(C, name='hornbeam_batch_status_name')
                import
                integer(c_int32_t), value :: status
            end function
        end interface
        text = from_c(batch_name_in_c(status))
    end function
end module
