option(HORNBEAM_UNITY_BUILD "Compile related sources together; turn it off for tools that read one file at a time" ON)
find_package(fmt 8 REQUIRED)

set(containers
    csr/matrix.cpp csr/structure.cpp
    dense/dense.cpp dense/geometry.cpp dense/staging.cpp
    executor/backend.cpp executor/executor.cpp executor/host_backend.cpp executor/storage.cpp
    operator/callback.cpp operator/lin_op.cpp)
set(solvers
    pack/band.cpp pack/best_format.cpp pack/packed_matrix.cpp pack/slices.cpp pack/survey.cpp
    preconditioners/build.cpp
    solver/driver.cpp solver/engine.cpp solver/judge.cpp solver/loggers.cpp solver/loop.cpp solver/result.cpp
    solver/solver.cpp solver/solver_state.cpp solver/spectrum.cpp solver/system.cpp)

set(multigrid
    amg/coarsener.cpp amg/hierarchy.cpp amg/level.cpp amg/multigrid.cpp amg/plan.cpp amg/scaled_level.cpp
    sparse/algebra.cpp sparse/graphs.cpp)

hornbeam_library(hornbeam_core ${containers} ${solvers} ${multigrid} amg/small_problems.cpp)
target_link_libraries(hornbeam_core PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

# The files of a group instantiate the same templates, so together they compile several times as fast.
set_target_properties(hornbeam_core PROPERTIES UNITY_BUILD ${HORNBEAM_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
foreach(group IN ITEMS containers solvers multigrid)
    set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
# The hot loops are in the backends.
target_compile_options(hornbeam_core PRIVATE "$<$<CONFIG:Release>:-O2>")

set_source_files_properties(amg/small_problems.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")

add_subdirectory(io)
add_subdirectory(options)
add_subdirectory(problems)
