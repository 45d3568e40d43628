// Robertson's stiff reactions in every cell of a grid, each cell at a temperature of its own. A step of the
// Rosenbrock method ROS2 factors one small matrix for each cell, and solves with it twice.
//
//   chemistry [EXECUTOR] [CELLS]

#include <cstdlib>
#include <hornbeam/hornbeam.hpp>
#include <hornbeam/launch.hpp>
#include <iostream>

namespace hb = hornbeam;

namespace {

constexpr double gamma_of_ros2 = 1.7071067811865475;
constexpr double fast = 3e7;
constexpr double medium = 1e4;

/// The rate of the first reaction. Cell 0 has Robertson's, and the others are warmer.
HORNBEAM_KERNEL double slow(hb::Index cell) { return 0.04 * (1 + static_cast<double>(cell % 100) / 25); }

struct Grid {
    hb::Executor exec;
    hb::Index cells;

    [[nodiscard]] hb::Dense<double> by_cells(const hb::Array<double>& array) const {
        const hb::Index width = array.size() / cells;
        return {array, {cells, width}, {width, 1}};
    }

    /// I − γ h J, without the entry in row 2 and column 0, which is always zero.
    void write_matrices(double h, const hb::Array<double>& y, const hb::Array<double>& matrices) const {
        const double g = gamma_of_ros2 * h;
        const auto of_cell = [g] HORNBEAM_KERNEL(hb::Index cell, hb::Span<const double> now,
                                                 hb::Span<double> values) {
            const double k = g * slow(cell);
            const double by_b = g * medium * now[3 * cell + 2];
            const double by_c = g * medium * now[3 * cell + 1];
            const double pairs = g * 2 * fast * now[3 * cell + 1];
            const hb::Vector<double, 8> entries{1 + k, -by_b, -by_c, -k, 1 + by_b + pairs, by_c, -pairs, 1};
            for (int j = 0; j < 8; ++j) values[8 * cell + j] = entries[j];
        };
        hb::for_each(exec, cells, of_cell, y, hb::writable(matrices));
    }

    void write_rates(const hb::Array<double>& y, const hb::Array<double>& rates) const {
        const auto of_cell = [] HORNBEAM_KERNEL(hb::Index cell, hb::Span<const double> now,
                                                hb::Span<double> f) {
            f[3 * cell] = medium * now[3 * cell + 1] * now[3 * cell + 2] - slow(cell) * now[3 * cell];
            f[3 * cell + 2] = fast * now[3 * cell + 1] * now[3 * cell + 1];
            f[3 * cell + 1] = -f[3 * cell] - f[3 * cell + 2];
        };
        hb::for_each(exec, cells, of_cell, y, hb::writable(rates));
    }
};

}  // namespace

int main(int argc, char** argv) try {
    const Grid grid{hb::make_executor(argc > 1 ? argv[1] : "auto"), argc > 2 ? std::stol(argv[2]) : 2000};
    const auto& [exec, cells] = grid;
    const std::vector<int> row_ptrs{0, 3, 6, 8};
    const std::vector<int> col_idxs{0, 1, 2, 0, 1, 2, 1, 2};
    const auto solver = hb::make_batch_solver<double>(exec, hb::array_view(exec.master(), row_ptrs),
                                                      hb::array_view(exec.master(), col_idxs));

    const hb::Array<double> matrices(exec, 8 * cells);
    const hb::Array<double> y(exec, 3 * cells);
    const hb::Array<double> rates(exec, 3 * cells);
    const hb::Array<double> slopes(exec, 3 * cells);
    const auto Y = grid.by_cells(y);
    const auto F = grid.by_cells(rates);
    const auto K = grid.by_cells(slopes);
    Y.column(0).fill(1);

    constexpr double end = 40;
    hb::Index failures = 0;
    for (double t = 0; t < end;) {
        const double h = std::min(1e-5 + 0.05 * t, end - t);
        grid.write_matrices(h, y, matrices);
        solver.factor(grid.by_cells(matrices));
        grid.write_rates(y, rates);
        failures += solver.solve(F, K).failures;
        Y.add(h, K);
        grid.write_rates(y, rates);
        F.add(-2, K);
        Y.add(h / 2, K);
        failures += solver.solve(F, K).failures;
        Y.add(h / 2, K);
        t += h;
    }

    const double first = y.to_vector()[0];
    std::cout << "at t = 40, cell 0 has " << first << " of the first species; the known value is 0.715827\n";
    return failures == 0 && std::abs(first - 0.715827) < 2e-4 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
