#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "benchmark/checks.hpp"
#include "benchmark/peers/peers.hpp"
#include "benchmark/suites/suites.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam::bench {
namespace {

constexpr int step_rounds = 5;
constexpr int timed_iterations = 100;

// Rounding lets two right implementations drift apart over many iterations. After a few, they agree closely.
constexpr int compared_iterations = 4;

/// What an implementation leaves unwritten fails every check.
void poison(const Dense<double>& x) { x.fill(std::numeric_limits<double>::quiet_NaN()); }

SolveTask host_task(const Problem<double>& problem, const std::vector<int>& diagonal) {
    const CsrArrays<double> a(problem.on_host);
    const auto new_vector = [&] { return Dense<double>(problem.on_host.executor(), {a.rows, 1}); };
    SolveTask task{problem, "", new_vector(), new_vector(), new_vector()};
    double* inverse = task.inverse_diagonal.mutable_data();
#pragma omp parallel for
    for (int row = 0; row < a.rows; ++row) inverse[row] = 1 / a.values[diagonal[row]];
    task.b.fill(1);
    return task;
}

Runner hornbeam_solver(const SolveTask& task, Packing packing) {
    const auto solver =
        make_solver(task.problem.on_executor, make_method(task.method, Jacobi{}, Values::checked, packing));
    return repeat_solves_on(task.x.executor(), [task, solver](int limit) {
        task.x.fill(0);
        return solver.solve(task.b, task.x, {.tolerance = 0, .max_iterations = limit}).iterations;
    });
}

void enter_all(Race& race, const Bench& bench, const SolveTask& task) {
    race.enter("hornbeam", "", [&] { return hornbeam_solver(task, Packing::automatic); });
    race.enter("unmirrored", "", [&] { return hornbeam_solver(task, Packing::unmirrored); });
    enter_on_ranks(race, bench.settings, task,
                   make_method(task.method, Jacobi{}, Values::checked, Packing::automatic));
    if (bench.exec.is_host()) {
        enter_plain_csr(race, task);
        enter_eigen(race, task);
        enter_workers(race, bench.settings, task);
    } else if constexpr (built_with_cuda) {
        if (bench.exec.device()) enter_vendor_loops(race, task);
    }
}

/// On a generated problem, CG and GMRES fall steadily enough for the ends of the timed runs to be compared
/// too.
void check_progress(const SolveTask& task, const Score& score, const std::vector<Score>& scores) {
    if (score.iterations == 0) throw WrongResult("it took no iteration");
    if (task.method == "bicgstab" || !is_generated(task.problem.spec)) return;
    const Score& best = *std::ranges::min_element(scores, {}, &Score::residual);
    if (score.residual <= std::max(10 * best.residual, 1e-9)) return;
    throw WrongResult(fmt::format("its residual is {:.2e} after {} iterations, where {} reached {:.2e}",
                                  score.residual, score.iterations, best.name, best.residual));
}

/// Runs the first iterations of a host task, and returns how far from its x another implementation's may lie.
/// An ill-conditioned matrix magnifies rounding. A second run shows how much: as a peer's, on a slightly
/// different b.
double solve_for_comparison(SolveTask reference) {
    const Executor& host = reference.x.executor();
    SolveTask disturbed = reference;
    reference.reorthogonalise = true;
    disturbed.b = clone(host, reference.b);
    disturbed.b.add(1e-13, probe_vector<double>(host, reference.b.rows(), 1));
    disturbed.x = Dense<double>(host, reference.x.size());
    for (const SolveTask& task : {reference, disturbed}) {
        plain_solver(task, host.threads())({.iterations = compared_iterations});
    }
    const double drift = relative_distance(disturbed.x, reference.x);
    if (drift < 1e-3) return std::max(100 * drift, 1e-6);
    throw Skipped(
        "rounding decides the method's first iterations on this matrix, so no result can be checked");
}

/// `reference` is the same task on the host, with an x of its own.
void measure(const Bench& bench, const Subject& subject, const SolveTask& task, const SolveTask& reference) {
    const double allowed_distance = solve_for_comparison(reference);
    const Dense<double> fetched(bench.exec.master(), task.x.size());
    const auto fetch = [&] {
        fetched.copy_from(task.x);
        bench.exec.synchronize();
    };

    Race race(bench, subject);
    enter_all(race, bench, task);
    race.qualify([&](const Runner& runner) {
        poison(task.x);
        runner({.iterations = compared_iterations, .checked = true});
        fetch();
        const double distance = relative_distance(fetched, reference.x);
        if (distance <= allowed_distance) return;
        throw WrongResult(fmt::format("after {} iterations, x differs from the textbook method's by {:.2e}",
                                      compared_iterations, distance));
    });

    const auto true_residual = [&](const std::string&) {
        fetch();
        const double residual =
            relative_residual(CsrArrays<double>(task.problem.on_host), reference.b.data(), fetched.data());
        if (!std::isfinite(residual)) throw WrongResult("its x is not finite");
        return residual;
    };
    const std::vector<Score> scores =
        race.run({step_rounds, timed_iterations, [&] { poison(task.x); }, true_residual});

    std::vector<Record> records;
    for (const Score& score : scores) {
        if (!bench.report.attempt(subject, score.name, [&] { check_progress(task, score, scores); }))
            continue;
        Record& record = records.emplace_back(record_of(score));
        record.seconds /=
            static_cast<double>(score.iterations);  // Fewer than asked if nothing was left to solve.
        record.fields.emplace_back("iterations", score.iterations);
        record.fields.emplace_back("relative_residual", score.residual);
        record.note = fmt::format("residual {:.2e} after {}{}{}", score.residual, score.iterations,
                                  score.setting.empty() ? "" : "; ", score.setting);
    }
    bench.report.add(subject, records);
}

}  // namespace

void run_step(const Bench& bench, const AnyProblem& problem) {
    const Problem<double>& real = real_problem(problem);
    const std::vector<int> diagonal = diagonal_positions(CsrArrays<double>(real.on_host));
    SolveTask reference = host_task(real, diagonal);
    SolveTask task{real, "", clone(bench.exec, reference.inverse_diagonal), clone(bench.exec, reference.b),
                   Dense<double>(bench.exec, reference.x.size())};
    for (const std::string& method : methods_for(bench.settings, real.on_host, diagonal)) {
        task.method = reference.method = method;
        const Subject subject{"step", real.spec, method};
        bench.report.attempt(subject, "", [&] { measure(bench, subject, task, reference); });
    }
}

}  // namespace hornbeam::bench
