#pragma once

#include <complex>
#include <string>
#include <variant>
#include <vector>

#include "benchmark/csr_arrays.hpp"

namespace hornbeam::bench {

/// A matrix with sorted rows and 32-bit indices. On a CPU executor the two handles share it.
template <Value V>
struct Problem {
    std::string spec;
    Csr<V> on_host;
    Csr<V> on_executor;
};

using AnyProblem = std::variant<Problem<double>, Problem<std::complex<double>>>;

/// Whether `spec` is a generated problem, shuffled or not.
bool is_generated(const std::string& spec);

/// Whether `spec` is a file, taken as it is.
bool is_file(const std::string& spec);

/// Replaces each folder by its Matrix Market files, in order of name. Throws InvalidInput for a spec that is
/// neither a problem's name nor there, and for a folder with no such file.
std::vector<std::string> expand_folders(const std::vector<std::string>& specs);

/// Generates or reads a matrix; "shuffled:" before either permutes its unknowns. Throws Skipped for one that
/// is dense, empty or too large for 32-bit indices.
AnyProblem load_problem(const Executor& exec, const std::string& spec);

/// P A Pᵀ for a random permutation that depends only on the size. `matrix` is on the host.
template <Value V>
Csr<V> shuffled(const Csr<V>& matrix);

/// Where each row's diagonal entry lies in the values. Throws Skipped if Jacobi cannot take the matrix.
std::vector<int> diagonal_positions(const CsrArrays<double>& matrix);

/// Whether the matrix is symmetric to rounding, with a positive diagonal.
bool suits_cg(const Csr<double>& matrix, const std::vector<int>& diagonal);

/// The largest size, up to 8, of dense square blocks that the matrix consists of.
int block_size(const CsrArrays<double>& matrix);

}  // namespace hornbeam::bench
