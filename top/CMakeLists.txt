hornbeam_library(hornbeam gateways.cpp make_executor.cpp)
add_library(hornbeam::hornbeam ALIAS hornbeam)
target_link_libraries(hornbeam PUBLIC hornbeam_core PRIVATE hornbeam_reference ${CMAKE_DL_LIBS})

# For a program's own files that include launch.hpp or ad.hpp. The feature cuda_std_20 would fail a project without CUDA.
add_library(hornbeam_launch INTERFACE)
add_library(hornbeam::launch ALIAS hornbeam_launch)
target_link_libraries(hornbeam_launch INTERFACE hornbeam)
target_compile_options(hornbeam_launch INTERFACE
    "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-std=c++20;--extended-lambda;-Werror=cross-execution-space-call>")
set_target_properties(hornbeam_launch PROPERTIES EXPORT_NAME launch)

if(TARGET hornbeam_omp)
    target_link_libraries(hornbeam PRIVATE hornbeam_omp)
    set_property(SOURCE make_executor.cpp PROPERTY COMPILE_DEFINITIONS HORNBEAM_WITH_OMP)
endif()

foreach(backend IN ITEMS CUDA OPENCL)
    string(TOLOWER hornbeam_${backend} library)
    if(TARGET ${library} AND BUILD_SHARED_LIBS)
        add_dependencies(hornbeam ${library})
        set_property(TARGET hornbeam APPEND PROPERTY BUILD_RPATH "$<TARGET_FILE_DIR:${library}>")
        set_property(SOURCE gateways.cpp APPEND PROPERTY COMPILE_DEFINITIONS
            HORNBEAM_${backend}_LIBRARY="$<TARGET_SONAME_FILE_NAME:${library}>")
    elseif(TARGET ${library})
        target_link_libraries(hornbeam PRIVATE ${library})
        set_property(SOURCE gateways.cpp APPEND PROPERTY COMPILE_DEFINITIONS HORNBEAM_WITH_${backend})
    endif()
endforeach()
