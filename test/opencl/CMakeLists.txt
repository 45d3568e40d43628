if(NOT TARGET hornbeam_opencl)
    return()
endif()

hornbeam_test_program(hornbeam_opencl_tests interplay_test.cpp)
target_link_libraries(hornbeam_opencl_tests PRIVATE hornbeam_test_main OpenCL::OpenCL)
hornbeam_add_test(opencl_interplay opencl hornbeam_opencl_tests --executor=opencl --gtest_brief=1)

add_library(hornbeam_mock_opencl MODULE mock_driver.cpp)
hornbeam_configure(hornbeam_mock_opencl)
target_include_directories(hornbeam_mock_opencl SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
# Older loaders need the last slash.
set(vendors "${CMAKE_CURRENT_BINARY_DIR}/mock-vendors/")
set(no_other_drivers ENVIRONMENT_MODIFICATION OCL_ICD_FILENAMES=unset:)
file(GENERATE OUTPUT "${vendors}mock.icd" CONTENT "$<TARGET_FILE:hornbeam_mock_opencl>\n")

if(TARGET hornbeam_cli)
    hornbeam_add_test(opencl_mock opencl Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/mock_test.py")
    set_tests_properties(opencl_mock PROPERTIES ${no_other_drivers}
        ENVIRONMENT "HORNBEAM_PROGRAM=$<TARGET_FILE:hornbeam_cli>;OCL_ICD_VENDORS=${vendors};CUDA_VISIBLE_DEVICES=-1")
endif()

# A child that CUDA refuses must not go on to an OpenCL GPU.
if(TARGET hornbeam_mock_cuda)
    hornbeam_add_test(opencl_mock_fork opencl hornbeam_mock_tests --gtest_filter=*Fork*)
    set_tests_properties(opencl_mock_fork PROPERTIES ${no_other_drivers}
        ENVIRONMENT "LD_PRELOAD=$<TARGET_FILE:hornbeam_mock_cuda>;OCL_ICD_VENDORS=${vendors};MOCK_DEVICES=gpu")
endif()
