#pragma once

#include "core/solver/solver_base.hpp"
#include "core/solver/strategy.hpp"

namespace hornbeam::detail {

/// A solver that does its own rank's work. It keeps the set-up in step with the matrix, and moves b and x to
/// the executor.
template <class T>
class SolverState final : public SolverBase<T> {
    using Source = OperatorPointer<T>;
    using SolverBase<T>::listener;

public:
    using SolverBase<T>::options;

    SolverState(const Executor& exec, const Source& matrix, const Source& preconditioner_matrix,
                SolverOptions given);

    SolveResult solve(const Dense<Public<T>>& b, const Dense<Public<T>>& x, const Stop& stop,
                      bool adjoint) override;
    void residual(const Dense<Public<T>>& b, const Dense<Public<T>>& x, const Dense<Public<T>>& r) override;
    void values_changed() override;
    void refresh() override;
    [[nodiscard]] Decision decision() override;
    [[nodiscard]] std::pair<Source, Source> sources() const override {
        return {setup_->matrix, setup_->preconditioner_matrix};
    }

    void prepare(Index columns) override;
    void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override;
    void prepare_adjoint(Index columns) override;
    void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override;
    void describe(const Description& description) override { method().inner().describe(description); }

private:
    /// Whether the strategy suits the matrix's values.
    enum class Readiness {
        ready,
        refresh_failed,  ///< The values of the last refresh did not allow the preconditioner.
        half_refreshed,  ///< The last refresh ran out of memory or time, or was interrupted.
        unbuilt,         ///< The strategy is a placeholder, or null.
    };

    /// What set_matrix() and rebuild() replace.
    struct Setup final : OperatorNode {
        Setup(SolverState& owner, const Source& a, const Source& p);
        [[nodiscard]] OperatorTraits own_traits(const OperatorTraits& children) const override {
            return children;
        }

        Source matrix;
        Source preconditioner_matrix;
        Child<Matrices<T>> matrices;
        Child<Strategy<T>> strategy{*this};
        Readiness readiness = Readiness::unbuilt;
    };

    [[nodiscard]] OperatorTraits own_traits(const OperatorTraits& /*children*/) const override {
        OperatorTraits traits = only_launches_kernels;
        traits.is_linear = false;
        return traits;
    }
    [[nodiscard]] Strategy<T>& strategy() const;
    [[nodiscard]] NestedSolver<T>& method() const { return strategy().method(); }
    void replace_setup(const Source& a, const Source& p) override;
    /// Runs work that changes the set-up, on all ranks together.
    void change(const std::function<void()>& work);
    /// Makes up for a set-up that an error or the time limit left unfinished.
    void ensure_set_up();
    void build_strategy(Setup& setup);
    void use_placeholder(Setup& setup);
    [[nodiscard]] Request request_for(const Stop& stop, bool adjoint, const Stopwatch& clock);
    void solve_current(const Dense<Public<T>>& b, const Dense<Public<T>>& x, const Request& request,
                       SolveResult& result);
    [[nodiscard]] double follow_values();
    void refresh_preconditioner();
    [[nodiscard]] std::vector<ColumnResult> solve_here(const Dense<Public<T>>& b, const Dense<Public<T>>& x,
                                                       const Request& request);

    StagedArgument<T> b_;
    StagedArgument<T> x_;
    OperatorNode::Child<Setup> setup_{*this};
    /// An error has stopped the ranks at different points, so they must set up again to agree.
    bool ranks_disagree_ = false;
};

}  // namespace hornbeam::detail
