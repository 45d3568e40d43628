#include "benchmark/peers/eigen_calls.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCholesky>
#include <unsupported/Eigen/SparseExtra>

#include "benchmark/outcomes.hpp"
#include "benchmark/peers/eigen_maps.hpp"
#include "benchmark/peers/peers.hpp"
#include "hornbeam/eigen.hpp"

namespace hornbeam::bench {
namespace {

using Rows = EigenRows<double>;
constexpr int both_triangles = Eigen::Lower | Eigen::Upper;

/// `where` is Hornbeam's executor, or nothing for Eigen's own classes.
template <class Solver, class... Where>
Runner whole_solve(const WholeSolve& task, int threads, const Where&... where) {
    const auto matrix = std::make_shared<typename Solver::MatrixType>(map_matrix(task.matrix));
    return repeat_on(task.x.executor(), [=] {
        Eigen::setNbThreads(threads);
        Solver solver{where...};
        if constexpr (requires { solver.tolerance(); }) solver.setTolerance(WholeSolve::tolerance);
        solver.compute(*matrix);
        map_output(task.x) = solver.solve(map_input(task.b));
        if (solver.info() != Eigen::Success) throw Skipped("it does not converge");
    });
}

template <class Own, class Adapted = void>
void enter_pair(Race& race, [[maybe_unused]] const Executor& exec, const WholeSolve& task) {
    for (const int threads : thread_counts(task.matrix))
        race.enter("eigen", describe_threads(threads), [&] { return whole_solve<Own>(task, threads); });
    if constexpr (!std::is_void_v<Adapted>)
        race.enter("hornbeam:eigen", "", [&] { return whole_solve<Adapted>(task, 1, exec); });
}

}  // namespace

void enter_eigen_calls(Race& race, const Executor& exec, const std::string& method, const WholeSolve& task) {
    using Columns = Eigen::SparseMatrix<double>;
    if (method == "cg")
        enter_pair<Eigen::ConjugateGradient<Rows, both_triangles>,
                   eigen::ConjugateGradient<Rows, both_triangles>>(race, exec, task);
    if (method == "cg+ic")
        enter_pair<Eigen::ConjugateGradient<Rows, both_triangles, Eigen::IncompleteCholesky<double>>>(
            race, exec, task);
    if (method == "bicgstab") enter_pair<Eigen::BiCGSTAB<Rows>>(race, exec, task);
    if (method == "direct")
        enter_pair<Eigen::SimplicialLDLT<Columns>, eigen::SimplicialLDLT<Columns>>(race, exec, task);
}

Runner eigen_from_triplets(const Triplets& triplets, const WholeSolve& task) {
    std::vector<Eigen::Triplet<double>> own;
    own.reserve(triplets.values.size());
    for (std::size_t k = 0; k < triplets.values.size(); ++k)
        own.emplace_back(triplets.rows[k], triplets.columns[k], triplets.values[k]);
    return repeat_on(task.x.executor(), [task, own = std::move(own)] {
        Rows matrix(task.matrix.rows(), task.matrix.columns());
        matrix.setFromTriplets(own.begin(), own.end());
        map_output(task.x).noalias() = matrix * map_input(task.b);
    });
}

Runner eigen_through_file(const std::string& path, const WholeSolve& task) {
    return repeat_on(task.x.executor(), [path, task, written = Rows(map_matrix(task.matrix))] {
        Rows matrix;
        if (!Eigen::saveMarket(written, path) || !Eigen::loadMarket(matrix, path))
            throw Error("Eigen cannot write or read " + path);
        map_output(task.x).noalias() = matrix * map_input(task.b);
    });
}

}  // namespace hornbeam::bench
