# These run on each executor with the conformance suite.
hornbeam_add_group(hornbeam_conformance derivatives adjoint_test.cpp newton_test.cpp numbers_test.cpp)

hornbeam_test_suite(hornbeam_kernel_tests)
hornbeam_add_kernels(hornbeam_kernel_tests elements_test.cu gradient_test.cu kernel_adjoint_test.cu launch_test.cu)
hornbeam_add_group(hornbeam_kernel_tests kernels elements_test.cu gradient_test.cu kernel_adjoint_test.cu launch_test.cu)
target_link_libraries(hornbeam_kernel_tests PRIVATE hornbeam_test_main)
foreach(executor IN ITEMS reference omp cuda)
    hornbeam_add_test(kernels.${executor} ${executor} hornbeam_kernel_tests --executor=${executor} --gtest_brief=1)
endforeach()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
hornbeam_add_test(kernels.refused unit "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/refused.py"
    "${CMAKE_CXX_COMPILER}" $<$<BOOL:${HORNBEAM_CUDA}>:${CMAKE_CUDA_COMPILER}>)
