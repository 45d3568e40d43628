#include "benchmark/suites/breadth.hpp"

#include "benchmark/checks.hpp"
#include "benchmark/peers/peers.hpp"
#include "benchmark/suites/suites.hpp"
#include "hornbeam/hornbeam.hpp"

namespace hornbeam::bench {
namespace {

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

void finish_solves(const Bench& bench, const Subject& subject, Race& race, const WholeSolve& task) {
    finish(bench, subject, race, task, [&] {
        return checked_residual(
            relative_residual(CsrArrays<double>(task.matrix), task.b.data(), task.x.data()));
    });
}

void time_method(const Bench& bench, const Subject& subject, const SolverOptions& options,
                 const WholeSolve& task) {
    Race race(bench, subject);
    race.enter("hornbeam", "", [&] {
        return repeat_on(bench.exec, [&] {
            task.x.fill(0);
            if (!make_solver(bench.exec, task.matrix, options).solve(task.b, task.x).converged())
                throw Skipped("it does not converge");
        });
    });
    if (subject.method == "auto" || subject.method == "cg")
        enter_other_languages(race, bench.exec, options, task);
    enter_eigen_calls(race, bench.exec, subject.method, task);
    finish_solves(bench, subject, race, task);
}

/// Those that run in programs of their own.
void time_front_ends(const Bench& bench, const Problem<double>& problem, const WholeSolve& task) {
    const SolutionTask by_cg{problem, "cg", task.b, task.x};
    const auto time = [&](const char* name, void (*enter)(Race&, const Settings&, const SolutionTask&)) {
        const Subject subject{"breadth", problem.spec, name};
        Race race(bench, subject);
        enter(race, bench.settings, by_cg);
        finish_solves(bench, subject, race, task);
    };
    time("two ranks", enter_two_ranks);
    time("pytorch", enter_gradients_in_python);
    time("program", enter_programs);
}

}  // namespace

void finish(const Bench& bench, const Subject& subject, Race& race, const WholeSolve& task,
            const std::function<double()>& check) {
    constexpr int rounds = 3;
    // Only the peers that run in programs of their own heed it.
    constexpr int iteration_limit = 10'000;
    std::vector<Record> records;
    for (const Score& score : race.run({.rounds = rounds,
                              .iterations = iteration_limit,
                              .poison = [&] { task.x.fill(1); },
                              .check = [&](const std::string& /*name*/) { return check(); }}))
        records.push_back(record_of(score));
    bench.report.add(subject, records);
}

void run_breadth(const Bench& bench, const AnyProblem& any) {
    const Problem<double>& problem = real_problem(any);
    const CsrArrays<double> arrays(problem.on_host);
    if (!suits_cg(problem.on_host, diagonal_positions(arrays)))
        throw Skipped("this suite needs a matrix that suits CG");
    const Executor host = bench.exec.master();
    const WholeSolve task{problem.on_host, probe_vector<double>(host, arrays.rows, 1),
                          Dense<double>(host, {arrays.rows, 1})};
    for (const auto& [name, options] : everyday_methods()) {
        if (name != "direct" || arrays.rows <= WholeSolve::most_factored_rows)
            time_method(bench, {"breadth", problem.spec, name}, options, task);
    }
    time_front_ends(bench, problem, task);
    time_matrices(bench, problem.spec, task);
    time_newton(bench, problem.spec, task);
    if (is_generated(problem.spec)) run_jacobian(bench, any, {"breadth", problem.spec, "jacobian"});
}

}  // namespace hornbeam::bench
