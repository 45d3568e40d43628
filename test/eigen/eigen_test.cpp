#include <cstdlib>
#include <filesystem>

#include "test/eigen/matrices.hpp"

namespace hornbeam::test {
namespace {

struct Doubling;

}  // namespace
}  // namespace hornbeam::test

template <>
struct Eigen::internal::traits<hornbeam::test::Doubling> : traits<hornbeam::test::ByColumns> {};

namespace hornbeam::test {
namespace {

/// Twice the identity, as Eigen's manual has users write a matrix-free type.
struct Doubling : Eigen::EigenBase<Doubling> {
    using Scalar = double;
    using RealScalar = double;
    using StorageIndex = int;
    enum { ColsAtCompileTime = Eigen::Dynamic, MaxColsAtCompileTime = Eigen::Dynamic, IsRowMajor = 0 };

    [[nodiscard]] static Eigen::Index rows() { return 5; }
    [[nodiscard]] static Eigen::Index cols() { return 5; }
    template <class Vector>
    Eigen::VectorXd operator*(const Eigen::MatrixBase<Vector>& x) const {
        return 2 * x;
    }
    [[nodiscard]] const Doubling& adjoint() const { return *this; }
};

/// Written for any of Eigen's iterative solvers.
template <class Derived, class Sparse>
void expect_to_serve(Eigen::IterativeSolverBase<Derived>& solver, Sparse& stored, const Matrix& whole) {
    using Vector = Eigen::Matrix<typename Sparse::Scalar, Eigen::Dynamic, 1>;
    const Block expected = random_block({whole.rows(), 1}, is_complex<typename Sparse::Scalar>);
    const auto loads = narrow<typename Sparse::Scalar>((whole * expected).entries);
    const Eigen::Map<const Vector> b(loads.data(), whole.rows());
    const auto expect_solution = [&](double scale) {
        const Vector x = solver.solve(b);
        Block found(expected.size);
        std::copy(x.begin(), x.end(), found.entries.begin());
        EXPECT_EQ(solver.info(), Eigen::Success);
        EXPECT_LE(solver.error(), 1e-11);
        EXPECT_TRUE(near(found, scale * expected, 1e-8));
    };
    solver.setTolerance(1e-11).analyzePattern(stored).factorize(stored);
    expect_solution(1);
    stored *= 2;
    expect_solution(0.5);
    Sparse other = stored;
    other *= 2;
    solver.factorize(other);
    expect_solution(0.25);
}

TEST(Eigen, StandsForAnIterativeSolver) {
    const Matrix general = grid(300, false, Symmetry::general);
    const Matrix hermitian = grid(300, true);
    for (const bool compressed : {false, true}) {
        auto by_rows = to_eigen<ByRows>(general);
        auto by_columns = to_eigen<ByColumns>(general);
        using Complex = Eigen::SparseMatrix<Scalar>;
        auto lower = to_eigen<Complex>(hermitian);
        if (compressed) {
            by_rows.makeCompressed();
            by_columns.makeCompressed();
            lower.prune([](Index row, Index column, Scalar /*value*/) { return row >= column; });
        } else {
            lower.coeffRef(0, 1) = nan;
        }
        eigen::Solver<ByRows> automatic(exec());
        expect_to_serve(automatic, by_rows, general);
        eigen::Solver<ByColumns> named(exec(), Gmres{.preconditioner = Ilu{}});
        expect_to_serve(named, by_columns, general);
        eigen::Solver<Complex, Eigen::Lower> half(exec(), Cg{});
        expect_to_serve(half, lower, hermitian);
    }
}

TEST(Eigen, TakesGuessesBlocksAndExpressions) {
    const auto t = to_eigen<ByColumns>(small::t());
    eigen::Solver<ByColumns> solver(exec(), Cg{});
    solver.compute(t);
    const Eigen::VectorXd b = Eigen::Vector3d(2, 4, 10);
    const Eigen::VectorXd x = Eigen::Vector3d(1, 2, 3);
    Eigen::VectorXd found = solver.solveWithGuess(b, x);
    EXPECT_EQ(solver.iterations(), 0);

    Eigen::Matrix<double, 4, 3, Eigen::RowMajor> frame = decltype(frame)::Zero();
    frame.bottomRightCorner(3, 2) = solver.solve(b.replicate(1, 2));
    EXPECT_NEAR(frame(3, 2), 3, 1e-7);
    EXPECT_NEAR(frame.sum(), 12, 1e-7);
    const ByColumns identity = solver.solve(t);
    EXPECT_NEAR(identity.sum(), 3, 1e-7);

    found = solver.setMaxIterations(1).solve(b);
    EXPECT_EQ(solver.info(), Eigen::NoConvergence);
    EXPECT_EQ(solver.result().status, Status::max_iterations);
    EXPECT_NEAR(solver.error(), 0.2841, 1e-4);

    const Doubling doubling;
    eigen::Solver<Doubling> matrix_free(exec());
    const Eigen::VectorXd ones = Eigen::VectorXd::Ones(5);
    found = matrix_free.compute(doubling).solve(ones);
    EXPECT_NEAR(found.sum(), 2.5, 1e-7);
    eigen::ConjugateGradient<Doubling, Eigen::Lower | Eigen::Upper, Eigen::IdentityPreconditioner> cg(exec());
    found = cg.compute(doubling).solve(ones);
    EXPECT_NEAR(found.sum(), 2.5, 1e-7);
    eigen::LeastSquaresConjugateGradient<Doubling, Eigen::IdentityPreconditioner> fit(exec());
    found = fit.compute(doubling).solve(ones);
    EXPECT_NEAR(found.sum(), 2.5, 1e-7);
}

TEST(Eigen, ReportsFailures) {
    auto matrix = to_eigen<ByColumns>(from_rows({{0, 1}, {1, 2}}));
    const Eigen::VectorXd b = Eigen::VectorXd::Ones(2);
    Eigen::VectorXd x;
    eigen::Solver<ByColumns> solver(exec(), Gmres{.preconditioner = Jacobi{}});
    EXPECT_EQ(solver.compute(matrix).info(), Eigen::NumericalIssue);
    EXPECT_ERROR(SetupFailed, x = solver.solve(b), "row 0");
    matrix.coeffRef(0, 0) = 1;
    EXPECT_EQ(solver.compute(matrix).info(), Eigen::Success);
    EXPECT_ERROR(InvalidInput, solver.compute(ByColumns(2, 3)), "2 x 3");
}

TEST(Eigen, SolvesARealMatrix) {
    const char* data = std::getenv("HORNBEAM_TEST_DATA");
    if (data == nullptr) GTEST_SKIP() << "HORNBEAM_TEST_DATA is not set";
    const auto file = std::filesystem::path(data) / "matrices" / "west0479.mtx.gz";
    auto matrix = to_eigen<ByColumns>(AnyCsr(read_csr<double>(host(), file)).read());
    matrix.makeCompressed();
    const Eigen::VectorXd b = matrix * Eigen::VectorXd::Ones(matrix.cols());
    const Eigen::VectorXd x = eigen::Solver<ByColumns>(exec()).compute(matrix).solve(b);
    EXPECT_LE((b - matrix * x).norm(), 1.01e-8 * b.norm());
}

TEST(Eigen, AnEntryThatMovesToAnotherColumnIsNoticed) {
    for (const auto& [from, to] : {std::pair{0, 1}, std::pair{1, 0}}) {
        auto matrix = to_eigen<ByColumns>(from_rows({{2, 0, 1}, {0, 0, 3}, {0, 4, 5}}));
        // The row indices, read column by column, stay the same.
        matrix.insert(1, from) = 7;
        eigen::Solver<ByColumns> solver(exec());
        solver.compute(matrix);
        ByColumns moved = to_eigen<ByColumns>(from_rows({{2, 0, 1}, {0, 0, 3}, {0, 4, 5}}));
        moved.insert(1, to) = 7;
        matrix.swap(moved);
        const Eigen::VectorXd b = matrix * Eigen::Vector3d(1, 2, 3);
        const Eigen::VectorXd x = solver.factorize(matrix).solve(b);
        EXPECT_EQ(solver.info(), Eigen::Success);
        EXPECT_LT((x - Eigen::Vector3d(1, 2, 3)).norm(), 1e-6);
    }
}

TEST(Eigen, AMatrixOfAnotherSizeIsNoticed) {
    auto matrix = to_eigen<ByColumns>(from_rows({{2}}));
    eigen::Solver<ByColumns> solver(exec());
    solver.compute(matrix);
    matrix = to_eigen<ByColumns>(small::t());
    const Eigen::VectorXd x = solver.factorize(matrix).solve(Eigen::Vector3d(2, 4, 10));
    EXPECT_LT((x - Eigen::Vector3d(1, 2, 3)).norm(), 1e-6);
}

TEST(Eigen, ANewPatternInTheOldArraysIsNoticed) {
    auto matrix = to_eigen<ByColumns>(from_rows({{2, 1}, {0, 3}}));
    matrix.makeCompressed();
    eigen::Solver<ByColumns> solver(exec());
    solver.compute(matrix);
    const ByColumns other = matrix.transpose();
    matrix = other;
    const Eigen::VectorXd x = solver.factorize(matrix).solve(Eigen::Vector2d(2, 7));
    EXPECT_LT((x - Eigen::Vector2d(1, 2)).norm(), 1e-7);
}

}  // namespace
}  // namespace hornbeam::test
