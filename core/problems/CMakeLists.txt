set(generators elasticity.cpp graph.cpp grid.cpp mesh.cpp)
target_sources(hornbeam_core PRIVATE ${generators} problems.cpp rigid_body_modes.cpp)

# Fused multiply-adds would make the entries depend on the processor, and break their symmetry.
set_source_files_properties(${generators} TARGET_DIRECTORY hornbeam_core
    PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
