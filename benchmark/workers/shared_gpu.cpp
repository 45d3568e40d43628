// Times a set-up, a solve and a step with new values, for a matrix and vectors in host memory. Compare one
// process with several ranks on the same GPU:
//
//   mpiexec -n RANKS hornbeam-bench-shared-gpu [PROBLEM] [EXECUTOR]

#include <hornbeam/hornbeam.hpp>
#include <hornbeam/mpi.hpp>
#include <iostream>

namespace hb = hornbeam;

namespace {

template <class Work>
double milliseconds_of(Work work) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    work();
    MPI_Barrier(MPI_COMM_WORLD);
    return 1e3 * (MPI_Wtime() - start);
}

void measure(const hb::Executor& exec, const hb::LinOp<double>& matrix, const hb::Array<double>& values,
             bool prints) {
    const hb::Dense<double> b(exec.master(), {matrix.rows(), 1});
    const hb::Dense<double> x(exec.master(), b.size());
    b.fill(1);
    for (int round = 0; round < 4; ++round) {
        hb::Solver<double> solver;
        hb::SolveResult result;
        const auto solve = [&] {
            x.fill(0);
            return milliseconds_of([&] { result = solver.solve(b, x); });
        };
        const double set_up = milliseconds_of([&] { solver = hb::make_solver(exec, matrix); });
        const double first = solve();
        const double further = solve();
        hb::Dense<double>(values).scale(1.01);
        const double step = solve();
        if (!prints) continue;
        std::cout << "set-up " << set_up << " ms, first solve " << first << ", further " << further
                  << ", with new values " << step << "; " << result << '\n';
    }
}

}  // namespace

int main(int argc, char** argv) try {
    MPI_Init(&argc, &argv);
    const char* problem = argc > 1 ? argv[1] : "diffusion:200";
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (const char* name = argc > 2 ? argv[2] : "cuda"; ranks == 1) {
        const hb::Executor exec = hb::make_executor(name);
        const auto matrix = hb::generate_problem(exec.master(), problem);
        measure(exec, matrix, matrix.values(), true);
    } else {
        const hb::Executor exec = hb::make_executor(name, MPI_COMM_WORLD);
        const auto matrix = hb::mpi::generate_problem(exec.master(), MPI_COMM_WORLD, problem);
        measure(exec, matrix, matrix.local().values(), rank == 0);
    }
    return MPI_Finalize();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return MPI_Abort(MPI_COMM_WORLD, 1);
}
