// The Python tests compare with LAPACK in every type. These run under the sanitizers too.

#include "test/support/spectra.hpp"

namespace hornbeam::test {
namespace {

/// System k is the grid plus k times the identity, times 1 + k. For the default method the shift is lower, so
/// that some are indefinite.
void expect_batch_solved(Index side, Index count, const BatchOptions& options) {
    const Matrix grid = square_grid(side);
    const Csr<double> pattern = csr(host(), grid);
    const Block x = random_block({side * side, 1}, false);
    Block values({count, pattern.nonzeros()}, 0);
    Block b({count, side * side}, 0);
    Block expected = b;
    for (Index k = 0; k < count; ++k) {
        const Matrix system =
            Scalar(static_cast<double>(1 + k)) *
            shifted(grid, static_cast<double>(k) - (options.method == BatchMethod::automatic ? 1.1 : 0));
        const Block product = system * x;
        for (Index entry = 0; entry < pattern.nonzeros(); ++entry) values(k, entry) = system.values[entry];
        for (Index row = 0; row < side * side; ++row) {
            b(k, row) = product(row, 0);
            expected(k, row) = x(row, 0);
        }
    }
    const auto solver = make_batch_solver<double>(exec(), pattern.row_ptrs(), pattern.col_idxs(), options);
    for (const Arrangement arrangement : arrangements) {
        const AnyDense entries(exec(), real_double, values, arrangement);
        const AnyDense rhs(host(), real_double, b, arrangement);
        const AnyDense solution = poisoned(exec(), real_double, b.size, arrangement);
        EXPECT_TRUE(solver.solve(entries.as<double>(), rhs.as<double>(), solution.as<double>()).converged());
        EXPECT_TRUE(near(solution.read(), expected, 1e-4));
        solver.factor(entries.as<double>());
        solution.fill(0);
        EXPECT_TRUE(solver.solve(rhs.as<double>(), solution.as<double>()).converged());
        EXPECT_TRUE(near(solution.read(), expected, 1e-4));
    }
}

TEST(Batches, EachMethodInEachArrangement) {
    for (const BatchMethod method : {BatchMethod::automatic, BatchMethod::lu, BatchMethod::cg,
                                     BatchMethod::bicgstab, BatchMethod::gmres}) {
        expect_batch_solved(3, 37, {.method = method, .tolerance = 1e-10});
        expect_batch_solved(
            14, 3, {.method = method, .preconditioner = BatchPreconditioner::ilu, .tolerance = 1e-10});
    }
}

TEST(Batches, AZeroOnTheDiagonalTakesOtherPivots) {
    const Csr<double> pattern = csr(host(), from_rows({{1, 1}, {1, 1}}));
    const auto solver = make_batch_solver<double>(exec(), pattern.row_ptrs(), pattern.col_idxs());
    const std::vector<double> values{2, 1, 1, 3, 0, 1, 1, 0, 1, 1, 1, 1};
    const std::vector<double> b{3, 4, 5, 6, 1, 2};
    std::vector<double> x(6);
    const auto rows = [](auto& entries, Index columns) {
        return dense_view(host(), entries, {3, columns}, Order::row_major);
    };
    const BatchResult result = solver.solve(rows(values, 4), rows(b, 2), rows(x, 2));
    EXPECT_EQ(result.statuses, (std::vector{Status::converged, Status::converged, Status::breakdown}));
    EXPECT_EQ(x, (std::vector<double>{1, 1, 6, 5, 0, 0}));
    EXPECT_ERROR(InvalidInput, static_cast<void>(solver.solve(rows(b, 2), rows(x, 2))), "factor()");
}

}  // namespace
}  // namespace hornbeam::test
