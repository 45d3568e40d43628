find_package(Eigen3 3.4 REQUIRED NO_MODULE)

# They run on each executor with the conformance suite.
target_sources(hornbeam_conformance PRIVATE eigen_test.cpp namesakes_test.cpp)
target_link_libraries(hornbeam_conformance PRIVATE Eigen3::Eigen)
