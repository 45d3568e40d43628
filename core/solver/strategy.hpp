#pragma once

#include "core/solver/matrices.hpp"
#include "core/solver/nested_solver.hpp"
#include "core/solver/outer_loop.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam::detail {

/// Chooses the method for each solve. This base keeps the method that the options name, while AutoStrategy
/// and FitStrategy search for one.
template <class T>
class Strategy : public OperatorNode {
public:
    Strategy(Matrices<T>& matrices, const SolverOptions& options) : Strategy(matrices) { switch_to(options); }

    /// The present method.
    [[nodiscard]] NestedSolver<T>& method() const { return *method_; }

    virtual std::vector<Outcome> solve(MultiVectorView<const T> b, MultiVectorView<T> x,
                                       const Request& request) {
        System<T>& system = method_->inner().system();
        if (!request.is_adjoint || system.is_own_adjoint()) return outer_->solve(b, x, request);
        if (!system.product()->has_adjoint() && system.analysis().properties().hermitian)
            return solve_as_if_hermitian(b, x, request);
        if (!adjoint_outer_) adjoint_outer_ = std::make_unique<OuterLoop<T>>(method_->adjoint(), options_);
        return adjoint_outer_->solve(b, x, request);
    }
    /// Computes the preconditioner from the present values.
    virtual void refresh() {
        matrices_.update_preconditioner_system();
        method_->refresh();
    }
    [[nodiscard]] virtual Decision decision() const { return {options_, "the options name this method"}; }

protected:
    /// For a strategy that goes on to call switch_to() itself.
    explicit Strategy(Matrices<T>& matrices) : OperatorNode(Sharing::concurrent), matrices_(matrices) {}

    [[nodiscard]] Matrices<T>& matrices() const { return matrices_; }

    /// If it throws, the old method stays.
    void switch_to(const SolverOptions& options) {
        switch_to(options, std::make_shared<NestedSolver<T>>(
                               matrices_.system(), matrices_.preconditioner_system(), as_iteration(options)));
    }
    void switch_to(const SolverOptions& options, std::shared_ptr<NestedSolver<T>> method) {
        auto outer = std::make_unique<OuterLoop<T>>(method->inner(), options);
        options_ = options;
        adjoint_outer_.reset();
        outer_ = std::move(outer);
        method_.reset(std::move(method));
    }

private:
    [[nodiscard]] OperatorTraits own_traits(const OperatorTraits& children) const override {
        return children;
    }

    /// Two products can only suggest that a callback is Hermitian, so each solution is checked.
    std::vector<Outcome> solve_as_if_hermitian(MultiVectorView<const T> b, MultiVectorView<T> x,
                                               const Request& request) {
        std::vector<Outcome> outcomes = outer_->solve(b, x, request);
        for (Index j = 0; j < b.size.columns; ++j) {
            if (outcomes[j].converged() &&
                !outer_->solves_adjoint_too(b.columns(j, 1), x.columns(j, 1), request.rule))
                throw Unsupported(no_adjoint_message);
        }
        return outcomes;
    }

    Matrices<T>& matrices_;
    SolverOptions options_;
    Child<NestedSolver<T>> method_{*this};
    std::unique_ptr<OuterLoop<T>> outer_;
    std::unique_ptr<OuterLoop<T>> adjoint_outer_;  ///< Made on first use.
};

}  // namespace hornbeam::detail
