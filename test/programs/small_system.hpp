#pragma once

#include <cmath>
#include <hornbeam/solver.hpp>
#include <vector>

namespace hornbeam::test {

/// A solver that has been used, and so holds all that a solve leaves behind.
struct SmallSystem {
    std::vector<int> row_ptrs{0, 2, 4};
    std::vector<int> col_idxs{0, 1, 0, 1};
    std::vector<double> values{4, -1, -1, 4};
    Csr<double> matrix;
    Solver<double> solver;
    bool solved = false;

    explicit SmallSystem(const Executor& exec)
        : matrix(clone(exec, csr_view(exec.master(), {2, 2}, row_ptrs, col_idxs, values))),
          solver(make_solver(matrix)) {
        std::vector<double> x{1, 2};
        const Dense<double> b(exec, {2, 1});
        matrix.apply(dense_view(exec.master(), x), b);
        x.assign(2, 0);
        solved = solver.solve(b, dense_view(exec.master(), x)).converged() && std::abs(x[1] - 2) < 1e-7;
    }
};

}  // namespace hornbeam::test
