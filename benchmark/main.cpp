#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "benchmark/plan.hpp"
#include "hornbeam/json.hpp"

namespace hornbeam::bench {
namespace {

constexpr int measurement_failed = 1;
constexpr int bad_input = 2;
constexpr int could_not_run = 3;

constexpr auto footer = R"(Suites:
  spmv        One product with the packed matrix. Also its share of the copy bandwidth, the
              times of pack() and refresh(), and a product with 8 right-hand sides.
  step        One of 100 Jacobi-preconditioned iterations: CG on a symmetric matrix, and
              BiCGSTAB and GMRES(30) on the others.
  solve       A new multigrid-preconditioned solver and its solve to 1e-8: CG on a symmetric
              matrix, and BiCGSTAB on the others. Also Hornbeam's refresh(), and its peak memory
              beyond the caller's data, over the matrix's bytes.
  incomplete  The same with IC(0) or ILU(0) in place of multigrid.
  direct      A new Direct and its first x. Also refresh(), a further solve, one of 100 columns,
              the entries of the factors, and the peak memory.
  timestep    One of 20 solves from host arrays, with constant and with changing values,
              transfers included.
  sequence    Drifting coefficients, Newton steps, a sharpening layout, a frequency sweep and load
              cases: by Auto with no refresh(), and by the best of 16 fixed methods and periods.
  breadth     Everyday calls from host arrays, set-up included, beside Eigen, PETSc or SciPy: a solve by
              each method and preconditioner; through C, Fortran, the Eigen adapter, PyTorch, two
              ranks and the program; triplets, files, Dirichlet conditions, Jacobians and Newton's method.
  assembly    From the element matrices of elasticity to its values, also counted in CSR products.
  jacobian    That of nonlinear diffusion on as many hexahedra as the problem has cells, by dual
              numbers and by hand, assembly included.
  gradient    A solve by Auto with its gradient, and alone; with a new solver, and a kept one.
  read        Reading a Matrix Market file.

Problems:
  A generated one such as diffusion:64, a Matrix Market file, or a folder of such files.
  shuffled: before any of them permutes the unknowns at random, the same way each time.

Implementations:
  hornbeam, unmirrored           Hornbeam, and Hornbeam without use of symmetry
  hornbeam:auto                  In solve: Auto
  hornbeam:c, :fortran, :eigen   In breadth: through those interfaces
  hornbeam:multicolour           In incomplete: the factors in that ordering
  hornbeam:mpi                   With --ranks, in step and solve: on so many ranks of one thread
  hornbeam:pipelined             The same in step, with PipelinedCg for CG
  cusparse-csr1, -csr2, -sell    GPU products
  vendor-loop, vendor-axpy       GPU: the textbook methods from cuSPARSE and cuBLAS calls, which
                                 update the search direction by geam, or by scal and axpy
  cuda                           Beside the opencl executor, in spmv and solve: the cuda executor
  scipy                          In breadth: beside PyTorch, and beside the hornbeam program
  plain-csr, eigen               CPU: OpenMP loops, and Eigen
  mkl, petsc-aij, petsc-baij     CPU, where CMake found them; MKL only in spmv
  hypre, gamg                    CPU, in solve: BoomerAMG and GAMG, where CMake found PETSc
  pardiso, cudss                 CPU and GPU, in direct: where the loader finds libmkl_rt, and libcudss
                                 if CMake found cudss.h

Every result is checked on the host. Skips and failures go to the standard error.
Exit status: 0 done, 1 a measurement failed, 2 bad input, 3 could not run.
)";

std::pair<std::string, Amg> read_config(const std::filesystem::path& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    try {
        const SolverOptions options = options_from_json(text.str());
        if (const Amg* amg = options.get_if<Amg>()) return {path.stem().string(), *amg};
        throw InvalidInput("the method must be amg, as the suite chooses the outer one");
    } catch (const InvalidInput& error) {
        throw InvalidInput("--config " + path.string() + ": " + error.what());
    }
}

void declare_options(CLI::App& app, Settings& settings) {
    const std::vector<std::string> implementations{"hornbeam",
                                                   "hornbeam:auto",
                                                   "hornbeam:c",
                                                   "hornbeam:eigen",
                                                   "hornbeam:fortran",
                                                   "hornbeam:mpi",
                                                   "hornbeam:multicolour",
                                                   "hornbeam:pipelined",
                                                   "unmirrored",
                                                   "cuda",
                                                   "cudss",
                                                   "cusparse-csr1",
                                                   "cusparse-csr2",
                                                   "cusparse-sell",
                                                   "eigen",
                                                   "gamg",
                                                   "hypre",
                                                   "mkl",
                                                   "pardiso",
                                                   "petsc-aij",
                                                   "petsc-baij",
                                                   "plain-csr",
                                                   "scipy",
                                                   "vendor-axpy",
                                                   "vendor-loop"};
    const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* help) {
        return app.add_option(name, list, help)->delimiter(',')->option_text("A,B,...");
    };
    add_list("--suite", settings.suites, "By default spmv,step")->check(CLI::IsMember(suite_names()));
    app.add_option("--executor", settings.executor, "auto (the default), reference, omp, cuda or cuda:N")
        ->option_text("NAME");
    add_list("--problems", settings.problems, "See below. By default, each suite's own");
    add_list("--implementations", settings.implementations, "By default, all that suit the executor")
        ->check(CLI::IsMember(implementations));
    add_list("--methods", settings.methods,
             "Of cg, bicgstab and gmres. By default, those that suit the matrix")
        ->check(CLI::IsMember({"cg", "bicgstab", "gmres"}));
    const auto read_configs = [&](const std::vector<std::string>& paths) {
        for (const std::string& path : paths) settings.configs.push_back(read_config(path));
    };
    app.add_option_function<std::vector<std::string>>(
           "--config", read_configs,
           R"(In solve, also run as hornbeam:A with the options in A.json, such as {"method": "amg", "cycle": "w"})")
        ->delimiter(',')
        ->check(CLI::ExistingFile)
        ->option_text("A.json,...");
    app.add_option("--threads", settings.threads, "CPU threads, for Hornbeam and its peers alike")
        ->check(CLI::Range(1, 4096))
        ->option_text("N");
    app.add_option("--ranks", settings.ranks,
                   "MPI ranks, for hornbeam:mpi and for PETSc, which else has one for each thread")
        ->check(CLI::Range(1, 4096))
        ->option_text("N");
    app.add_option("--rounds", settings.rounds,
                   "Timed batches of each implementation, in place of the suite's")
        ->check(CLI::Range(1, 10000))
        ->option_text("N");
    app.add_flag("--products-only", settings.products_only,
                 "In spmv, time nothing else, as under a profiler");
    app.add_flag("--json", settings.json, "Print one JSON object a line, in place of the table");
    app.add_option("--json-file", settings.json_file, "Write those lines to a file as well")
        ->option_text("FILE");
    app.footer(footer);
}

int run(int argc, char** argv) {
    Settings settings;
    CLI::App app("Times Hornbeam against its peers, in one run on one machine.", "hornbeam-bench");
    declare_options(app, settings);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : bad_input;
    }

    const Executor exec = make_executor(settings.executor, {.threads = settings.threads});
    const std::vector<PlannedProblem> plan = make_plan(settings, exec.is_host());
    Report report(settings, exec, std::cout, std::cerr);
    run_plan({settings, exec, report}, plan);
    return report.failed() ? measurement_failed : 0;
}

}  // namespace
}  // namespace hornbeam::bench

int main(int argc, char** argv) {
    namespace bench = hornbeam::bench;
    try {
        return bench::run(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "hornbeam-bench: " << error.what() << '\n';
        return dynamic_cast<const hornbeam::InvalidInput*>(&error) != nullptr ? bench::bad_input
                                                                              : bench::could_not_run;
    }
}
