# The interpreter cannot load a library that AddressSanitizer has instrumented.
if(NOT HORNBEAM_PYTHON OR HORNBEAM_SANITIZE)
    return()
endif()

set(run "${Python_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/run.py")
set(environment "PYTHONPATH=${PROJECT_BINARY_DIR}/python" "HORNBEAM_PROGRAM=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/hornbeam")
foreach(executor IN ITEMS reference omp cuda)
    foreach(part IN ITEMS scipy fits factors block_systems networks sequences conversions hints errors threads replay
                          real_matrices torch autograd cupy examples batches eigenpairs first_guesses)
        if((part STREQUAL cupy AND NOT executor STREQUAL cuda) OR (part STREQUAL examples AND executor STREQUAL reference))
            continue()
        endif()
        hornbeam_add_test(python.${part}.${executor} ${executor} ${run} ${executor} test_${part})
        set_tests_properties(python.${part}.${executor} PROPERTIES ENVIRONMENT "${environment}")
    endforeach()
endforeach()

hornbeam_add_test(python.scipy.opencl opencl ${run} opencl test_scipy)
set_tests_properties(python.scipy.opencl PROPERTIES ENVIRONMENT "${environment}")

hornbeam_add_test(python.files unit ${run} reference test_files)
set_tests_properties(python.files PROPERTIES ENVIRONMENT "${environment}")

if(TARGET hornbeam_mock_cuda)
    hornbeam_add_test(python.mock_gpus reference ${run} reference mock_gpus_test)
    set_tests_properties(python.mock_gpus PROPERTIES
        ENVIRONMENT "${environment};LD_PRELOAD=$<TARGET_FILE:hornbeam_mock_cuda>")
endif()

if(TARGET hornbeam_python_mpi)
    foreach(executor IN ITEMS omp cuda)
        hornbeam_add_mpi_test(python.mpi.${executor} ${executor} 3 ${run} ${executor} ranks_test)
        set_property(TEST python.mpi.${executor} APPEND PROPERTY ENVIRONMENT "${environment}")
    endforeach()
endif()
