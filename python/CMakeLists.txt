if(NOT HORNBEAM_PYTHON)
    return()
endif()

# With python/ of the build folder on PYTHONPATH, the package works without being installed.
set(package "${CMAKE_CURRENT_BINARY_DIR}/hornbeam")
file(GLOB modules CONFIGURE_DEPENDS hornbeam/*.py hornbeam/*.pyi hornbeam/py.typed)
file(MAKE_DIRECTORY "${package}")
foreach(module IN LISTS modules)
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK "${module}" "${package}/${name}" SYMBOLIC)
endforeach()

# add_extension(TARGET NAME LIBRARY SOURCE...)
function(add_extension target name library)
    nanobind_add_module(${target} STABLE_ABI NB_SUPPRESS_WARNINGS)
    hornbeam_add_group(${target} python core/core.cpp ${ARGN})
    hornbeam_configure(${target})
    hornbeam_limit_exports(${target})
    target_link_libraries(${target} PRIVATE ${library})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${package}")
endfunction()

add_extension(hornbeam_python _core hornbeam core/arrays.cpp core/assembly.cpp core/batches.cpp core/eigenvalues.cpp
    core/matrices.cpp core/module.cpp core/results.cpp core/solvers.cpp)
# With static libraries, each module would have a copy of its own.
if(HORNBEAM_MPI AND BUILD_SHARED_LIBS)
    add_extension(hornbeam_python_mpi _mpi hornbeam::mpi core/mpi.cpp)
endif()

if(NOT SKBUILD)
    return()
endif()

# A wheel carries the libraries beside the module. It cannot hold links, so they have no version in their names.
get_property(libraries GLOBAL PROPERTY HORNBEAM_LIBRARIES)
set_property(TARGET ${libraries} PROPERTY VERSION)
set_property(TARGET ${libraries} PROPERTY SOVERSION)
if(TARGET hornbeam_cuda)
    # Where pip puts NVIDIA's runtime and cuSPARSE.
    set_property(TARGET hornbeam_cuda APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib")
endif()
if(TARGET hornbeam_python_mpi)
    list(APPEND libraries hornbeam_python_mpi)
endif()
install(TARGETS hornbeam_python ${libraries} LIBRARY DESTINATION hornbeam)

find_package(fmt REQUIRED)
get_target_property(fmt_type fmt::fmt TYPE)
if(fmt_type STREQUAL SHARED_LIBRARY)
    install(FILES $<TARGET_FILE:fmt::fmt> DESTINATION hornbeam RENAME $<TARGET_SONAME_FILE_NAME:fmt::fmt>)
endif()
