#include <Eigen/IterativeLinearSolvers>

#include "benchmark/peers/eigen_maps.hpp"
#include "benchmark/peers/peers.hpp"

namespace hornbeam::bench {
namespace {

using EigenCg = Eigen::ConjugateGradient<EigenRows<double>, Eigen::Lower | Eigen::Upper>;
using EigenBicgstab = Eigen::BiCGSTAB<EigenRows<double>>;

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
