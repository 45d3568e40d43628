if(NOT HORNBEAM_OPENMP)
    return()
endif()

# The portable kernels come first: of an inline function that several files hold, the linker keeps the first.
hornbeam_library(hornbeam_omp
    arrowheads.cpp assembly.cpp backend.cpp batches.cpp dense.cpp matrices.cpp multigrid.cpp preconditioners.cpp
    solvers.cpp sparse.cpp simd/batches.cpp simd/kernels.cpp simd/tiles.cpp)
hornbeam_add_group(hornbeam_omp threads cores.cpp host_threads.cpp team_pool.cpp thread_team.cpp threads.cpp)
# Their loops wait for each other or gather, so unswitching and vectors would only slow the build.
set_source_files_properties(assembly.cpp batches.cpp preconditioners.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>")
target_link_libraries(hornbeam_omp PRIVATE hornbeam_core OpenMP::OpenMP_CXX)
# A pass tests its options once, outside its loop, and a loop that cannot use vectors is no fault.
target_compile_options(hornbeam_omp PRIVATE -fno-math-errno -fno-trapping-math
    "$<$<CXX_COMPILER_ID:GNU>:--param=max-unswitch-insns=300>" "$<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>")

function(compile_for isa original name)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}")
    file(CONFIGURE OUTPUT "${source}" CONTENT "#define HORNBEAM_ISA ${isa}\n#include \"omp/simd/${original}\"\n")
    set_source_files_properties("${source}" PROPERTIES COMPILE_OPTIONS "${${isa}_flags}")
    target_sources(hornbeam_omp PRIVATE "${source}")
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(avx2_flags -mavx2 -mfma -mbmi2)
    set(avx512_flags ${avx2_flags} -mavx512vl -mavx512dq -mavx512bw)
    foreach(isa IN ITEMS avx2 avx512)
        compile_for(${isa} kernels.cpp ${isa}.cpp)
        compile_for(${isa} tiles.cpp ${isa}_tiles.cpp)
        compile_for(${isa} batches.cpp ${isa}_batches.cpp)
    endforeach()
endif()
