find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/doc/*.md")

function(add_doc_examples suffix)
    add_custom_command(OUTPUT doc_examples.${suffix}
        COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/extract.py" doc_examples.${suffix} ${pages}
        DEPENDS extract.py ${pages}
        VERBATIM)
    hornbeam_test_program(hornbeam_doc_${suffix} "${CMAKE_CURRENT_BINARY_DIR}/doc_examples.${suffix}")
    target_link_libraries(hornbeam_doc_${suffix} PRIVATE ${ARGN})
    hornbeam_add_test(docs.${suffix} unit hornbeam_doc_${suffix})
endfunction()

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
add_doc_examples(cpp Eigen3::Eigen)
add_doc_examples(c)
if(HORNBEAM_FORTRAN)
    add_doc_examples(f90 hornbeam::fortran)
endif()
