hornbeam_add_group(hornbeam_core distributed border.cpp distributed_matrix.cpp halo.cpp numbering.cpp split_matrix.cpp
    stacked_rows.cpp subdomain.cpp transposer.cpp)
hornbeam_add_group(hornbeam_core gathering gathered_matrix.cpp rank_group.cpp shared_memory.cpp)
