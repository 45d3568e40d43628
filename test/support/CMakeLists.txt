# Host models, inputs and checks.
add_library(hornbeam_test_support STATIC
    any_csr.cpp any_dense.cpp any_operator.cpp checks.cpp matrices.cpp model.cpp recipes.cpp
    textbook.cpp threads.cpp)
hornbeam_configure(hornbeam_test_support)
find_package(Threads REQUIRED)
target_link_libraries(hornbeam_test_support PUBLIC hornbeam GTest::gtest Threads::Threads)

# Only the files with loops over whole matrices are worth optimising.
target_compile_options(hornbeam_test_support PRIVATE -O1)
set_source_files_properties(any_operator.cpp recipes.cpp textbook.cpp threads.cpp
    PROPERTIES COMPILE_OPTIONS -O0)

# main() for the suites that take --executor.
add_library(hornbeam_test_main OBJECT suite.cpp)
hornbeam_configure(hornbeam_test_main)
target_link_libraries(hornbeam_test_main PUBLIC hornbeam_test_support)
target_compile_options(hornbeam_test_main PRIVATE -O0)
