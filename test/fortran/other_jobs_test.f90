! Eigenpairs, batches and the view of a finite-volume code.
program other_jobs_test
    use checks
    use hornbeam
    use hornbeam_batches
    use hornbeam_eigenvalues
    implicit none
    integer, target :: owners(2) = [1, 2], neighbours(2) = [2, 3], row_ptrs(3) = [1, 3, 4], col_idxs(3) = [1, 2, 2]
    real(c_double), target :: diagonal(3) = 2, beside(2) = -1, vectors(3, 2)
    real(c_double), target :: entries(3, 2) = reshape([2, 1, 4, 1, 1, 0], [3, 2]), b(2, 2) = 4, x(2, 2)
    type(hornbeam_executor) :: executor, host
    type(hornbeam_matrix) :: path
    type(hornbeam_eigenvalue), allocatable :: values(:)
    type(hornbeam_eigen_result) :: found
    type(hornbeam_batch_solver) :: solver
    type(hornbeam_batch_result) :: batch
    character(32) :: name

    call get_command_argument(1, name)
    call succeeds(hornbeam_executor_create(name, executor))
    host = hornbeam_executor_master(executor)
    call succeeds(hornbeam_ldu_view(hornbeam_view(host, owners), hornbeam_view(host, neighbours), &
                                    hornbeam_view(host, diagonal), hornbeam_view(host, beside), &
                                    hornbeam_view(host, beside), path))
    call succeeds(hornbeam_eigenpairs(executor, path, values, hornbeam_view(host, vectors, 2), result=found, &
                                      options=hornbeam_eigen_options(has_near=1, near=3)))
    call check(all(abs(values%value - [2d0, 2 + sqrt(2d0)]) < 1d-12) .and. abs(vectors(2, 1)) < 1d-8)
    call check(found%status == 'converged' .and. found%is_confirmed .and. found%method == HORNBEAM_EIGEN_LANCZOS)
    call succeeds(hornbeam_eigenpairs(executor, path, values, hornbeam_view(host, vectors, 2), mass=path))
    call check(all(abs(values%value - 1) < 1d-12))

    call succeeds(hornbeam_batch_solver_create(executor, HORNBEAM_DOUBLE, hornbeam_view(host, row_ptrs), &
                                               hornbeam_view(host, col_idxs), solver))
    call fails(hornbeam_batch_solve(solver, hornbeam_transposed(hornbeam_view(host, entries, 2)), &
                                    hornbeam_transposed(hornbeam_view(host, b, 2)), &
                                    hornbeam_transposed(hornbeam_view(host, x, 2))), HORNBEAM_NOT_CONVERGED, '1 of 2')
    call succeeds(hornbeam_batch_solver_result(solver, batch))
    call check(all(abs(x(:, 1) - [1.5d0, 1d0]) < 1d-14) .and. batch%failures == 1 .and. batch%is_direct)
    call check(hornbeam_batch_status_name(batch%statuses(2)) == 'breakdown')

    call hornbeam_batch_solver_destroy(solver)
    call hornbeam_matrix_destroy(path)
    call hornbeam_executor_destroy(executor)
    deallocate (values, found%status)
end program
