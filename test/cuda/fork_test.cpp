#include "test/support/fork.hpp"

namespace hornbeam::test {
namespace {

TEST(CudaFork, AChildIsToldWhyAndTheParentGoesOn) {
    std::optional<Solver<double>> solver = make_solver(csr(exec(), small::t()), Cg{});
    const Dense<double> b = dense(exec(), {2, 4, 10});
    const Dense<double> x = dense(exec(), {0, 0, 0});
    EXPECT_TRUE(solver->solve(b, x).converged());
    expect_refusal_after_fork("cuda", [&] {
        EXPECT_ERROR(DeviceError, solver->solve(b, x), "forked");
        solver.reset();
    });
    x.fill(0);
    EXPECT_TRUE(solver->solve(b, x).converged());
}

}  // namespace
}  // namespace hornbeam::test
