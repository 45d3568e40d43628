// MKL, PETSc and Python run in programs of their own, so that hornbeam-bench starts on a machine that lacks
// them.

#include <filesystem>
#include <sstream>
#include <thread>

#include "benchmark/outcomes.hpp"
#include "benchmark/peers/child_process.hpp"
#include "benchmark/peers/peers.hpp"
#include "benchmark/scratch_file.hpp"
#include "benchmark/workers/protocol.hpp"
#include "hornbeam/json.hpp"

namespace hornbeam::bench {
namespace {

using Command = std::vector<std::string>;

/// OpenMP's threads spin for a while after their work. This lets one program's go to sleep before the other's
/// run.
void let_threads_settle() { std::this_thread::sleep_for(std::chrono::milliseconds(30)); }

struct WorkerTask {
    std::string name;
    Csr<double> matrix;
    Dense<double> input;
    Dense<double> output;
    std::optional<Dense<double>> modes{};
};

class Worker {
public:
    /// Throws Skipped if the program ends before it is ready, as it does where its libraries are missing.
    Worker(Command command, const WorkerTask& task, int block_size)
        : output_(task.output),
          file_(write_task(scratch_.path(), task, block_size)),
          process_(with_arguments(std::move(command), scratch_.path(), task.name)) {
        if (!await_reply()) throw Skipped("its program did not start");
    }

    Timing run(const Job& job) const {
        let_threads_settle();
        process_.write(format_job(job));
        const std::optional<Timing> timing = await_reply();
        if (!timing) throw Error("its program ended early");
        if (job.checked)
            output_.copy_from(Dense<double>(Array<double>(output_.executor().master(), file_.output.read())));
        let_threads_settle();
        return *timing;
    }

private:
    static TaskFile write_task(const std::string& path, const WorkerTask& task, int block_size) {
        const CsrArrays<double> a(task.matrix);
        const int modes = task.modes ? static_cast<int>(task.modes->columns()) : 0;
        TaskFile file = TaskFile::create(path, {a.rows, a.columns, a.nonzeros, block_size, modes});
        if (task.modes) file.modes.write(task.modes->to_vector().data());
        file.row_ptrs.write(a.row_ptrs);
        file.col_idxs.write(a.col_idxs);
        file.values.write(a.values);
        file.input.write(task.input.to_vector().data());
        return file;
    }

    static Command with_arguments(Command command, const std::string& path, const std::string& task) {
        command.insert(command.end(), {path, task});
        return command;
    }

    [[nodiscard]] std::optional<Timing> await_reply() const {
        while (const std::optional<std::string> line = process_.read_line()) {
            if (!line->starts_with(reply_mark)) continue;
            Timing timing;
            std::istringstream figures(line->substr(reply_mark.size()));
            figures >> timing.seconds >> timing.iterations >> timing.setup_seconds;
            for (std::int64_t& cost : timing.costs) figures >> cost;
            return timing;
        }
        return std::nullopt;
    }

    Dense<double> output_;
    ScratchFile scratch_;
    TaskFile file_;
    ChildProcess process_;
};

/// A peer whose program was not built is passed over in silence, unless the command line names it.
void enter_worker(Race& race, const Settings& settings, const std::string& implementation,
                  const char* program, Command launcher, const WorkerTask& task, int block_size = 1) {
    const auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename(program);
    const bool built = std::filesystem::exists(path);
    if (!built && settings.implementations.empty()) return;
    race.enter(implementation, block_size > 1 ? "blocks of " + std::to_string(block_size) : "",
               [&]() -> Runner {
                   if (!built)
                       throw Skipped(path.string() + " was not built, as CMake did not find its library");
                   launcher.push_back(path.string());
                   const auto worker = std::make_shared<Worker>(launcher, task, block_size);
                   return [worker](const Job& job) { return worker->run(job); };
               });
}

/// Each hardware thread may have a rank, though Open MPI would count only whole cores.
Command mpi_launcher(int ranks, Command variables) {
    variables.insert(variables.begin(), "env");
    variables.insert(variables.end(), {"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1",
                                       "OMPI_MCA_hwloc_base_use_hwthreads_as_cpus=1", HORNBEAM_BENCH_MPIEXEC,
                                       "-n", std::to_string(ranks)});
    return variables;
}

int petsc_ranks(const Settings& settings, const WorkerTask& task) {
    return settings.ranks.value_or(task.matrix.executor().threads());
}

Command petsc_launcher(const Settings& settings, const WorkerTask& task, const std::string& options = "") {
    return mpi_launcher(petsc_ranks(settings, task), {"PETSC_OPTIONS=" + options});
}

void enter_on_ranks(Race& race, const Settings& settings, const std::string& implementation,
                    const WorkerTask& task, const SolverOptions& options) {
    if (!settings.ranks) return;
    enter_worker(race, settings, implementation, "hornbeam-bench-ranks",
                 mpi_launcher(*settings.ranks, {executor_variable + ('=' + settings.executor),
                                                options_variable + ('=' + to_json(options))}),
                 task, task.modes ? 3 : 1);
}

void enter_petsc(Race& race, const Settings& settings, const WorkerTask& task) {
    const Command launcher = petsc_launcher(settings, task);
    enter_worker(race, settings, "petsc-aij", "hornbeam-bench-petsc", launcher, task);
    if (!settings.wants("petsc-baij")) return;
    const int blocks = block_size(CsrArrays<double>(task.matrix));
    if (blocks > 1)
        enter_worker(race, settings, "petsc-baij", "hornbeam-bench-petsc", launcher, task, blocks);
}

/// The task's name is the implementation's, and `call`.
void enter_python(Race& race, const Settings& settings, const SolutionTask& task, const std::string& call) {
    for (const std::string implementation : {"hornbeam", "scipy"}) {
        enter_worker(race, settings, implementation, "hornbeam-bench-python",
                     {"env", executor_variable + ('=' + settings.executor)},
                     {(implementation + '_').append(call), task.problem.on_host, task.b, task.x});
    }
}

/// The settings of these two are the fastest that a search found for the generated problems.
std::string hypre_options(const SolutionTask& task) {
    const bool jumps = task.problem.spec.starts_with("diffusion:");
    std::string options = "-pc_type hypre";
    for (const char* option : {"coarsen_type HMIS", "interp_type ext+i", "P_max 4", "agg_nl 1", "no_CF",
                               "relax_type_down l1-Gauss-Seidel", "relax_type_up backward-l1-Gauss-Seidel",
                               jumps ? "strong_threshold 0.5" : "strong_threshold 0.25"}) {
        options += std::string(" -pc_hypre_boomeramg_") + option;
    }
    return options;
}

std::string gamg_options(const SolutionTask& task) {
    return std::string("-pc_type gamg -mg_levels_ksp_max_it 1 ") +
           (task.rigid_body_modes ? "-mg_levels_ksp_type chebyshev -pc_gamg_threshold 0"
                                  : "-mg_levels_ksp_type richardson -mg_levels_pc_type sor");
}

}  // namespace

void enter_workers(Race& race, const Settings& settings, const ProductTask<double>& task) {
    const WorkerTask product{"product", task.problem.on_host, task.x, task.y};
    // By default MKL's threads would spin for 200 ms, into the next implementation's turn.
    const Command launcher{"env", "MKL_NUM_THREADS=" + std::to_string(task.x.executor().threads()),
                           "KMP_BLOCKTIME=10"};
    enter_worker(race, settings, "mkl", "hornbeam-bench-mkl", launcher, product);
    enter_petsc(race, settings, product);
}

void enter_workers(Race& race, const Settings& settings, const SolveTask& task) {
    enter_petsc(race, settings, {task.method, task.problem.on_host, task.b, task.x});
}

void enter_workers(Race& race, const Settings& settings, const SolutionTask& task) {
    constexpr auto program = "hornbeam-bench-petsc";
    const int blocks = task.rigid_body_modes ? 3 : 1;
    WorkerTask solve{std::string(new_solver_mark) + task.method, task.problem.on_host, task.b, task.x};
    if (!task.by_multigrid) {
        // On several ranks, PETSc factors each one's own block.
        const std::string factors = task.method == "cg" ? "icc" : "ilu";
        return enter_worker(
            race, settings, "petsc-aij", program,
            petsc_launcher(
                settings, solve,
                (petsc_ranks(settings, solve) > 1 ? "-pc_type bjacobi -sub_pc_type " : "-pc_type ") +
                    factors),
            solve);
    }
    enter_worker(race, settings, "hypre", program, petsc_launcher(settings, solve, hypre_options(task)),
                 solve, blocks);
    solve.modes = task.rigid_body_modes;
    enter_worker(race, settings, "gamg", program, petsc_launcher(settings, solve, gamg_options(task)), solve,
                 blocks);
}

void enter_on_ranks(Race& race, const Settings& settings, const SolveTask& task,
                    const SolverOptions& options) {
    const WorkerTask steps{task.method, task.problem.on_host, task.b, task.x};
    enter_on_ranks(race, settings, "hornbeam:mpi", steps, options);
    if (task.method == "cg")
        enter_on_ranks(race, settings, "hornbeam:pipelined", steps, PipelinedCg{.preconditioner = Jacobi{}});
}

void enter_on_ranks(Race& race, const Settings& settings, const SolutionTask& task,
                    const SolverOptions& options) {
    enter_on_ranks(race, settings, "hornbeam:mpi",
                   {std::string(new_solver_mark) + task.method, task.problem.on_host, task.b, task.x,
                    task.rigid_body_modes},
                   options);
}

void enter_two_ranks(Race& race, const Settings& settings, const SolutionTask& task) {
    Settings two = settings;
    two.ranks = 2;
    const WorkerTask solve{std::string(new_solver_mark) + task.method, task.problem.on_host, task.b, task.x};
    enter_on_ranks(race, two, "hornbeam:mpi", solve, Cg{.preconditioner = Jacobi{}});
    enter_worker(race, two, "petsc-aij", "hornbeam-bench-petsc", petsc_launcher(two, solve), solve);
}

void enter_gradients_in_python(Race& race, const Settings& settings, const SolutionTask& task) {
    enter_python(race, settings, task, "gradient");
}

void enter_programs(Race& race, const Settings& settings, const SolutionTask& task) {
    enter_python(race, settings, task, "program");
}

}  // namespace hornbeam::bench
