# Part of Hornbeam's build, and also a project of its own that uses an installed Hornbeam:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.25)
project(HornbeamExamples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
    find_package(Hornbeam REQUIRED)
    enable_testing()
endif()

function(add_program name source)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE hornbeam::hornbeam ${ARGN})
    if(NOT PROJECT_IS_TOP_LEVEL)
        hornbeam_configure(${name})
    endif()
endfunction()

add_program(run-if-available run-if-available.cpp)

# add_example(SOURCE LIBRARY...)
function(add_example source)
    cmake_path(GET source STEM example)
    add_program(${example} ${source} ${ARGN})
    foreach(executor IN ITEMS reference omp cuda)
        set(test example.${example}.${executor})
        add_test(NAME ${test} COMMAND run-if-available $<TARGET_FILE:${example}> ${executor})
        set_tests_properties(${test} PROPERTIES LABELS ${executor} SKIP_RETURN_CODE 77)
    endforeach()
endfunction()

foreach(example IN ITEMS simple-solver own-arrays mixed-precision-ir matrix-free custom-logger elasticity heat)
    add_example(${example}.cpp)
endforeach()

if(TARGET hornbeam::fortran)
    enable_language(Fortran)
    add_example(plate.f90 hornbeam::fortran)
endif()

# This library holds the serial vector and the sparse matrix too.
find_library(CVODE_LIBRARY sundials_cvode)
find_path(CVODE_HEADERS cvode/cvode.h)
if(CVODE_LIBRARY AND CVODE_HEADERS)
    add_example(cvode.c "${CVODE_LIBRARY}" m)
    target_include_directories(cvode SYSTEM PRIVATE "${CVODE_HEADERS}")
else()
    message(STATUS "Hornbeam: no cvode example, since SUNDIALS was not found")
endif()
