# The C interface is part of hornbeam::hornbeam.
find_package(fmt 8 REQUIRED)

set(sources arrays.cpp assembly.cpp batches.cpp eigenvalues.cpp errors.cpp executors.cpp matrices.cpp options.cpp solvers.cpp)
hornbeam_add_group(hornbeam c ${sources})
target_link_libraries(hornbeam PRIVATE fmt::fmt)
target_compile_definitions(hornbeam PRIVATE HORNBEAM_VERSION="${PROJECT_VERSION}")
target_compile_options(hornbeam PRIVATE "$<$<CONFIG:Release>:-O1>")
