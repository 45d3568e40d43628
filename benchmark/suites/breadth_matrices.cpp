#include <algorithm>
#include <numeric>
#include <random>

#include "benchmark/checks.hpp"
#include "benchmark/scratch_file.hpp"
#include "benchmark/suites/breadth.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::bench {
namespace {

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
    finish(bench, subject, race, task, [&] {
        check(task.x);
        return 0.0;
    });
}

/// Every tenth unknown takes its entry of b. The result is the new b plus the new matrix times the old b.
void time_dirichlet(const Bench& bench, const Subject& subject, const WholeSolve& task) {
    const Executor host = bench.exec.master();
    std::vector<int> fixed;
    std::vector<double> values;
    for (int row = 0; row < task.b.rows(); row += 10) {
        fixed.push_back(row);
        values.push_back(task.b.data()[row]);
    }
    const Runner by_eigen = eigen_with_dirichlet(fixed, task);
    by_eigen({});
    const Dense<double> expected = clone(host, task.x);

    Race race(bench, subject);
    race.enter("hornbeam", "", [&] {
        return repeat_on(bench.exec, [&, matrix = clone(host, task.matrix)] {
            matrix.values().copy_from(task.matrix.values());
            task.x.copy_from(task.b);
            const Dirichlet<double> condition(matrix, array_view(host, fixed));
            condition.eliminate();
            condition.apply(dense_view(host, values), task.x);
            matrix.apply(1, task.b, 1, task.x);
        });
    });
    race.enter("eigen", "", [&] { return by_eigen; });
    finish(bench, subject, race, task, [&] {
        if (!(relative_distance(task.x, expected) < 1e-13)) throw WrongResult("the systems differ");
        return 0.0;
    });
}

}  // namespace

void time_matrices(const Bench& bench, const std::string& spec, const WholeSolve& task) {
    const Executor host = bench.exec.master();
    const Triplets triplets = triplets_of(CsrArrays<double>(task.matrix));
    const auto assemble = [&] {
        const Assembler assembler =
            triplet_assembler(bench.exec, task.matrix.size(), array_view(host, triplets.rows),
                              array_view(host, triplets.columns));
        Csr<double> matrix = assembler.make_matrix<double>();
        assembler.assemble(array_view(host, triplets.values), matrix);
        return matrix;
    };
    time_matrix(bench, {"breadth", spec, "triplets"}, task, assemble,
                [&] { return eigen_from_triplets(triplets, task); });

    const ScratchFile file;
    const auto write_and_read = [&] {
        write_matrix_market(file.path(), task.matrix);
        return read_csr<double>(bench.exec, file.path());
    };
    time_matrix(bench, {"breadth", spec, "file"}, task, write_and_read,
                [&] { return eigen_through_file(file.path(), task); });
    time_dirichlet(bench, {"breadth", spec, "dirichlet"}, task);
}

}  // namespace hornbeam::bench
