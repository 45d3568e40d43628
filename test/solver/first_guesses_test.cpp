// The calls that a newcomer tries first.

#include "test/support/pde.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

TEST(FirstGuesses, PlainVectorsAndASolverThatComesLater) {
    const Csr<double> a = csr(exec(), from_rows({{4, -1}, {-1, 3}}));
    const std::vector<double> b{2, 5};
    std::vector<double> x(2);
    EXPECT_TRUE(solve(a, b, x).converged());
    EXPECT_NEAR(x[1], 2, 1e-7);

    Solver<double> member;
    EXPECT_FALSE(member);
    EXPECT_ERROR(InvalidInput, static_cast<void>(member.solve(b, x)), "empty");
    member = make_solver(a);
    x = {0, 0};
    EXPECT_TRUE(member.solve(b, x).converged());
    EXPECT_NEAR(x[0], 1, 1e-7);
}

TEST(FirstGuesses, AutoChoosesAMethodForAGivenPreconditioner) {
    for (const auto& [matrix, is_symmetric] :
         {std::pair{laplacian({20, 20, 1}), true}, {circulation(20, 5), false}}) {
        const AnyCsr a(exec(), real_double, matrix);
        const AnySolver solver(exec(), a, Auto{.preconditioner = Amg{}});
        const Block x = random_block({matrix.rows(), 1}, false);
        EXPECT_TRUE(finds(solver.solve(matrix * x), real_double, x));
        const SolverOptions chosen = solver.as<Solver<double>>().decision().options;
        EXPECT_NE(chosen.preconditioner().get_if<Amg>(), nullptr);
        EXPECT_EQ(chosen.get_if<Cg>() != nullptr, is_symmetric);
    }
}

TEST(FirstGuesses, AnLduViewFollowsItsThreeArrays) {
    const std::vector<int> owners{0, 0, 1};
    const std::vector<int> neighbours{1, 2, 2};
    const std::vector<double> diagonal{4, 5, 6};
    std::vector<double> lower{-1, -2, -3};
    const std::vector<double> upper{1, 2, 3};
    const auto view = ldu_view(host(), owners, neighbours, diagonal, lower, upper);
    const AnySolver solver(exec(), view, Auto{});
    const Block x = random_block({3, 1}, false);
    EXPECT_TRUE(finds(solver.solve(from_rows({{4, 1, 2}, {-1, 5, 3}, {-2, -3, 6}}) * x), real_double, x));
    std::ranges::fill(lower, 1);
    EXPECT_TRUE(finds(solver.solve(from_rows({{4, 1, 2}, {1, 5, 3}, {1, 1, 6}}) * x), real_double, x));
    const std::vector<int> too_far{1, 2, 3};
    EXPECT_ERROR(InvalidInput, ldu_view(host(), owners, too_far, diagonal, lower, upper), "3");
}

}  // namespace
}  // namespace hornbeam::test
