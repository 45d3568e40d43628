target_sources(hornbeam_unit_tests PRIVATE json_test.cpp round_trip_test.cpp)
