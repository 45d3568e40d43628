// Each solver with one of Eigen's names runs the same code as Eigen's own.

#include "test/eigen/matrices.hpp"
#include "test/support/pde.hpp"

namespace hornbeam::test {
namespace {

using ComplexColumns = Eigen::SparseMatrix<Scalar>;

template <class Sparse>
Sparse compressed(const Matrix& matrix) {
    auto sparse = to_eigen<Sparse>(matrix);
    sparse.makeCompressed();
    return sparse;
}

template <class Sparse>
auto loads_for(const Sparse& matrix) {
    using V = typename Sparse::Scalar;
    const auto entries = narrow<V>(random_block({matrix.rows(), 1}, is_complex<V>).entries);
    return Eigen::Matrix<V, Eigen::Dynamic, 1>::Map(entries.data(), matrix.rows()).eval();
}

/// From compute(), and from factorize() with new values.
template <class Ours, class Theirs, class Sparse>
void expect_same_solutions(Ours&& ours, Theirs&& theirs, Sparse matrix, double tolerance = 1e-12) {
    const auto b = loads_for(matrix);
    const auto compare = [&] {
        const decltype(b) expected = theirs.solve(b);
        const decltype(b) x = ours.solve(b);
        EXPECT_EQ(theirs.info(), Eigen::Success);
        EXPECT_EQ(ours.info(), Eigen::Success) << ours.result();
        EXPECT_LE((x - expected).norm(), tolerance * expected.norm());
    };
    ours.compute(matrix);
    theirs.compute(matrix);
    compare();
    matrix.coeffRef(1, 1) += 3;
    ours.factorize(matrix);
    theirs.factorize(matrix);
    compare();
}

TEST(EigenNamesakes, ConjugateGradientReadsTheTriangleThatEigenDoes) {
    const auto general = compressed<ByColumns>(grid(200, false, Symmetry::general));
    expect_same_solutions(eigen::ConjugateGradient<ByColumns>(exec()), Eigen::ConjugateGradient<ByColumns>(),
                          general);
    using Identity = Eigen::IdentityPreconditioner;
    expect_same_solutions(eigen::ConjugateGradient<ComplexColumns, Eigen::Upper, Identity>(exec()),
                          Eigen::ConjugateGradient<ComplexColumns, Eigen::Upper, Identity>(),
                          to_eigen<ComplexColumns>(grid(200, true)));
}

TEST(EigenNamesakes, TheDefaultToleranceIsAsFarAsRoundingAllows) {
    const auto matrix = compressed<ByColumns>(laplacian({30, 30}));
    eigen::ConjugateGradient<ByColumns> ours(exec());
    Eigen::ConjugateGradient<ByColumns> theirs;
    expect_same_solutions(ours, theirs, matrix);
    ours.compute(matrix);
    theirs.compute(matrix);
    EXPECT_EQ(ours.tolerance(), theirs.tolerance());
    EXPECT_EQ(ours.maxIterations(), theirs.maxIterations());

    const Eigen::VectorXd b = Eigen::VectorXd::Ones(matrix.rows());
    Eigen::VectorXd x = ours.solve(b);
    EXPECT_EQ(ours.info(), Eigen::Success);
    x = theirs.solve(b);
    EXPECT_LT(ours.iterations(), 2 * theirs.iterations());

    x = ours.setMaxIterations(5).solve(b);
    EXPECT_EQ(ours.info(), Eigen::NoConvergence);
    EXPECT_EQ(ours.iterations(), 5);
    x = ours.setMaxIterations(-1).setTolerance(ours.tolerance()).solve(b);
    EXPECT_EQ(ours.info(), Eigen::NoConvergence);
    x = ours.setTolerance(1e-4).solve(b);
    EXPECT_EQ(ours.info(), Eigen::Success);
    EXPECT_NEAR(ours.error(), (b - matrix * x).norm() / b.norm(), 1e-12);
    EXPECT_GT(ours.error(), 1e-7);

    using Single = Eigen::SparseMatrix<float>;
    expect_same_solutions(eigen::ConjugateGradient<Single>(exec()), Eigen::ConjugateGradient<Single>(),
                          compressed<Single>(laplacian({12, 12})), 1e-4);
}

TEST(EigenNamesakes, BiCGSTABTakesEigensPreconditioners) {
    auto general = compressed<ByColumns>(grid(200, false, Symmetry::general));
    expect_same_solutions(eigen::BiCGSTAB<ByColumns>(exec()), Eigen::BiCGSTAB<ByColumns>(), general);

    using Incomplete = Eigen::IncompleteLUT<double>;
    eigen::BiCGSTAB<ByColumns, Incomplete> ours(exec());
    ours.preconditioner().setDroptol(0);
    ours.preconditioner().setFillfactor(100);
    expect_same_solutions(ours, Eigen::BiCGSTAB<ByColumns, Incomplete>(), general);
    const Eigen::VectorXd x = ours.setTolerance(1e-10).compute(general).solve(loads_for(general));
    EXPECT_EQ(ours.iterations(), 1);

    // The second set-up finds no zero on the diagonal.
    general.coeffRef(1, 1) = 0;
    expect_same_solutions(eigen::BiCGSTAB<ByColumns>(exec()), Eigen::BiCGSTAB<ByColumns>(), general, 1e-10);
}

TEST(EigenNamesakes, LeastSquaresFitsATallMatrix) {
    const ByColumns tall = compressed<ByColumns>(grid(200, false, Symmetry::general)).leftCols(120);
    expect_same_solutions(eigen::LeastSquaresConjugateGradient<ByColumns>(exec()),
                          Eigen::LeastSquaresConjugateGradient<ByColumns>(), tall);
}

TEST(EigenNamesakes, FactorisationsSolveAsEigensDo) {
    const auto general = compressed<ByColumns>(grid(200, false, Symmetry::general));
    expect_same_solutions(eigen::SimplicialLLT<ByColumns>(exec()), Eigen::SimplicialLLT<ByColumns>(),
                          general);
    expect_same_solutions(eigen::SparseLU<ByColumns>(exec()), Eigen::SparseLU<ByColumns>(), general);

    using Natural = Eigen::NaturalOrdering<int>;
    eigen::SimplicialLDLT<ComplexColumns, Eigen::Upper, Natural> ours(exec());
    Eigen::SimplicialLDLT<ComplexColumns, Eigen::Upper, Natural> theirs;
    auto indefinite = to_eigen<ComplexColumns>(grid(200, true));
    indefinite.coeffRef(7, 7) *= -1;
    expect_same_solutions(ours.setShift(0.5, 2), theirs.setShift(0.5, 2), indefinite);
}

TEST(EigenNamesakes, AFactorisationNeedsItsMatrixNoLonger) {
    const auto t = compressed<ByColumns>(small::t());
    eigen::SimplicialLLT<ByColumns> llt(exec());
    ByColumns changing = t;
    llt.compute(changing);
    changing *= 2;
    Eigen::VectorXd x = Eigen::Vector3d(2, 4, 10);
    x = llt.solve(x);
    EXPECT_LT((x - Eigen::Vector3d(1, 2, 3)).norm(), 1e-14);
    const ByColumns identity = llt.solve(t);
    EXPECT_LT((identity.toDense() - Eigen::Matrix3d::Identity()).norm(), 1e-14);

    llt.factorize(compressed<ByColumns>(from_rows({{2, 0}, {0, 4}})));
    x = llt.solve(Eigen::Vector2d(2, 8));
    EXPECT_LT((x - Eigen::Vector2d(1, 2)).norm(), 1e-14);
}

TEST(EigenNamesakes, SparseLUSolvesWithTheTranspose) {
    const auto matrix = compressed<ComplexColumns>(grid(50, true, Symmetry::general));
    const Eigen::VectorXcd b = loads_for(matrix);
    eigen::SparseLU<ComplexColumns> lu(exec());
    lu.compute(matrix);
    const Eigen::VectorXcd transposed = lu.transpose().solve(b);
    const Eigen::VectorXcd adjoint = lu.adjoint().solve(b);
    EXPECT_LT((matrix.transpose() * transposed - b).norm(), 1e-12);
    EXPECT_LT((matrix.adjoint() * adjoint - b).norm(), 1e-12);
}

TEST(EigenNamesakes, FailuresAreReportedAndNotThrown) {
    const Eigen::VectorXd b = Eigen::Vector2d(1, 2);
    eigen::SimplicialLLT<ByColumns> llt(exec());
    for (const Matrix& model : {from_rows({{1, 2}, {2, 1}}), from_rows({{-2, 1}, {1, -2}})}) {
        const auto matrix = compressed<ByColumns>(model);
        EXPECT_EQ(Eigen::SimplicialLLT<ByColumns>(matrix).info(), Eigen::NumericalIssue);
        const Eigen::VectorXd x = llt.compute(matrix).solve(b);
        EXPECT_EQ(llt.info(), Eigen::NumericalIssue);
        EXPECT_TRUE(x.hasNaN());
    }
    llt.factorize(compressed<ByColumns>(from_rows({{2, 1}, {1, 2}})));
    EXPECT_EQ(llt.info(), Eigen::Success);

    eigen::SparseLU<ByColumns> lu(exec());
    EXPECT_EQ(lu.compute(compressed<ByColumns>(from_rows({{1, 2}, {2, 4}}))).info(), Eigen::NumericalIssue);
    EXPECT_TRUE(mentions(lu.lastErrorMessage(), {"singular"}));
    EXPECT_ERROR(InvalidInput, lu.compute(ByColumns(2, 3)), "2 x 3");

    const auto empty_row = compressed<ByColumns>(from_rows({{1, 2}, {0, 0}}));
    eigen::BiCGSTAB<ByColumns, Eigen::IncompleteLUT<double>> iterative(exec());
    const Eigen::VectorXd x = iterative.compute(empty_row).solve(b);
    EXPECT_EQ(iterative.info(), Eigen::NumericalIssue);
}

}  // namespace
}  // namespace hornbeam::test
