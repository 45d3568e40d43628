find_package(ZLIB REQUIRED)

set(sources
    body.cpp header.cpp output_file.cpp read_array.cpp read_coordinate.cpp reader.cpp replay_folder.cpp same_file.cpp
    scanner.cpp text_source.cpp underflows.cpp writer.cpp)
target_sources(hornbeam_core PRIVATE ${sources})
set_source_files_properties(${sources} TARGET_DIRECTORY hornbeam_core PROPERTIES UNITY_GROUP io)
target_link_libraries(hornbeam_core PRIVATE ZLIB::ZLIB)
target_compile_definitions(hornbeam_core PRIVATE ZLIB_CONST)
