hornbeam_library(hornbeam_reference assembly.cpp backend.cpp batches.cpp multigrid.cpp preconditioners.cpp)
target_link_libraries(hornbeam_reference PRIVATE hornbeam_core)
target_compile_options(hornbeam_reference PRIVATE "$<$<CONFIG:Release>:-O1>")
