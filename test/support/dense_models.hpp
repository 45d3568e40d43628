#pragma once

// The preconditioners by their definitions, on dense matrices, and inputs that are hard for them.

#include <cstdint>
#include <functional>

#include "test/support/model.hpp"

namespace hornbeam::test {

Block identity(Index rows);
Block whole(const Matrix& matrix);
/// Zeros where `keeps(row, column)` does not hold.
Block masked(Block block, const std::function<bool(Index, Index)>& keeps);
/// By Gauss-Jordan elimination.
Block inverse_of(Block block);

struct IncompleteModel {
    Block product;  ///< L · U
    Index nonzeros;
};
IncompleteModel incomplete_lu(const Matrix& matrix, Index level);

/// D/ω + L, or if `symmetric`, (D + ωL) D⁻¹ (D + ωU) / (ω(2 − ω)). Rows are swept by ascending `rank`.
Block relaxation_matrix(const Matrix& matrix, double omega, bool symmetric,
                        const std::function<Index(Index)>& rank);

/// A few entries at random places in each row, and a dominant diagonal.
Matrix scattered(Index rows, bool complex, bool hermitian, std::uint64_t seed);

std::vector<Index> random_order(Index count, std::uint64_t seed);
/// Entry (i, j) of the result is entry (rows[i], columns[j]). Its rows are not sorted.
Matrix permuted(const Matrix& matrix, const std::vector<Index>& rows, const std::vector<Index>& columns);
/// Multiplies rows and columns by powers of two of up to ±`spread`.
Matrix badly_scaled(const Matrix& matrix, int spread, bool symmetrically);

/// Stokes flow on a staggered square of side² cells with one open end. The pressures come last.
Matrix stokes(Index side);

}  // namespace hornbeam::test
