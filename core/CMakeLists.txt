option(HORNBEAM_UNITY_BUILD "Compile related sources together; turn it off for tools that read one file at a time" ON)
find_package(fmt 8 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

hornbeam_library(hornbeam_core)
target_link_libraries(hornbeam_core PRIVATE fmt::fmt "$<BUILD_INTERFACE:Eigen3::Eigen>" ${CMAKE_DL_LIBS})
# The hot loops are in the backends.
target_compile_options(hornbeam_core PRIVATE "$<$<CONFIG:Release>:-O2>")

# A layer may include only those before it. test/layers.py reads the order from this line.
set(layers base runtime matrix distributed system preconditioners krylov solver eigenvalues batch assembly derivatives problems)
foreach(layer IN LISTS layers)
    add_subdirectory(${layer})
endforeach()
hornbeam_optimise_lightly(hornbeam_core eigenvalues gathered least_squares options)
# Each file would spend over a second on these.
target_precompile_headers(hornbeam_core PRIVATE <algorithm> <complex> <functional> <memory> <numeric> <string> <vector>
    <fmt/core.h> <hornbeam/solver.hpp>)
