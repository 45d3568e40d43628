// The peer `mkl`: the inspector-executor product of Intel's oneMKL.

#include <mkl_service.h>
#include <mkl_spblas.h>

#include <algorithm>
#include <memory>

#include "benchmark/workers/protocol.hpp"

namespace hornbeam::bench {
namespace {

void check(sparse_status_t status, const std::string& call) {
    if (status != SPARSE_STATUS_SUCCESS)
        throw std::runtime_error(call + " returned " + std::to_string(status));
}

/// A copy in the aligned memory that MKL asks for.
template <class T>
std::shared_ptr<T> aligned(const std::vector<T>& elements) {
    std::shared_ptr<T> copy(static_cast<T*>(mkl_malloc(elements.size() * sizeof(T), 64)), mkl_free);
    if (!copy) throw std::bad_alloc();
    std::ranges::copy(elements, copy.get());
    return copy;
}

void serve(const TaskFile& file, const std::string& task) {
    if (task != "product") throw std::runtime_error("there is no task '" + task + "'");
    const auto row_ptrs = aligned(file.row_ptrs.read());
    const auto col_idxs = aligned(file.col_idxs.read());
    const auto values = aligned(file.values.read());
    const auto x = aligned(file.input.read());
    const auto y = aligned(std::vector<double>(file.header.rows));

    sparse_matrix_t matrix = nullptr;
    check(mkl_sparse_d_create_csr(&matrix, SPARSE_INDEX_BASE_ZERO, file.header.rows, file.header.columns,
                                  row_ptrs.get(), row_ptrs.get() + 1, col_idxs.get(), values.get()),
          "mkl_sparse_d_create_csr");
    const std::shared_ptr<sparse_matrix> owner(matrix, mkl_sparse_destroy);
    const matrix_descr general{SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL, SPARSE_DIAG_NON_UNIT};
    constexpr int expected_products = 1'000'000;
    check(mkl_sparse_set_mv_hint(matrix, SPARSE_OPERATION_NON_TRANSPOSE, general, expected_products),
          "mkl_sparse_set_mv_hint");
    check(mkl_sparse_set_memory_hint(matrix, SPARSE_MEMORY_AGGRESSIVE), "mkl_sparse_set_memory_hint");
    check(mkl_sparse_optimize(matrix), "mkl_sparse_optimize");
    reply({});

    while (const std::optional<Job> job = read_job()) {
        sparse_status_t status = SPARSE_STATUS_SUCCESS;
        const double seconds = seconds_of([&] {
            for (int repeat = 0; repeat < job->repeats && status == SPARSE_STATUS_SUCCESS; ++repeat) {
                status =
                    mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1, matrix, general, x.get(), 0, y.get());
            }
        });
        check(status, "mkl_sparse_d_mv");
        if (job->checked) file.output.write(y.get());
        reply({seconds});
    }
}

}  // namespace
}  // namespace hornbeam::bench

int main(int argc, char** argv) { return hornbeam::bench::worker_main(argc, argv, hornbeam::bench::serve); }
