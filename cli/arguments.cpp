#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <filesystem>
#include <set>

#include "cli/help.hpp"
#include "hornbeam/errors.hpp"

namespace hornbeam::cli {
namespace {

/// Refuses an empty value, which is usually an unset shell variable and must not count as an omitted flag.
template <class Text>
CLI::Option* add_text(CLI::App& app, const std::string& name, const std::string& kind, Text& target,
                      const std::string& description) {
    const auto store = [&target, name](const std::string& text) {
        if (text.empty()) throw CLI::ValidationError(name, "the value is empty");
        target = text;
    };
    return app.add_option_function<std::string>(name, store, description)->type_name(kind);
}

void add_matrix(CLI::App& app, std::string& matrix) {
    add_text(app, "MATRIX", "", matrix,
             "A generated problem, or a file: Matrix Market, PETSc, .npz, .npy, .mat, .rb or .tar.gz")
        ->required();
    app.footer(problems_help());
}

void add_executor(CLI::App& app, std::optional<std::string>& executor) {
    add_text(
        app, "--executor", "NAME", executor,
        "auto, cpu, reference, omp, cuda[:N] or opencl[:N] (default: auto, but cpu to solve a small file)");
}

/// A name that promises another format is refused.
void add_plot(CLI::App& app, std::optional<std::string>& plot, const std::string& description) {
    add_text(app, "--plot", "FILE", plot, description)->check([](const std::string& file) -> std::string {
        const std::string ending = CLI::detail::to_lower(std::filesystem::path(file).extension().string());
        const std::set<std::string> others{".png",  ".jpg",  ".jpeg", ".gif", ".bmp", ".tif",
                                           ".tiff", ".webp", ".pdf",  ".eps", ".ps"};
        return others.contains(ending) ? "plots are SVG, and not " + ending + "; end the name in .svg" : "";
    });
}

void add_json(CLI::App& app, bool& json) { app.add_flag("--json", json, "Print one JSON object"); }

CLI::App* add_solve(CLI::App& program, SolveCommand& command) {
    CLI::App& app =
        *program.add_subcommand("solve", "Solve A x = b; MATRIX may also be the folder of a replay");
    OptionFlags& flags = command.options;
    add_matrix(app, command.matrix);
    add_text(app, "--rhs", "FILE", command.rhs,
             "b, one system a column, or row-sums for A*1 (default: ones)");
    add_text(app, "--guess", "FILE", command.guess, "The first x (default: zero)");
    add_executor(app, command.executor);
    add_text(app, "--solver", "NAME", flags.solver,
             "One of the solvers below (default: auto, or gmres with --preconditioner)");
    add_text(
        app, "--preconditioner", "NAME", flags.preconditioner,
        "A preconditioner or a solver below (default: jacobi, where the solver takes one; ir has its own)");
    add_text(app, "--config", "FILE", flags.config, "Options as JSON, which the other flags override");
    add_text(app, "--precision", "float|double", command.precision,
             "Of the matrix and the vectors (default: double)")
        ->check(CLI::IsMember({"float", "double"}).description(""));
    add_text(app, "--tol", "T", flags.tolerance, "Sets stop.tolerance");
    add_text(app, "--max-iterations", "N", flags.max_iterations, "Sets stop.max_iterations");
    add_text(app, "--time-limit", "SECONDS", flags.time_limit,
             "Ends the set-up or the solve after that long");
    add_text(app, "--nullspace", "FILE", command.nullspace,
             "For a singular matrix, a null vector in each column, or constant");
    add_text(app, "--block-size", "N", flags.block_size, "Sets amg's block_size");
    add_text(app, "--near-nullspace", "FILE", command.near_nullspace,
             "For amg, a vector in each column (default: constants; elasticity:N has its own)");
    add_text(app, "--fields", "FILE", command.fields, "For coupled problems, an integer label for each row");
    add_text(app, "--coordinates", "FILE", command.coordinates,
             "Positions in 2 or 3 columns: of each row, node, or column of the gradient");
    add_text(app, "--discrete-gradient", "FILE", command.discrete_gradient,
             "For edge elements, the matrix from vertices to edges");
    add_text(app, "--preconditioner-matrix", "FILE", command.preconditioner_matrix,
             "Build the preconditioner from this matrix");
    app.add_flag("--profile", command.profile, "Also print where time and memory went");
    add_plot(app, command.plot, "Draw the convergence history, as SVG");
    app.add_flag("--hierarchy", command.hierarchy, "Also print amg's levels");
    add_text(app, "--output", "FILE", command.output,
             "Write x, converged or not; gzipped if FILE ends in .gz");
    add_json(app, command.json);
    app.footer(problems_help() + "\n\n" + methods_help() + '\n' + exit_status_help());
    return &app;
}

CLI::App* add_eigen(CLI::App& program, EigenCommand& command) {
    CLI::App& app = *program.add_subcommand(
        "eigen", "Find eigenpairs of K x = lambda M x, for a symmetric or Hermitian K");
    EigenOptions& options = command.options;
    add_matrix(app, command.matrix);
    add_text(app, "--mass", "FILE", command.mass, "M, which is positive definite (default: the identity)");
    app.add_option("--count", options.count, "How many (default: 6)")->type_name("N");
    app.add_option("--near", options.near, "Find those nearest to this value (default: the lowest)")
        ->type_name("VALUE");
    const std::map<std::string, EigenMethod> methods{
        {"auto", EigenMethod::automatic}, {"lobpcg", EigenMethod::lobpcg}, {"lanczos", EigenMethod::lanczos}};
    app.add_option_function<std::string>(
           "--method", [&options, methods](const std::string& name) { options.method = methods.at(name); },
           "(default: auto)")
        ->type_name("auto|lobpcg|lanczos")
        ->check(CLI::IsMember({"auto", "lobpcg", "lanczos"}).description(""));
    add_executor(app, command.executor);
    app.add_option("--tol", options.tolerance, "On each pair's relative residual (default: 1e-8)")
        ->type_name("T");
    app.add_option("--max-iterations", options.max_iterations, "(default: 1000)")->type_name("N");
    app.add_option("--time-limit", options.time_limit, "(default: none)")->type_name("SECONDS");
    add_text(app, "--coordinates", "FILE", command.coordinates,
             "The nodes' positions, which help LOBPCG's multigrid");
    add_text(app, "--output", "FILE", command.output, "Write the eigenvectors; gzipped if FILE ends in .gz");
    add_json(app, command.json);
    return &app;
}

CLI::App* add_info(CLI::App& program, InfoCommand& command) {
    CLI::App& app =
        *program.add_subcommand("info", "Describe a matrix, and the layout it gets on an executor");
    add_matrix(app, command.matrix);
    add_executor(app, command.executor);
    add_plot(app, command.plot, "Draw the sparsity pattern, as SVG");
    add_json(app, command.json);
    return &app;
}

CLI::App* add_convert(CLI::App& program, ConvertCommand& command) {
    CLI::App& app = *program.add_subcommand("convert", "Write a matrix as Matrix Market, every digit kept");
    add_matrix(app, command.matrix);
    add_text(app, "FILE", "", command.output, "Where to write; gzipped if it ends in .gz")->required();
    return &app;
}

std::string usage_error(const CLI::App& program, const CLI::ParseError& error) {
    const auto chosen = program.get_subcommands();
    if (!chosen.empty()) {
        return std::string(error.what()) + "; see 'hornbeam " + chosen.front()->get_name() + " --help'";
    }
    const auto words = program.remaining();
    return (words.empty() ? "a command is needed" : "'" + words.front() + "' is not a command") +
           ": solve, eigen, info, convert or devices; see 'hornbeam --help'";
}

}  // namespace

Command parse_arguments(int argc, const char* const* argv) {
    CLI::App program("Solves sparse linear systems on CPUs and NVIDIA GPUs.", "hornbeam");
    program.require_subcommand(1);
    program.set_version_flag("--version", "hornbeam " HORNBEAM_CLI_VERSION);
    program.footer(
        "Try: hornbeam solve diffusion:64 --solver cg\n'hornbeam COMMAND --help' lists the flags.");

    SolveCommand solve;
    EigenCommand eigen;
    InfoCommand info;
    ConvertCommand convert;
    const CLI::App* solve_app = add_solve(program, solve);
    const CLI::App* eigen_app = add_eigen(program, eigen);
    const CLI::App* info_app = add_info(program, info);
    const CLI::App* convert_app = add_convert(program, convert);
    program.add_subcommand("devices", "List the executors that work here, and why the others do not")
        ->footer("");

    try {
        program.parse(argc, argv);
    } catch (const CLI::Success& request) {
        std::ostringstream text;
        program.exit(request, text);
        return PrintCommand{text.str()};
    } catch (const CLI::ParseError& error) {
        throw InvalidInput(usage_error(program, error));
    }
    if (solve_app->parsed()) return solve;
    if (eigen_app->parsed()) return eigen;
    if (info_app->parsed()) return info;
    if (convert_app->parsed()) return convert;
    return DevicesCommand{};
}

}  // namespace hornbeam::cli
