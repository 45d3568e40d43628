#include "core/amg/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hornbeam::detail {
namespace {

constexpr Index most_vectors = 32;
/// Convection grows against diffusion on each coarser level, so little of it counts.
constexpr double negligible_asymmetry = 1e-4;

/// The size whose blocks are fullest, and of those the largest. Stencils with one unknown at each node fill
/// about half of theirs. A near-nullspace of several vectors speaks for blocks, from which zeros may have
/// been dropped.
int find_block_size(const MatrixTraits& matrix) {
    const std::vector<double> fill = matrix.block_fill();
    const double best = *std::ranges::max_element(fill);
    if (best < (matrix.vectors > 1 ? 0.55 : 0.85)) return 1;
    int block = 1;
    for (int size = 2; size < std::ssize(fill); ++size) {
        // Two nodes with the same neighbours are still two nodes.
        const bool allowed = matrix.vectors <= 1 || size <= matrix.vectors;
        if (allowed && fill[size] >= 0.98 * best && 4 * size <= matrix.rows) block = size;
    }
    return block;
}

}  // namespace

Plan::Plan(const Amg& options, const MatrixTraits& matrix)
    : has_vectors(matrix.vectors > 0),
      coarsening(options.coarsening),
      strength(options.strength.value_or(0.25)),
      aggressive_levels(options.aggressive_levels.value_or(2)),
      interpolation(options.interpolation),
      interpolation_points(static_cast<int>(options.interpolation_points)),
      coarsest_rows(options.coarsest_rows.value_or(100)),
      max_levels(options.max_levels),
      sweeps(options.sweeps),
      cycle(options.cycle),
      packing(options.packing) {
    if (matrix.vectors > most_vectors) {
        throw InvalidInput(
            fmt::format("near_nullspace has {} vectors, and may have {}", matrix.vectors, most_vectors));
    }
    if (options.block_size && matrix.rows % *options.block_size != 0) {
        throw InvalidInput(fmt::format("block_size is {}, which does not divide the matrix's {} rows",
                                       *options.block_size, matrix.rows));
    }
    if (coarsening == Coarsening::classical && (has_vectors || options.block_size.value_or(1) > 1)) {
        throw InvalidInput(
            "classical coarsening takes no block_size and no near_nullspace but the constant; choose "
            "aggregation, or leave coarsening automatic");
    }
    follow_values(options, matrix.asymmetry);
    if (coarsening != Coarsening::classical)
        block = options.block_size ? static_cast<int>(*options.block_size) : find_block_size(matrix);
    coarse_block = has_vectors ? static_cast<int>(matrix.vectors) : block;
    has_phases = hermitian && matrix.asymmetry.plain > negligible_asymmetry;
    if (coarsening == Coarsening::automatic)
        coarsening = keeps_constants() ? Coarsening::classical : Coarsening::aggregation;
}

void Plan::follow_values(const Amg& options, Asymmetry asymmetry) {
    hermitian = asymmetry.conjugated <= negligible_asymmetry;
    conjugates = asymmetry.conjugated <= asymmetry.plain;
    smoother = options.smoother != Smoother::automatic ? options.smoother
               : hermitian                             ? Smoother::chebyshev
                                                       : Smoother::l1_jacobi;
}

int Plan::distance(Index level) const {
    return coarsening == Coarsening::aggregation || level < aggressive_levels ? 2 : 1;
}

bool Plan::extends(Index level) const {
    return distance(level) == 1 || interpolation == Interpolation::extended ||
           (interpolation == Interpolation::automatic && level > 0);
}

/// A multipass interpolation leaves more error than one sweep does, so a second would gain little there.
/// Coarse levels are cheap, and the weaker smoother takes one more on them.
Index Plan::sweeps_on(Index level) const {
    if (sweeps) return *sweeps;
    if (smoother == Smoother::gauss_seidel) return 1;
    if (level > 0) return smoother == Smoother::chebyshev ? 2 : 3;
    return coarsening == Coarsening::classical && !extends(0) ? 1 : 2;
}

bool Plan::scales_by_l1() const {
    return smoother == Smoother::l1_jacobi || (smoother == Smoother::chebyshev && !hermitian);
}

}  // namespace hornbeam::detail
