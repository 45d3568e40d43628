#pragma once

// What Hornbeam is measured against. Each `enter_` function enters its peers in a race, under every setting
// that could be their fastest.

#include <memory>

#include "benchmark/outcomes.hpp"
#include "benchmark/problem.hpp"
#include "benchmark/race.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::bench {

/// y ← Ax, with both vectors on the executor. All implementations write to the same y.
template <Value V>
struct ProductTask {
    Problem<V> problem;
    Dense<V> x;
    Dense<V> y;
};

/// Jacobi-preconditioned iterations on Ax = b from zero, with the vectors on the executor. All
/// implementations write to the same x.
struct SolveTask {
    Problem<double> problem;
    std::string method;
    Dense<double> inverse_diagonal;
    Dense<double> b;
    Dense<double> x;
    bool reorthogonalise = false;  ///< Makes the textbook GMRES accurate, and not a peer to be timed.
};

/// A new solver, and its solve of Ax = b from zero, with the vectors on the
/// executor. All implementations write to the same x.
struct SolutionTask {
    Problem<double> problem;
    std::string method;
    Dense<double> b;
    Dense<double> x;
    std::optional<Dense<double>> rigid_body_modes{};
    bool by_multigrid = true;  ///< Or else by incomplete factors without fill.
};

/// The numbers of threads that a CPU peer tries: the executor's, and on a small matrix also one.
template <Value V>
std::vector<int> thread_counts(const Csr<V>& matrix) {
    const int all = matrix.executor().threads();
    if (all > 1 && matrix.nonzeros() < 1'000'000) return {all, 1};
    return {all};
}

inline std::string describe_threads(int threads) {
    return threads == 1 ? "1 thread" : std::to_string(threads) + " threads";
}

/// `plain-csr`: OpenMP loops.
template <Value V>
void enter_plain_csr(Race& race, const ProductTask<V>& task);
void enter_plain_csr(Race& race, const SolveTask& task);

/// The textbook method in those loops, for a task on the host.
Runner plain_solver(const SolveTask& task, int threads);

/// `eigen`.
template <Value V>
void enter_eigen(Race& race, const ProductTask<V>& task);
void enter_eigen(Race& race, const SolveTask& task);

/// `mkl`, `petsc-aij` and `petsc-baij`, each in a program of its own, where that was built.
void enter_workers(Race& race, const Settings& settings, const ProductTask<double>& task);
void enter_workers(Race& race, const Settings& settings, const SolveTask& task);

/// `hypre` and `gamg`, or `petsc-aij`, through PETSc's program.
void enter_workers(Race& race, const Settings& settings, const SolutionTask& task);

/// `hornbeam:mpi` and `hornbeam:pipelined`, if the settings have ranks.
void enter_on_ranks(Race& race, const Settings& settings, const SolveTask& task,
                    const SolverOptions& options);
void enter_on_ranks(Race& race, const Settings& settings, const SolutionTask& task,
                    const SolverOptions& options);

/// `hornbeam:mpi` and `petsc-aij`, with Jacobi.
void enter_two_ranks(Race& race, const Settings& settings, const SolutionTask& task);
/// `hornbeam` and `scipy`: a solve and its gradient with respect to the matrix and b, in PyTorch and by hand.
void enter_gradients_in_python(Race& race, const Settings& settings, const SolutionTask& task);
/// `hornbeam` and `scipy`: a process that reads the system from files, and writes x to one.
void enter_programs(Race& race, const Settings& settings, const SolutionTask& task);

/// `cuda`, the peer of the opencl executor. Throws Skipped where there is none.
inline Executor cuda_peer() {
    try {
        return make_executor("cuda");
    } catch (const Error& error) {
        throw Skipped(error.what());
    }
}

/// For a runner on another executor: its result goes to the shared output, outside the timed part.
template <Value V>
Runner handing_back(Runner runner, const Dense<V>& own, const Dense<V>& shared) {
    return [runner = std::move(runner), own, shared](const Job& job) {
        const Timing timing = runner(job);
        if (job.checked) shared.copy_from(own);
        return timing;
    };
}

/// The functions from here on are defined only if this is true.
constexpr bool built_with_cuda = HORNBEAM_BENCH_CUDA;

/// Makes the executor's GPU the calling thread's current one, as the vendor's libraries need.
void select_device(const Executor& exec);

/// `cusparse-csr1`, `cusparse-csr2` and `cusparse-sell`.
template <Value V>
void enter_cusparse(Race& race, const ProductTask<V>& task);

/// `vendor-loop` and `vendor-axpy`.
void enter_vendor_loops(Race& race, const SolveTask& task);

/// The CUDA runtime's own copies.
Runner device_copy(const Dense<double>& from, const Dense<double>& to);
Runner pinned_upload(const Array<char>& to);

}  // namespace hornbeam::bench
