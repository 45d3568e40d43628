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

template <class Solver>
Runner newton(const WholeSolve& task, int threads) {
    return repeat_on(task.x.executor(), [task, threads, matrix = Rows(map_matrix(task.matrix))] {
        Eigen::setNbThreads(threads);
        const auto b = map_input(task.b);
        auto u = map_output(task.x).setZero();
        typename Solver::MatrixType jacobian = matrix;
        Solver solver;
        if constexpr (requires { solver.tolerance(); }) solver.setTolerance(1e-3);
        solver.analyzePattern(jacobian);
        Eigen::VectorXd r = -b;
        for (int step = 0; step < 50 && r.norm() > WholeSolve::tolerance * b.norm(); ++step) {
            jacobian.diagonal() = matrix.diagonal() + 3 * u.cwiseAbs2();
            solver.factorize(jacobian);
            u -= solver.solve(r);
            r = matrix * u + u.array().cube().matrix() - b;
        }
    });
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

void enter_eigen_newton(Race& race, const WholeSolve& task) {
    for (const int threads : thread_counts(task.matrix)) {
        race.enter("eigen", "CG, " + describe_threads(threads),
                   [&] { return newton<Eigen::ConjugateGradient<Rows, both_triangles>>(task, threads); });
    }
    if (task.matrix.rows() <= WholeSolve::most_factored_rows)
        race.enter("eigen", "LDL",
                   [&] { return newton<Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>>(task, 1); });
}

Runner eigen_with_dirichlet(const std::vector<int>& fixed, const WholeSolve& task) {
    return repeat_on(task.x.executor(),
                     [fixed, task, matrix = std::make_shared<Rows>(map_matrix(task.matrix))] {
                         std::copy_n(task.matrix.values().data(), matrix->nonZeros(), matrix->valuePtr());
                         const auto b = map_input(task.b);
                         auto x = map_output(task.x);
                         x = b;
                         std::vector<char> is_fixed(b.size());
                         for (const int row : fixed) is_fixed[row] = 1;
                         for (int row = 0; row < matrix->rows(); ++row) {
                             for (Rows::InnerIterator entry(*matrix, row); entry; ++entry) {
                                 if (is_fixed[row] == 0 && is_fixed[entry.col()] == 0) continue;
                                 if (entry.col() == row) {
                                     x[row] *= entry.value();
                                     continue;
                                 }
                                 if (is_fixed[row] == 0) x[row] -= entry.value() * b[entry.col()];
                                 entry.valueRef() = 0;
                             }
                         }
                         x.noalias() += *matrix * b;
                     });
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
