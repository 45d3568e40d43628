#include "hornbeam/mpi/files.hpp"

#include <fmt/core.h>

#include <numeric>

#include "core/base/instantiate.hpp"
#include "core/matrix/io/some_rows.hpp"
#include "core/matrix/io/writer.hpp"
#include "core/problems/problem.hpp"
#include "hornbeam/temporary_clone.hpp"
#include "mpi/communicator.hpp"
#include "mpi/handles.hpp"

namespace hornbeam {
namespace detail {
namespace {

/// 60 is the least common multiple of the block sizes up to 6.
Index largest_node(Index rows) { return std::gcd(rows, Index{60}); }

mpi::Partition in_whole_nodes(MPI_Comm comm, Index rows) {
    return mpi::Partition::even(comm, rows, largest_node(rows));
}

mpi::Partition in_whole_nodes(const mpi::Partition& beside, Index rows) {
    return MpiAccess::make<mpi::Partition>(
        Directory::even(directory_of(beside).ownership()->communicator(), rows, largest_node(rows)));
}

io::RowChoice own_rows(const mpi::Partition& partition) {
    const Directory& directory = directory_of(partition);
    return {partition.local_size(), [&](Index row) { return directory.place_of(row); },
            [&](Index place) { return directory.name_of(place); }, directory.ranks()};
}

template <Value V>
io::SomeRows own_rows_of(const MatrixMarketReader& file, const mpi::Partition& rows) {
    const Ranks ranks = directory_of(rows).ranks();
    io::SomeRows::require_same_size(file, ranks);
    require_same_type<V>(ranks);
    io::SomeRows own(file, own_rows(rows));
    if (file.header().size.rows == rows.global_size()) return own;
    throw InvalidInput(fmt::format("{} has {} rows, but the partition has {}", own.path(),
                                   file.header().size.rows, rows.global_size()));
}

problems::Rows stretch_of(const mpi::Partition& partition) {
    return {directory_of(partition).ownership()->first(), partition.local_size()};
}

/// `own` has global columns.
template <Value V>
mpi::Csr<V> joined(const mpi::Partition& rows, const mpi::Partition& columns, const Csr<V>& own) {
    return {rows, columns, own.row_ptrs(), own.col_idxs(), own.values()};
}

}  // namespace
}  // namespace detail

namespace mpi {

template <Value V>
Csr<V> read_csr(const Executor& exec, const Partition& rows, const MatrixMarketReader& file) {
    return detail::make_together(rows, [&] {
        const detail::io::SomeRows own = detail::own_rows_of<V>(file, rows);
        const Size size = file.header().size;
        const Partition columns =
            size.rows == size.columns ? rows : detail::in_whole_nodes(rows, size.columns);
        return detail::joined(rows, columns, own.read_csr<V>(exec));
    });
}

template <Value V>
Csr<V> read_csr(const Executor& exec, const Partition& rows, const std::string& path,
                const ReadLimits& limits) {
    return detail::make_together(rows,
                                 [&] { return read_csr<V>(exec, rows, MatrixMarketReader(path, limits)); });
}

template <Value V>
Csr<V> read_csr(const Executor& exec, MPI_Comm comm, const MatrixMarketReader& file) {
    return detail::make_together(comm, [&] {
        const std::shared_ptr<detail::Communicator> communicator = detail::communicator_of(comm);
        detail::io::SomeRows::require_same_size(file, detail::Ranks(communicator.get()));
        return read_csr<V>(exec, detail::in_whole_nodes(comm, file.header().size.rows), file);
    });
}

template <Value V>
Csr<V> read_csr(const Executor& exec, MPI_Comm comm, const std::string& path, const ReadLimits& limits) {
    return detail::make_together(comm,
                                 [&] { return read_csr<V>(exec, comm, MatrixMarketReader(path, limits)); });
}

template <Value V>
Dense<V> read_dense(const Executor& exec, const Partition& rows, const MatrixMarketReader& file) {
    return detail::make_together(rows, [&] {
        const detail::io::SomeRows own = detail::own_rows_of<V>(file, rows);
        return Dense<V>(rows, own.read_dense<V>(exec));
    });
}

template <Value V>
Dense<V> read_dense(const Executor& exec, const Partition& rows, const std::string& path,
                    const ReadLimits& limits) {
    return detail::make_together(
        rows, [&] { return read_dense<V>(exec, rows, MatrixMarketReader(path, limits, FileRole::vectors)); });
}

Csr<double> generate_problem(const Executor& exec, MPI_Comm comm, std::string_view spec) {
    return detail::make_together(comm, [&] {
        const detail::problems::Problem problem(spec);
        const Partition rows = detail::in_whole_nodes(comm, problem.rows());
        detail::directory_of(rows).ranks().require_same(spec, "the problem");
        return detail::joined(rows, rows, problem.matrix(exec, detail::stretch_of(rows)));
    });
}

Dense<double> problem_near_nullspace(const Executor& exec, MPI_Comm comm, std::string_view spec) {
    return detail::make_together(comm, [&] {
        const detail::problems::Problem problem(spec);
        const Partition rows = detail::in_whole_nodes(comm, problem.rows());
        return Dense<double>(rows, problem.near_nullspace(exec, detail::stretch_of(rows)));
    });
}

#define HB_READ_DISTRIBUTED(V)                                                                          \
    template Csr<V> read_csr(const Executor&, MPI_Comm, const MatrixMarketReader&);                     \
    template Csr<V> read_csr(const Executor&, MPI_Comm, const std::string&, const ReadLimits&);         \
    template Csr<V> read_csr(const Executor&, const Partition&, const MatrixMarketReader&);             \
    template Csr<V> read_csr(const Executor&, const Partition&, const std::string&, const ReadLimits&); \
    template Dense<V> read_dense(const Executor&, const Partition&, const MatrixMarketReader&);         \
    template Dense<V> read_dense(const Executor&, const Partition&, const std::string&, const ReadLimits&)
HB_FOR_EACH_VALUE(HB_READ_DISTRIBUTED);

}  // namespace mpi

template <Value V>
void write_matrix_market(const std::string& path, const mpi::Dense<V>& vectors) {
    constexpr Index rows_at_a_time = 1 << 18;
    const mpi::Partition& partition = vectors.partition();
    detail::together(partition, [&] {
        const Executor host = vectors.executor().master();
        const TemporaryClone own(host, vectors.local());
        const auto [rows, columns] = vectors.global_size();
        std::optional<detail::io::OutputFile> file;
        if (partition.rank() == 0)
            detail::io::start_array(file.emplace(path), vectors.global_size(), is_complex<V>);
        for (Index column = 0; column < columns; ++column) {
            for (Index first = 0; first < rows; first += rows_at_a_time) {
                std::vector<Index> wanted(file ? std::min(rows_at_a_time, rows - first) : 0);
                std::iota(wanted.begin(), wanted.end(), first);
                const Dense<V> piece(host, {wanted.size(), 1});
                mpi::Ghosts(host, partition, array_view(host, wanted)).fetch(own->column(column), piece);
                if (file) detail::io::append_to_array(*file, piece);
            }
        }
        if (file) file->commit();
    });
}

#define HB_WRITE_DISTRIBUTED(V) template void write_matrix_market(const std::string&, const mpi::Dense<V>&)
HB_FOR_EACH_VALUE(HB_WRITE_DISTRIBUTED);

}  // namespace hornbeam
