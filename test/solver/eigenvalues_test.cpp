// The Python tests compare with SciPy in every type. These run under the sanitizers too.

#include "test/support/spectra.hpp"

namespace hornbeam::test {
namespace {

TEST(Eigenpairs, BothMethodsFindTheModesOfAGrid) {
    const Csr<double> k = csr(exec(), square_grid(20));
    for (const EigenMethod method : {EigenMethod::lobpcg, EigenMethod::lanczos}) {
        const Dense<double> vectors(host(), {400, 10});
        expect_grid_spectrum(make_eigensolver(exec(), k, {}, {.count = 10, .method = method}).solve(vectors),
                             20, 1);
    }
}

TEST(Eigenpairs, ASecondSolveFollowsNewValues) {
    const Csr<double> k = csr(exec(), square_grid(12));
    const Eigensolver<double> solver = make_eigensolver(exec(), k);
    const Dense<double> vectors(exec(), {144, 6});
    expect_grid_spectrum(solver.solve(vectors), 12, 1);
    Dense<double>(k.values()).scale(3);
    expect_grid_spectrum(solver.solve(vectors), 12, 3);
    EXPECT_ERROR(InvalidInput, static_cast<void>(solver.solve(Dense<double>(exec(), {144, 5}))), "144 x 6");
}

}  // namespace
}  // namespace hornbeam::test
