find_package(CLI11 2.1 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)

# The library has the target name hornbeam.
add_executable(hornbeam_cli arguments.cpp choose_options.cpp replay.cpp report.cpp)
hornbeam_add_group(hornbeam_cli commands
    convert.cpp devices.cpp eigen.cpp files.cpp help.cpp info.cpp launch.cpp main.cpp matrix_facts.cpp option_files.cpp
    plot_convergence.cpp plot_pattern.cpp progress.cpp solve.cpp svg.cpp)
hornbeam_configure(hornbeam_cli)
set_target_properties(hornbeam_cli PROPERTIES OUTPUT_NAME hornbeam)
target_compile_definitions(hornbeam_cli PRIVATE HORNBEAM_CLI_VERSION="${PROJECT_VERSION}")
target_link_libraries(hornbeam_cli PRIVATE hornbeam CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

if(HORNBEAM_MPI)
    target_link_libraries(hornbeam_cli PRIVATE hornbeam::mpi)
    target_compile_definitions(hornbeam_cli PRIVATE HORNBEAM_CLI_MPI)
endif()

# These run once, for microseconds, and their headers are slow to optimise.
set_source_files_properties(arguments.cpp choose_options.cpp replay.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(HORNBEAM_INSTALL)
    install(TARGETS hornbeam_cli)
endif()
