! A new solver and one solve, as a Fortran program writes them.
integer(c_int) function solve_from_fortran(exec, rows, row_ptrs, col_idxs, values, json, json_length, b, x) &
    result(status) bind(C)
    use, intrinsic :: iso_c_binding
    use hornbeam
    implicit none
    type(hornbeam_executor), value :: exec
    integer(c_int), value :: rows, json_length
    integer(c_int), target :: row_ptrs(rows + 1), col_idxs(row_ptrs(rows + 1))
    real(c_double), target :: values(row_ptrs(rows + 1)), b(rows), x(rows)
    character(kind=c_char), intent(in) :: json(json_length)
    type(hornbeam_executor) :: host
    type(hornbeam_matrix) :: A
    type(hornbeam_solver) :: solver

    host = hornbeam_executor_master(exec)
    status = hornbeam_csr_view(rows, rows, hornbeam_view(host, row_ptrs), hornbeam_view(host, col_idxs), &
                               hornbeam_view(host, values), A, base=0)
    if (status == HORNBEAM_SUCCESS) status = hornbeam_solver_create(exec, A, solver, transfer(json, repeat(' ', json_length)))
    if (status == HORNBEAM_SUCCESS) status = hornbeam_solve(solver, hornbeam_view(host, b), hornbeam_view(host, x))
    call hornbeam_solver_destroy(solver)
    call hornbeam_matrix_destroy(A)
end function
