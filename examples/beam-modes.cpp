// The first bending modes of a cantilever, against Euler and Bernoulli's formula.
//
//   beam-modes [EXECUTOR] [PICTURE.svg]

#include <array>
#include <cstdlib>
#include <fstream>
#include <hornbeam/hornbeam.hpp>
#include <iostream>

namespace hb = hornbeam;

namespace {

constexpr int elements = 60;
constexpr int modes = 4;
using ElementMatrix = std::array<double, 16>;

/// Each node has a deflection, and a slope times the element's length. Node -1 is the clamped one.
hb::Csr<double> assemble(const hb::Executor& exec, const ElementMatrix& element, double factor) {
    std::vector<int> connectivity;
    std::vector<double> values;
    for (int k = 0; k < elements; ++k) {
        connectivity.insert(connectivity.end(), {k - 1, k});
        for (const double value : element) values.push_back(factor * value);
    }
    const auto assembler = hb::element_assembler(exec, elements, hb::array_view(exec.master(), connectivity),
                                                 2, {.block_size = 2});
    const auto matrix = assembler.make_matrix<double>();
    assembler.assemble(hb::array_view(exec.master(), values), matrix);
    return matrix;
}

void draw(const char* path, const std::vector<double>& shapes, const hb::EigenResult& result) {
    std::ofstream svg(path);
    svg << R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 360" font-family="sans-serif">)"
        << R"(<path d="M0 0H640V360H0" fill="white"/>)" << '\n';
    for (int mode = 0; mode < modes; ++mode) {
        const int level = 45 + 90 * mode;
        const auto deflection = [&](int node) { return shapes[2 * (elements * mode + node)]; };
        svg << R"(<path fill="none" stroke="#999" d="M20 )" << level - 30 << R"(v60m0 -30h480"/>)"
            << R"(<polyline fill="none" stroke="#0072b2" stroke-width="3" points="20,)" << level;
        for (int node = 0; node < elements; ++node)
            svg << ' ' << 20 + 480 * (node + 1) / elements << ','
                << level - 35 * deflection(node) / deflection(elements - 1);
        svg << R"("/><text x="515" y=")" << level + 5 << R"(">ω = )"
            << std::sqrt(result.eigenvalues[mode].value) << "</text>\n";
    }
    svg << "</svg>\n";
    if (!svg.flush()) throw std::runtime_error(std::string("cannot write ") + path);
}

}  // namespace

int main(int argc, char** argv) try {
    const hb::Executor exec = hb::make_executor(argc > 1 ? argv[1] : "auto");
    const double h = 1.0 / elements;
    const auto K =
        assemble(exec, {12, 6, -12, 6, 6, 4, -6, 2, -12, -6, 12, -6, 6, 2, -6, 4}, 1 / (h * h * h));
    const auto M =
        assemble(exec, {156, 22, 54, -13, 22, 4, 13, -3, 54, 13, 156, -22, -13, -3, -22, 4}, h / 420);

    const hb::Dense<double> shapes(exec, {K.rows(), modes});
    const hb::EigenResult result = hb::make_eigensolver(exec, K, M, {.count = modes}).solve(shapes);
    std::cout << result << '\n';
    if (argc > 2) draw(argv[2], shapes.to_vector(), result);

    // A beam of unit length, mass and stiffness has ω = β², where cos β cosh β = −1.
    bool agrees = result.converged();
    for (int mode = 0; mode < modes; ++mode) {
        const double beta = std::array{1.87510407, 4.69409113, 7.85475744, 10.99554073}.at(mode);
        const double omega = std::sqrt(result.eigenvalues[mode].value);
        std::cout << "ω = " << omega << ", and by the formula " << beta * beta << '\n';
        agrees = agrees && std::abs(omega / (beta * beta) - 1) < 1e-5;
    }
    return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
