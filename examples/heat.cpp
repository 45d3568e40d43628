// A transient heat problem that never leaves the executor. Element matrices are computed and assembled there,
// combined into M + dt K for a step that grows, constrained, and solved. One number comes back to be printed.
//
//   heat [EXECUTOR]

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <hornbeam/hornbeam.hpp>
#include <iostream>
#include <numbers>
#include <vector>

namespace hb = hornbeam;

namespace {

constexpr int cells = 64;
constexpr int side = cells + 1;
constexpr int nodes = side * side;
constexpr int elements = cells * cells;
constexpr double pi = std::numbers::pi;

/// Bilinear squares, each with its corners in order around it.
std::vector<int> squares() {
    std::vector<int> corners;
    for (int e = 0; e < elements; ++e) {
        const int first = e / cells * side + e % cells;
        corners.insert(corners.end(), {first, first + 1, first + side + 1, first + side});
    }
    return corners;
}

/// Assembles coefficient[e] times a reference matrix, which is given by its first row. A real code would fill
/// `values` with a kernel of its own.
hb::Csr<double> assemble(const hb::Assembler& assembler, const std::vector<double>& first_row,
                         const hb::Dense<double>& coefficients) {
    const hb::Executor& exec = assembler.executor();
    std::vector<double> reference(16);
    for (int k = 0; k < 16; ++k) reference[k] = first_row[(k % 4 - k / 4 + 4) % 4];
    const hb::Array<double> values(exec, assembler.matrix_value_count());
    hb::Dense<double>(hb::Array<double>(exec, reference))
        .apply(coefficients, {values, {16, elements}, {1, 16}});

    const hb::Csr<double> matrix = assembler.make_matrix<double>();
    assembler.assemble(values, matrix);
    return matrix;
}

}  // namespace

int main(int argc, char** argv) try {
    const hb::Executor exec = hb::make_executor(argc > 1 ? argv[1] : "auto");
    std::cout << exec.description() << '\n';

    const hb::Assembler assembler = hb::element_assembler(exec, nodes, hb::Array<int>(exec, squares()), 4);
    const hb::Dense<double> coefficients(exec, {1, elements});
    coefficients.fill(1.0 / 6);
    const hb::Csr<double> K = assemble(assembler, {4, -1, -2, -1}, coefficients);
    coefficients.fill(1.0 / 36 / elements);
    const hb::Csr<double> M = assemble(assembler, {4, 2, 1, 2}, coefficients);
    const hb::Csr<double> A = assembler.make_matrix<double>();

    // The plate starts at sin(pi x). Its left and right edges are held at t, and a source of 1 keeps pace
    // with them, so its temperature is t + exp(-pi^2 t) sin(pi x).
    std::vector<int> edges;
    std::vector<double> wave;
    for (int node = 0; node < nodes; ++node) {
        if (node % side % cells == 0) edges.push_back(node);
        wave.push_back(std::sin(pi * (node % side) / cells));
    }
    const hb::Dirichlet<double> conditions(A, hb::Array<int>(exec, edges));
    const hb::Dense<double> edge_values(exec, {edges.size(), 1});
    const hb::Dense<double> u(hb::Array<double>(exec, wave));
    const hb::Dense<double> b(exec, u.size());
    const hb::Dense<double> element_loads(exec, {assembler.vector_value_count(), 1});

    double dt = 1e-4;
    const auto form_matrix = [&] {
        hb::combine(A, {{1.0, M}, {dt, K}});
        conditions.eliminate();
    };
    form_matrix();
    const auto solver = hb::make_solver(A, hb::Cg{.preconditioner = hb::Amg{}});

    std::puts("  time   centre    exact  iterations  bytes moved");
    double time = 0;
    for (int step = 1; step <= 40; ++step) {
        time += dt;
        element_loads.fill(dt / 4 / elements);
        assembler.assemble(element_loads, b);
        M.apply(1, u, 1, b);
        edge_values.fill(time);
        conditions.apply(edge_values, b);  // New boundary values touch only b.

        const hb::SolveResult result = solver.solve(b, u);
        if (!result.converged()) throw std::runtime_error(result.message);
        if (result.transferred_bytes != 0) throw std::runtime_error("data has left the executor");
        if (step % 10 != 0) continue;

        const double centre = u.block(nodes / 2, 0, {1, 1}).to_vector()[0];
        const double exact = time + std::exp(-pi * pi * time);
        std::printf("%6.4f  %7.5f  %7.5f  %10d  %11d\n", time, centre, exact,
                    static_cast<int>(result.iterations), static_cast<int>(result.transferred_bytes));
        if (!(std::abs(centre - exact) < 1e-3)) throw std::runtime_error("the temperature is wrong");
        dt *= 2;
        form_matrix();
        solver.refresh();
    }
    return EXIT_SUCCESS;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
