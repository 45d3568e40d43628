hornbeam_add_group(hornbeam_core runtime backend.cpp deadline.cpp executor.cpp host_backend.cpp kernel_table.cpp
    large_blocks.cpp launch.cpp profile.cpp progress.cpp rank_failures.cpp ranks.cpp sections.cpp storage.cpp)
