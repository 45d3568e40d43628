hornbeam_add_group(hornbeam_core batch batch_pattern.cpp batch_solver.cpp elimination_plan.cpp)
