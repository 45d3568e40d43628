#include "test/mpi/spread.hpp"
#include "test/support/spectra.hpp"

namespace hornbeam::test {
namespace {

TEST_EACH(DistributedEigenpairs, LobpcgFindsTheModesOfAGrid, dealing, dealings()) {
    const Matrix grid = square_grid(16);
    const Spread spread(dealing, grid.rows());
    const AnyOperator k = spread.matrix(exec(), real_double, grid);
    const AnyOperator m =
        spread.matrix(exec(), real_double, edited(grid, [](Index row, Index column, Scalar /*value*/) {
                          return Scalar(row == column ? 4 : 0);
                      }));
    const Dense<double> vectors(exec(), {std::ssize(spread.rows), 6});
    const EigenResult result =
        make_eigensolver<double>(exec(), k.as<LinOp<double>>(), m.as<LinOp<double>>()).solve(vectors);
    expect_grid_spectrum(result, 16, 0.25);
    const Block first = spread.whole(read(vectors)).column(0);
    EXPECT_TRUE(near(grid * first, Scalar(4 * result.eigenvalues[0].value) * first, 1e-6));
}

}  // namespace
}  // namespace hornbeam::test
