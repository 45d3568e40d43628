if(NOT HORNBEAM_CUDA)
    return()
endif()

# A misaligned access would end the whole CUDA context, so those tests come last.
hornbeam_test_suite(hornbeam_cuda_tests
    kernels.cu memory_test.cpp stream_test.cpp callback_test.cpp graphs_test.cpp alignment_test.cpp)
target_link_libraries(hornbeam_cuda_tests PRIVATE hornbeam_test_main CUDA::cudart)
hornbeam_add_test(cuda_interplay cuda hornbeam_cuda_tests --executor=cuda --gtest_brief=1)
