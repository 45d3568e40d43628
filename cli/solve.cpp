#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/choose_options.hpp"
#include "cli/commands.hpp"
#include "cli/launch.hpp"
#include "cli/operands.hpp"
#include "cli/option_files.hpp"
#include "cli/plots.hpp"
#include "cli/replay.hpp"
#include "cli/report.hpp"
#include "hornbeam/json.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam::cli {
namespace {

/// The report names the tolerance, also where it is the default.
template <Value V>
Decision decision_in_full(const Solver<V>& solver) {
    Decision decision = solver.decision();
    decision.options.stop().tolerance = solver.options().stop().tolerance;
    return decision;
}

/// The inputs, of which only the headers have been read, since together they decide the value type.
struct System {
    System(const SolveCommand& command, std::vector<OptionFile> files)
        : matrix(command.matrix), option_files(std::move(files)) {
        if (command.preconditioner_matrix) preconditioner_matrix.emplace(*command.preconditioner_matrix);
        if (command.rhs && *command.rhs != row_sums)
            rhs.emplace(*command.rhs, ReadLimits{}, FileRole::vectors);
        if (command.guess) guess.emplace(*command.guess, ReadLimits{}, FileRole::vectors);
    }

    [[nodiscard]] bool is_complex() const {
        const auto is = [](const std::optional<MatrixMarketReader>& file) {
            return file && holds_complex(*file);
        };
        return matrix.is_complex() || is(rhs) || is(guess) || is(preconditioner_matrix) ||
               std::ranges::any_of(option_files, holds_complex, &OptionFile::reader);
    }

    MatrixSource matrix;
    std::vector<OptionFile> option_files;
    std::optional<MatrixMarketReader> preconditioner_matrix;
    std::optional<MatrixMarketReader> rhs;
    std::optional<MatrixMarketReader> guess;
};

/// The library checks that all ranks read the same entries from a file. Before that, this checks that they
/// agree on which inputs they read, and on the value type.
void check_ranks_agree(const SolveCommand& command, const System& system) {
    const auto compare = [](std::string_view what, const std::string& own) {
        const std::string first = from_first_rank(own);
        if (own == first) return;
        throw InvalidInput(fmt::format(
            "the ranks were given different inputs: {} is {} here, but {} on rank 0", what, own, first));
    };
    const auto kind_of = [](const std::optional<MatrixMarketReader>& file, std::string_view otherwise) {
        if (!file) return std::string(otherwise);
        const Size size = file->header().size;
        return fmt::format("a {} {} x {} file", holds_complex(*file) ? "complex" : "real", size.rows,
                           size.columns);
    };
    compare("the matrix", kind_of(system.matrix.file(), command.matrix));
    compare("the right-hand side", kind_of(system.rhs, command.rhs.value_or("all ones")));
    compare("the guess", kind_of(system.guess, "zero"));
    compare("the preconditioner's matrix", kind_of(system.preconditioner_matrix, "not given"));
    std::string arrays;
    for (const OptionFile& file : system.option_files)
        arrays += fmt::format("{}{} as {}", arrays.empty() ? "" : ", ", kind_of(file.reader, ""), file.name);
    compare("the options' list of arrays", arrays.empty() ? "empty" : arrays);
    compare("--nullspace", command.nullspace ? "given" : "not given");
    compare("the precision", command.precision.value_or("double"));
    compare("--output", command.output ? "given" : "not given");
}

void check_output(const SolveCommand& command, const std::vector<OptionFile>& files, std::string_view flag,
                  const std::string& output) {
    const auto spare = [&](const std::optional<std::string>& input, std::string_view role) {
        if (input) check_distinct(flag, output, *input, role);
    };
    check_writable(output);
    spare(command.matrix, "the matrix");
    if (command.rhs != row_sums) spare(command.rhs, "the right-hand side");
    spare(command.options.config, "the options");
    for (const OptionFile& file : files) spare(file.path, file.role);
    spare(command.preconditioner_matrix, "the preconditioner's matrix");
    // A guess may give way to the solution, but not if it is one of several arrays in its file.
    if (flag == "--output" && (!command.guess || std::filesystem::exists(*command.guess))) return;
    spare(command.guess, "the guess");
    if (flag != "--output" && command.output &&
        std::filesystem::weakly_canonical(*command.output) == std::filesystem::weakly_canonical(output))
        throw InvalidInput(fmt::format("{} '{}' would overwrite the solution", flag, output));
}

void check_shapes(const SolveCommand& command, const SolverOptions& options, const System& system,
                  Size matrix) {
    if (matrix.rows != matrix.columns && options.get_if<Auto>() == nullptr &&
        options.get_if<Lsmr>() == nullptr) {
        throw InvalidInput(
            fmt::format("{}: the matrix is {} x {}, but this solver needs a square one; for least squares, "
                        "use --solver auto or --solver lsmr",
                        command.matrix, matrix.rows, matrix.columns));
    }
    const Size b = system.rhs ? system.rhs->header().size : Size(matrix.rows, 1);
    if (b.rows != matrix.rows || b.columns == 0) {
        throw InvalidInput(
            fmt::format("{}: the right-hand side is {} x {}, but needs {} rows and a column or more",
                        command.rhs.value_or(""), b.rows, b.columns, matrix.rows));
    }
    const Size wanted{matrix.columns, b.columns};
    const Size x = system.guess ? system.guess->header().size : wanted;
    if (x != wanted) {
        throw InvalidInput(fmt::format("{}: the guess is {} x {}, but the solution is {} x {}",
                                       command.guess.value_or(""), x.rows, x.columns, wanted.rows,
                                       wanted.columns));
    }
    for (const OptionFile& file : system.option_files) check_shape(file, matrix.rows);
}

template <Value V, class Operands>
Dense<V> right_hand_side(const SolveCommand& command, const System& system, const Operands& operands) {
    const auto& [exec, matrix] = operands;
    if (system.rhs) return operands.template read_vectors<V>(*system.rhs);
    Dense<V> ones(exec, {command.rhs == row_sums ? matrix.columns() : matrix.rows(), 1});
    ones.fill(V{1});
    if (command.rhs != row_sums) return ones;
    Dense<V> sums(exec, {matrix.rows(), 1});
    matrix.apply(ones, sums);
    return sums;
}

template <class Operands>
SolverOptions with_arrays(SolverOptions options, const SolveCommand& command, const System& system,
                          const Operands& operands) {
    attach_files(options, system.option_files, operands);
    if (command.nullspace == constant_nullspace) {
        const Dense<double> ones(operands.exec, {operands.matrix.columns(), 1});
        ones.fill(1);
        attach_vectors(options, "nullspace", ones);
    }
    const bool has_modes = command.near_nullspace || command.coordinates;
    if (!has_modes && command.matrix.starts_with("elasticity:") && has_amg(options))
        attach_vectors(options, "near_nullspace", operands.near_nullspace(command.matrix));
    return options;
}

template <Value V, class Operands>
SolveReport solve_with(const SolveCommand& command, const System& system, const SolverOptions& options) {
    Progress progress;
    const Operands operands(executor_for(command.executor, system.matrix), system.matrix,
                            block_size_of(options), progress);
    const Executor& exec = operands.exec;
    const LinOp<V>& matrix = operands.matrix;
    check_shapes(command, options, system, operands.size());

    progress.begin("reading the vectors");
    const Dense<V> b = right_hand_side<V>(command, system, operands);
    const Dense<V> x = system.guess ? operands.template read_vectors<V>(*system.guess)
                                    : Dense<V>(exec, {matrix.columns(), b.columns()});
    const SolverOptions full_options = with_arrays(options, command, system, operands);

    const LinOp<V> preconditioner_matrix =
        system.preconditioner_matrix
            ? LinOp<V>(operands.template read_matrix<V>(*system.preconditioner_matrix))
            : matrix;

    progress.begin("setting up");
    const Solver<V> solver = make_solver(exec, matrix, preconditioner_matrix, full_options);
    const Convergence history;
    const Profile profile;
    std::vector<Iteration> true_residuals;
    if (command.plot) {
        solver.add_logger(history);
        solver.add_logger({.on_true_residual = [&](const Iteration& now) { true_residuals.push_back(now); }});
    }
    if (command.profile) solver.add_logger(profile);
    if (progress.on_terminal()) {
        solver.add_logger({.on_iteration = [&](const Iteration& iteration) { progress.show(iteration); }});
    }
    progress.begin("solving");
    SolveResult result = solver.solve(b, x);

    if (command.output) {
        progress.begin_writing(*command.output);
        operands.write(*command.output, x);
    }
    if (command.plot && is_first_rank())
        plot_convergence(*command.plot, command.matrix,
                         {history, true_residuals, decision_in_full(solver), result});
    return {.matrix = command.matrix,
            .size = operands.size(),
            .nonzeros = operands.nonzeros(),
            .precision = command.precision.value_or("double"),
            .is_complex = is_complex<V>,
            .executor = exec,
            .ranks = rank_count(),
            .is_automatic = options.get_if<Auto>() != nullptr,
            .decision = decision_in_full(solver),
            .factors = solver.factors(),
            .setup_seconds = solver.setup_report().seconds,
            .result = std::move(result),
            .hierarchy = command.hierarchy ? std::optional(solver.hierarchy()) : std::nullopt,
            .profile = profile};
}

template <Value V>
SolveReport solve(const SolveCommand& command, const System& system, const SolverOptions& options) {
    return rank_count() > 1 ? solve_with<V, SharedOperands<V>>(command, system, options)
                            : solve_with<V, WholeOperands<V>>(command, system, options);
}

template <class R>
SolveReport solve_in_precision(const SolveCommand& command, const System& system,
                               const SolverOptions& options) {
    // A file's header shows a wrong shape before its entries are read.
    if (const auto& file = system.matrix.file()) check_shapes(command, options, system, file->header().size);
    return system.is_complex() ? solve<std::complex<R>>(command, system, options)
                               : solve<R>(command, system, options);
}

}  // namespace

ExitStatus run(const SolveCommand& given) {
    const std::optional<Replay> replay = Replay::find(given.matrix);
    const SolveCommand command = replay ? replay->complete(given) : given;
    const SolverOptions options = choose_options(command.options, replay ? &replay->options : nullptr);
    if (command.hierarchy && !has_amg(options))
        throw InvalidInput(fmt::format("--hierarchy: {}", only_with_amg));
    const std::vector<OptionFile> files =
        open_option_files(command, options, replay ? replay->files : std::map<std::string, std::string>());
    if (command.output && is_first_rank()) check_output(command, files, "--output", *command.output);
    if (command.plot && is_first_rank()) check_output(command, files, "--plot", *command.plot);
    const System system(command, files);
    check_ranks_agree(command, system);
    const SolveReport report = command.precision == "float"
                                   ? solve_in_precision<float>(command, system, options)
                                   : solve_in_precision<double>(command, system, options);
    if (is_first_rank()) fmt::print("{}", command.json ? as_json(report) : as_text(report));
    return report.result.converged() ? ExitStatus::success : ExitStatus::not_converged;
}

}  // namespace hornbeam::cli
