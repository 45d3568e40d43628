# What can only be seen from outside a whole process.

hornbeam_test_program(hornbeam_test_globals globals.cpp)
foreach(executor IN ITEMS reference omp cuda)
    hornbeam_add_test(globals.${executor} ${executor} hornbeam_test_globals)
    set_tests_properties(globals.${executor} PROPERTIES
        ENVIRONMENT HORNBEAM_TEST_EXECUTOR=${executor} FAIL_REGULAR_EXPRESSION ".")
endforeach()

if(HORNBEAM_CUDA)
    hornbeam_test_program(hornbeam_test_cpu_only cpu_only.cpp)
    hornbeam_add_test(cpu_only_run_leaves_cuda_alone cuda hornbeam_test_cpu_only)
endif()
