// An MPI program that traps floating-point exceptions.

#include <hornbeam/hornbeam.hpp>
#include <hornbeam/mpi.hpp>

#include "test/programs/trapping.hpp"

namespace hornbeam::test {
namespace {

const char* executor_name = nullptr;

TEST(TrapsOnRanks, SpareSolvesAndSums) {
    with_traps([] {
        const Executor exec = make_executor(executor_name, MPI_COMM_WORLD);
        const mpi::Csr<double> matrix = mpi::generate_problem(exec, MPI_COMM_WORLD, "diffusion:12");
        const mpi::Dense<double> b(exec, matrix.row_partition());
        const mpi::Dense<double> x(exec, matrix.row_partition());
        const Stop stop{.criterion = [](const Iteration&) {
            expect_traps_and_no_flags();
            return false;
        }};
        for (const SolverOptions& options : std::vector<SolverOptions>{Auto{}, Cg{.preconditioner = Amg{}},
                                                                       Gmres{.preconditioner = Ilu{}}}) {
            const Solver<double> solver = make_solver(matrix, options);
            for (const double level : {0.0, 1.0, std::numeric_limits<double>::infinity()}) {
                b.fill(level);
                x.fill(0);
                EXPECT_EQ(solver.solve(b, x, stop).status,
                          level > 1 ? Status::non_finite : Status::converged);
            }
        }
        matrix.apply(b, x);
        EXPECT_TRUE(std::isnan(x.norm()));
        b.fill(1e308);
        EXPECT_TRUE(std::isinf(b.norm()) && std::isinf(b.column_norms().at(0)) && std::isinf(b.dot(b)));
    });
}

TEST(TrapsOnRanks, AreOnInTheCallersCollectiveWork) {
    with_traps([] {
        EXPECT_THROW(mpi::together(MPI_COMM_WORLD,
                                   [] {
                                       expect_traps_and_no_flags();
                                       throw InvalidInput("mine");
                                   }),
                     InvalidInput);
    });
}

}  // namespace
}  // namespace hornbeam::test

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    testing::InitGoogleTest(&argc, argv);
    hornbeam::test::executor_name = argv[1];
    const int status = RUN_ALL_TESTS();
    MPI_Finalize();
    return status;
}
