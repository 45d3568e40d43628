# clang compiles the kernels, and the project's compiler the rest. The sanitizers cannot see into a device.
if(NOT HORNBEAM_OPENCL OR NOT BUILD_SHARED_LIBS OR HORNBEAM_SANITIZE)
    return()
endif()
find_package(fmt 8 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

hornbeam_library(hornbeam_opencl)
hornbeam_add_group(hornbeam_opencl host
    context.cpp device.cpp levels.cpp program_cache.cpp programs.cpp queue.cpp runtime.cpp survey.cpp)
target_link_libraries(hornbeam_opencl PRIVATE hornbeam_core fmt::fmt OpenCL::OpenCL ZLIB::ZLIB)
target_compile_definitions(hornbeam_opencl PRIVATE HB_OPENCL HORNBEAM_WITH_PTX=$<BOOL:${HORNBEAM_LIBDEVICE}>)
if(HORNBEAM_LIBDEVICE)
    set(ptx --libdevice "${HORNBEAM_LIBDEVICE}")
endif()

# From version 18 on, clang would put constraints into mangled names, and g++ 12 does not.
set(flags -std=c++20 -fclang-abi-compat=17 -fno-math-errno -fvisibility-inlines-hidden -DNDEBUG -DHB_OPENCL
    "-I${PROJECT_SOURCE_DIR}" "-I${PROJECT_SOURCE_DIR}/include")
file(GLOB tools tools/*.py)
foreach(source IN ITEMS algorithms.cu dense.cu ${HORNBEAM_GPU_KERNELS})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM name)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.o")
    add_custom_command(OUTPUT "${object}" DEPENDS "${source}" ptx.cuh ${tools} DEPFILE "${object}.d"
        COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/tools/compile_kernels.py" --output "${object}"
                --translator "${HORNBEAM_LLVM_SPIRV}" ${ptx} --source "${source}" -- "${HORNBEAM_OPENCL_CLANG}" ${flags}
        COMMENT "Building OpenCL kernels ${name}" VERBATIM)
    target_sources(hornbeam_opencl PRIVATE "${object}")
endforeach()
