// A nonlinear PDE by Newton's method: the soap film div(grad u / sqrt(1 + |grad u|^2)) = 0 in a wire frame.
// Only the residual of one triangle is written down. The frame lies on Scherk's surface, so that is the exact
// solution.
//
//   minimal-surface [EXECUTOR]

#include <cstdio>
#include <cstdlib>
#include <hornbeam/ad.hpp>
#include <iostream>

namespace hb = hornbeam;

namespace {

constexpr int cells = 96;
constexpr int side = cells + 1;
constexpr double spacing = 2.4 / cells;

double scherk(int node) {
    const auto factor = [](int k) { return std::cos((k - cells / 2) * spacing); };
    return std::log(factor(node % side) / factor(node / side));
}

/// Its first corner has the right angle.
struct Triangle {
    template <class X>
    HORNBEAM_KERNEL void operator()(hb::Index /*element*/, const hb::Vector<X, 3>& u,
                                    hb::Vector<X, 3>& r) const {
        const X along = (u[1] - u[0]) / spacing;
        const X across = (u[2] - u[0]) / spacing;
        const X weight = spacing / 2 / sqrt(1 + along * along + across * across);
        r[1] = weight * along;
        r[2] = weight * across;
        r[0] = -r[1] - r[2];
    }
};

}  // namespace

int main(int argc, char** argv) try {
    const hb::Executor exec = hb::make_executor(argc > 1 ? argv[1] : "auto");
    std::cout << exec.description() << '\n';

    std::vector<int> corners;
    std::vector<int> frame;
    std::vector<double> height(side * side);
    for (int node = 0; node < side * side; ++node) {
        const int x = node % side;
        const int y = node / side;
        if (x < cells && y < cells)
            corners.insert(corners.end(),
                           {node, node + 1, node + side, node + side + 1, node + side, node + 1});
        if (x % cells == 0 || y % cells == 0) frame.push_back(node);
        // The guess is right on the frame, and bulges within it.
        height[node] = scherk(node) + 0.5 * std::sin(M_PI * x / cells) * std::sin(M_PI * y / cells);
    }

    const hb::Executor host = exec.master();
    const auto film = hb::ad::element_system<double, 3>(exec, side * side, hb::array_view(host, corners),
                                                        {.fixed = hb::array_view(host, frame)}, Triangle{});
    const hb::NewtonSolver<double> newton(
        exec, film.assembled(), {.tolerance = 1e-12, .linear = hb::Cg{.preconditioner = hb::Amg{}}});
    const hb::Dense<double> u(hb::Array<double>(exec, height));
    const hb::NewtonResult result = newton.solve(u);

    std::puts(" residual  length  linear iterations");
    for (const hb::NewtonStep& step : result.steps) {
        std::printf("%9.2e  %6.3f  %3d%s\n", step.residual_norm, step.length,
                    static_cast<int>(step.linear_iterations),
                    step.refreshed ? ", with a fresh preconditioner" : "");
    }
    height = u.to_vector();
    double error = 0;
    for (int node = 0; node < side * side; ++node)
        error = std::max(error, std::abs(height[node] - scherk(node)));
    std::cout << result << "\nthe largest error is " << error << '\n';
    return result.converged() && result.steps.size() <= 10 && error < 1e-3 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
