hornbeam_add_group(hornbeam_conformance amg
    cycle_test.cpp elasticity_test.cpp equations_test.cpp hierarchy_test.cpp input_test.cpp lifetime_test.cpp)
hornbeam_add_group(hornbeam_conformance nodal nodal_test.cpp solids.cpp)
hornbeam_add_group(hornbeam_conformance amg_elements elements_test.cpp)
hornbeam_add_group(hornbeam_conformance amg_graphs graphs_test.cpp)
target_sources(hornbeam_unit_tests PRIVATE candidate_weights_test.cpp)
