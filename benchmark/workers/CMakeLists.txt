# Peers with heavy libraries get a program each, which hornbeam-bench starts if it finds it beside itself.
# CMAKE_PREFIX_PATH leads to a library outside the system's folders.

function(add_worker name)
    add_executable(hornbeam-bench-${name} ${name}.cpp)
    hornbeam_configure(hornbeam-bench-${name})
    target_link_libraries(hornbeam-bench-${name} PRIVATE ${ARGN})
    message(STATUS "Hornbeam: the benchmark has the peer ${name}")
endfunction()

if(HORNBEAM_MPI)
    add_worker(ranks hornbeam::mpi)
    target_sources(hornbeam-bench-ranks PRIVATE traffic.cpp)
endif()

set(MKL_INTERFACE lp64)
find_package(MKL CONFIG QUIET)
if(MKL_FOUND)
    add_worker(mkl MKL::MKL)
endif()

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
    pkg_check_modules(PETSc QUIET IMPORTED_TARGET PETSc>=3.18)
endif()
if(PETSc_FOUND)
    set(MPI_CXX_SKIP_MPICXX ON)
    find_package(MPI QUIET COMPONENTS CXX)
    if(MPI_FOUND)
        add_worker(petsc PkgConfig::PETSc MPI::MPI_CXX)
    endif()
endif()

if(HORNBEAM_MPI)
    add_executable(hornbeam-bench-shared-gpu shared_gpu.cpp)
    hornbeam_configure(hornbeam-bench-shared-gpu)
    target_link_libraries(hornbeam-bench-shared-gpu PRIVATE hornbeam::mpi)
endif()

# The interpreter cannot load a library that AddressSanitizer has instrumented.
if(HORNBEAM_PYTHON AND TARGET hornbeam_cli AND NOT HORNBEAM_SANITIZE)
    file(GENERATE OUTPUT "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/hornbeam-bench-python" CONTENT "#!/bin/sh
export PYTHONPATH='${PROJECT_BINARY_DIR}/python' HORNBEAM_PROGRAM='$<TARGET_FILE:hornbeam_cli>'
exec '${Python_EXECUTABLE}' -B -W ignore '${CMAKE_CURRENT_SOURCE_DIR}/from_python.py' \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE WORLD_READ WORLD_EXECUTE)
endif()
