# The language, warnings and include path of every target in this project.
function(hornbeam_configure target)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
    set_target_properties(${target} PROPERTIES
        CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)
    # Without cross-execution-space-call as an error, a host-only call in a kernel would leave an empty kernel.
    # Never add --expt-relaxed-constexpr: it lets std::complex compile in a kernel, and compute wrong results.
    target_compile_options(${target} PRIVATE
        "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>"
        "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Wall;-Wextra;-std=f2018>"
        "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;-Werror=cross-execution-space-call;-Xcompiler=-Wall>")
    if(HORNBEAM_WERROR)
        target_compile_options(${target} PRIVATE
            "$<$<COMPILE_LANGUAGE:C,CXX,Fortran>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
    endif()
endfunction()

# Keeps the symbols of dependencies inside a shared library or a module.
function(hornbeam_limit_exports target)
    set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map")
    target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${script}")
endfunction()

# One of the libraries behind hornbeam::hornbeam. It is installed and exported with the others.
function(hornbeam_library target)
    add_library(${target} ${ARGN})
    hornbeam_configure(${target})
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
    target_compile_features(${target} INTERFACE cxx_std_20)
    hornbeam_limit_exports(${target})
    # In a static library, Eigen's inline functions would merge with the program's, and the two align memory
    # differently if one is built with -march=native. So ours are in a namespace of another name.
    target_compile_definitions(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:Eigen=HornbeamEigen>")
    string(REGEX REPLACE "^hornbeam_" "" export_name ${target})
    set_target_properties(${target} PROPERTIES
        DEFINE_SYMBOL "" # So that static and shared libraries are made of the same objects.
        VISIBILITY_INLINES_HIDDEN ON
        EXPORT_NAME ${export_name}
        VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    set_property(GLOBAL APPEND PROPERTY HORNBEAM_LIBRARIES ${target})
endfunction()

# hornbeam_add_kernels(TARGET SOURCE...): adds sources that launch kernels of their own, for nvcc if there is one.
function(hornbeam_add_kernels target)
    target_sources(${target} PRIVATE ${ARGN})
    if(HORNBEAM_CUDA)
        target_link_libraries(${target} PRIVATE hornbeam::launch CUDA::cudart)
    else()
        set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CXX)
    endif()
endfunction()

# hornbeam_add_group(TARGET GROUP SOURCE...): adds sources that are compiled, and linted, as one file. Most of a short
# file's time goes into the headers that it shares with the others. Their private names must differ.
function(hornbeam_add_group target group)
    target_sources(${target} PRIVATE ${ARGN})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${HORNBEAM_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
    set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
endfunction()

# hornbeam_optimise_lightly(TARGET GROUP...): for groups that only steer kernels, and are slow to compile. An option
# on a group's own sources would take them out of it, so it goes on the file that joins them.
function(hornbeam_optimise_lightly target)
    foreach(group IN LISTS ARGN)
        set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${group}_cxx.cxx"
            PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O1>")
    endforeach()
endfunction()
