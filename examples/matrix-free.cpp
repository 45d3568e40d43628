// Solves -u_xx - u_yy + c u = f on the unit square, with u = 0 on its edge, and never stores the matrix: a
// function applies the five-point stencil.
//
//   matrix-free [EXECUTOR]

#include <cstdlib>
#include <hornbeam/hornbeam.hpp>
#include <iostream>
#include <vector>

namespace hb = hornbeam;

namespace {

constexpr int side = 48;  // Inner points along each side.
constexpr int n = side * side;
constexpr double h = 1.0 / (side + 1);

/// out = A u
void apply_stencil(const std::vector<double>& diagonal, const double* u, double* out) {
    for (int k = 0; k < n; ++k) {
        const double west = k % side > 0 ? u[k - 1] : 0;
        const double east = k % side < side - 1 ? u[k + 1] : 0;
        const double south = k >= side ? u[k - side] : 0;
        const double north = k < n - side ? u[k + side] : 0;
        out[k] = diagonal[k] * u[k] - (west + east + south + north) / (h * h);
    }
}

}  // namespace

int main(int argc, char** argv) try {
    const hb::Executor exec = hb::make_executor(argc > 1 ? argv[1] : "auto");
    const hb::Executor host = exec.master();
    std::cout << exec.description() << '\n';

    // f is chosen so that u = x (1 - x) y (1 - y), for which the stencil is exact.
    std::vector<double> exact;
    std::vector<double> f;
    std::vector<double> diagonal;
    for (int j = 1; j <= side; ++j) {
        for (int i = 1; i <= side; ++i) {
            const double x = i * h;
            const double y = j * h;
            const double c = 1e5 * x * x * y * y;
            exact.push_back(x * (1 - x) * y * (1 - y));
            f.push_back(2 * x * (1 - x) + 2 * y * (1 - y) + c * exact.back());
            diagonal.push_back(4 / (h * h) + c);
        }
    }

    // The stencil is a plain loop, so the operator is made on `host` and always gets vectors in host memory.
    // With a GPU solver they cross the bus for each product. A stencil written as a CUDA kernel would be made
    // on `exec`, and launch on exec.stream().
    const auto A = hb::make_operator<double>(
        host, {n, n},
        [&](const hb::Dense<double>& u, hb::Dense<double>& out) {
            apply_stencil(diagonal, u.data(), out.mutable_data());
        },
        {.diagonal = hb::dense_view(host, diagonal)});  // All that Jacobi needs to know.

    const auto solver =
        hb::make_solver(exec, A, hb::Cg{.stop = {.tolerance = 1e-11}, .preconditioner = hb::Jacobi{}});
    const hb::Dense<double> u(host, {n, 1});
    const hb::SolveResult result = solver.solve(hb::dense_view(host, f), u);
    std::cout << result << '\n';

    const auto expected = hb::dense_view(host, exact);
    u.add(-1, expected);
    const double error = u.norm() / expected.norm();
    std::cout << "relative error: " << error << '\n';
    return result.converged() && error < 1e-7 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
