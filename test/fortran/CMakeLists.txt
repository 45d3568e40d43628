if(NOT HORNBEAM_FORTRAN)
    return()
endif()

add_library(hornbeam_fortran_checks STATIC checks.f90)
hornbeam_configure(hornbeam_fortran_checks)
set_target_properties(hornbeam_fortran_checks PROPERTIES Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/checks")
target_include_directories(hornbeam_fortran_checks INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/checks")
target_link_libraries(hornbeam_fortran_checks PUBLIC hornbeam::fortran)

hornbeam_test_program(hornbeam_fortran_tests module_test.f90)
target_link_libraries(hornbeam_fortran_tests PRIVATE hornbeam_fortran_checks)
hornbeam_add_test_on_each_executor(fortran hornbeam_fortran_tests)

hornbeam_test_program(hornbeam_fortran_arrays arrays_test.f90)
target_link_libraries(hornbeam_fortran_arrays PRIVATE hornbeam_fortran_checks)
hornbeam_add_test_on_each_executor(fortran.arrays hornbeam_fortran_arrays)

hornbeam_test_program(hornbeam_fortran_hints hints_test.f90)
target_link_libraries(hornbeam_fortran_hints PRIVATE hornbeam_fortran_checks)
hornbeam_add_test_on_each_executor(fortran.hints hornbeam_fortran_hints)

hornbeam_test_program(hornbeam_fortran_other_jobs other_jobs_test.f90)
target_link_libraries(hornbeam_fortran_other_jobs PRIVATE hornbeam_fortran_checks)
hornbeam_add_test_on_each_executor(fortran.other-jobs hornbeam_fortran_other_jobs)

hornbeam_test_program(hornbeam_fortran_real_matrix real_matrix_test.f90)
target_link_libraries(hornbeam_fortran_real_matrix PRIVATE hornbeam_fortran_checks)
hornbeam_add_test_on_each_executor(fortran.real-matrices hornbeam_fortran_real_matrix)

if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
    get_target_property(modules hornbeam_fortran Fortran_MODULE_DIRECTORY)
    hornbeam_add_test(fortran.no-copies unit
        "${CMAKE_Fortran_COMPILER}" -fsyntax-only "-I${modules}" "${CMAKE_CURRENT_SOURCE_DIR}/refused.f90")
    set_tests_properties(fortran.no-copies PROPERTIES
        PASS_REGULAR_EXPRESSION "f90:12:.*f90:13:.*f90:14:.*f90:15:.*f90:16:.*f90:17:")
endif()

if(HORNBEAM_MPI)
    find_package(MPI REQUIRED COMPONENTS Fortran)
    hornbeam_test_program(hornbeam_fortran_mpi_tests mpi_test.f90)
    target_link_libraries(hornbeam_fortran_mpi_tests PRIVATE hornbeam_fortran_checks hornbeam::fortran_mpi MPI::MPI_Fortran)
    hornbeam_add_mpi_test_on_each_executor(fortran.mpi hornbeam_fortran_mpi_tests)
endif()
