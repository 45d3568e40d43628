find_package(GTest REQUIRED)

# What a test program returns when its executor is not to be had.
set(HORNBEAM_SKIP_CODE 77)
add_compile_definitions(HORNBEAM_SKIP_CODE=${HORNBEAM_SKIP_CODE})

# A program that calls the library. It is not optimised, since the time goes into compiling it.
function(hornbeam_test_program target)
    add_executable(${target} ${ARGN})
    hornbeam_configure(${target})
    target_link_libraries(${target} PRIVATE hornbeam)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0>")
endfunction()

# A test program that uses GoogleTest.
function(hornbeam_test_suite target)
    hornbeam_test_program(${target} ${ARGN})
    target_link_libraries(${target} PRIVATE GTest::gtest)
    target_precompile_headers(${target} PRIVATE
        "$<$<COMPILE_LANGUAGE:CXX>:<gtest/gtest.h$<ANGLE-R>>"
        "$<$<COMPILE_LANGUAGE:CXX>:<hornbeam/hornbeam.hpp$<ANGLE-R>>")
endfunction()

# hornbeam_add_test(NAME LABEL COMMAND...): a ctest entry that may report itself as skipped.
function(hornbeam_add_test name label)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE ${HORNBEAM_SKIP_CODE})
endfunction()

# hornbeam_add_test_on_each_executor(NAME TARGET): for a program that takes an executor's name.
function(hornbeam_add_test_on_each_executor name target)
    foreach(executor IN ITEMS reference omp cuda opencl)
        hornbeam_add_test(${name}.${executor} ${executor} run-if-available $<TARGET_FILE:${target}> ${executor})
    endforeach()
endfunction()

# hornbeam_add_mpi_test(NAME LABEL RANKS COMMAND...). Waiting ranks spin, so nothing runs beside them.
function(hornbeam_add_mpi_test name label ranks)
    hornbeam_add_test(${name} ${label} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS} ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${HORNBEAM_MPI_ENVIRONMENT}" PROCESSORS ${ranks} TIMEOUT 600)
endfunction()

# hornbeam_add_mpi_test_on_each_executor(NAME TARGET): on three ranks.
function(hornbeam_add_mpi_test_on_each_executor name target)
    foreach(executor IN ITEMS omp cuda)
        hornbeam_add_mpi_test(${name}.${executor} ${executor} 3
            $<TARGET_FILE:run-if-available> $<TARGET_FILE:${target}> ${executor})
    endforeach()
endfunction()

if(NOT TARGET run-if-available)
    hornbeam_test_program(run-if-available ../examples/run-if-available.cpp)
endif()

add_subdirectory(support)

include(conformance.cmake)

# The tests that need no particular executor.
hornbeam_test_suite(hornbeam_unit_tests)
target_link_libraries(hornbeam_unit_tests PRIVATE hornbeam_test_support GTest::gtest_main)
hornbeam_add_test(unit unit hornbeam_unit_tests)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
hornbeam_add_test(layers unit Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/layers.py")

foreach(part IN ITEMS base runtime matrix system preconditioners krylov solver assembly derivatives problems
                      cuda opencl programs cli c mpi eigen fortran python plugins docs)
    add_subdirectory(${part})
endforeach()
