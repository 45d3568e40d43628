#pragma once

#include <algorithm>
#include <numbers>

#include "test/support/pde.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {

/// The five-point Laplacian, with 4 on the whole diagonal.
inline Matrix square_grid(Index side) {
    return edited(laplacian({side, side, 1}),
                  [](Index row, Index column, Scalar /*value*/) { return Scalar(row == column ? 4 : -1); });
}

/// The result has the lowest eigenvalues of `factor` times that, which a formula gives.
inline void expect_grid_spectrum(const EigenResult& result, Index side, double factor) {
    const auto of_path = [&](Index k) {
        return 2 -
               2 * std::cos(std::numbers::pi * static_cast<double>(k + 1) / static_cast<double>(side + 1));
    };
    std::vector<double> spectrum(side * side);
    for (Index k = 0; k < side * side; ++k) spectrum[k] = factor * (of_path(k / side) + of_path(k % side));
    std::ranges::sort(spectrum);
    EXPECT_TRUE(result.converged()) << result;
    EXPECT_FALSE(result.eigenvalues.empty());
    for (std::size_t k = 0; k < result.eigenvalues.size(); ++k)
        EXPECT_NEAR(result.eigenvalues[k].value, spectrum[k], 1e-9);
}

}  // namespace hornbeam::test
