#include <fmt/core.h>

#include <limits>

#include "benchmark/checks.hpp"
#include "benchmark/peers/peers.hpp"
#include "benchmark/suites/suites.hpp"
#include "hornbeam/problems.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam::bench {
namespace {

constexpr int gpu_rounds = 5;
constexpr int cpu_rounds = 3;
constexpr int iteration_limit = 5000;

/// One way to run Hornbeam.
struct Entrant {
    std::string name;
    Preconditioner preconditioner;  ///< Auto stands for the whole solver.
    Packing packing = Packing::automatic;
};

SolverOptions options_of(const Entrant& entrant, const SolutionTask& task) {
    const Basis modes = task.rigid_body_modes ? Basis(*task.rigid_body_modes) : Basis();
    SolverOptions options =
        make_method(task.method, entrant.preconditioner, Values::checked, entrant.packing);
    if (const Amg* given = entrant.preconditioner.get_if<Amg>()) {
        Amg amg = *given;
        amg.near_nullspace = modes;
        options.preconditioner() = amg;
    }
    if (entrant.preconditioner.get_if<Auto>() != nullptr) options = Auto{.near_nullspace = modes};
    options.stop() = {.tolerance = solve_tolerance, .max_iterations = iteration_limit};
    return options;
}

/// Returns the relative residual of `x`, on any executor, for a right-hand side of ones.
double check_solution(const Csr<double>& on_host, const Dense<double>& x) {
    const std::vector<double> ones(on_host.rows(), 1.0);
    const double residual = relative_residual(CsrArrays<double>(on_host), ones.data(), x.to_vector().data());
    // The peers stop by a recurrence, which drifts a little.
    if (residual <= 1.05 * solve_tolerance) return residual;
    throw WrongResult(fmt::format("its relative residual is {:.2e}", residual));
}

Index iterations_of(const SolveResult& result) {
    if (result.converged()) return result.iterations;
    throw WrongResult(fmt::format("the solve ended as {} after {} iterations, at {:.2e}",
                                  to_string(result.status), result.iterations, result.relative_residual));
}

Runner new_solver_each_time(const SolutionTask& task, const SolverOptions& options) {
    return [task, options](const Job& job) {
        const Executor& exec = task.x.executor();
        Timing timing;
        for (int repeat = 0; repeat < job.repeats; ++repeat) {
            task.x.fill(0);
            exec.synchronize();
            std::optional<Solver<double>> solver;
            timing.setup_seconds += seconds_of([&] {
                solver = make_solver(task.problem.on_executor, options);
                exec.synchronize();
            });
            timing.seconds +=
                seconds_of([&] { timing.iterations = iterations_of(solver->solve(task.b, task.x)); });
        }
        timing.seconds += timing.setup_seconds;
        return timing;
    };
}

SolutionTask moved_to(const Executor& exec, SolutionTask task) {
    task.problem.on_executor = clone(exec, task.problem.on_executor);
    task.b = clone(exec, task.b);
    task.x = Dense<double>(exec, task.b.size());
    if (task.rigid_body_modes) task.rigid_body_modes = clone(exec, *task.rigid_body_modes);
    return task;
}

Index bytes_of(const Csr<double>& matrix) {
    return matrix.row_ptrs().storage().bytes() + matrix.col_idxs().storage().bytes() +
           matrix.values().storage().bytes();
}

/// What keeping a solver costs.
struct Upkeep {
    double peak_memory_in_matrices = 0;
    double refresh_seconds = 0;
    Hierarchy hierarchy{};
};

/// An executor remembers only its highest peak, so this takes a new one.
Upkeep measure_upkeep(const Bench& bench, SolutionTask task, const Entrant& entrant) {
    // Not a power of two, so that the values change in all their digits.
    constexpr double growth = 1.1;
    bench.exec.release_memory();
    const Executor exec = make_executor(bench.settings.executor, {.threads = bench.settings.threads});
    task = moved_to(exec, task);
    const Csr<double>& matrix = task.problem.on_executor;
    const Dense<double>& b = task.b;
    const Dense<double>& x = task.x;

    const Index callers_bytes = exec.memory_in_use();
    const Solver<double> solver = make_solver(matrix, options_of(entrant, task));
    iterations_of(solver.solve(b, x));

    std::vector<Timing> refreshes(bench.settings.rounds.value_or(cpu_rounds));
    for (Timing& refresh : refreshes) {
        Dense<double>(matrix.values()).scale(growth);
        b.scale(growth);
        exec.synchronize();
        refresh.seconds = seconds_of([&] {
            solver.refresh();
            exec.synchronize();
        });
    }
    x.fill(0);
    iterations_of(solver.solve(b, x));
    check_solution(task.problem.on_host, x);

    const auto peak = static_cast<double>(exec.peak_memory() - callers_bytes);
    return {peak / static_cast<double>(bytes_of(matrix)), typical_timing(exec, refreshes).seconds,
            solver.hierarchy()};
}

Record describe(const Score& score) {
    const double solve_seconds = score.seconds - score.setup_seconds;
    Record record = record_of(score);
    record.fields.insert(record.fields.end(), {{"setup_seconds", score.setup_seconds},
                                               {"solve_seconds", solve_seconds},
                                               {"iterations", score.iterations},
                                               {"relative_residual", score.residual}});
    record.note = fmt::format("{} + {} ({})", format_seconds(score.setup_seconds),
                              format_seconds(solve_seconds), score.iterations);
    return record;
}

void add_upkeep(Record& record, const Upkeep& upkeep) {
    const Hierarchy& hierarchy = upkeep.hierarchy;
    record.fields.insert(record.fields.end(), {{"refresh_seconds", upkeep.refresh_seconds},
                                               {"peak_memory_in_matrices", upkeep.peak_memory_in_matrices}});
    record.note += fmt::format("; refresh {}; peak {:.2f} matrices", format_seconds(upkeep.refresh_seconds),
                               upkeep.peak_memory_in_matrices);
    if (hierarchy.levels.empty()) return;
    record.fields.insert(record.fields.end(), {{"levels", Index{std::ssize(hierarchy.levels)}},
                                               {"operator_complexity", hierarchy.operator_complexity}});
    record.note += fmt::format("; {} levels of complexity {:.2f}", hierarchy.levels.size(),
                               hierarchy.operator_complexity);
}

std::vector<Entrant> multigrid_entrants(const Settings& settings) {
    std::vector<Entrant> entrants;
    if (settings.wants("hornbeam")) entrants.push_back({"hornbeam", Amg{}});
    if (settings.wants("unmirrored")) entrants.push_back({"unmirrored", Amg{}, Packing::unmirrored});
    if (settings.wants("hornbeam:auto")) entrants.push_back({"hornbeam:auto", Auto{}});
    for (const auto& [name, amg] : settings.configs) entrants.push_back({"hornbeam:" + name, amg});
    return entrants;
}

std::vector<Entrant> incomplete_entrants(const Settings& settings, const std::string& method) {
    const auto factors = [&](Ordering ordering) {
        return method == "cg" ? Preconditioner(Ic{.ordering = ordering}) : Ilu{.ordering = ordering};
    };
    std::vector<Entrant> entrants;
    if (settings.wants("hornbeam")) entrants.push_back({"hornbeam", factors(Ordering::natural)});
    if (settings.wants("hornbeam:multicolour"))
        entrants.push_back({"hornbeam:multicolour", factors(Ordering::multicolour)});
    return entrants;
}

void measure(const Bench& bench, const Subject& subject, const SolutionTask& task) {
    const std::vector<Entrant> entrants = task.by_multigrid
                                              ? multigrid_entrants(bench.settings)
                                              : incomplete_entrants(bench.settings, task.method);
    Race race(bench, subject);
    for (const Entrant& entrant : entrants) {
        race.add(entrant.name, new_solver_each_time(task, options_of(entrant, task)));
    }
    if (task.by_multigrid)
        enter_on_ranks(race, bench.settings, task,
                       make_method(task.method, Amg{}, Values::checked, Packing::automatic));
    if (bench.exec.is_host()) {
        enter_workers(race, bench.settings, task);
    } else if (!bench.exec.device() && !entrants.empty()) {
        race.enter("cuda", "", [&] {
            const SolutionTask there = moved_to(cuda_peer(), task);
            return handing_back(new_solver_each_time(there, options_of(entrants.front(), there)), there.x,
                                task.x);
        });
    }
    const std::vector<Score> scores =
        race.run({bench.exec.is_host() ? cpu_rounds : gpu_rounds, iteration_limit,
                  [&] { task.x.fill(std::numeric_limits<double>::quiet_NaN()); },
                  [&](const std::string&) { return check_solution(task.problem.on_host, task.x); }});

    std::vector<Record> records;
    for (const Score& score : scores) {
        bench.report.attempt(subject, score.name, [&] {
            Record record = describe(score);
            const auto entrant = std::ranges::find(entrants, score.name, &Entrant::name);
            if (entrant != entrants.end()) add_upkeep(record, measure_upkeep(bench, task, *entrant));
            records.push_back(record);
        });
    }
    bench.report.add(subject, records);
}

}  // namespace

void run_solve(const Bench& bench, const AnyProblem& problem, const std::string& suite) {
    const Problem<double>& real = real_problem(problem);
    const std::vector<int> diagonal = diagonal_positions(CsrArrays<double>(real.on_host));
    const Size column{real.on_host.rows(), 1};
    SolutionTask task{real, "", Dense<double>(bench.exec, column), Dense<double>(bench.exec, column)};
    task.by_multigrid = suite == "solve";
    task.b.fill(1);
    if (real.spec.starts_with("elasticity:")) {
        task.rigid_body_modes = problem_near_nullspace(bench.exec, real.spec);
    }

    std::vector<std::string> methods = methods_for(bench.settings, real.on_host, diagonal);
    if (bench.settings.methods.empty()) methods.resize(1);
    for (const std::string& method : methods) {
        task.method = method;
        const Subject subject{suite, real.spec, method};
        bench.report.attempt(subject, "", [&] { measure(bench, subject, task); });
    }
}

}  // namespace hornbeam::bench
