hornbeam_test_program(hornbeam_c_tests interface_test.c)
target_link_libraries(hornbeam_c_tests PRIVATE m)
hornbeam_add_test_on_each_executor(c hornbeam_c_tests)

hornbeam_test_program(hornbeam_c_hints hints_test.c)
target_link_libraries(hornbeam_c_hints PRIVATE m)
hornbeam_add_test_on_each_executor(c.hints hornbeam_c_hints)

hornbeam_test_program(hornbeam_c_other_jobs other_jobs_test.c)
target_link_libraries(hornbeam_c_other_jobs PRIVATE m)
hornbeam_add_test_on_each_executor(c.other-jobs hornbeam_c_other_jobs)

hornbeam_test_program(hornbeam_c_real_matrix real_matrix_test.c)
hornbeam_add_test_on_each_executor(c.real-matrices hornbeam_c_real_matrix)
set_target_properties(hornbeam_c_real_matrix PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

if(HORNBEAM_MPI)
    hornbeam_test_program(hornbeam_c_mpi_tests mpi_test.c)
    target_link_libraries(hornbeam_c_mpi_tests PRIVATE hornbeam::mpi m)
    hornbeam_add_mpi_test_on_each_executor(c.mpi hornbeam_c_mpi_tests)
endif()
