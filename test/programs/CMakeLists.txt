# What can only be seen from outside a whole process.

hornbeam_test_program(hornbeam_test_globals globals.cpp)
foreach(executor IN ITEMS reference omp cuda opencl)
    hornbeam_add_test(globals.${executor} ${executor} hornbeam_test_globals)
    set_tests_properties(globals.${executor} PROPERTIES
        ENVIRONMENT HORNBEAM_TEST_EXECUTOR=${executor} FAIL_REGULAR_EXPRESSION ".")
endforeach()

if(HORNBEAM_CUDA)
    hornbeam_test_program(hornbeam_test_cpu_only cpu_only.cpp)
    hornbeam_add_test(cpu_only_run_leaves_cuda_alone cuda hornbeam_test_cpu_only)
endif()

# Threads and floating-point traps.
hornbeam_test_program(hornbeam_guest_tests)
hornbeam_add_group(hornbeam_guest_tests guest cpu_quota_test.cpp traps_test.cpp)
target_link_libraries(hornbeam_guest_tests PRIVATE hornbeam_test_main)

function(add_guest_test name executor filter)
    hornbeam_add_test(${name} ${executor}
        hornbeam_guest_tests --executor=${executor} --gtest_filter=${filter} --gtest_brief=1)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ARGN}" TIMEOUT 600)
endfunction()

add_guest_test(cpu_quota reference "CpuQuota.*")
foreach(executor IN ITEMS reference omp cuda)
    add_guest_test(traps.${executor} ${executor} "Traps.*")
    add_guest_test(traps.real-matrices.${executor} ${executor} "LongTraps.*")
endforeach()

if(HORNBEAM_OPENMP)
    hornbeam_add_group(hornbeam_guest_tests guest team_test.cpp)
    target_link_libraries(hornbeam_guest_tests PRIVATE OpenMP::OpenMP_CXX)
    add_guest_test(team omp "Team.*" OMP_PROC_BIND=false)
    add_guest_test(team.passive omp "Team.*" OMP_PROC_BIND=false OMP_WAIT_POLICY=passive)
    add_guest_test(team.bound omp "BoundTeam.*" OMP_PROC_BIND=true OMP_PLACES=threads OMP_NUM_THREADS=2)
endif()

# AddressSanitizer's runtime must be loaded first, so neither a plug-in nor a Python module can bring it.
if(HORNBEAM_OPENMP AND NOT HORNBEAM_SANITIZE)
    add_library(hornbeam_test_plugin MODULE plugin.cpp)
    hornbeam_configure(hornbeam_test_plugin)
    target_link_libraries(hornbeam_test_plugin PRIVATE hornbeam)
    add_executable(hornbeam_test_unloading unloading.cpp)
    hornbeam_configure(hornbeam_test_unloading)
    target_link_libraries(hornbeam_test_unloading PRIVATE ${CMAKE_DL_LIBS})
    hornbeam_add_test(team.unloading omp hornbeam_test_unloading $<TARGET_FILE:hornbeam_test_plugin>)
endif()
if(HORNBEAM_OPENMP AND HORNBEAM_PYTHON AND NOT HORNBEAM_SANITIZE)
    hornbeam_add_test(traps.python omp "${Python_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/traps.py" omp)
    set_tests_properties(traps.python PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()

hornbeam_test_program(hornbeam_test_traps_c traps.c)
target_link_libraries(hornbeam_test_traps_c PRIVATE m)
hornbeam_add_test_on_each_executor(traps.c hornbeam_test_traps_c)
if(HORNBEAM_FORTRAN)
    hornbeam_test_program(hornbeam_test_traps_fortran traps.f90)
    target_link_libraries(hornbeam_test_traps_fortran PRIVATE hornbeam_fortran_checks)
    hornbeam_add_test_on_each_executor(traps.fortran hornbeam_test_traps_fortran)
endif()
if(HORNBEAM_MPI)
    hornbeam_test_program(hornbeam_test_traps_mpi traps_on_ranks.cpp)
    target_link_libraries(hornbeam_test_traps_mpi PRIVATE hornbeam::mpi GTest::gtest)
    hornbeam_add_mpi_test_on_each_executor(traps.mpi hornbeam_test_traps_mpi)
endif()

# Symbols of dependencies.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
hornbeam_test_program(hornbeam_test_own_eigen own_eigen.cpp)
target_link_libraries(hornbeam_test_own_eigen PRIVATE Eigen3::Eigen)
target_compile_options(hornbeam_test_own_eigen PRIVATE -march=native)
hornbeam_add_test(own_eigen reference hornbeam_test_own_eigen)

get_property(libraries GLOBAL PROPERTY HORNBEAM_LIBRARIES)
set(shared_files "")
foreach(library IN LISTS libraries ITEMS hornbeam_python hornbeam_python_mpi)
    if(TARGET ${library} AND (BUILD_SHARED_LIBS OR NOT library IN_LIST libraries))
        string(APPEND shared_files "$<TARGET_FILE:${library}>$<SEMICOLON>")
    endif()
endforeach()
string(REGEX REPLACE "\\$<SEMICOLON>$" "" shared_files "${shared_files}")
hornbeam_add_test(symbols unit "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DSHARED=${shared_files}"
    "-DOBJECTS=$<TARGET_OBJECTS:hornbeam_core>" -P "${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.cmake")
