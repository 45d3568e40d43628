// The gradient of a multivariate Gaussian's density, taken inside a kernel in both modes, beside the CPU's
// and the formula's.
//
//   gaussian [EXECUTOR]

#include <cstdlib>
#include <hornbeam/ad.hpp>
#include <iostream>

namespace hb = hornbeam;

namespace {

constexpr int dimensions = 3;
using Point = hb::Vector<double, dimensions>;

struct Gaussian {
    Point mean;
    hb::Vector<Point, dimensions> precision;  ///< The inverse of the covariance.
    double peak;

    /// Written once, for any number type.
    template <class X>
    HORNBEAM_KERNEL X operator()(const hb::Vector<X, dimensions>& x) const {
        X exponent = 0;
        for (int i = 0; i < dimensions; ++i) {
            for (int j = 0; j < dimensions; ++j)
                exponent += precision[i][j] * (x[i] - mean[i]) * (x[j] - mean[j]);
        }
        return peak * exp(-exponent / 2);
    }
};

/// For each point, its gradient in forward mode and then in reverse mode.
std::vector<Point> gradients_on(const hb::Executor& exec, const Gaussian& density,
                                const std::vector<Point>& points) {
    const hb::Array<Point> gradients(exec, 2 * std::ssize(points));
    const auto body = [=] HORNBEAM_KERNEL(hb::Task i, hb::Span<const Point> x, hb::Span<Point> found) {
        found[2 * i] = hb::ad::forward_gradient(density, x[i]).gradient;
        found[2 * i + 1] = hb::ad::reverse_gradient<64>(i, density, x[i]).gradient;
    };
    hb::for_each(exec, std::ssize(points), body, hb::Array<Point>(exec, points), hb::writable(gradients));
    return gradients.to_vector();
}

}  // namespace

int main(int argc, char** argv) try {
    const hb::Executor exec = hb::make_executor(argc > 1 ? argv[1] : "auto");
    std::cout << exec.description() << '\n';

    // The precision's determinant is 4.
    const Gaussian density{
        {0.5, -0.2, 0.1}, {{{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}}}, 2 / std::pow(2 * M_PI, 1.5)};
    std::vector<Point> points;
    for (int k = 0; k < 10'000; ++k) points.push_back({std::sin(k), std::cos(2 * k), std::sin(3 * k)});
    const std::vector<Point> found = gradients_on(exec, density, points);
    const std::vector<Point> on_cpu = gradients_on(hb::make_executor("reference"), density, points);

    double from_cpu = 0;
    double from_formula = 0;
    for (std::size_t k = 0; k < found.size(); ++k) {
        const Point& x = points[k / 2];
        for (int i = 0; i < dimensions; ++i) {
            double formula = 0;
            for (int j = 0; j < dimensions; ++j)
                formula -= density(x) * density.precision[i][j] * (x[j] - density.mean[j]);
            from_cpu += std::abs(found[k][i] - on_cpu[k][i]) / static_cast<double>(found.size());
            from_formula += std::abs(found[k][i] - formula) / static_cast<double>(found.size());
        }
    }
    std::cout << "the first gradient: " << found[0][0] << ' ' << found[0][1] << ' ' << found[0][2] << '\n'
              << "mean distance from the CPU's: " << from_cpu << ", and from the formula: " << from_formula
              << '\n';
    return from_cpu < 1e-16 && from_formula < 1e-16 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
