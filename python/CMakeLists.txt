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

nanobind_add_module(hornbeam_python STABLE_ABI NB_SUPPRESS_WARNINGS)
hornbeam_add_group(hornbeam_python python core/arrays.cpp core/matrices.cpp core/module.cpp core/solvers.cpp)
hornbeam_configure(hornbeam_python)
target_link_libraries(hornbeam_python PRIVATE hornbeam)
set_target_properties(hornbeam_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")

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
install(TARGETS hornbeam_python ${libraries} LIBRARY DESTINATION hornbeam)

find_package(fmt REQUIRED)
get_target_property(fmt_type fmt::fmt TYPE)
if(fmt_type STREQUAL SHARED_LIBRARY)
    install(FILES $<TARGET_FILE:fmt::fmt> DESTINATION hornbeam RENAME $<TARGET_SONAME_FILE_NAME:fmt::fmt>)
endif()
