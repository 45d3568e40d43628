# Host models, inputs and checks. suite.cpp holds main(), for programs that bring none.
add_library(hornbeam_test_support STATIC
    any_csr.cpp any_dense.cpp any_operator.cpp checks.cpp matrices.cpp model.cpp recipes.cpp suite.cpp
    textbook.cpp threads.cpp)
hornbeam_configure(hornbeam_test_support)
find_package(Threads REQUIRED)
target_link_libraries(hornbeam_test_support PUBLIC hornbeam GTest::gtest Threads::Threads)

# Only the files with loops over whole matrices are worth optimising.
target_compile_options(hornbeam_test_support PRIVATE -O1)
set_source_files_properties(any_operator.cpp recipes.cpp suite.cpp textbook.cpp threads.cpp
    PROPERTIES COMPILE_OPTIONS -O0)
