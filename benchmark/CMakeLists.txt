find_package(CLI11 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(workers)

# All but main(), so that the tests can reach it.
add_library(hornbeam_bench_parts STATIC peers/plain_csr.cpp report.cpp)
hornbeam_add_group(hornbeam_bench_parts eigen peers/eigen.cpp peers/eigen_calls.cpp)
hornbeam_add_group(hornbeam_bench_parts common
    bandwidth.cpp checks.cpp plan.cpp problem.cpp race.cpp
    peers/child_process.cpp peers/textbook.cpp peers/workers.cpp)
hornbeam_add_group(hornbeam_bench_parts suites
    suites/assembly.cpp suites/gradient.cpp suites/methods.cpp suites/read.cpp suites/solve.cpp suites/spmv.cpp
    suites/step.cpp suites/timestep.cpp)
hornbeam_add_group(hornbeam_bench_parts direct peers/pardiso.cpp suites/direct.cpp symmetry.cpp)
hornbeam_add_group(hornbeam_bench_parts sequence sequences.cpp suites/sequence.cpp
    suites/breadth.cpp suites/breadth_languages.cpp suites/breadth_matrices.cpp suites/breadth_newton.cpp)
hornbeam_add_kernels(hornbeam_bench_parts suites/jacobian.cu)
hornbeam_configure(hornbeam_bench_parts)
target_link_libraries(hornbeam_bench_parts
    PUBLIC hornbeam::hornbeam
    PRIVATE Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_definitions(hornbeam_bench_parts
    PUBLIC HORNBEAM_BENCH_CUDA=$<BOOL:${HORNBEAM_CUDA}>
    PRIVATE HORNBEAM_BENCH_FORTRAN=$<BOOL:${HORNBEAM_FORTRAN}>
            HORNBEAM_BENCH_MPIEXEC="$<IF:$<BOOL:${MPIEXEC_EXECUTABLE}>,${MPIEXEC_EXECUTABLE},mpiexec>")

if(HORNBEAM_FORTRAN)
    add_library(hornbeam_bench_fortran STATIC suites/breadth_solve.f90)
    hornbeam_configure(hornbeam_bench_fortran)
    target_link_libraries(hornbeam_bench_fortran PRIVATE hornbeam::fortran)
    target_link_libraries(hornbeam_bench_parts PRIVATE hornbeam_bench_fortran)
endif()
if(HORNBEAM_OPENMP)
    target_link_libraries(hornbeam_bench_parts PUBLIC OpenMP::OpenMP_CXX)
else()
    target_compile_options(hornbeam_bench_parts PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:-Wno-unknown-pragmas;-Wno-unused>")
endif()
if(HORNBEAM_CUDA)
    target_sources(hornbeam_bench_parts PRIVATE
        peers/cuda_runtime.cpp peers/cusparse.cpp peers/entrywise_product.cu peers/vendor_loop.cpp)
    target_link_libraries(hornbeam_bench_parts PRIVATE CUDA::cublas CUDA::cudart CUDA::cusparse)
    find_path(CUDSS_INCLUDE_DIR cudss.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
    if(CUDSS_INCLUDE_DIR)
        file(STRINGS "${CUDSS_INCLUDE_DIR}/cudss.h" has_cudss REGEX "define CUDSS_VERSION_MAJOR +1$")
    endif()
endif()
if(has_cudss)
    target_sources(hornbeam_bench_parts PRIVATE peers/cudss.cpp)
    target_include_directories(hornbeam_bench_parts SYSTEM PRIVATE "${CUDSS_INCLUDE_DIR}")
    message(STATUS "Hornbeam: the benchmark has the peer cudss")
endif()
target_compile_definitions(hornbeam_bench_parts PRIVATE HORNBEAM_BENCH_CUDSS=$<BOOL:${has_cudss}>)

add_executable(hornbeam-bench main.cpp)
hornbeam_configure(hornbeam-bench)
target_link_libraries(hornbeam-bench PRIVATE hornbeam_bench_parts CLI11::CLI11)
# Neither runs while anything is timed, and their headers are slow to optimise.
set_source_files_properties(main.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)
foreach(worker IN ITEMS hornbeam-bench-mkl hornbeam-bench-petsc hornbeam-bench-ranks)
    if(TARGET ${worker})
        add_dependencies(hornbeam-bench ${worker})
    endif()
endforeach()

if(HORNBEAM_BUILD_TESTS)
    add_subdirectory(test)
endif()
