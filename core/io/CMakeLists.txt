find_package(ZLIB REQUIRED)

target_sources(hornbeam_core PRIVATE
    body.cpp header.cpp output_file.cpp read_array.cpp read_coordinate.cpp reader.cpp scanner.cpp
    text_source.cpp writer.cpp)
target_link_libraries(hornbeam_core PRIVATE ZLIB::ZLIB)
