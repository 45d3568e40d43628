// Solves a symmetric positive definite system by conjugate gradients.
//
//   simple-solver [EXECUTOR] [MATRIX.mtx]

#include <cstdlib>
#include <hornbeam/hornbeam.hpp>
#include <iostream>

namespace hb = hornbeam;

int main(int argc, char** argv) try {
    // The executor says where data lives and work runs. Nothing below depends on which it is.
    const hb::Executor exec = hb::make_executor(argc > 1 ? argv[1] : "auto");
    std::cout << exec.description() << '\n';

    const auto A = argc > 2 ? hb::read_csr<double>(exec, argv[2]) : hb::generate_problem(exec, "poisson:24");
    const hb::Dense<double> b(exec, {A.rows(), 1});
    const hb::Dense<double> x(exec, {A.rows(), 1});  // Zeros: the first guess.
    b.fill(1);

    const auto solver =
        hb::make_solver(A, hb::Cg{.stop = {.tolerance = 1e-8}, .preconditioner = hb::Jacobi{}});
    const hb::SolveResult result = solver.solve(b, x);
    std::cout << result << '\n';

    // The result says this already, but see for yourself: r = b - A x.
    const auto r = hb::clone(exec, b);
    A.apply(-1, x, 1, r);
    const double relative_residual = r.norm() / b.norm();
    std::cout << "|b - A x| / |b| = " << relative_residual << '\n';

    return result.converged() && relative_residual < 1.1e-8 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
