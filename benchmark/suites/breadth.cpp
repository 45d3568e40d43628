#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "benchmark/checks.hpp"
#include "benchmark/peers/eigen_calls.hpp"
#include "benchmark/scratch_file.hpp"
#include "benchmark/suites/suites.hpp"
#include "hornbeam/hornbeam.h"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::bench {
namespace {

constexpr int breadth_rounds = 3;
/// Beyond this, Eigen's factors of a solid mesh take minutes.
constexpr Index most_factored_rows = 50'000;

struct NamedMethod {
    std::string name;
    SolverOptions options;
};

/// Each method with the diagonal, and each preconditioner under a method that suits it.
std::vector<NamedMethod> everyday_methods() {
    const Jacobi diagonal;
    return {{"auto", Auto{}},
            {"direct", Direct{}},
            {"cg", Cg{.preconditioner = diagonal}},
            {"pipelined", PipelinedCg{.preconditioner = diagonal}},
            {"minres", Minres{.preconditioner = diagonal}},
            {"bicg", Bicg{.preconditioner = diagonal}},
            {"bicgstab", Bicgstab{.preconditioner = diagonal}},
            {"bicgstabl", BicgstabL{.preconditioner = diagonal}},
            {"idr", Idr{.preconditioner = diagonal}},
            {"gmres+ilu", Gmres{.preconditioner = Ilu{}}},
            {"gcr+isai", Gcr{.preconditioner = Isai{}}},
            {"gmres+ilut", Gmres{.preconditioner = Ilut{.drop_tolerance = 1e-2}}},
            {"cg+blocks", Cg{.preconditioner = BlockJacobi{}}},
            {"cg+ssor", Cg{.preconditioner = Ssor{}}},
            {"cg+ic", Cg{.preconditioner = Ic{}}},
            {"cg+fsai", Cg{.preconditioner = Fsai{}}},
            {"cg+amg", Cg{.preconditioner = Amg{}}}};
}

void require_success(hornbeam_status status) {
    if (status != HORNBEAM_SUCCESS) throw Error(hornbeam_last_error());
}

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

/// What a program in C or Fortran does.
Runner solve_from_c(const Executor& like, const SolverOptions& options, const WholeSolve& task) {
    hornbeam_executor* made = nullptr;
    const hornbeam_executor_options threads{
        .has_stream = 0, .stream = nullptr, .threads = like.threads(), .memory_limit = 0};
    require_success(hornbeam_executor_create(like.name().c_str(), &threads, &made));
    const std::shared_ptr<hornbeam_executor> exec(made, hornbeam_executor_destroy);
    return repeat_on(
        like.master(), [exec, task, a = CsrArrays<double>(task.matrix), json = to_json(options)] {
            const hornbeam_executor* host = hornbeam_executor_master(exec.get());
            hornbeam_matrix* matrix = nullptr;
            require_success(hornbeam_csr_view(
                a.rows, a.columns, hornbeam_array_of(host, a.row_ptrs, HORNBEAM_INT32, 1, a.rows + 1),
                hornbeam_array_of(host, a.col_idxs, HORNBEAM_INT32, 1, a.nonzeros),
                hornbeam_array_of(host, a.values, HORNBEAM_DOUBLE, 1, a.nonzeros), 0, &matrix));
            const Owned<hornbeam_matrix> owned_matrix(matrix, hornbeam_matrix_destroy);
            hornbeam_solver* solver = nullptr;
            require_success(hornbeam_solver_create(exec.get(), matrix, json.c_str(), &solver));
            const Owned<hornbeam_solver> owned_solver(solver, hornbeam_solver_destroy);
            task.x.fill(0);
            require_success(hornbeam_solve(
                solver, hornbeam_array_of(host, task.b.data(), HORNBEAM_DOUBLE, 1, a.rows),
                hornbeam_array_of(host, task.x.mutable_data(), HORNBEAM_DOUBLE, 0, a.rows), nullptr));
        });
}

void finish(const Bench& bench, const Subject& subject, Race& race, const WholeSolve& task,
            const std::function<double(const std::string&)>& check) {
    std::vector<Record> records;
    for (const Score& score :
         race.run({.rounds = breadth_rounds, .poison = [&] { task.x.fill(1); }, .check = check}))
        records.push_back(record_of(score));
    bench.report.add(subject, records);
}

void time_method(const Bench& bench, const std::string& spec, const NamedMethod& method,
                 const WholeSolve& task) {
    const Subject subject{"breadth", spec, method.name};
    Race race(bench, subject);
    race.enter("hornbeam", "", [&] {
        return repeat_on(bench.exec, [&] {
            task.x.fill(0);
            if (!make_solver(bench.exec, task.matrix, method.options).solve(task.b, task.x).converged())
                throw Skipped("it does not converge");
        });
    });
    if (method.name == "auto" || method.name == "cg")
        race.enter("hornbeam:c", "", [&] { return solve_from_c(bench.exec, method.options, task); });
    enter_eigen_calls(race, bench.exec, method.name, task);
    finish(bench, subject, race, task, [&](const std::string& /*name*/) {
        const double residual =
            relative_residual(CsrArrays<double>(task.matrix), task.b.data(), task.x.data());
        // Eigen stops on a residual that it has only updated.
        if (!(residual <= 2 * WholeSolve::tolerance))
            throw WrongResult(fmt::format("the residual is {:.2e}", residual));
        return residual;
    });
}

/// Each entry in two halves, with the rows in a random order.
Triplets triplets_of(const CsrArrays<double>& matrix) {
    std::vector<int> order(2 * static_cast<std::size_t>(matrix.rows));
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, std::mt19937(matrix.rows));
    Triplets triplets;
    for (const int half : order) {
        for (int k = matrix.row_ptrs[half / 2]; k < matrix.row_ptrs[half / 2 + 1]; ++k) {
            triplets.rows.push_back(half / 2);
            triplets.columns.push_back(matrix.col_idxs[k]);
            triplets.values.push_back(matrix.values[k] / 2);
        }
    }
    return triplets;
}

/// Times two ways to make the task's matrix. Each ends with a product, which shows that it is right.
void time_matrix(const Bench& bench, const Subject& subject, const WholeSolve& task,
                 const std::function<Csr<double>()>& make, const std::function<Runner()>& by_eigen) {
    Race race(bench, subject);
    race.enter("hornbeam", "", [&] { return repeat_on(bench.exec, [&] { make().apply(task.b, task.x); }); });
    race.enter("eigen", "", by_eigen);
    const ProductCheck<double> check(task.matrix, task.b);
    finish(bench, subject, race, task, [&](const std::string& /*name*/) {
        check(task.x);
        return 0.0;
    });
}

}  // namespace

void run_breadth(const Bench& bench, const AnyProblem& any) {
    const Problem<double>& problem = real_problem(any);
    const CsrArrays<double> arrays(problem.on_host);
    if (!suits_cg(problem.on_host, diagonal_positions(arrays)))
        throw Skipped("this suite needs a matrix that suits CG");
    const Executor host = bench.exec.master();
    const WholeSolve task{problem.on_host, probe_vector<double>(host, arrays.rows, 1),
                          Dense<double>(host, {arrays.rows, 1})};
    for (const NamedMethod& method : everyday_methods()) {
        if (method.name != "direct" || arrays.rows <= most_factored_rows)
            time_method(bench, problem.spec, method, task);
    }

    const Triplets triplets = triplets_of(arrays);
    const auto assemble = [&] {
        const Assembler assembler =
            triplet_assembler(bench.exec, task.matrix.size(), array_view(host, triplets.rows),
                              array_view(host, triplets.columns));
        Csr<double> matrix = assembler.make_matrix<double>();
        assembler.assemble(array_view(host, triplets.values), matrix);
        return matrix;
    };
    time_matrix(bench, {"breadth", problem.spec, "triplets"}, task, assemble,
                [&] { return eigen_from_triplets(triplets, task); });

    const ScratchFile file;
    const auto write_and_read = [&] {
        write_matrix_market(file.path(), task.matrix);
        return read_csr<double>(bench.exec, file.path());
    };
    time_matrix(bench, {"breadth", problem.spec, "file"}, task, write_and_read,
                [&] { return eigen_through_file(file.path(), task); });
}

}  // namespace hornbeam::bench
