hornbeam_add_group(hornbeam_core eigenvalues
    eigensolver.cpp lanczos.cpp lobpcg.cpp pair_test.cpp pencil.cpp shifted_factors.cpp small_dense.cpp)
