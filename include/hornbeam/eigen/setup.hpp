#pragma once

// Eigen's IterativeSolverBase passes every set-up call to its preconditioner. These classes take that
// preconditioner's place, and set up a Hornbeam solver.

#include <optional>

#include "hornbeam/eigen/operator.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam::detail {

/// Keeps a Hornbeam solver up to date with an Eigen matrix.
template <class Matrix, int UpLo>
class EigenSetup {
    using V = typename Matrix::Scalar;

public:
    /// These two take effect at the next full set-up.
    void set_executor(std::optional<Executor> exec) { named_ = std::move(exec); }
    void set_options(SolverOptions options) { options_ = std::move(options); }

    /// The caller's, or else the CPU, unless the matrix is stored and large enough to repay a GPU.
    template <class Source>
    const Executor& executor_for([[maybe_unused]] const Source& source) {
        if (named_) return *named_;
        if (!cpu_) cpu_ = make_executor("cpu");
        if constexpr (requires { source.nonZeros(); }) {
            if (repays_gpu(*cpu_, source.rows(), source.nonZeros()))
                return best_ ? *best_ : best_.emplace(make_executor());
        }
        return *cpu_;
    }

    [[nodiscard]] const std::optional<SetupFailed>& failure() const { return failure_; }
    void fail(const std::string& cause) { failure_ = SetupFailed(cause); }

    /// The values may not be set yet, so all work waits for factorize().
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
            source_ = &source;
            const Executor& exec = executor_for(source);
            solver_ = make_solver(exec, matrix_.emplace(exec.master(), source).op(), options_);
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
    std::optional<Executor> named_;
    std::optional<Executor> cpu_;
    std::optional<Executor> best_;
    SolverOptions options_;
    const void* source_ = nullptr;
    mutable std::optional<EigenOperator<Matrix, UpLo>> matrix_;
    std::optional<Solver<V>> solver_;
    std::optional<SetupFailed> failure_;
};

/// An EigenSetup for `Method`, which is also the preconditioner that the caller named, with its settings.
template <class Matrix, int UpLo, class Method, class Named>
class PreconditionedSetup : public Named {
    using V = typename Matrix::Scalar;

public:
    template <class Source>
    void analyzePattern(const Source& source) {
        Named::analyzePattern(source);
        hornbeam_setup.analyzePattern(source);
    }

    template <class Source>
    void factorize(const Source& source) {
        Named::factorize(source);
        set_up(source);
    }

    template <class Source>
    void compute(const Source& source) {
        Named::compute(source);
        hornbeam_setup.analyzePattern(source);
        set_up(source);
    }

    [[nodiscard]] Eigen::ComputationInfo info() const { return hornbeam_setup.info(); }

    EigenSetup<Matrix, UpLo> hornbeam_setup;

private:
    static constexpr bool is_diagonal = std::is_same_v<Named, Eigen::DiagonalPreconditioner<V>>;

    template <class Source>
    void set_up(const Source& source) {
        if (Named::info() != Eigen::Success) return hornbeam_setup.fail("Eigen's preconditioner has failed");
        Method method;
        if constexpr (!std::is_same_v<Method, Lsmr> &&
                      !std::is_same_v<Named, Eigen::IdentityPreconditioner>) {
            const bool had_jacobi = std::exchange(has_jacobi_, jacobi_serves(source));
            if (had_jacobi != has_jacobi_) hornbeam_setup.analyzePattern(source);
            method.preconditioner = has_jacobi_ ? Preconditioner(Jacobi{}) : on_host(source);
        }
        hornbeam_setup.set_options(method);
        hornbeam_setup.factorize(source);
    }

    /// Eigen's diagonal preconditioner replaces a zero on the diagonal by 1, while Jacobi refuses it.
    template <class Source>
    static bool jacobi_serves([[maybe_unused]] const Source& source) {
        if constexpr (is_diagonal) {
            for (Index k = 0; k < std::min(source.rows(), source.cols()); ++k) {
                if (source.coeff(k, k) == V{0}) return false;
            }
        }
        return is_diagonal;
    }

    template <class Source>
    Preconditioner on_host(const Source& source) {
        const Named& named = *this;
        const auto solve = [&named](const EigenVector<V>& x) { return EigenVector<V>(named.solve(x)); };
        return make_operator<V>(hornbeam_setup.executor_for(source).master(), {source.rows(), source.rows()},
                                eigen_callback<V>(solve));
    }

    bool has_jacobi_ = false;
};

}  // namespace hornbeam::detail
