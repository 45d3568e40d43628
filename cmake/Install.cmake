# Installs the libraries and headers, and the files through which find_package(Hornbeam) finds them.

include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Hornbeam")

get_property(libraries GLOBAL PROPERTY HORNBEAM_LIBRARIES)
install(TARGETS ${libraries} hornbeam_launch EXPORT HornbeamTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/hornbeam TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT HornbeamTargets NAMESPACE hornbeam:: DESTINATION "${package_dir}")

get_target_property(HORNBEAM_LIBRARY_TYPE hornbeam TYPE)
configure_package_config_file(cmake/HornbeamConfig.cmake.in HornbeamConfig.cmake INSTALL_DESTINATION "${package_dir}")
# As the soname, which has the major and the minor version.
write_basic_package_version_file(HornbeamConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/HornbeamConfig.cmake" "${PROJECT_BINARY_DIR}/HornbeamConfigVersion.cmake"
        DESTINATION "${package_dir}")
