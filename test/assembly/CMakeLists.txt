# These run on each executor with the conformance suite.
hornbeam_add_group(hornbeam_conformance assembly assembler_test.cpp combine_test.cpp dirichlet_test.cpp)
