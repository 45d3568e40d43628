hornbeam_add_group(hornbeam_core solver factory.cpp failure_analysis.cpp inner_solver.cpp loggers.cpp matrices.cpp nested_solver.cpp outer_loop.cpp
    replay.cpp result.cpp same_options.cpp singular_system.cpp solver.cpp solver_base.cpp solver_operators.cpp
    solver_state.cpp)
hornbeam_add_group(hornbeam_core gathered gathered/gathered.cpp gathered/gathered_options.cpp gathered/owner_call.cpp)
hornbeam_add_group(hornbeam_core auto auto/agenda.cpp auto/attempts.cpp auto/auto_strategy.cpp auto/consistent_loads.cpp
    auto/cost_model.cpp auto/floating_parts.cpp auto/matrix_summary.cpp auto/mixing.cpp auto/placement.cpp auto/plan.cpp
    auto/set_ups.cpp)
hornbeam_add_group(hornbeam_core renewal renewal/renewal_policy.cpp renewal/renewer.cpp named_strategy.cpp)
hornbeam_add_group(hornbeam_core least_squares least_squares/damped_system.cpp least_squares/fit_operators.cpp
    least_squares/fit_plan.cpp least_squares/fit_strategy.cpp least_squares/normal_inverse.cpp
    least_squares/normal_matrix.cpp least_squares/nullspace_filter.cpp)
hornbeam_add_group(hornbeam_core convergence convergence/absolute_product.cpp convergence/components.cpp
    convergence/convergence_check.cpp convergence/least_squares_test.cpp convergence/outcome.cpp
    convergence/row_groups.cpp convergence/row_test.cpp)
