if(NOT HORNBEAM_MPI)
    add_test(NAME mpi COMMAND sh -c "echo 'skipped: this build has no MPI'; exit ${HORNBEAM_SKIP_CODE}")
    set_tests_properties(mpi PROPERTIES SKIP_RETURN_CODE ${HORNBEAM_SKIP_CODE})
    return()
endif()

hornbeam_test_program(hornbeam_mpi_tests ../support/suite.cpp ../../benchmark/workers/traffic.cpp)
hornbeam_add_group(hornbeam_mpi_tests ranks
    assembly_test.cpp convergence_test.cpp direct_test.cpp errors_test.cpp files_test.cpp main.cpp matrix_test.cpp multigrid_test.cpp
    solver_test.cpp spread.cpp)
hornbeam_add_group(hornbeam_mpi_tests edges ams_test.cpp)
hornbeam_add_group(hornbeam_mpi_tests graph_ranks graphs_test.cpp)
hornbeam_add_group(hornbeam_mpi_tests nodal_ranks nodal_test.cpp ../preconditioners/multigrid/solids.cpp)
hornbeam_add_group(hornbeam_mpi_tests fields field_split_test.cpp)
hornbeam_add_group(hornbeam_mpi_tests cells cpr_test.cpp eigenvalues_test.cpp)
target_link_libraries(hornbeam_mpi_tests PRIVATE hornbeam::mpi hornbeam_test_support)
target_compile_definitions(hornbeam_mpi_tests PRIVATE HORNBEAM_TEST_MUMPS="$<$<BOOL:${HORNBEAM_MUMPS}>:${MUMPS_D_LIBRARY}>")

function(add_ranks_test executor ranks)
    hornbeam_add_mpi_test(mpi.${executor}.${ranks} ${executor} ${ranks}
        $<TARGET_FILE:hornbeam_mpi_tests> --executor=${executor} --gtest_brief=1)
endfunction()
foreach(ranks IN ITEMS 1 2 3 8)
    add_ranks_test(omp ${ranks})
endforeach()
add_ranks_test(reference 2)
add_ranks_test(cuda 2)
add_ranks_test(opencl 2)
set_property(TEST mpi.cuda.2 mpi.opencl.2 APPEND PROPERTY ENVIRONMENT HORNBEAM_RANKS_PER_OWNER=1)
# Or mpiexec looks for OpenCL devices itself, and CUDA's loader then cuts the ranks' list of drivers short.
set_property(TEST mpi.opencl.2 APPEND PROPERTY ENVIRONMENT HWLOC_COMPONENTS=-opencl)

# Again with rows gathered onto owners: two of them on the CPU, and on a GPU as by default. Left out are the tests
# that count the ranks' own messages, levels or subdomains, and one that ends before a waiting rank looks up.
set(of_separate_ranks "*.GathersLevels*:*.MemoryStaysLevel*:DistributedSchwarz.*:*.SumsOnce*:*.OneRanksInterrupt*")
# With one owner, the matrix is whole, and the last rank holds nothing.
set(also_on_cuda ":*.AnOrderingNeeds*:*.ASingularSubdomain*:*.OneRankRunsOutOfMemory*")
foreach(executor IN ITEMS omp cuda)
    hornbeam_add_mpi_test(mpi.gathered.${executor} ${executor} 3 $<TARGET_FILE:hornbeam_mpi_tests> --executor=${executor}
        --gtest_brief=1 --gtest_filter=-${of_separate_ranks}${also_on_${executor}})
endforeach()
set_property(TEST mpi.gathered.omp APPEND PROPERTY ENVIRONMENT HORNBEAM_RANKS_PER_OWNER=2)
