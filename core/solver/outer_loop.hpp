#pragma once

#include "core/solver/convergence/convergence_check.hpp"
#include "core/solver/convergence/least_squares_test.hpp"
#include "core/solver/failure_analysis.hpp"
#include "core/solver/guess_history.hpp"
#include "core/solver/singular_system.hpp"

namespace hornbeam::detail {

/// What one call of solve() asks for.
struct Request {
    StopRule rule;
    Stopwatch clock;
    std::function<void(const Iteration&)> on_iteration{};
    std::function<void(const Iteration&)> on_true_residual{};
    /// Like a criterion, but a recorded loop does not wait for it, and so may stop some iterations later.
    std::function<bool(const Iteration&)> gives_up{};
    /// How many iterations later, at most.
    Index burst = longest_burst;
    /// If set, a round that a limit ends never leaves x worse than it found it.
    bool shortens_last_step = false;
    bool is_adjoint = false;
    Ranks ranks{};
};

/// Runs a solve as a sequence of rounds, so that no method can claim a convergence that is not there. It
/// takes the true residual, lets the InnerSolver find a correction, and repeats until the ConvergenceCheck of
/// each column is done. x changes only when that check accepts the new iterate.
template <class T>
class OuterLoop {
public:
    /// Throws InvalidInput if the matrix does not annihilate a declared nullspace.
    OuterLoop(InnerSolver<T>& inner, const SolverOptions& options);

    std::vector<Outcome> solve(MultiVectorView<const T> b, MultiVectorView<T> x, const Request& request);

    /// Tests, with random vectors, whether a column that has converged solves the adjoint system too.
    [[nodiscard]] bool solves_adjoint_too(MultiVectorView<const T> b, MultiVectorView<const T> x,
                                          const StopRule& rule);

private:
    /// Some columns that are solved together.
    struct Batch {
        MultiVectorView<const T> b;
        MultiVectorView<T> x;
        MultiVectorView<const T> first_r;  ///< Empty if every guess is zero.
        Index first_column;
        std::span<ConvergenceCheck> checks;
        const StopRule& rule;
        const Request& request;

        [[nodiscard]] Batch column(Index j) const {
            return {b.columns(j, 1),
                    x.columns(j, 1),
                    first_r.data == nullptr ? first_r : first_r.columns(j, 1),
                    first_column + j,
                    checks.subspan(j, 1),
                    rule,
                    request};
        }
    };

    static constexpr auto residuals = ResidualNorms<T>::residuals;
    static constexpr auto right_hand_sides = ResidualNorms<T>::right_hand_sides;
    static constexpr auto overflows = ResidualNorms<T>::overflows;
    static constexpr auto plain_residuals = ResidualNorms<T>::plain_residuals;

    void solve_batch(MultiVectorView<const T> b, MultiVectorView<T> x, Index first_column,
                     const Request& request, std::vector<Outcome>& outcomes);
    /// In the caller's norm.
    [[nodiscard]] double residual_norm(const StopRule& rule, Index column) const;
    void take_first_residual(MultiVectorView<const T> b, MultiVectorView<T> x);
    void improve_guess(MultiVectorView<const T> b, MultiVectorView<T> x);
    [[nodiscard]] MultiVectorView<const T> keep_first_residual();
    bool notify(const Batch& batch, Index column, Index number, double norm) const;
    /// The rounds leave the residual alone where `mask` is 0.
    void iterate(const Batch& batch, const Real<T>* mask = nullptr);
    void run_round(const Batch& batch, const LoopMonitor& monitor);
    void remove_null_parts(const Batch& batch);
    void shorten_last_steps(const Batch& batch);
    void conclude(const Batch& batch);
    [[nodiscard]] Assessment assess(const Batch& batch, Index column);
    [[nodiscard]] bool may_drift_in_nullspace(MultiVectorView<const T> x);
    void resolve_hidden_rows(const Batch& single);
    [[nodiscard]] bool doubts_multipliers(const Batch& single);
    void resolve_multipliers(const Batch& batch, Index column);

    InnerSolver<T>& inner_;
    RowTest<T> rows_;
    std::optional<LeastSquaresTest<T>> least_squares_;
    std::optional<SingularSystem<T>> singular_;
    std::optional<GuessHistory<T>> history_;
    MultiVector<T> first_r_;
    ResidualNorms<T> norms_;
    FailureAnalysis<T> failures_;
    bool splits_fields_;
};

}  // namespace hornbeam::detail
