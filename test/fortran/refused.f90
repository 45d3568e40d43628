! Each of these would hand Hornbeam a copy, or memory that the compiler takes to be unchanged. None may compile.
program refused
    use hornbeam
    type(hornbeam_executor) :: host
    type(hornbeam_array) :: array
    real, target :: values(4)
    real :: no_target(4)
    array = hornbeam_view(host, 2 * values)
    array = hornbeam_view(host, values(::2))
    array = hornbeam_view(host, no_target)
end program
