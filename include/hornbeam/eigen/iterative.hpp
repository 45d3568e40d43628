#pragma once

#include <algorithm>

#include "hornbeam/eigen/setup.hpp"

namespace hornbeam::eigen {

/// The defaults of the template parameters are Eigen's.
template <class Matrix, int UpLo = Eigen::Lower,
          class Named = Eigen::DiagonalPreconditioner<typename Matrix::Scalar>>
class ConjugateGradient;
template <class Matrix, class Named = Eigen::DiagonalPreconditioner<typename Matrix::Scalar>>
class BiCGSTAB;
template <class Matrix, class Named = Eigen::LeastSquareDiagonalPreconditioner<typename Matrix::Scalar>>
class LeastSquaresConjugateGradient;

template <class Matrix, int UpLo = Eigen::Lower | Eigen::Upper>
class Solver;

}  // namespace hornbeam::eigen

namespace Eigen::internal {

template <class Operand, int UpLo>
struct traits<hornbeam::eigen::Solver<Operand, UpLo>> {
    using MatrixType = Operand;
    using Preconditioner = hornbeam::detail::EigenSetup<Operand, UpLo>;
};

template <class Operand, int UpLo, class Named>
struct traits<hornbeam::eigen::ConjugateGradient<Operand, UpLo, Named>> {
    using MatrixType = Operand;
    using Preconditioner = hornbeam::detail::PreconditionedSetup<Operand, UpLo, hornbeam::Cg, Named>;
};

template <class Operand, class Named>
struct traits<hornbeam::eigen::BiCGSTAB<Operand, Named>> {
    using MatrixType = Operand;
    using Preconditioner =
        hornbeam::detail::PreconditionedSetup<Operand, Lower | Upper, hornbeam::Bicgstab, Named>;
};

template <class Operand, class Named>
struct traits<hornbeam::eigen::LeastSquaresConjugateGradient<Operand, Named>> {
    using MatrixType = Operand;
    using Preconditioner =
        hornbeam::detail::PreconditionedSetup<Operand, Lower | Upper, hornbeam::Lsmr, Named>;
};

}  // namespace Eigen::internal

namespace hornbeam::detail {

/// Turns Eigen's solves into calls of `Derived::run(b, x)` on views.
template <class Derived>
class EigenIterative : public Eigen::IterativeSolverBase<Derived> {
    using Base = Eigen::IterativeSolverBase<Derived>;
    using V = typename Base::Scalar;

public:
    /// The tolerance is strict: info() is Success only if the true residual meets it.
    Derived& setTolerance(const Real<V>& tolerance) {
        default_tolerance_.reset();
        return Base::setTolerance(tolerance);
    }

    /// The result of the last solve.
    [[nodiscard]] const SolveResult& result() const { return result_; }

    // Eigen calls these two.

    template <class Rhs, class Solution>
    void _solve_with_guess_impl(const Rhs& b, Solution& x) const {
        if constexpr (std::is_base_of_v<Eigen::SparseMatrixBase<Solution>, Solution>) {
            Base::_solve_with_guess_impl(b, x);
        } else {
            _solve_vector_with_guess_impl(b, x);
        }
    }

    template <class Rhs, class Solution>
    void _solve_vector_with_guess_impl(const Rhs& b, Solution& x) const {
        if constexpr ((Rhs::Flags & Eigen::DirectAccessBit) == 0) {
            _solve_vector_with_guess_impl(b.eval(), x);
        } else if constexpr ((Solution::Flags & Eigen::DirectAccessBit) == 0) {
            typename Solution::PlainObject plain = x;
            _solve_vector_with_guess_impl(b, plain);
            x = plain;
        } else {
            this->derived().run(b, x);
        }
    }

protected:
    EigenIterative() {
        this->m_iterations = 0;
        this->m_error = 0;
    }

    void set_default_tolerance(Real<V> tolerance) {
        this->m_tolerance = default_tolerance_.emplace(tolerance);
    }

    /// The tolerance, if the caller has set one, here or through a reference to Eigen's base class.
    [[nodiscard]] std::optional<double> given_tolerance() const {
        if (default_tolerance_ == this->tolerance()) return std::nullopt;
        return this->tolerance();
    }

    template <class Rhs, class Solution>
    static SolveResult solve_with(const Solver<V>& solver, const Rhs& b, Solution& x, const Stop& stop) {
        const Executor host = solver.executor().master();
        return solver.solve(eigen_view<V>(host, b), eigen_view<V>(host, x), stop);
    }

    void report(SolveResult result) const {
        result_ = std::move(result);
        this->m_iterations = result_.iterations;
        this->m_error = static_cast<Real<V>>(result_.relative_residual);
        const bool is_broken = result_.status == Status::breakdown || result_.status == Status::non_finite;
        this->m_info = result_.converged() ? Eigen::Success
                       : is_broken         ? Eigen::NumericalIssue
                                           : Eigen::NoConvergence;
    }

private:
    std::optional<Real<V>> default_tolerance_ = Eigen::NumTraits<V>::epsilon();
    mutable SolveResult result_;
};

/// What the solvers with Eigen's names share. `Named` is the caller's preconditioner.
template <class Derived, class Named>
class EigenNamesake : public EigenIterative<Derived> {
    using V = typename EigenIterative<Derived>::Scalar;

public:
    using Preconditioner = Named;

    /// Without an executor, it takes a GPU only for a matrix that repays one.
    EigenNamesake() = default;
    explicit EigenNamesake(const Executor& exec) { this->m_preconditioner.hornbeam_setup.set_executor(exec); }

    [[nodiscard]] Named& preconditioner() { return this->m_preconditioner; }
    [[nodiscard]] const Named& preconditioner() const { return this->m_preconditioner; }

    /// For loggers and reports. Throws SetupFailed, with the cause, after a set-up that failed.
    [[nodiscard]] const Solver<V>& solver() const { return this->m_preconditioner.hornbeam_setup.solver(); }

private:
    friend EigenIterative<Derived>;

    template <class Rhs, class Solution>
    void run(const Rhs& b, Solution& x) const {
        if (this->m_preconditioner.info() != Eigen::Success) {
            this->m_info = Eigen::NumericalIssue;
            return;
        }
        Stop stop{.tolerance = this->tolerance(), .max_iterations = this->maxIterations()};
        if (this->given_tolerance()) return this->report(this->solve_with(solver(), b, x, stop));

        // Eigen's default, the machine's epsilon, is met by a recurrence but seldom by a true residual. So
        // the method ends where Eigen's would, and Hornbeam's default convergence test then decides whether x
        // is good.
        stop.criterion = [&](const Iteration& now) { return now.relative_residual <= *stop.tolerance; };
        SolveResult result = this->solve_with(solver(), b, x, stop);
        if (!result.converged()) {
            const Index taken = result.iterations;
            result = this->solve_with(solver(), b, x,
                                      {.max_iterations = std::max<Index>(*stop.max_iterations - taken, 0)});
            result.iterations += taken;
        }
        this->report(std::move(result));
    }
};

}  // namespace hornbeam::detail

namespace hornbeam::eigen {

/// An Eigen::IterativeSolverBase with any of Hornbeam's methods, and Hornbeam's defaults. It reads the whole
/// matrix, unless `UpLo` names one triangle of a self-adjoint one. As in Eigen, the matrix must outlive the
/// solver.
///
/// If the preconditioner cannot be built from the values, info() is NumericalIssue, and a solve then throws
/// SetupFailed with the cause. Other errors are thrown at once.
template <class Matrix, int UpLo>
class Solver : public detail::EigenIterative<Solver<Matrix, UpLo>> {
    using V = typename Matrix::Scalar;

public:
    Solver() : Solver(std::nullopt, {}) {}

    /// Without an executor, it takes a GPU only for a matrix that repays one.
    explicit Solver(std::optional<Executor> exec, const SolverOptions& options = {}) {
        this->preconditioner().set_executor(std::move(exec));
        this->preconditioner().set_options(options);
        this->set_default_tolerance(
            static_cast<Real<V>>(options.stop().tolerance.value_or(sizeof(Real<V>) == 4 ? 1e-5 : 1e-8)));
        this->setMaxIterations(options.stop().max_iterations.value_or(10'000));
    }

    template <class Derived>
    explicit Solver(const Eigen::EigenBase<Derived>& matrix) : Solver() {
        this->compute(matrix);
    }

    /// For loggers and reports. Throws as a solve does.
    [[nodiscard]] const hornbeam::Solver<V>& solver() const { return this->preconditioner().solver(); }

private:
    friend detail::EigenIterative<Solver>;

    template <class Rhs, class Solution>
    void run(const Rhs& b, Solution& x) const {
        this->report(this->solve_with(
            solver(), b, x, {.tolerance = this->given_tolerance(), .max_iterations = this->maxIterations()}));
    }
};

// These three replace Eigen's classes of the same names. After a set-up that failed, a solve leaves its
// guess, and info() stays NumericalIssue.

/// Cg. It reads the lower triangle by default.
template <class Matrix, int Triangle, class Named>
class ConjugateGradient : public detail::EigenNamesake<ConjugateGradient<Matrix, Triangle, Named>, Named> {
public:
    enum { UpLo = Triangle };

    using ConjugateGradient::EigenNamesake::EigenNamesake;
    template <class Derived>
    explicit ConjugateGradient(const Eigen::EigenBase<Derived>& matrix) {
        this->compute(matrix);
    }
};

/// Bicgstab.
template <class Matrix, class Named>
class BiCGSTAB : public detail::EigenNamesake<BiCGSTAB<Matrix, Named>, Named> {
public:
    using BiCGSTAB::EigenNamesake::EigenNamesake;
    template <class Derived>
    explicit BiCGSTAB(const Eigen::EigenBase<Derived>& matrix) {
        this->compute(matrix);
    }
};

/// Lsmr without a preconditioner, so that it finds the solution nearest to the guess.
template <class Matrix, class Named>
class LeastSquaresConjugateGradient
    : public detail::EigenNamesake<LeastSquaresConjugateGradient<Matrix, Named>, Named> {
    static_assert(
        std::is_same_v<Named, Eigen::LeastSquareDiagonalPreconditioner<typename Matrix::Scalar>> ||
            std::is_same_v<Named, Eigen::IdentityPreconditioner>,
        "this solver takes no preconditioner, so only Eigen's default and its identity are accepted");

public:
    using LeastSquaresConjugateGradient::EigenNamesake::EigenNamesake;
    template <class Derived>
    explicit LeastSquaresConjugateGradient(const Eigen::EigenBase<Derived>& matrix) {
        this->compute(matrix);
    }
};

}  // namespace hornbeam::eigen
