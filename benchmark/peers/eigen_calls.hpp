#pragma once

// Everyday calls as a user of Eigen writes them, on host data.

#include "benchmark/problem.hpp"
#include "benchmark/race.hpp"

namespace hornbeam::bench {

/// A new solver and its solve from zero, with the vectors on the host.
struct WholeSolve {
    static constexpr double tolerance = 1e-8;
    /// Beyond this, Eigen's factors of a solid mesh take minutes.
    static constexpr Index most_factored_rows = 50'000;

    Csr<double> matrix;
    Dense<double> b;
    Dense<double> x;
};

/// `eigen`, if it has the method, and `hornbeam:eigen`, which is the same call through the adapter.
void enter_eigen_calls(Race& race, const Executor& exec, const std::string& method, const WholeSolve& task);

/// `eigen`: Newton's method on A u + u³ = b, with CG for the steps, and with exact factors.
void enter_eigen_newton(Race& race, const WholeSolve& task);

/// Entries in any order, of which several may share a place.
struct Triplets {
    std::vector<int> rows;
    std::vector<int> columns;
    std::vector<double> values;
};

// The rest leave the product of their matrix and `task.b` in `task.x`, by which they are checked.

Runner eigen_from_triplets(const Triplets& triplets, const WholeSolve& task);
/// Writes `task.matrix` to a Matrix Market file, and reads it back.
Runner eigen_through_file(const std::string& path, const WholeSolve& task);

/// Gives the `fixed` unknowns their entries of b, and also adds the new right-hand side to `task.x`.
Runner eigen_with_dirichlet(const std::vector<int>& fixed, const WholeSolve& task);

}  // namespace hornbeam::bench
