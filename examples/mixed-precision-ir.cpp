// Reaches a double-precision answer with nearly all the work in single precision, and prints the time beside
// that of an all-double solve. Single precision moves half the bytes in a step, which pays where memory
// traffic sets the time. Refinement restarts the inner method, which costs CG many steps, but GMRES restarts
// anyway. The default problem is larger on a GPU.
//
//   mixed-precision-ir [EXECUTOR] [PROBLEM]

#include <cstdlib>
#include <hornbeam/hornbeam.hpp>
#include <iostream>

namespace hb = hornbeam;

namespace {

/// Solves a system whose solution is all ones. Returns whether it came closer than single precision could.
bool solve_and_report(const char* title, const hb::Csr<double>& A, const hb::SolverOptions& options) {
    const hb::Dense<double> ones(A.executor(), {A.rows(), 1});
    const hb::Dense<double> b(A.executor(), ones.size());
    const hb::Dense<double> x(A.executor(), ones.size());
    ones.fill(1);
    A.apply(ones, b);

    const auto solver = hb::make_solver(A, options);
    // A solver's first solve also allocates its vectors, so it is left out of the timing.
    static_cast<void>(solver.solve(b, x, {.max_iterations = 1}));
    x.fill(0);
    const hb::SolveResult result = solver.solve(b, x);

    x.add(-1, ones);
    const double error = x.norm() / ones.norm();
    std::cout << title << result.seconds << " s, " << result.status << " after " << result.iterations
              << " iterations, relative error " << error << '\n';
    return result.converged() && error < 1e-9;
}

}  // namespace

int main(int argc, char** argv) try {
    const hb::Executor exec = hb::make_executor(argc > 1 ? argv[1] : "auto");
    std::cout << exec.description() << '\n';
    std::cout.precision(3);
    const char* usual_problem = exec.is_host() ? "convection:32" : "convection:200";
    const auto A = hb::generate_problem(exec, argc > 2 ? argv[2] : usual_problem);

    const hb::Stop stop{.tolerance = 1e-12};
    const hb::Gmres all_double{.stop = stop, .preconditioner = hb::Jacobi{}};

    // Each outer iteration computes the residual in double precision. GMRES then finds a correction, to at
    // most four digits, in single precision.
    const hb::Gmres inner{.stop = {.tolerance = 1e-4, .max_iterations = 120}, .preconditioner = hb::Jacobi{}};
    const hb::Ir mixed{.stop = stop, .preconditioner = inner, .precision = hb::Precision::single};

    const bool double_is_right = solve_and_report("all double:      ", A, all_double);
    const bool mixed_is_right = solve_and_report("mixed precision: ", A, mixed);
    return double_is_right && mixed_is_right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
