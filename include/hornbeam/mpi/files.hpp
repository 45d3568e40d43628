#pragma once

// Files and generated problems. All of these are collective, and otherwise as their serial namesakes.
//
// Without a partition, a matrix is shared out evenly, in consecutive rows. A node of up to six unknowns is
// never split.

#include "hornbeam/matrix_market.hpp"
#include "hornbeam/mpi/csr.hpp"

namespace hornbeam {
namespace mpi {

/// Each rank reads through the file and keeps its own rows. Ranks may have copies of their own, and every
/// read throws InvalidInput on all of them if those differ in their size or entries.
template <Value V>
Csr<V> read_csr(const Executor& exec, MPI_Comm comm, const MatrixMarketReader& file);
template <Value V>
Csr<V> read_csr(const Executor& exec, MPI_Comm comm, const std::string& path, const ReadLimits& limits = {});

/// These four throw InvalidInput also if the file has other rows than the partition.
template <Value V>
Csr<V> read_csr(const Executor& exec, const Partition& rows, const MatrixMarketReader& file);
template <Value V>
Csr<V> read_csr(const Executor& exec, const Partition& rows, const std::string& path,
                const ReadLimits& limits = {});
template <Value V>
Dense<V> read_dense(const Executor& exec, const Partition& rows, const MatrixMarketReader& file);
template <Value V>
Dense<V> read_dense(const Executor& exec, const Partition& rows, const std::string& path,
                    const ReadLimits& limits = {});

/// Each rank generates its own rows alone.
Csr<double> generate_problem(const Executor& exec, MPI_Comm comm, std::string_view spec);
Dense<double> problem_near_nullspace(const Executor& exec, MPI_Comm comm, std::string_view spec);

}  // namespace mpi

/// The first rank writes the rows in their global order, and holds few of them at a time.
template <Value V>
void write_matrix_market(const std::string& path, const mpi::Dense<V>& vectors);

}  // namespace hornbeam
