if(NOT TARGET hornbeam_cli)
    return()
endif()
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

set(run "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/run.py" $<TARGET_FILE:hornbeam_cli>)
hornbeam_add_test(cli.arguments unit ${run} reference test_arguments)
foreach(executor IN ITEMS reference omp cuda opencl)
    hornbeam_add_test(cli.${executor} ${executor} ${run} ${executor}
        test_solve test_multigrid test_hints test_inspect test_seeing test_eigen)
    hornbeam_add_test(cli.real-matrices.${executor} ${executor} ${run} ${executor} test_real_matrices)
endforeach()

if(HORNBEAM_MPI)
    foreach(executor IN ITEMS omp cuda)
        hornbeam_add_test(cli.mpi.${executor} ${executor} ${run} ${executor} test_ranks)
        set_tests_properties(cli.mpi.${executor} PROPERTIES
            ENVIRONMENT "${HORNBEAM_MPI_ENVIRONMENT};HORNBEAM_MPIEXEC=${MPIEXEC_EXECUTABLE}" PROCESSORS 4)
    endforeach()
endif()
