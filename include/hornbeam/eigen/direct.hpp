#pragma once

#include <Eigen/OrderingMethods>
#include <algorithm>
#include <limits>

#include "hornbeam/eigen/setup.hpp"

namespace hornbeam::detail {

/// Direct behind the interface of Eigen's sparse factorisations. Like them, it must not use the caller's
/// matrix after a call returns, so it keeps the copy that `Derived::whole(matrix)` makes, with both
/// triangles.
template <class Derived, class Matrix, class Order>
class EigenDirect : public Eigen::SparseSolverBase<Derived> {
public:
    using MatrixType = Matrix;
    using OrderingType = Order;
    using Scalar = typename Matrix::Scalar;
    using RealScalar = typename Matrix::RealScalar;
    using StorageIndex = typename Matrix::StorageIndex;
    enum {
        ColsAtCompileTime = Matrix::ColsAtCompileTime,
        MaxColsAtCompileTime = Matrix::MaxColsAtCompileTime
    };

    /// Without an executor, it takes a GPU only for a matrix that repays one.
    EigenDirect() = default;
    explicit EigenDirect(const Executor& exec) { setup_.set_executor(exec); }

    [[nodiscard]] Eigen::Index rows() const { return rows_.rows(); }
    [[nodiscard]] Eigen::Index cols() const { return rows_.cols(); }

    /// The values may not be set yet, so all work waits for factorize().
    void analyzePattern(const Matrix& matrix) {
        setup_.analyzePattern(matrix);
        this->m_isInitialized = true;
        info_ = Eigen::Success;
    }

    /// Reuses the analysis if the pattern is unchanged.
    void factorize(const Matrix& matrix) {
        if (matrix.rows() != matrix.cols()) {
            throw InvalidInput("a factorisation needs a square matrix, but this one is " +
                               std::to_string(matrix.rows()) + " x " + std::to_string(matrix.cols()));
        }
        keep(this->derived().whole(matrix));
        constexpr bool is_natural = std::is_same_v<Order, Eigen::NaturalOrdering<StorageIndex>>;
        setup_.set_options(Direct{.factorization = Derived::factorization,
                                  .values = Values::on_refresh,
                                  .ordering = is_natural ? Ordering::natural : Ordering::nested_dissection,
                                  .precision = Precision::working});
        // Hornbeam's Cholesky would also take a negative definite matrix.
        if (Derived::factorization == Factorization::cholesky && rows() > 0 &&
            !(std::real(rows_.coeff(0, 0)) > 0)) {
            setup_.fail("the matrix is not positive definite");
        } else {
            setup_.factorize(*source_);
        }
        this->m_isInitialized = true;
        info_ = setup_.info();
    }

    Derived& compute(const Matrix& matrix) {
        analyzePattern(matrix);
        factorize(matrix);
        return this->derived();
    }

    /// NumericalIssue if the factorisation failed, or if the last solve did not converge.
    [[nodiscard]] Eigen::ComputationInfo info() const { return info_; }

    /// The cause of a NumericalIssue, or "".
    [[nodiscard]] std::string lastErrorMessage() const {
        if (setup_.failure()) return setup_.failure()->what();
        return info_ == Eigen::Success ? "" : result_.message;
    }

    /// The result of the last solve.
    [[nodiscard]] const SolveResult& result() const { return result_; }

    /// For loggers and reports. Throws SetupFailed after a factorisation that failed.
    [[nodiscard]] const Solver<Scalar>& solver() const { return setup_.solver(); }

    // Eigen calls these.

    using Eigen::SparseSolverBase<Derived>::_solve_impl;
    template <class Rhs, class Solution>
    void _solve_impl(const Eigen::MatrixBase<Rhs>& b, Eigen::MatrixBase<Solution>& x) const {
        x.derived() = solution(b, false);
    }

protected:
    using Rows = Eigen::SparseMatrix<Scalar, Eigen::RowMajor, StorageIndex>;
    using Vectors = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

    /// `b` is a copy, since Eigen lets it be the result too.
    Vectors solution(const Vectors& b, bool adjoint) const {
        if (setup_.failure())
            return Vectors::Constant(cols(), b.cols(), std::numeric_limits<RealScalar>::quiet_NaN());
        const Solver<Scalar>& own = solver();
        const Executor host = own.executor().master();
        Vectors x = Vectors::Zero(cols(), b.cols());
        const Dense<Scalar> from = eigen_view<Scalar>(host, b);
        const Dense<Scalar> to = eigen_view<Scalar>(host, x);
        result_ = adjoint ? own.solve_adjoint(from, to) : own.solve(from, to);
        info_ = result_.converged() ? Eigen::Success : Eigen::NumericalIssue;
        return x;
    }

private:
    /// Stores the matrix, in the existing arrays if the pattern is unchanged.
    void keep(Rows whole) {
        whole.makeCompressed();
        const bool is_same =
            source_ && whole.rows() == rows() &&
            std::equal(whole.outerIndexPtr(), whole.outerIndexPtr() + rows() + 1, rows_.outerIndexPtr()) &&
            std::equal(whole.innerIndexPtr(), whole.innerIndexPtr() + whole.nonZeros(),
                       rows_.innerIndexPtr());
        if (is_same) {
            rows_.coeffs() = whole.coeffs();
            return;
        }
        setup_.analyzePattern(whole);
        rows_.swap(whole);
        source_.emplace(rows_);
    }

    Rows rows_;
    std::optional<Eigen::Ref<const Rows>> source_;
    EigenSetup<Rows, Eigen::Lower | Eigen::Upper> setup_;
    mutable Eigen::ComputationInfo info_ = Eigen::Success;
    mutable SolveResult result_;
};

/// For one triangle of a self-adjoint matrix.
template <class Derived, class Matrix, int Triangle, class Order>
class EigenSelfAdjoint : public EigenDirect<Derived, Matrix, Order> {
    using Base = EigenDirect<Derived, Matrix, Order>;
    using R = typename Matrix::RealScalar;
    using typename Base::Rows;

public:
    enum { UpLo = Triangle };

    using Base::Base;

    /// From the next factorize() on, each diagonal entry d counts as offset + scale · d.
    Derived& setShift(const R& offset, const R& scale = 1) {
        offset_ = offset;
        scale_ = scale;
        return this->derived();
    }

private:
    friend Base;

    [[nodiscard]] Rows whole(const Matrix& matrix) const {
        constexpr int strictly = Triangle == Eigen::Upper ? Eigen::StrictlyUpper : Eigen::StrictlyLower;
        const Rows half = matrix.template triangularView<strictly>();
        Rows diagonal(matrix.rows(), matrix.cols());
        diagonal.setIdentity();
        for (Index k = 0; k < matrix.rows(); ++k)
            diagonal.valuePtr()[k] = offset_ + scale_ * std::real(matrix.coeff(k, k));
        return half + diagonal + Rows(half.adjoint());
    }

    R offset_ = 0;
    R scale_ = 1;
};

}  // namespace hornbeam::detail

namespace hornbeam::eigen {

// These replace Eigen's classes of the same names, for solving only: they give no factors and no determinant.
// For any ordering other than NaturalOrdering, Hornbeam chooses its own. After a factorisation that failed, a
// solve gives NaN.

/// For a positive definite matrix. Any other makes info() NumericalIssue.
template <class Matrix, int Triangle = Eigen::Lower,
          class Order = Eigen::AMDOrdering<typename Matrix::StorageIndex>>
class SimplicialLLT
    : public detail::EigenSelfAdjoint<SimplicialLLT<Matrix, Triangle, Order>, Matrix, Triangle, Order> {
public:
    static constexpr Factorization factorization = Factorization::cholesky;

    using SimplicialLLT::EigenSelfAdjoint::EigenSelfAdjoint;
    explicit SimplicialLLT(const Matrix& matrix) { this->compute(matrix); }
};

/// For a self-adjoint matrix. One that is indefinite gets 2 x 2 pivots where it needs them.
template <class Matrix, int Triangle = Eigen::Lower,
          class Order = Eigen::AMDOrdering<typename Matrix::StorageIndex>>
class SimplicialLDLT
    : public detail::EigenSelfAdjoint<SimplicialLDLT<Matrix, Triangle, Order>, Matrix, Triangle, Order> {
public:
    static constexpr Factorization factorization = Factorization::automatic;

    using SimplicialLDLT::EigenSelfAdjoint::EigenSelfAdjoint;
    explicit SimplicialLDLT(const Matrix& matrix) { this->compute(matrix); }
};

/// For any square matrix.
template <class Matrix, class Order = Eigen::COLAMDOrdering<typename Matrix::StorageIndex>>
class SparseLU : public detail::EigenDirect<SparseLU<Matrix, Order>, Matrix, Order> {
    using Base = detail::EigenDirect<SparseLU, Matrix, Order>;

public:
    static constexpr Factorization factorization = Factorization::automatic;

    using Base::Base;
    explicit SparseLU(const Matrix& matrix) { this->compute(matrix); }

    /// Solves with the transpose or the adjoint, for as long as the SparseLU lives.
    struct Transposed {
        const SparseLU& lu;
        bool conjugates;

        [[nodiscard]] typename Base::Vectors solve(const typename Base::Vectors& b) const {
            if (conjugates) return lu.solution(b, true);
            return lu.solution(b.conjugate(), true).conjugate();
        }
    };
    [[nodiscard]] Transposed transpose() const { return {*this, false}; }
    [[nodiscard]] Transposed adjoint() const { return {*this, true}; }

private:
    friend Base;

    static typename Base::Rows whole(const Matrix& matrix) { return matrix; }
};

}  // namespace hornbeam::eigen
