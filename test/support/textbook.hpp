#pragma once

// The methods in their plainest form, from a zero guess.

#include <vector>

#include "test/support/model.hpp"

namespace hornbeam::test::textbook {

struct Problem {
    Matrix matrix;
    Block b;
    /// The preconditioner divides by these.
    Block divisors;
    double tolerance;
};

/// Each returns ‖b − Ax‖ at the start and after every iteration, until it is below tolerance · ‖b‖.
std::vector<double> cg(const Problem& problem);
std::vector<double> bicgstab(const Problem& problem);
std::vector<double> gmres(const Problem& problem, Index restart);
std::vector<double> conjugate_residuals(const Problem& problem);
std::vector<double> cocg(const Problem& problem);
std::vector<double> cocr(const Problem& problem);
std::vector<double> bicg(const Problem& problem);
std::vector<double> cgs(const Problem& problem);
std::vector<double> richardson(const Problem& problem);

}  // namespace hornbeam::test::textbook
