// A program that uses Eigen's factorisations itself, with another alignment than the library's copy of them.

#include <Eigen/SparseCholesky>
#include <Eigen/SparseLU>
#include <cstdlib>
#include <hornbeam/preconditioners.hpp>
#include <hornbeam/problems.hpp>
#include <hornbeam/solver.hpp>

namespace {

namespace hb = hornbeam;
using Matrix = Eigen::SparseMatrix<double>;

template <class Factorisation>
bool both_agree(const char* problem) {
    const hb::Executor exec = hb::make_executor("reference");
    const hb::Csr<double> a = hb::generate_problem(exec, problem);
    const Matrix copy = Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>>(
        a.rows(), a.columns(), a.nonzeros(), a.row_ptrs().as<int>().data(), a.col_idxs().as<int>().data(),
        a.values().data());
    const Eigen::VectorXd expected = Factorisation(copy).solve(Eigen::VectorXd::Ones(a.rows()));

    std::vector<double> b(a.rows(), 1);
    std::vector<double> x(a.rows());
    return hb::make_solver(a, hb::Direct{})
               .solve(hb::dense_view(exec, b), hb::dense_view(exec, x))
               .converged() &&
           expected.isApprox(Eigen::Map<Eigen::VectorXd>(x.data(), a.rows()), 1e-7);
}

}  // namespace

int main() {
    using Order = Eigen::NaturalOrdering<int>;
    const bool agree = both_agree<Eigen::SparseLU<Matrix, Order>>("convection:7") &&
                       both_agree<Eigen::SimplicialLDLT<Matrix, Eigen::Upper, Order>>("poisson:7");
    return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
