hornbeam_add_group(hornbeam_unit_tests unit executor_test.cpp free_ranges_test.cpp large_blocks_test.cpp)
# In each group, a file with a constant `n` comes last, or the others would shadow it.
hornbeam_add_group(hornbeam_conformance runtime algorithms_test.cpp array_test.cpp profile_test.cpp progress_test.cpp threads_test.cpp
    memory_test.cpp)
if(HORNBEAM_OPENMP)
    target_sources(hornbeam_conformance PRIVATE parallel_region_test.cpp)
    target_link_libraries(hornbeam_conformance PRIVATE OpenMP::OpenMP_CXX)
endif()
