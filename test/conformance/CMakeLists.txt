hornbeam_test_suite(hornbeam_conformance)
# The last file of each group has a constant `n`, which the others would shadow.
hornbeam_add_group(hornbeam_conformance containers
    algebra_test.cpp array_test.cpp csr_test.cpp dense_test.cpp memory_test.cpp)
hornbeam_add_group(hornbeam_conformance operators packed_test.cpp real_matrices_test.cpp operators_test.cpp)
hornbeam_add_group(hornbeam_conformance cases cases_test.cpp changes_test.cpp mishaps_test.cpp profile_test.cpp
    loggers_test.cpp)
hornbeam_add_group(hornbeam_conformance methods methods_test.cpp threads_test.cpp stop_test.cpp)
hornbeam_add_group(hornbeam_conformance convergence
    interrupt_test.cpp rounding_test.cpp scaled_fits_test.cpp hidden_rows_test.cpp)
target_sources(hornbeam_conformance PRIVATE layout_edges_test.cpp)
target_sources(hornbeam_conformance PRIVATE krylov_test.cpp least_squares_test.cpp sequences_test.cpp)
target_link_libraries(hornbeam_conformance PRIVATE hornbeam_test_main)
if(HORNBEAM_OPENMP)
    target_sources(hornbeam_conformance PRIVATE parallel_region_test.cpp)
    target_link_libraries(hornbeam_conformance PRIVATE OpenMP::OpenMP_CXX)
endif()

# Tests ask for more threads than there are cores, so waiting threads must not spin.
function(add_conformance_test executor part filter)
    set(name conformance.${executor}.${part})
    hornbeam_add_test(${name} ${executor}
        hornbeam_conformance --executor=${executor} --gtest_filter=${filter} --gtest_brief=1)
    set(environment OMP_WAIT_POLICY=passive ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

# Between them, the four parts hold every test once.
set(matrices "*Csr.*:*Packed.*")
foreach(executor IN ITEMS reference omp cuda)
    add_conformance_test(${executor} matrices "${matrices}-Long*")
    add_conformance_test(${executor} multigrid "Amg*-${matrices}")
    add_conformance_test(${executor} solvers "-${matrices}:Amg*:Long*")
    add_conformance_test(${executor} long "Long*")
endforeach()
foreach(isa IN ITEMS portable avx2)
    add_conformance_test(omp ${isa} "${matrices}-Long*" HORNBEAM_CPU_ISA=${isa})
endforeach()
