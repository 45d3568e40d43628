#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>

#include "benchmark/peers/peers.hpp"

namespace hornbeam::bench {
namespace {

// Eigen uses threads only on row-major matrices, and in CG only if it is told to read both triangles.
template <Value V>
using Matrix = Eigen::SparseMatrix<V, Eigen::RowMajor, int>;
using EigenCg = Eigen::ConjugateGradient<Matrix<double>, Eigen::Lower | Eigen::Upper>;
using EigenBicgstab = Eigen::BiCGSTAB<Matrix<double>>;

template <Value V>
using Vector = Eigen::Matrix<V, Eigen::Dynamic, 1>;

template <Value V>
Eigen::Map<const Matrix<V>> map_matrix(const Csr<V>& matrix) {
    const CsrArrays<V> a(matrix);
    return {a.rows, a.columns, a.nonzeros, a.row_ptrs, a.col_idxs, a.values};
}

template <Value V>
Eigen::Map<const Vector<V>> map_input(const Dense<V>& vector) {
    return {vector.data(), vector.rows()};
}

template <Value V>
Eigen::Map<Vector<V>> map_output(const Dense<V>& vector) {
    return {vector.mutable_data(), vector.rows()};
}

template <class Solver>
Runner eigen_solver(const SolveTask& task, int threads) {
    const auto solver = std::make_shared<Solver>();
    solver->compute(map_matrix(task.problem.on_host));
    solver->setTolerance(vanishing_residual);
    return repeat_solves_on(task.x.executor(), [task, solver, threads](int limit) {
        Eigen::setNbThreads(threads);
        solver->setMaxIterations(limit);
        map_output(task.x) = solver->solve(map_input(task.b));
        return Index{solver->iterations()};
    });
}

}  // namespace

template <Value V>
void enter_eigen(Race& race, const ProductTask<V>& task) {
    for (const int threads : thread_counts(task.problem.on_host)) {
        race.enter("eigen", describe_threads(threads), [&] {
            return repeat_on(task.x.executor(), [task, threads, a = map_matrix(task.problem.on_host)] {
                Eigen::setNbThreads(threads);
                map_output(task.y).noalias() = a * map_input(task.x);
            });
        });
    }
}

template void enter_eigen(Race&, const ProductTask<double>&);
template void enter_eigen(Race&, const ProductTask<std::complex<double>>&);

void enter_eigen(Race& race, const SolveTask& task) {
    // Eigen's GMRES is in its unsupported part, and preconditioned from the left: another method than the
    // others'.
    if (task.method == "gmres") return;
    const auto make = task.method == "cg" ? eigen_solver<EigenCg> : eigen_solver<EigenBicgstab>;
    for (const int threads : thread_counts(task.problem.on_host)) {
        race.enter("eigen", describe_threads(threads), [&] { return make(task, threads); });
    }
}

}  // namespace hornbeam::bench
