#include <fmt/core.h>

#include "benchmark/checks.hpp"
#include "benchmark/suites/suites.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam::bench {
namespace {

constexpr int time_steps = 20;

/// Backward Euler for D u′ + A u = 1, where D is the diagonal of A, in a simulation's own pageable arrays.
class Simulation {
public:
    Simulation(const Csr<double>& stiffness, const std::vector<int>& diagonal)
        : stiffness_(stiffness),
          diagonal_(diagonal),
          row_ptrs_(stiffness_.row_ptrs, stiffness_.row_ptrs + stiffness_.rows + 1),
          col_idxs_(stiffness_.col_idxs, stiffness_.col_idxs + stiffness_.nonzeros),
          values_(stiffness_.values, stiffness_.values + stiffness_.nonzeros),
          right_side_(stiffness_.rows),
          state_(stiffness_.rows),
          matrix(csr_view(stiffness.executor(), stiffness.size(), row_ptrs_, col_idxs_, values_)),
          b(dense_view(stiffness.executor(), right_side_)),
          x(dense_view(stiffness.executor(), state_)) {}
    Simulation(const Simulation&) = delete;
    Simulation& operator=(const Simulation&) = delete;

    /// Writes A + D / step, and the right-hand side that follows from the present state.
    void assemble(double step) {
#pragma omp parallel for
        for (int row = 0; row < stiffness_.rows; ++row) {
            const double mass = stiffness_.values[diagonal_[row]] / step;
            values_[diagonal_[row]] = stiffness_.values[diagonal_[row]] + mass;
            right_side_[row] = 1 + mass * state_[row];
        }
    }

private:
    CsrArrays<double> stiffness_;
    const std::vector<int>& diagonal_;
    std::vector<int> row_ptrs_;
    std::vector<int> col_idxs_;
    std::vector<double> values_;
    std::vector<double> right_side_;
    std::vector<double> state_;

public:
    const Csr<double> matrix;
    const Dense<double> b;
    const Dense<double> x;
};

struct Totals {
    double setup_seconds = 0;
    double seconds = 0;
    double transfer_seconds = 0;
    double value_check_seconds = 0;
    Index transferred_bytes = 0;
    Index iterations = 0;
};

void check_step(const Simulation& simulation, const SolveResult& result) {
    if (!result.converged()) throw Skipped(fmt::format("a solve ended as {}", to_string(result.status)));
    const double residual =
        relative_residual(CsrArrays<double>(simulation.matrix), simulation.b.data(), simulation.x.data());
    if (residual <= 1.01 * solve_tolerance) return;
    throw WrongResult(fmt::format("a solve is called converged, but its residual is {:.2e}", residual));
}

/// Times refresh() and solve(), with all that they transfer, and not the assembly.
Totals simulate(const Executor& exec, Simulation& simulation, const SolverOptions& options, bool changing) {
    constexpr double first_step = 10;
    const Stop stop{.tolerance = solve_tolerance};
    simulation.x.fill(0);
    simulation.assemble(first_step);
    const Solver<double> solver = make_solver(exec, simulation.matrix, options);
    Totals totals{.setup_seconds = solver.setup_report().seconds};
    check_step(simulation, solver.solve(simulation.b, simulation.x, stop));  // The warm-up.

    for (int step = 1; step <= time_steps; ++step) {
        simulation.assemble(changing ? first_step * (1 + 0.01 * step) : first_step);
        SolveResult result;
        totals.seconds += seconds_of([&] {
            if (changing) solver.refresh();
            result = solver.solve(simulation.b, simulation.x, stop);
        });
        check_step(simulation, result);
        const SetupReport refresh = changing ? solver.setup_report() : SetupReport{};
        totals.transfer_seconds += result.transfer_seconds + refresh.transfer_seconds;
        totals.transferred_bytes += result.transferred_bytes + refresh.transferred_bytes;
        totals.value_check_seconds += result.value_check_seconds;
        totals.iterations += result.iterations;
    }
    return totals;
}

/// Every figure but the set-up's is the mean of a time step.
Record describe(const Totals& totals, bool changing, Values values, Index rows, double bus_bandwidth) {
    const std::string matrix = changing ? "changing" : "constant";
    const std::string promise = values == Values::checked ? "checked" : "on_refresh";
    const double bytes = static_cast<double>(totals.transferred_bytes) / time_steps;
    const double iterations = static_cast<double>(totals.iterations) / time_steps;
    Record record{"hornbeam", totals.seconds / time_steps};
    record.fields = {{"matrix", matrix},
                     {"values", promise},
                     {"setup_seconds", totals.setup_seconds},
                     {"iterations", iterations},
                     {"value_check_seconds", totals.value_check_seconds / time_steps},
                     {"transfer_seconds", totals.transfer_seconds / time_steps},
                     {"transferred_bytes", bytes}};
    record.note = fmt::format("{}, {}: {:.0f} iterations; value check {}", matrix, promise, iterations,
                              format_seconds(totals.value_check_seconds / time_steps));
    if (totals.transferred_bytes == 0) return record;

    const double bandwidth = static_cast<double>(totals.transferred_bytes) / totals.transfer_seconds;
    record.fields.emplace_back("bus_bandwidth", bus_bandwidth);
    record.fields.emplace_back("bus_share", bandwidth / bus_bandwidth);
    record.note += fmt::format("; {:.1f} vectors' worth moved in {}, at {:.0f}% of the bus's {:.1f} GB/s",
                               bytes / static_cast<double>(rows * sizeof(double)),
                               format_seconds(totals.transfer_seconds / time_steps),
                               100 * bandwidth / bus_bandwidth, bus_bandwidth / 1e9);
    return record;
}

}  // namespace

void run_timestep(const Bench& bench, const AnyProblem& problem, double bus_bandwidth) {
    if (!bench.settings.wants("hornbeam")) throw Skipped("this suite measures only hornbeam");
    const Problem<double>& real = real_problem(problem);
    const std::vector<int> diagonal = diagonal_positions(CsrArrays<double>(real.on_host));
    Simulation simulation(real.on_host, diagonal);
    for (const std::string& method : methods_for(bench.settings, real.on_host, diagonal)) {
        const Subject subject{"timestep", real.spec, method};
        std::vector<Record> records;
        for (const bool changing : {false, true}) {
            for (const Values values : {Values::checked, Values::on_refresh}) {
                bench.report.attempt(subject, "hornbeam", [&] {
                    const SolverOptions options = make_method(method, Jacobi{}, values, Packing::automatic);
                    const Totals totals = simulate(bench.exec, simulation, options, changing);
                    records.push_back(describe(totals, changing, values, real.on_host.rows(), bus_bandwidth));
                });
            }
        }
        bench.report.add(subject, records);
    }
}

}  // namespace hornbeam::bench
