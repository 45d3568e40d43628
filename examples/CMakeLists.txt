# Part of Hornbeam's build, and also a project of its own that uses an installed Hornbeam:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.25)
project(HornbeamExamples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
    find_package(Hornbeam REQUIRED OPTIONAL_COMPONENTS MPI)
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

foreach(example IN ITEMS simple-solver own-arrays mixed-precision-ir matrix-free custom-logger elasticity heat beam-modes)
    add_example(${example}.cpp)
endforeach()

# These launch kernels of their own. Without nvcc they are plain C++, for the CPU executors.
if(PROJECT_IS_TOP_LEVEL AND Hornbeam_CUDA_FOUND)
    include(CheckLanguage)
    check_language(CUDA)
    if(CMAKE_CUDA_COMPILER)
        enable_language(CUDA)
    endif()
endif()
foreach(source IN ITEMS gaussian.cu minimal-surface.cu conductivity.cu chemistry.cu)
    if(CMAKE_CUDA_COMPILER_LOADED AND (HORNBEAM_CUDA OR Hornbeam_CUDA_FOUND))
        add_example(${source} hornbeam::launch $<TARGET_NAME_IF_EXISTS:CUDA::cudart>)
    else()
        set_source_files_properties(${source} PROPERTIES LANGUAGE CXX)
        add_example(${source} hornbeam::launch)
    endif()
endforeach()

if(TARGET hornbeam::fortran)
    enable_language(Fortran)
    add_example(plate.f90 hornbeam::fortran)
endif()

if(HORNBEAM_MPI OR Hornbeam_MPI_FOUND)
    add_program(distributed distributed.cpp hornbeam::mpi)
    foreach(executor IN ITEMS omp cuda)
        add_test(NAME example.distributed.${executor} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2
                 $<TARGET_FILE:run-if-available> $<TARGET_FILE:distributed> ${executor})
        # Open MPI's settings let it run on one core, and as root in a container.
        set_tests_properties(example.distributed.${executor} PROPERTIES LABELS ${executor} SKIP_RETURN_CODE 77 PROCESSORS 2
            ENVIRONMENT "OMPI_MCA_rmaps_base_oversubscribe=1;OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")
        # Open MPI leaks, which would fail a sanitized build.
        set_property(TEST example.distributed.${executor} APPEND PROPERTY ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
    endforeach()
endif()

find_package(SUNDIALS QUIET CONFIG COMPONENTS cvode ida nvecserial sunmatrixsparse)
if(SUNDIALS_FOUND AND SUNDIALS_VERSION_MAJOR MATCHES "^[67]$")
    foreach(integrator IN ITEMS cvode ida)
        add_example(${integrator}.c SUNDIALS::${integrator} SUNDIALS::nvecserial SUNDIALS::sunmatrixsparse m)
        target_sources(${integrator} PRIVATE sundials-solver.c)
    endforeach()
else()
    message(STATUS "Hornbeam: no cvode and ida examples, since SUNDIALS 6 or 7 was not found")
endif()
