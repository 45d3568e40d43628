if(NOT HORNBEAM_CUDA)
    return()
endif()
find_package(fmt 8 REQUIRED)

set(host_code cublas.cpp cusparse.cpp device.cpp message_memory.cpp runtime.cpp transfer.cpp)
set(direct_host_code
    direct/batches.cpp direct/collectors.cpp direct/factor_plan.cpp direct/factors.cpp direct/solve_plan.cpp)
hornbeam_library(hornbeam_cuda ${host_code} ${direct_host_code} direct/factor.cu direct/solve.cu
    algorithms.cu dense.cu graph.cu ${HORNBEAM_GPU_KERNELS})
target_link_libraries(hornbeam_cuda PRIVATE hornbeam_core fmt::fmt CUDA::cudart CUDA::cusparse ${CMAKE_DL_LIBS})

set_target_properties(hornbeam_cuda PROPERTIES UNITY_BUILD ${HORNBEAM_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
set_source_files_properties(${host_code} PROPERTIES UNITY_GROUP host)
set_source_files_properties(${direct_host_code} PROPERTIES UNITY_GROUP direct)
# The host's part is only launches, and compressed kernels take far less room. nvcc's -O is for the host alone.
string(REPLACE -O3 -O1 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
target_compile_options(hornbeam_cuda PRIVATE
    "$<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O2>" "$<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>")
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
    # Kernels are unpacked on first use. The default mode would add 15 ms to a process's first solve.
    target_compile_options(hornbeam_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--compress-mode=speed>")
else()
    # To the host's compiler, a device lambda there returns void. The second warning is in CUB.
    target_compile_options(hornbeam_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wno-attributes,-Wno-maybe-uninitialized>")
endif()
