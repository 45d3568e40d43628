#include "benchmark/csr_arrays.hpp"
#include "benchmark/suites/breadth.hpp"
#include "hornbeam/hornbeam.h"
#include "hornbeam/json.hpp"

/// In breadth_solve.f90.
extern "C" int solve_from_fortran(const hornbeam_executor* exec, int rows, const int* row_ptrs,
                                  const int* col_idxs, const double* values, const char* json,
                                  int json_length, const double* b, double* x);

namespace hornbeam::bench {
namespace {

void require_success(int status) {
    if (status != HORNBEAM_SUCCESS) throw Error(hornbeam_last_error());
}

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

void solve_from_c(const hornbeam_executor* exec, const CsrArrays<double>& a, const std::string& json,
                  const WholeSolve& task) {
    const hornbeam_executor* host = hornbeam_executor_master(exec);
    hornbeam_matrix* matrix = nullptr;
    require_success(hornbeam_csr_view(
        a.rows, a.columns, hornbeam_array_of(host, a.row_ptrs, HORNBEAM_INT32, 1, a.rows + 1),
        hornbeam_array_of(host, a.col_idxs, HORNBEAM_INT32, 1, a.nonzeros),
        hornbeam_array_of(host, a.values, HORNBEAM_DOUBLE, 1, a.nonzeros), 0, &matrix));
    const Owned<hornbeam_matrix> owned_matrix(matrix, hornbeam_matrix_destroy);
    hornbeam_solver* solver = nullptr;
    require_success(hornbeam_solver_create(exec, matrix, json.c_str(), &solver));
    const Owned<hornbeam_solver> owned_solver(solver, hornbeam_solver_destroy);
    require_success(hornbeam_solve(solver, hornbeam_array_of(host, task.b.data(), HORNBEAM_DOUBLE, 1, a.rows),
                                   hornbeam_array_of(host, task.x.mutable_data(), HORNBEAM_DOUBLE, 0, a.rows),
                                   nullptr));
}

}  // namespace

void enter_other_languages(Race& race, const Executor& like, const SolverOptions& options,
                           const WholeSolve& task) {
    hornbeam_executor* made = nullptr;
    const hornbeam_executor_options threads{
        .has_stream = 0, .stream = nullptr, .threads = like.threads(), .memory_limit = 0};
    require_success(hornbeam_executor_create(like.name().c_str(), &threads, &made));
    const std::shared_ptr<hornbeam_executor> exec(made, hornbeam_executor_destroy);
    const CsrArrays<double> a(task.matrix);
    const std::string json = to_json(options);
    race.enter("hornbeam:c", "", [&] {
        return repeat_on(like.master(), [=] {
            task.x.fill(0);
            solve_from_c(exec.get(), a, json, task);
        });
    });
    if constexpr (HORNBEAM_BENCH_FORTRAN) {
        race.enter("hornbeam:fortran", "", [&] {
            return repeat_on(like.master(), [=] {
                task.x.fill(0);
                require_success(solve_from_fortran(exec.get(), a.rows, a.row_ptrs, a.col_idxs, a.values,
                                                   json.data(), static_cast<int>(json.size()), task.b.data(),
                                                   task.x.mutable_data()));
            });
        });
    }
}

}  // namespace hornbeam::bench
