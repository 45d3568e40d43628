#pragma once

#include "core/matrix/sparse/host_matrix.hpp"

namespace hornbeam::detail {

/// The size of a Cholesky factor after a good ordering, as a guess.
struct FillEstimate {
    double entries = 0;
    double operations = 0;  ///< Multiply-adds.
};

/// From one breadth-first search of a square pattern in host memory. On meshes, the entries are usually
/// right within a factor of 2, and the operations within 4.
FillEstimate estimate_fill(const Pattern& pattern);

/// From counts alone, as if the matrix came from a compact mesh in three dimensions. Most have less fill.
FillEstimate fill_of_solid_mesh(double rows, double entries);

/// A smaller mesh is ordered by minimum degree.
inline constexpr Node least_dissected = 20'000;

/// A dense row would slow every ordering, and fills in anyway.
inline double most_sparse_degree(double rows, double entries) {
    return std::max(10 * std::sqrt(rows), 4 * entries / std::max(rows, 1.0));
}

/// Circuits and networks have many leaves and chains, which minimum degree removes at no cost. Meshes have
/// hardly any.
inline bool is_network(Index nodes_of_degree_1_or_2, Index nodes) {
    return 8 * nodes_of_degree_1_or_2 > nodes;
}

}  // namespace hornbeam::detail
