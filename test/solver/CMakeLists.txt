hornbeam_add_group(hornbeam_unit_tests unit printing_test.cpp)
hornbeam_add_group(hornbeam_conformance cases cases_test.cpp mishaps_test.cpp loggers_test.cpp)
hornbeam_add_group(hornbeam_conformance solver auto_test.cpp first_guesses_test.cpp real_matrices_test.cpp stop_test.cpp)
hornbeam_add_group(hornbeam_conformance convergence
    interrupt_test.cpp rounding_test.cpp scaled_fits_test.cpp hidden_rows_test.cpp)
target_sources(hornbeam_conformance PRIVATE fits_test.cpp renewal_test.cpp sequences_test.cpp)
hornbeam_add_group(hornbeam_conformance other_jobs batches_test.cpp eigenvalues_test.cpp)
