find_package(ZLIB REQUIRED)

hornbeam_add_group(hornbeam_core io body.cpp byte_source.cpp header.cpp output_file.cpp read_array.cpp read_coordinate.cpp
    reader.cpp replay_folder.cpp same_file.cpp scanner.cpp text_source.cpp underflows.cpp writer.cpp)
hornbeam_add_group(hornbeam_core other_formats decoded.cpp open_file.cpp read_number_list.cpp
    read_numpy.cpp read_petsc.cpp read_rutherford_boeing.cpp)
target_link_libraries(hornbeam_core PRIVATE ZLIB::ZLIB)
target_compile_definitions(hornbeam_core PRIVATE ZLIB_CONST)

# use_on_demand(SOURCE MACRO HEADER LIBRARY): if the library is here, MACRO is the name by which to load it on first use.
function(use_on_demand source macro header library)
    target_sources(hornbeam_core PRIVATE ${source})
    find_path(${macro}_INCLUDE_DIR ${header})
    find_library(${macro}_LIBRARY ${library})
    if(NOT ${macro}_INCLUDE_DIR OR NOT ${macro}_LIBRARY)
        message(STATUS "Hornbeam: lib${library} was not found, so the files that need it cannot be read")
        return()
    endif()
    file(REAL_PATH "${${macro}_LIBRARY}" path)
    string(REGEX MATCH "lib${library}\\.so(\\.[0-9]+)?" name "${path}")
    target_include_directories(hornbeam_core SYSTEM PRIVATE "${${macro}_INCLUDE_DIR}")
    set_property(SOURCE ${source} TARGET_DIRECTORY hornbeam_core PROPERTY COMPILE_DEFINITIONS ${macro}="${name}")
endfunction()

use_on_demand(archive.cpp HORNBEAM_LIBARCHIVE archive.h archive)
use_on_demand(read_mat.cpp HORNBEAM_MATIO matio.h matio)
