! The names of hornbeam_eigenvalues.h. Use it beside the module hornbeam.
module hornbeam_eigenvalues
    use hornbeam_bindings
    use hornbeam_conversions, only: from_c
    implicit none
    private :: from_c

    enum, bind(C)
        enumerator :: HORNBEAM_EIGEN_AUTOMATIC = 0, HORNBEAM_EIGEN_LOBPCG, HORNBEAM_EIGEN_LANCZOS
    end enum

    type, bind(C) :: hornbeam_eigen_options
        integer(c_int) :: method = HORNBEAM_EIGEN_AUTOMATIC, has_near = 0
        real(c_double) :: near = 0, tolerance = 0
        integer(c_int64_t) :: max_iterations = 0
        real(c_double) :: time_limit = 0
        type(hornbeam_options) :: preconditioner = hornbeam_options()
    end type

    type, bind(C) :: hornbeam_eigenvalue
        real(c_double) :: value = 0, relative_residual = 0
        integer(c_int) :: converged = 0
    end type

    type :: hornbeam_eigen_result
        character(:), allocatable :: status
        integer :: method = HORNBEAM_EIGEN_AUTOMATIC
        logical :: is_confirmed = .false.
        integer(c_int64_t) :: iterations = 0
        real(c_double) :: seconds = 0
    end type

contains

    ! `values` gets an element for each column of `vectors`.
    integer function hornbeam_eigenpairs(executor, stiffness, values, vectors, mass, options, result) result(status)
        type(hornbeam_executor), intent(in) :: executor
        type(hornbeam_matrix), intent(in) :: stiffness
        type(hornbeam_eigenvalue), allocatable, intent(out) :: values(:)
        type(hornbeam_array), intent(in) :: vectors
        type(hornbeam_matrix), intent(in), optional :: mass
        type(hornbeam_eigen_options), intent(in), optional :: options
        type(hornbeam_eigen_result), intent(out), optional :: result
        type, bind(C) :: c_result
            type(c_ptr) :: status
            integer(c_int) :: method, is_confirmed
            integer(c_int64_t) :: iterations
            real(c_double) :: seconds
        end type
        interface
            integer(c_int) function eigenpairs_in_c(executor, stiffness, mass, options, values, vectors, result) &
                bind(C, name='hornbeam_eigenpairs')
                import
                type(hornbeam_executor), value :: executor
                type(hornbeam_matrix), value :: stiffness, mass
                type(hornbeam_eigen_options), intent(in), optional :: options
                type(hornbeam_eigenvalue), intent(inout) :: values(*)
                type(hornbeam_array), value :: vectors
                type(c_result), intent(out) :: result
            end function
        end interface
        type(hornbeam_matrix) :: chosen_mass
        type(c_result) :: c
        if (present(mass)) chosen_mass = mass
        allocate (values(max(vectors%columns, 0_c_int64_t)))
        status = eigenpairs_in_c(executor, stiffness, chosen_mass, options, values, vectors, c)
        if (.not. present(result) .or. status > HORNBEAM_NOT_CONVERGED) return
        result = hornbeam_eigen_result(null(), c%method, c%is_confirmed /= 0, c%iterations, c%seconds)
        result%status = from_c(c%status)
    end function
end module
