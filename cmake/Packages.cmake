# What cpack makes of an installation.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME hornbeam)
set(CPACK_PACKAGE_CONTACT "The Hornbeam developers")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)

# These are listed by hand, since dpkg-shlibdeps would demand CUDA, which the CPU executors do without.
find_package(fmt REQUIRED)
set(depends "libc6 (>= 2.34)" "libstdc++6 (>= ${CMAKE_CXX_COMPILER_VERSION})" libfmt${fmt_VERSION_MAJOR} libgomp1 zlib1g)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libarchive13, libmatio-dev")
if(HORNBEAM_FORTRAN)
    list(APPEND depends libgfortran5)
endif()
if(HORNBEAM_MPI)
    list(APPEND depends mpi-default-dev)
    if(HORNBEAM_MUMPS)
        set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libmumps-dev)
    endif()
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
if(HORNBEAM_CUDA)
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS cuda-libraries-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
endif()

include(CPack)
