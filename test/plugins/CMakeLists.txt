if(NOT TARGET hornbeam_petsc)
    return()
endif()

# PETSc's tutorials come with its sources, and in Debian's libpetsc3.18-dev-examples.
file(GLOB places "$ENV{PETSC_DIR}/src" "/usr/share/petsc/*/share/petsc/examples/src")
find_path(PETSC_TUTORIALS ex45.c HINTS ${places} PATH_SUFFIXES ksp/ksp/tutorials NO_DEFAULT_PATH)
if(PETSC_TUTORIALS)
    foreach(name IN ITEMS ex2 ex34 ex45 ex56)
        add_executable(petsc_${name} "${PETSC_TUTORIALS}/${name}.c")
        target_link_libraries(petsc_${name} PRIVATE PkgConfig::PLUGIN_PETSC MPI::MPI_C m)
    endforeach()
endif()
hornbeam_test_program(petsc_calls petsc_calls.c)
target_link_libraries(petsc_calls PRIVATE PkgConfig::PLUGIN_PETSC MPI::MPI_C m)

foreach(executor IN ITEMS omp cuda)
    hornbeam_add_test(petsc.${executor} ${executor} run-if-available "${CMAKE_CURRENT_SOURCE_DIR}/test_petsc.py" ${executor})
    set_tests_properties(petsc.${executor} PROPERTIES PROCESSORS 2 ENVIRONMENT
        "${HORNBEAM_MPI_ENVIRONMENT};HORNBEAM_MPIEXEC=${MPIEXEC_EXECUTABLE};HORNBEAM_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
