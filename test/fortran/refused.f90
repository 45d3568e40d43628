! Each of these would hand Hornbeam a copy, or memory that the compiler takes to be unchanged. None may compile.
program refused
    use hornbeam
    type :: node
        real :: x, y
    end type
    type(node), target :: nodes(4)
    type(hornbeam_executor) :: host
    type(hornbeam_array) :: array
    real, target :: values(4), w(2, 4)
    real :: no_target(4)
    array = hornbeam_view(host, 2 * values)
    array = hornbeam_view(host, values(::2))
    array = hornbeam_view(host, no_target)
    call borrow(w(1, :))
    call borrow(no_target)
    call borrow(nodes%y)
contains
    ! As the manual declares an array that a matrix borrows.
    subroutine borrow(kept)
        real, pointer, contiguous, intent(in) :: kept(:)
        array = hornbeam_view(host, kept)
    end subroutine
end program
