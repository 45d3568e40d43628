#pragma once

// Opt-in: it needs Eigen 3.4, which the program finds for itself.

#include <Eigen/IterativeLinearSolvers>
#include <algorithm>
#include <optional>

#include "hornbeam/solver.hpp"
#include "hornbeam/sparse_view.hpp"

namespace hornbeam::eigen {
template <class Matrix, int UpLo>
class Solver;
}

namespace hornbeam::detail {

/// Shows Hornbeam a sparse matrix of Eigen's, which must outlive it. The arrays are borrowed if they are
/// compressed and hold only the part that `UpLo` names. Otherwise that part is copied.
template <class Matrix, int UpLo, bool MatrixFree = !Eigen::internal::is_ref_compatible<Matrix>::value>
class EigenOperator {
    using V = typename Matrix::Scalar;
    using Integer = typename Matrix::StorageIndex;
    using Source = Eigen::Ref<const Matrix>;

public:
    EigenOperator(const Executor& host, const Source& source)
        : source_(source), op_(view(host)), arrays_(arrays_of(source)) {}
    EigenOperator(const EigenOperator&) = delete;

    [[nodiscard]] const LinOp<V>& op() const { return op_; }

    /// Takes the values again, and says whether the arrays are still those that op() knows.
    bool follow() {
        if (copied_values_.empty()) return arrays_ == arrays_of(source_);
        std::size_t count = 0;
        bool same = true;
        for_each_wanted([&](Index outer, Index inner, V value) {
            same = same && std::cmp_less(count, copied_starts_[outer + 1]) && copied_inner_[count] == inner;
            if (same) copied_values_[count++] = value;
        });
        return same && count == copied_values_.size();
    }

private:
    using Arrays = std::tuple<const Integer*, const Integer*, const V*, std::uint64_t, std::uint64_t>;

    [[nodiscard]] std::uint64_t fingerprint(const Integer* indices, Index count) const {
        return array_view(op_.executor(), std::span(indices, count)).storage().fingerprint();
    }

    /// Eigen puts a new pattern into the old arrays where it fits.
    [[nodiscard]] Arrays arrays_of(const Source& a) const {
        return {a.outerIndexPtr(), a.innerIndexPtr(), a.valuePtr(),
                fingerprint(a.outerIndexPtr(), a.outerSize() + 1),
                fingerprint(a.innerIndexPtr(), a.nonZeros())};
    }

    template <class Visit>
    void for_each_wanted(Visit visit) const {
        for (Index outer = 0; outer < source_.outerSize(); ++outer) {
            for (typename Source::InnerIterator entry(source_, outer); entry; ++entry) {
                if (entry.row() == entry.col() ||
                    (UpLo & (entry.row() > entry.col() ? Eigen::Lower : Eigen::Upper)) != 0)
                    visit(outer, entry.index(), entry.value());
            }
        }
    }

    [[nodiscard]] bool can_borrow() const {
        if (!source_.isCompressed() || source_.outerIndexPtr()[0] != 0) return false;
        if (UpLo == (Eigen::Lower | Eigen::Upper)) return true;
        Index wanted = 0;
        for_each_wanted([&](Index /*outer*/, Index /*inner*/, V /*value*/) { ++wanted; });
        return wanted == source_.nonZeros();
    }

    LinOp<V> view(const Executor& host) {
        const auto outer_size = static_cast<std::size_t>(source_.outerSize());
        if (can_borrow()) {
            const auto count = static_cast<std::size_t>(source_.nonZeros());
            return view(host, {source_.outerIndexPtr(), outer_size + 1}, {source_.innerIndexPtr(), count},
                        {source_.valuePtr(), count});
        }
        copied_starts_.resize(outer_size + 1);
        for_each_wanted([&](Index outer, Index inner, V value) {
            ++copied_starts_[outer + 1];
            copied_inner_.push_back(static_cast<Integer>(inner));
            copied_values_.push_back(value);
        });
        for (std::size_t k = 0; k < outer_size; ++k) copied_starts_[k + 1] += copied_starts_[k];
        return view(host, copied_starts_, copied_inner_, copied_values_);
    }

    LinOp<V> view(const Executor& host, std::span<const Integer> starts, std::span<const Integer> inner,
                  std::span<const V> values) const {
        constexpr Symmetry symmetry =
            UpLo == (Eigen::Lower | Eigen::Upper) ? Symmetry::general : Symmetry::hermitian;
        const Size size{source_.rows(), source_.cols()};
        if (!Matrix::IsRowMajor) return csc_view(host, size, starts, inner, values, {.symmetry = symmetry});
        if (symmetry == Symmetry::general) return csr_view(host, size, starts, inner, values);
        return triangle_view(host, size, symmetry, starts, inner, values);
    }

    const Source& source_;
    std::vector<Integer> copied_starts_;
    std::vector<Integer> copied_inner_;
    std::vector<V> copied_values_;
    LinOp<V> op_;
    Arrays arrays_;
};

/// For a type that only has a product with a vector.
template <class Matrix, int UpLo>
class EigenOperator<Matrix, UpLo, true> {
    using V = typename Matrix::Scalar;

public:
    EigenOperator(const Executor& host, const Matrix& source)
        : op_(make_operator<V>(host, {source.rows(), source.cols()},
                               [&source](const Dense<V>& x, Dense<V>& y) {
                                   using Vector = Eigen::Matrix<V, Eigen::Dynamic, 1>;
                                   Eigen::Map<Vector>(y.mutable_data(), y.rows()).noalias() =
                                       source * Eigen::Map<const Vector>(x.data(), x.rows());
                               })) {}

    [[nodiscard]] const LinOp<V>& op() const { return op_; }
    bool follow() { return true; }

private:
    LinOp<V> op_;
};

/// Stands where IterativeSolverBase keeps its preconditioner, through which it passes every set-up.
template <class Matrix, int UpLo>
class EigenSetup {
    using V = typename Matrix::Scalar;

public:
    void configure(std::optional<Executor> exec, SolverOptions options) {
        exec_ = std::move(exec);
        options_ = std::move(options);
    }

    /// The values may be anything as yet, so the work waits for factorize().
    template <class Source>
    void analyzePattern(const Source& /*source*/) {
        solver_.reset();
        failure_.reset();
    }

    template <class Source>
    void factorize(const Source& source) {
        failure_.reset();
        try {
            if (solver_ && &source == source_ && matrix_->follow()) return solver_->refresh();
            solver_.reset();
            if (!exec_) exec_ = make_executor();
            source_ = &source;
            solver_ = make_solver(*exec_, matrix_.emplace(exec_->master(), source).op(), options_);
        } catch (const SetupFailed& error) {
            failure_ = error;
        }
    }

    template <class Source>
    void compute(const Source& source) {
        analyzePattern(source);
        factorize(source);
    }

    [[nodiscard]] Eigen::ComputationInfo info() const {
        return failure_ ? Eigen::NumericalIssue : Eigen::Success;
    }

    [[nodiscard]] const Solver<V>& solver() const {
        if (failure_) throw SetupFailed(*failure_);
        if (!solver_) throw InvalidInput("call compute() or factorize() before a solve");
        if (!matrix_->follow()) throw InvalidInput("the matrix's pattern has changed; call compute() again");
        return *solver_;
    }

private:
    std::optional<Executor> exec_;
    SolverOptions options_;
    const void* source_ = nullptr;
    mutable std::optional<EigenOperator<Matrix, UpLo>> matrix_;
    std::optional<Solver<V>> solver_;
    std::optional<SetupFailed> failure_;
};

}  // namespace hornbeam::detail

namespace Eigen::internal {

template <class Operand, int UpLo>
struct traits<hornbeam::eigen::Solver<Operand, UpLo>> {
    using MatrixType = Operand;
    using Preconditioner = hornbeam::detail::EigenSetup<Operand, UpLo>;
};

}  // namespace Eigen::internal

namespace hornbeam::eigen {

/// Stands wherever Eigen::ConjugateGradient or Eigen::BiCGSTAB does. `UpLo` may name one triangle of a
/// self-adjoint matrix. As in Eigen, the matrix must outlive the solver.
///
/// A set-up that the values defeat makes info() NumericalIssue, and a solve then throws SetupFailed with the
/// cause. Other errors are thrown at once.
template <class Matrix, int UpLo = Eigen::Lower | Eigen::Upper>
class Solver : public Eigen::IterativeSolverBase<Solver<Matrix, UpLo>> {
    using Base = Eigen::IterativeSolverBase<Solver>;
    using V = typename Matrix::Scalar;

public:
    Solver() : Solver(std::nullopt, {}) {}

    /// Without an executor, it makes "auto" at the first set-up.
    explicit Solver(std::optional<Executor> exec, const SolverOptions& options = {}) {
        this->preconditioner().configure(std::move(exec), options);
        // Eigen's default, the machine's epsilon, is out of reach of a true residual.
        this->setTolerance(
            static_cast<Real<V>>(options.stop().tolerance.value_or(sizeof(Real<V>) == 4 ? 1e-5 : 1e-8)));
        this->setMaxIterations(options.stop().max_iterations.value_or(10'000));
    }

    template <class Derived>
    explicit Solver(const Eigen::EigenBase<Derived>& matrix) : Solver() {
        this->compute(matrix);
    }

    /// Of the last solve.
    [[nodiscard]] const SolveResult& result() const { return result_; }

    /// For loggers and reports. Throws as a solve does.
    [[nodiscard]] const hornbeam::Solver<V>& solver() const { return this->preconditioner().solver(); }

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
            const hornbeam::Solver<V>& own = solver();
            const Executor host = own.executor().master();
            result_ = own.solve(view(host, b), view(host, x),
                                {.tolerance = this->tolerance(), .max_iterations = this->maxIterations()});
            this->m_iterations = result_.iterations;
            this->m_error = static_cast<Real<V>>(result_.relative_residual);
            const bool is_broken =
                result_.status == Status::breakdown || result_.status == Status::non_finite;
            this->m_info = result_.converged() ? Eigen::Success
                           : is_broken         ? Eigen::NumericalIssue
                                               : Eigen::NoConvergence;
        }
    }

private:
    template <class Vectors>
    static Dense<V> view(const Executor& host, Vectors& vectors) {
        static_assert(std::is_same_v<typename Vectors::Scalar, V>,
                      "b and x must have the matrix's scalar type");
        const Strides strides{vectors.rowStride(), vectors.colStride()};
        const Index extent = vectors.size() == 0 ? 0
                                                 : (vectors.rows() - 1) * strides.row +
                                                       (vectors.cols() - 1) * strides.column + 1;
        return dense_view(host, std::span(vectors.data(), extent), {vectors.rows(), vectors.cols()}, strides);
    }

    mutable SolveResult result_;
};

}  // namespace hornbeam::eigen
