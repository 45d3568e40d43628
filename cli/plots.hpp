#pragma once

#include <string>

#include "hornbeam/csr.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam::cli {

struct SolveRecord {
    Convergence history;
    std::vector<Iteration> true_residuals;
    Decision decision;
    SolveResult result;
};

// Each writes an SVG file whose size does not grow with the problem's.

void plot_convergence(const std::string& file, const std::string& title, const SolveRecord& record);

/// The arrays lie in host memory, and count from 0.
void plot_pattern(const std::string& file, const std::string& title, Size size, const IndexArray& row_ptrs,
                  const IndexArray& col_idxs);

}  // namespace hornbeam::cli
