option(HORNBEAM_UNITY_BUILD "Compile related sources together; turn it off for tools that read one file at a time" ON)
find_package(fmt 8 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

set(containers
    assembly/assembler.cpp assembly/combine.cpp assembly/dirichlet.cpp assembly/elimination.cpp
    csr/matrix.cpp csr/resident.cpp csr/structure.cpp
    dense/dense.cpp dense/geometry.cpp dense/staging.cpp
    executor/backend.cpp executor/deadline.cpp executor/executor.cpp executor/host_backend.cpp executor/launch.cpp executor/storage.cpp
    formats/sparse_view.cpp
    operator/callback.cpp operator/lin_op.cpp
    profile/profile.cpp profile/sections.cpp)
set(solvers
    auto/attempts.cpp auto/climber.cpp auto/ladder.cpp
    pack/band.cpp pack/best_format.cpp pack/packed_matrix.cpp pack/slices.cpp pack/survey.cpp
    derivatives/element_system.cpp derivatives/gradient.cpp derivatives/kernel_adjoint.cpp derivatives/newton.cpp
    preconditioners/build.cpp
    solver/absolute_product.cpp solver/components.cpp solver/fit_test.cpp solver/row_groups.cpp solver/row_test.cpp solver/singular_system.cpp
    solver/verdict.cpp
    solver/driver.cpp solver/engine.cpp solver/judge.cpp solver/loggers.cpp solver/loop.cpp solver/matrices.cpp
    solver/replay.cpp solver/result.cpp solver/same_options.cpp solver/solver.cpp
    solver/solver_state.cpp solver/spectrum.cpp solver/system.cpp)
set(multigrid
    amg/coarse_owners.cpp amg/coarsener.cpp amg/finest_level.cpp amg/hierarchy.cpp amg/level.cpp amg/level_matrix.cpp
    amg/multigrid.cpp amg/plan.cpp amg/scaled_level.cpp
    sparse/algebra.cpp sparse/graphs.cpp sparse/patterns.cpp)
set(preconditioners
    factors/ldu.cpp
    preconditioners/checks.cpp preconditioners/incomplete.cpp preconditioners/local_inverse.cpp
    preconditioners/pivoted.cpp preconditioners/prepared.cpp preconditioners/relaxation.cpp
    preconditioners/saddle_point.cpp preconditioners/schur.cpp preconditioners/schwarz.cpp
    transform/transform.cpp)
set(distributed
    distributed/border.cpp distributed/failures.cpp distributed/halo.cpp distributed/matrix.cpp
    distributed/numbering.cpp distributed/ranks.cpp distributed/split_matrix.cpp distributed/stacked_rows.cpp
    distributed/subdomain.cpp distributed/transposer.cpp)
set(on_host
    factors/host_factors.cpp factors/threshold.cpp
    transform/cuthill_mckee.cpp transform/matching.cpp transform/minimum_degree.cpp)
if(HORNBEAM_SUITESPARSE)
    list(APPEND on_host factors/suitesparse.cpp)
else()
    list(APPEND on_host factors/eigen.cpp)
endif()

hornbeam_library(hornbeam_core
    ${containers} ${solvers} ${multigrid} ${preconditioners} ${distributed} ${on_host} amg/small_problems.cpp)
target_link_libraries(hornbeam_core PRIVATE fmt::fmt "$<BUILD_INTERFACE:Eigen3::Eigen>" ${CMAKE_DL_LIBS})

if(HORNBEAM_SUITESPARSE)
    # SuiteSparse has had CMake packages only since version 7.
    find_path(HORNBEAM_SUITESPARSE_HEADERS umfpack.h PATH_SUFFIXES suitesparse REQUIRED)
    find_library(HORNBEAM_CHOLMOD cholmod REQUIRED)
    find_library(HORNBEAM_UMFPACK umfpack REQUIRED)
    target_include_directories(hornbeam_core SYSTEM PRIVATE "${HORNBEAM_SUITESPARSE_HEADERS}")
    target_link_libraries(hornbeam_core PRIVATE "${HORNBEAM_CHOLMOD}" "${HORNBEAM_UMFPACK}")
endif()

# The files of a group instantiate the same templates, so together they compile several times as fast.
set_target_properties(hornbeam_core PROPERTIES UNITY_BUILD ${HORNBEAM_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
foreach(group IN ITEMS containers solvers multigrid preconditioners distributed on_host)
    set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
# The hot loops are in the backends.
target_compile_options(hornbeam_core PRIVATE "$<$<CONFIG:Release>:-O2>")

set_source_files_properties(amg/small_problems.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")

add_subdirectory(io)
add_subdirectory(options)
add_subdirectory(problems)
