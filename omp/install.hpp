#pragma once

#include "omp/launcher.hpp"
#include "omp/simd/batch_table.hpp"
#include "omp/simd/tile_table.hpp"

namespace hornbeam::detail::omp {

// Each fills in its part of the table, from a file of its own so that they compile side by side.
void install_dense(KernelTable& table, const Parallel& on, const TileTable& tiles);
void install_matrices(KernelTable& table, const Parallel& on);
void install_sparse(KernelTable& table, const Parallel& on);
void install_multigrid(KernelTable& table, const Parallel& on);
void install_assembly(KernelTable& table, const Parallel& on);
void install_preconditioners(KernelTable& table, const Parallel& on);
void install_solvers(KernelTable& table, const Parallel& on);
void install_batches(KernelTable& table, const Parallel& on, const BatchTable& lanes);

}  // namespace hornbeam::detail::omp
