cmake_minimum_required(VERSION 3.25)
project(Hornbeam VERSION 0.1.0 DESCRIPTION "Sparse linear solvers for CPUs and NVIDIA GPUs" LANGUAGES CXX)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
include(BuildOptions)
include(Backends)
include(Targets)

foreach(part IN ITEMS core reference omp cuda top cli examples benchmark test)
    if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt")
        add_subdirectory(${part})
    endif()
endforeach()
