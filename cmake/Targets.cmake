# The language, warnings and include path of every target in this project.
function(hornbeam_configure target)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
    set_target_properties(${target} PROPERTIES CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON)
    # CMake 3.25 does not know C++20 for nvcc 13. Without cross-execution-space-call as an error, a host-only
    # call in a kernel would leave an empty kernel.
    target_compile_options(${target} PRIVATE
        "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>"
        "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--extended-lambda;-Werror=cross-execution-space-call;-Xcompiler=-Wall>")
    if(HORNBEAM_WERROR)
        target_compile_options(${target} PRIVATE
            "$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
    endif()
endfunction()

# One of the libraries behind hornbeam::hornbeam.
function(hornbeam_library target)
    add_library(${target} ${ARGN})
    hornbeam_configure(${target})
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
    target_compile_features(${target} INTERFACE cxx_std_20)
    set_target_properties(${target} PROPERTIES VISIBILITY_INLINES_HIDDEN ON)
    set_property(GLOBAL APPEND PROPERTY HORNBEAM_LIBRARIES ${target})
endfunction()
