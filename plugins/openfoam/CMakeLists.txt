# OpenFOAM is under the GPL, so this plug-in is neither installed nor packaged.
set(HORNBEAM_OPENFOAM_DIR "$ENV{WM_PROJECT_DIR}" CACHE PATH "OpenFOAM's folder, to build its plug-in")
if(NOT HORNBEAM_OPENFOAM_DIR)
    return()
endif()
set(root "${HORNBEAM_OPENFOAM_DIR}")
file(GLOB hints "${root}/src" "${root}/include/OpenFOAM-*/src" "${root}/platforms/*/lib" "${root}/lib")
find_path(sources OpenFOAM/lnInclude/lduMatrix.H HINTS $ENV{FOAM_SRC} ${hints} NO_DEFAULT_PATH NO_CACHE REQUIRED)
find_library(foam OpenFOAM HINTS $ENV{FOAM_LIBBIN} ${hints} NO_DEFAULT_PATH NO_CACHE REQUIRED)
find_library(mesh_tools meshTools HINTS $ENV{FOAM_LIBBIN} ${hints} NO_DEFAULT_PATH NO_CACHE REQUIRED)
set(HORNBEAM_OPENFOAM_DEFINITIONS "OPENFOAM=$ENV{FOAM_API};WM_LABEL_SIZE=$ENV{WM_LABEL_SIZE}" CACHE STRING
    "Those with which OpenFOAM was built")

# OpenFOAM may come with another MPI than the one of hornbeam::mpi, so the plug-in gets its own copy of that library.
find_package(fmt 8 REQUIRED)
find_path(mpi_headers mpi.h HINTS "${root}/include" "$ENV{MPI_ARCH_PATH}/include" ${MPI_C_INCLUDE_DIRS} NO_CACHE REQUIRED)
find_library(mpi_library mpi HINTS "${root}/lib" "$ENV{MPI_ARCH_PATH}/lib" NO_CACHE REQUIRED)
file(GLOB mpi_sources "${PROJECT_SOURCE_DIR}/mpi/*.cpp" "${PROJECT_SOURCE_DIR}/mpi/c/matrices.cpp" "${PROJECT_SOURCE_DIR}/mpi/c/partitions.cpp")
list(FILTER mpi_sources EXCLUDE REGEX mumps)
add_library(hornbeam_foam_mpi STATIC)
hornbeam_add_group(hornbeam_foam_mpi mpi ${mpi_sources})
hornbeam_configure(hornbeam_foam_mpi)
set_target_properties(hornbeam_foam_mpi PROPERTIES POSITION_INDEPENDENT_CODE ON)
# After the system's headers, which that folder may have copies of.
target_compile_options(hornbeam_foam_mpi PUBLIC "SHELL:-idirafter ${mpi_headers}" PRIVATE -O1)
target_compile_definitions(hornbeam_foam_mpi PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(hornbeam_foam_mpi PRIVATE hornbeam fmt::fmt "${mpi_library}")

hornbeam_plugin(hornbeamFoam couplings.cpp kept_system.cpp preconditioner.cpp solver.cpp)
target_compile_definitions(hornbeamFoam PRIVATE ${HORNBEAM_OPENFOAM_DEFINITIONS} WM_DP NoRepository)
foreach(part IN ITEMS OpenFOAM OSspecific/POSIX meshTools fileFormats surfMesh)
    target_include_directories(hornbeamFoam SYSTEM PRIVATE "${sources}/${part}/lnInclude")
endforeach()
target_link_libraries(hornbeamFoam PRIVATE hornbeam_foam_mpi "${foam}" "${mesh_tools}")
