#include "benchmark/checks.hpp"
#include "benchmark/peers/peers.hpp"
#include "benchmark/suites/breadth.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::bench {

void time_newton(const Bench& bench, const std::string& spec, const WholeSolve& task) {
    const Executor host = bench.exec.master();
    const CsrArrays<double> a(task.matrix);
    const std::vector<int> diagonal = diagonal_positions(a);
    const Csr<double> jacobian = clone(host, task.matrix);
    const double* b = task.b.data();
    const auto residual = [&](const Dense<double>& at, const Dense<double>& result) {
        task.matrix.apply(at, result);
        const double* u = at.data();
        double* r = result.mutable_data();
        for (int i = 0; i < a.rows; ++i) r[i] += u[i] * u[i] * u[i] - b[i];
    };
    const auto update = [&](const Dense<double>& at) {
        const double* u = at.data();
        double* values = jacobian.values().mutable_data();
        for (int i = 0; i < a.rows; ++i) values[diagonal[i]] = a.values[diagonal[i]] + 3 * u[i] * u[i];
    };

    const Subject subject{"breadth", spec, "newton"};
    Race race(bench, subject);
    race.enter("hornbeam", "", [&] {
        return repeat_on(bench.exec, [&] {
            task.x.fill(0);
            const NewtonResult result =
                NewtonSolver<double>(bench.exec, {residual, jacobian, update}).solve(task.x);
            if (!result.converged()) throw WrongResult(result.message);
        });
    });
    enter_eigen_newton(race, task);
    finish(bench, subject, race, task, [&] {
        std::vector<double> linear(b, b + a.rows);
        for (int i = 0; i < a.rows; ++i) linear[i] -= std::pow(task.x.data()[i], 3);
        const double share = dense_view(host, linear).norm() / task.b.norm();
        return checked_residual(share * relative_residual(a, linear.data(), task.x.data()));
    });
}

}  // namespace hornbeam::bench
