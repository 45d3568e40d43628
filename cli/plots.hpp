#pragma once

#include <string>

#include "hornbeam/csr.hpp"
#include "hornbeam/logger.hpp"

namespace hornbeam::cli {

// Each writes an SVG file whose size does not grow with the problem's.

void plot_convergence(const std::string& file, const std::string& title, const Convergence& history,
                      const SolveResult& result);

/// The arrays lie in host memory, and count from 0.
void plot_pattern(const std::string& file, const std::string& title, Size size, const IndexArray& row_ptrs,
                  const IndexArray& col_idxs);

}  // namespace hornbeam::cli
