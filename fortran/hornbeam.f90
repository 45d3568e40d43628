! Hornbeam's Fortran interface. It has the names of hornbeam.h, with Fortran's strings, integers of either width,
! and indices from 1 and column-major blocks by default.
module hornbeam
    use hornbeam_arrays
    use hornbeam_bindings
    use hornbeam_conversions
    implicit none
    private :: from_c, to_c, wide, chosen, c_element_options, element_options

    type :: hornbeam_result
        character(:), allocatable :: status, message, warning
        integer(c_int64_t) :: iterations = 0, transferred_bytes = 0
        real(c_double) :: initial_residual = 0, final_residual = 0, relative_residual = 0, condition_estimate = 0
        real(c_double) :: seconds = 0, transfer_seconds = 0, value_check_seconds = 0, setup_seconds = 0
        real(c_double) :: nullspace_share = 0
    end type

contains

    function hornbeam_last_error() result(text)
        character(:), allocatable :: text
        interface
            type(c_ptr) function in_c() bind(C, name='hornbeam_last_error')
                import
            end function
        end interface
        text = from_c(in_c())
    end function

    function hornbeam_version() result(text)
        character(:), allocatable :: text
        interface
            type(c_ptr) function version_in_c() bind(C, name='hornbeam_version')
                import
            end function
        end interface
        text = from_c(version_in_c())
    end function

    function hornbeam_status_name(status) result(text)
        integer, intent(in) :: status
        character(:), allocatable :: text
        interface
            type(c_ptr) function name_in_c(status) bind(C, name='hornbeam_status_name')
                import
                integer(c_int), value :: status
            end function
        end interface
        text = from_c(name_in_c(status))
    end function

    integer function hornbeam_executor_create(name, executor, options) result(status)
        character(*), intent(in) :: name
        type(hornbeam_executor), intent(out) :: executor
        type(hornbeam_executor_options), intent(in), optional :: options
        interface
            integer(c_int) function executor_in_c(name, options, executor) bind(C, name='hornbeam_executor_create')
                import
                character(kind=c_char), intent(in) :: name(*)
                type(hornbeam_executor_options), intent(in), optional :: options
                type(hornbeam_executor), intent(out) :: executor
            end function
        end interface
        status = executor_in_c(to_c(name), options, executor)
    end function

    function hornbeam_executor_description(executor) result(text)
        type(hornbeam_executor), intent(in) :: executor
        character(:), allocatable :: text
        interface
            type(c_ptr) function description_in_c(executor) bind(C, name='hornbeam_executor_description')
                import
                type(hornbeam_executor), value :: executor
            end function
        end interface
        text = from_c(description_in_c(executor))
    end function

    integer function hornbeam_buffer_create(executor, type, rows, columns, buffer) result(status)
        type(hornbeam_executor), intent(in) :: executor
        integer, intent(in) :: type
        class(*), intent(in) :: rows, columns
        type(hornbeam_buffer), intent(out) :: buffer
        interface
            integer(c_int) function buffer_in_c(executor, type, rows, columns, buffer) &
                bind(C, name='hornbeam_buffer_create')
                import
                type(hornbeam_executor), value :: executor
                integer(c_int), value :: type
                integer(c_int64_t), value :: rows, columns
                type(hornbeam_buffer), intent(out) :: buffer
            end function
        end interface
        status = buffer_in_c(executor, type, wide(rows), wide(columns), buffer)
    end function

    integer function hornbeam_csr_view(rows, columns, row_ptrs, col_idxs, values, matrix, base) result(status)
        class(*), intent(in) :: rows, columns
        type(hornbeam_array), intent(in) :: row_ptrs, col_idxs, values
        type(hornbeam_matrix), intent(out) :: matrix
        integer, intent(in), optional :: base
        status = hornbeam_sparse_view(rows, columns, row_ptrs, col_idxs, values, &
                                      hornbeam_view_options(base=chosen(base, 1)), matrix)
    end function

    integer function hornbeam_sparse_view(rows, columns, outer, inner, values, options, matrix) result(status)
        class(*), intent(in) :: rows, columns
        type(hornbeam_array), intent(in) :: outer, inner, values
        type(hornbeam_view_options), intent(in) :: options
        type(hornbeam_matrix), intent(out) :: matrix
        interface
            integer(c_int) function view_in_c(rows, columns, outer, inner, values, options, matrix) &
                bind(C, name='hornbeam_sparse_view')
                import
                integer(c_int64_t), value :: rows, columns
                type(hornbeam_array), value :: outer, inner, values
                type(hornbeam_view_options), intent(in) :: options
                type(hornbeam_matrix), intent(out) :: matrix
            end function
        end interface
        status = view_in_c(wide(rows), wide(columns), outer, inner, values, options, matrix)
    end function

    integer function hornbeam_ldu_view(owners, neighbours, diagonal, lower, upper, matrix, base) result(status)
        type(hornbeam_array), intent(in) :: owners, neighbours, diagonal, lower, upper
        type(hornbeam_matrix), intent(out) :: matrix
        integer, intent(in), optional :: base
        interface
            integer(c_int) function ldu_in_c(owners, neighbours, diagonal, lower, upper, base, matrix) &
                bind(C, name='hornbeam_ldu_view')
                import
                type(hornbeam_array), value :: owners, neighbours, diagonal, lower, upper
                integer(c_int), value :: base
                type(hornbeam_matrix), intent(out) :: matrix
            end function
        end interface
        status = ldu_in_c(owners, neighbours, diagonal, lower, upper, chosen(base, 1), matrix)
    end function

    integer function hornbeam_csr_copy(rows, columns, row_ptrs, col_idxs, values, matrix, base) result(status)
        class(*), intent(in) :: rows, columns
        type(hornbeam_array), intent(in) :: row_ptrs, col_idxs, values
        type(hornbeam_matrix), intent(out) :: matrix
        integer, intent(in), optional :: base
        status = hornbeam_sparse_copy(rows, columns, row_ptrs, col_idxs, values, &
                                      hornbeam_view_options(base=chosen(base, 1)), matrix)
    end function

    integer function hornbeam_sparse_copy(rows, columns, outer, inner, values, options, matrix) result(status)
        class(*), intent(in) :: rows, columns
        type(hornbeam_array), intent(in) :: outer, inner, values
        type(hornbeam_view_options), intent(in) :: options
        type(hornbeam_matrix), intent(out) :: matrix
        interface
            integer(c_int) function copy_in_c(rows, columns, outer, inner, values, options, matrix) &
                bind(C, name='hornbeam_sparse_copy')
                import
                integer(c_int64_t), value :: rows, columns
                type(hornbeam_array), value :: outer, inner, values
                type(hornbeam_view_options), intent(in) :: options
                type(hornbeam_matrix), intent(out) :: matrix
            end function
        end interface
        status = copy_in_c(wide(rows), wide(columns), outer, inner, values, options, matrix)
    end function

    integer function hornbeam_matrix_read(executor, path, type, matrix) result(status)
        type(hornbeam_executor), intent(in) :: executor
        character(*), intent(in) :: path
        integer, intent(in) :: type
        type(hornbeam_matrix), intent(out) :: matrix
        interface
            integer(c_int) function read_in_c(executor, path, type, matrix) bind(C, name='hornbeam_matrix_read')
                import
                type(hornbeam_executor), value :: executor
                character(kind=c_char), intent(in) :: path(*)
                integer(c_int), value :: type
                type(hornbeam_matrix), intent(out) :: matrix
            end function
        end interface
        status = read_in_c(executor, to_c(path), type, matrix)
    end function

    integer function hornbeam_operator_create(where, type, rows, columns, callbacks, matrix) result(status)
        type(hornbeam_executor), intent(in) :: where
        integer, intent(in) :: type
        class(*), intent(in) :: rows, columns
        type(hornbeam_callbacks), intent(in) :: callbacks
        type(hornbeam_matrix), intent(out) :: matrix
        interface
            integer(c_int) function operator_in_c(where, type, rows, columns, callbacks, matrix) &
                bind(C, name='hornbeam_operator_create')
                import
                type(hornbeam_executor), value :: where
                integer(c_int), value :: type
                integer(c_int64_t), value :: rows, columns
                type(hornbeam_callbacks), intent(in) :: callbacks
                type(hornbeam_matrix), intent(out) :: matrix
            end function
        end interface
        status = operator_in_c(where, type, wide(rows), wide(columns), callbacks, matrix)
    end function

    integer function hornbeam_options_create(json, options) result(status)
        character(*), intent(in) :: json
        type(hornbeam_options), intent(out) :: options
        interface
            integer(c_int) function options_in_c(json, options) bind(C, name='hornbeam_options_create')
                import
                character(kind=c_char), intent(in) :: json(*)
                type(hornbeam_options), intent(out) :: options
            end function
        end interface
        status = options_in_c(to_c(json), options)
    end function

    integer function hornbeam_options_set_array(options, field, array) result(status)
        type(hornbeam_options), intent(in) :: options
        character(*), intent(in) :: field
        type(hornbeam_array), intent(in) :: array
        interface
            integer(c_int) function set_array_in_c(options, field, array) bind(C, name='hornbeam_options_set_array')
                import
                type(hornbeam_options), value :: options
                character(kind=c_char), intent(in) :: field(*)
                type(hornbeam_array), value :: array
            end function
        end interface
        status = set_array_in_c(options, to_c(field), array)
    end function

    integer function hornbeam_options_set_matrix(options, field, matrix) result(status)
        type(hornbeam_options), intent(in) :: options
        character(*), intent(in) :: field
        type(hornbeam_matrix), intent(in) :: matrix
        interface
            integer(c_int) function set_matrix_in_c(options, field, matrix) bind(C, name='hornbeam_options_set_matrix')
                import
                type(hornbeam_options), value :: options
                character(kind=c_char), intent(in) :: field(*)
                type(hornbeam_matrix), value :: matrix
            end function
        end interface
        status = set_matrix_in_c(options, to_c(field), matrix)
    end function

    integer function hornbeam_options_set_operator(options, field, inverse) result(status)
        type(hornbeam_options), intent(in) :: options
        character(*), intent(in) :: field
        type(hornbeam_matrix), intent(in) :: inverse
        interface
            integer(c_int) function set_operator_in_c(options, field, inverse) &
                bind(C, name='hornbeam_options_set_operator')
                import
                type(hornbeam_options), value :: options
                character(kind=c_char), intent(in) :: field(*)
                type(hornbeam_matrix), value :: inverse
            end function
        end interface
        status = set_operator_in_c(options, to_c(field), inverse)
    end function

    integer function hornbeam_solver_create(executor, matrix, solver, json) result(status)
        type(hornbeam_executor), intent(in) :: executor
        type(hornbeam_matrix), intent(in) :: matrix
        type(hornbeam_solver), intent(out) :: solver
        character(*), intent(in), optional :: json
        interface
            integer(c_int) function solver_in_c(executor, matrix, json, solver) bind(C, name='hornbeam_solver_create')
                import
                type(hornbeam_executor), value :: executor
                type(hornbeam_matrix), value :: matrix
                character(kind=c_char), intent(in), optional :: json(*)
                type(hornbeam_solver), intent(out) :: solver
            end function
        end interface
        if (present(json)) then
            status = solver_in_c(executor, matrix, to_c(json), solver)
        else
            status = solver_in_c(executor, matrix, solver=solver)
        end if
    end function

    ! The last solve's outcome for one column, counted from 1, or without `column` for the worst one.
    integer function hornbeam_solver_result(solver, result, column) result(status)
        type(hornbeam_solver), intent(in) :: solver
        type(hornbeam_result), intent(out) :: result
        integer, intent(in), optional :: column
        type, bind(C) :: c_result
            type(c_ptr) :: status
            integer(c_int64_t) :: iterations
            real(c_double) :: initial_residual, final_residual, relative_residual
            type(c_ptr) :: message, warning
            real(c_double) :: condition_estimate, seconds
            integer(c_int64_t) :: transferred_bytes
            real(c_double) :: transfer_seconds, value_check_seconds, setup_seconds
        end type
        interface
            integer(c_int) function result_in_c(solver, column, result) bind(C, name='hornbeam_solver_result')
                import
                type(hornbeam_solver), value :: solver
                integer(c_int64_t), value :: column
                type(c_result), intent(out) :: result
            end function
            integer(c_int) function share_in_c(solver, column, share) bind(C, name='hornbeam_solver_nullspace_share')
                import
                type(hornbeam_solver), value :: solver
                integer(c_int64_t), value :: column
                real(c_double), intent(out) :: share
            end function
        end interface
        type(c_result) :: c
        status = result_in_c(solver, wide(chosen(column, 0) - 1), c)
        if (status /= HORNBEAM_SUCCESS) return
        result = hornbeam_result(null(), null(), null(), c%iterations, c%transferred_bytes, c%initial_residual, &
                                 c%final_residual, c%relative_residual, c%condition_estimate, c%seconds, &
                                 c%transfer_seconds, c%value_check_seconds, c%setup_seconds)
        result%status = from_c(c%status)
        result%message = from_c(c%message)
        result%warning = from_c(c%warning)
        status = share_in_c(solver, wide(chosen(column, 0) - 1), result%nullspace_share)
    end function

    integer function hornbeam_solver_describe(solver, topic, text) result(status)
        type(hornbeam_solver), intent(in) :: solver
        integer, intent(in) :: topic
        character(:), allocatable, intent(out) :: text
        interface
            integer(c_int) function describe_in_c(solver, topic, text) bind(C, name='hornbeam_solver_describe')
                import
                type(hornbeam_solver), value :: solver
                integer(c_int), value :: topic
                type(c_ptr), intent(out) :: text
            end function
        end interface
        type(c_ptr) :: address
        status = describe_in_c(solver, topic, address)
        text = ''
        if (status == HORNBEAM_SUCCESS) text = from_c(address)
    end function

    integer function hornbeam_write_replay(folder, solver, b, guess, stop) result(status)
        character(*), intent(in) :: folder
        type(hornbeam_solver), intent(in) :: solver
        type(hornbeam_array), intent(in) :: b
        type(hornbeam_array), intent(in), optional :: guess
        type(hornbeam_stop), intent(in), optional :: stop
        interface
            integer(c_int) function replay_in_c(folder, solver, b, guess, stop) bind(C, name='hornbeam_write_replay')
                import
                character(kind=c_char), intent(in) :: folder(*)
                type(hornbeam_solver), value :: solver
                type(hornbeam_array), value :: b
                type(hornbeam_array), intent(in), optional :: guess
                type(hornbeam_stop), intent(in), optional :: stop
            end function
        end interface
        status = replay_in_c(to_c(folder), solver, b, guess, stop)
    end function

    ! Give either nodes_per_element or offsets. An element's matrix is a Fortran array, by columns.
    integer function hornbeam_element_assembler_create(executor, nodes, connectivity, assembler, nodes_per_element, &
                                                       offsets, block_size, base) result(status)
        type(hornbeam_executor), intent(in) :: executor
        class(*), intent(in) :: nodes
        type(hornbeam_array), intent(in) :: connectivity
        type(hornbeam_assembler), intent(out) :: assembler
        integer, intent(in), optional :: nodes_per_element, block_size, base
        type(hornbeam_array), intent(in), optional, target :: offsets
        interface
            integer(c_int) function elements_in_c(executor, nodes, connectivity, options, assembler) &
                bind(C, name='hornbeam_element_assembler_create')
                import
                type(hornbeam_executor), value :: executor
                integer(c_int64_t), value :: nodes
                type(hornbeam_array), value :: connectivity
                type(c_element_options), intent(in) :: options
                type(hornbeam_assembler), intent(out) :: assembler
            end function
        end interface
        status = elements_in_c(executor, wide(nodes), connectivity, &
                               element_options(nodes_per_element, offsets, block_size, base), assembler)
    end function

    integer function hornbeam_triplet_assembler_create(executor, rows, columns, row_idxs, col_idxs, assembler, base) &
        result(status)
        type(hornbeam_executor), intent(in) :: executor
        class(*), intent(in) :: rows, columns
        type(hornbeam_array), intent(in) :: row_idxs, col_idxs
        type(hornbeam_assembler), intent(out) :: assembler
        integer, intent(in), optional :: base
        interface
            integer(c_int) function triplets_in_c(executor, rows, columns, row_idxs, col_idxs, base, assembler) &
                bind(C, name='hornbeam_triplet_assembler_create')
                import
                type(hornbeam_executor), value :: executor
                integer(c_int64_t), value :: rows, columns
                type(hornbeam_array), value :: row_idxs, col_idxs
                integer(c_int), value :: base
                type(hornbeam_assembler), intent(out) :: assembler
            end function
        end interface
        status = triplets_in_c(executor, wide(rows), wide(columns), row_idxs, col_idxs, chosen(base, 1), assembler)
    end function

    integer function hornbeam_combine(target, terms, factors) result(status)
        type(hornbeam_matrix), intent(in) :: target, terms(:)
        type(hornbeam_array), intent(in) :: factors
        interface
            integer(c_int) function combine_in_c(target, count, terms, factors) bind(C, name='hornbeam_combine')
                import
                type(hornbeam_matrix), value :: target
                integer(c_int64_t), value :: count
                type(hornbeam_matrix), intent(in) :: terms(*)
                type(hornbeam_array), value :: factors
            end function
        end interface
        status = combine_in_c(target, size(terms, kind=c_int64_t), terms, factors)
    end function
end module
