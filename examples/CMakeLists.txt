# Part of Hornbeam's build, and also a project of its own that uses an installed Hornbeam:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.25)
project(HornbeamExamples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
    find_package(Hornbeam REQUIRED)
    enable_testing()
endif()

function(add_program name)
    add_executable(${name} ${name}.cpp)
    target_link_libraries(${name} PRIVATE hornbeam::hornbeam)
    if(NOT PROJECT_IS_TOP_LEVEL)
        hornbeam_configure(${name})
    endif()
endfunction()

add_program(run-if-available)

foreach(example IN ITEMS simple-solver own-arrays mixed-precision-ir matrix-free custom-logger elasticity)
    add_program(${example})
    foreach(executor IN ITEMS reference omp cuda)
        set(test example.${example}.${executor})
        add_test(NAME ${test} COMMAND run-if-available $<TARGET_FILE:${example}> ${executor})
        set_tests_properties(${test} PROPERTIES LABELS ${executor} SKIP_RETURN_CODE 77)
    endforeach()
endforeach()
