# A host loads a plug-in while it runs, so the libraries must be shared ones.
if(NOT BUILD_SHARED_LIBS OR NOT HORNBEAM_BUILD_PROGRAMS OR HORNBEAM_SANITIZE)
    return()
endif()
find_package(nlohmann_json 3.10 REQUIRED)

# hornbeam_plugin(TARGET SOURCE...)
function(hornbeam_plugin target)
    add_library(${target} MODULE)
    hornbeam_add_group(${target} plugin ../options.cpp ${ARGN})
    hornbeam_configure(${target})
    target_link_libraries(${target} PRIVATE hornbeam nlohmann_json::nlohmann_json)
    target_compile_options(${target} PRIVATE "$<$<CONFIG:Release>:-O1>")
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden)
endfunction()

add_subdirectory(petsc)
add_subdirectory(openfoam)
