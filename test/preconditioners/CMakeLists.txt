# These run on each executor with the conformance suite.
hornbeam_add_group(hornbeam_conformance preconditioners
    auto_test.cpp direct_test.cpp factors_test.cpp operator_test.cpp ordering_test.cpp schur_test.cpp views_test.cpp)
