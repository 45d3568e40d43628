find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/doc/*.md")
add_custom_command(OUTPUT doc_examples.cpp
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/extract.py" doc_examples.cpp ${pages}
    DEPENDS extract.py ${pages}
    VERBATIM)
hornbeam_test_program(hornbeam_doc_examples "${CMAKE_CURRENT_BINARY_DIR}/doc_examples.cpp")
hornbeam_add_test(docs unit hornbeam_doc_examples)
