if(NOT HORNBEAM_FORTRAN)
    return()
endif()

# A library of its own, so that C and C++ programs link no Fortran runtime.
hornbeam_library(hornbeam_fortran bindings.f90 arrays.f90 conversions.f90 eigenvalues.f90 batches.f90 hornbeam.f90)
add_library(hornbeam::fortran ALIAS hornbeam_fortran)
target_link_libraries(hornbeam_fortran PUBLIC hornbeam)

set(modules "${CMAKE_CURRENT_BINARY_DIR}/modules")
set_target_properties(hornbeam_fortran PROPERTIES Fortran_MODULE_DIRECTORY "${modules}")
target_include_directories(hornbeam_fortran PUBLIC
    "$<BUILD_INTERFACE:${modules}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/hornbeam/fortran>")
if(HORNBEAM_MPI)
    hornbeam_library(hornbeam_fortran_mpi mpi.f90)
    add_library(hornbeam::fortran_mpi ALIAS hornbeam_fortran_mpi)
    target_link_libraries(hornbeam_fortran_mpi PUBLIC hornbeam_fortran hornbeam_mpi)
    set_target_properties(hornbeam_fortran_mpi PROPERTIES Fortran_MODULE_DIRECTORY "${modules}")
endif()
if(HORNBEAM_INSTALL)
    # A module file suits one compiler. With another, a program compiles the sources beside it.
    install(DIRECTORY "${modules}/" ./ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/hornbeam/fortran"
            FILES_MATCHING PATTERN *.mod PATTERN *.f90)
endif()
