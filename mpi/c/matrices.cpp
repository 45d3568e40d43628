// Matrices, their assemblers and their conditions.

#include <algorithm>

#include "c/assembler.hpp"
#include "c/matrix_values.hpp"
#include "mpi/c/handles.hpp"
#include "mpi/handles.hpp"

namespace hornbeam::c {
namespace {

struct LocalRows {
    hornbeam_array row_ptrs;
    hornbeam_array col_idxs;
    hornbeam_array values;
    int base;
    Holding holding;
};

hornbeam_matrix distributed_matrix(const mpi::Partition& rows, const mpi::Partition& columns,
                                   const LocalRows& local) {
    return with_value_type(local.values.type, values_name, [&]<Value V>() {
        const mpi::Csr<V> csr(rows, columns, indices_of(local.row_ptrs, "the array of pointers"),
                              indices_of(local.col_idxs, "the array of columns"),
                              held_values<V>(local.values, local.holding), {local.base});
        hornbeam_matrix matrix = DistributedMatrices::to_handle(csr);
        if (local.holding == Holding::copy) matrix.set_values = values_setter<V>(csr.values(), csr.local());
        return matrix;
    });
}

hornbeam_status create_in_rank_order(MPI_Comm comm, const LocalRows& local, hornbeam_matrix** matrix) {
    return create(matrix, on_ranks_of(comm), [&] {
        const mpi::Partition rows(comm, std::max<Index>(local.row_ptrs.rows, 1) - 1);
        return distributed_matrix(rows, rows, local);
    });
}

hornbeam_status create_partitioned(const hornbeam_mpi_partition* rows, const hornbeam_mpi_partition* columns,
                                   const LocalRows& local, hornbeam_matrix** matrix) {
    return create(matrix, on_ranks_of(rows), [&] {
        return distributed_matrix(partition_in(rows), partition_in(columns == nullptr ? rows : columns),
                                  local);
    });
}

hornbeam_assembler distributed_assembler(const mpi::Assembler& assembler) {
    return handle_of<DistributedMatrices>(assembler, on_ranks_of(assembler.partition()));
}

}  // namespace
}  // namespace hornbeam::c

using namespace hornbeam;
using namespace hornbeam::c;

hornbeam_status hornbeam_mpi_csr_view(MPI_Comm comm, hornbeam_array row_ptrs, hornbeam_array col_idxs,
                                      hornbeam_array values, int base, hornbeam_matrix** matrix) {
    return create_in_rank_order(comm, {row_ptrs, col_idxs, values, base, Holding::view}, matrix);
}

hornbeam_status hornbeam_mpi_csr_view_with(const hornbeam_mpi_partition* rows,
                                           const hornbeam_mpi_partition* columns, hornbeam_array row_ptrs,
                                           hornbeam_array col_idxs, hornbeam_array values, int base,
                                           hornbeam_matrix** matrix) {
    return create_partitioned(rows, columns, {row_ptrs, col_idxs, values, base, Holding::view}, matrix);
}

hornbeam_status hornbeam_mpi_csr_copy(MPI_Comm comm, hornbeam_array row_ptrs, hornbeam_array col_idxs,
                                      hornbeam_array values, int base, hornbeam_matrix** matrix) {
    return create_in_rank_order(comm, {row_ptrs, col_idxs, values, base, Holding::copy}, matrix);
}

hornbeam_status hornbeam_mpi_csr_copy_with(const hornbeam_mpi_partition* rows,
                                           const hornbeam_mpi_partition* columns, hornbeam_array row_ptrs,
                                           hornbeam_array col_idxs, hornbeam_array values, int base,
                                           hornbeam_matrix** matrix) {
    return create_partitioned(rows, columns, {row_ptrs, col_idxs, values, base, Holding::copy}, matrix);
}

hornbeam_status hornbeam_mpi_operator_create(const hornbeam_mpi_partition* rows, const hornbeam_matrix* local,
                                             hornbeam_matrix** matrix) {
    return create(matrix, on_ranks_of(rows), [&] {
        return std::visit(
            [&](const auto& own) { return hornbeam_matrix(detail::on_each_rank(rows->partition, own)); },
            given(local, "the local operator").op);
    });
}

hornbeam_status hornbeam_mpi_matrix_local(const hornbeam_matrix* matrix, hornbeam_matrix** local) {
    return create(local, [&] {
        return std::visit([](const auto& csr) { return hornbeam_matrix(csr.local()); },
                          DistributedMatrices::from_handle(matrix));
    });
}

hornbeam_status hornbeam_mpi_matrix_ghosts(const hornbeam_matrix* matrix, hornbeam_mpi_ghosts** ghosts) {
    return create(ghosts, on_ranks_of(matrix), [&] {
        return std::visit(
            [](const auto& csr) {
                return hornbeam_mpi_ghosts{csr.column_partition(), csr.ghosts()};
            },
            DistributedMatrices::from_handle(matrix));
    });
}

hornbeam_status hornbeam_mpi_dirichlet_create(const hornbeam_matrix* matrix, hornbeam_array unknowns,
                                              int base, hornbeam_dirichlet** dirichlet) {
    return create(dirichlet, on_ranks_of(matrix), [&] {
        return std::visit(
            [&](const auto& csr) {
                return hornbeam_dirichlet{
                    mpi::make_dirichlet(csr, indices_of(unknowns, "the array of unknowns"), {base}),
                    on_ranks_of(csr.row_partition())};
            },
            DistributedMatrices::from_handle(matrix));
    });
}

hornbeam_status hornbeam_mpi_rigid_body_modes(MPI_Comm comm, hornbeam_array coordinates,
                                              hornbeam_array modes) {
    const auto write = [&]<Value V>() {
        const Dense<V> own = vectors_of<V>(coordinates, "coordinates");
        vectors_of<V>(modes, "modes").copy_from(rigid_body_modes(mpi::Dense<V>({comm, own.rows()}, own)));
        modes.where->exec.synchronize();
    };
    return guarded([&] {
        mpi::together(comm, [&] {
            coordinates.type == HORNBEAM_FLOAT ? write.operator()<float>() : write.operator()<double>();
        });
    });
}

hornbeam_status hornbeam_mpi_element_assembler_create(const hornbeam_executor* executor,
                                                      const hornbeam_mpi_partition* nodes,
                                                      hornbeam_array connectivity,
                                                      const hornbeam_element_options* options,
                                                      hornbeam_assembler** assembler) {
    return create(assembler, on_ranks_of(nodes), [&] {
        return distributed_assembler(
            assembler_of_elements(executor, nodes->partition, connectivity, options));
    });
}

hornbeam_status hornbeam_mpi_triplet_assembler_create(const hornbeam_executor* executor,
                                                      const hornbeam_mpi_partition* rows,
                                                      const hornbeam_mpi_partition* columns,
                                                      hornbeam_array row_idxs, hornbeam_array col_idxs,
                                                      int base, hornbeam_assembler** assembler) {
    return create(assembler, on_ranks_of(rows), [&] {
        return distributed_assembler(mpi::triplet_assembler(
            given(executor, "the executor").exec, rows->partition,
            partition_in(columns == nullptr ? rows : columns), indices_of(row_idxs, "the array of rows"),
            indices_of(col_idxs, "the array of columns"), {base}));
    });
}
