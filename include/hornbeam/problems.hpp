#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hornbeam/csr.hpp"

namespace hornbeam {

/// The kinds of generated problem: "poisson", "diffusion" and so on. A spec is one of them, a colon, and the
/// cells along each side of a cube, as in "diffusion:64".
std::vector<std::string> problem_names();

/// Whether `spec` starts with a problem's name and a colon, and so is not meant as a file. What follows the
/// colon is left for generate_problem to check.
bool is_problem_name(std::string_view spec);

/// Generates a new matrix on `exec`, with sorted rows, on the threads of `exec.master()`. Columns are 32-bit,
/// and so are row pointers where they fit. Throws InvalidInput for a malformed spec or one of 2^31 rows or
/// more, and OutOfMemory, before any work, for a matrix larger than the machine's memory.
Csr<double> generate_problem(const Executor& exec, std::string_view spec);

/// The vectors that the problem's matrix nearly annihilates, as the columns of a new block on `exec`: six
/// rigid-body modes for `elasticity`, and the constant 1 for the others. Throws as generate_problem does.
Dense<double> problem_near_nullspace(const Executor& exec, std::string_view spec);

}  // namespace hornbeam
