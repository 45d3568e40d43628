#pragma once

#include "core/preconditioners/build.hpp"
#include "core/solver/kernels.hpp"
#include "core/solver/stop_rule.hpp"

namespace hornbeam::detail {

/// A method with its matrix, preconditioner and workspace. The driver runs it a round at a time. As an
/// operator it is an approximate inverse, which runs from zero and trusts its recurrence.
template <class T>
class Engine final : public Operator<T> {
public:
    Engine(std::shared_ptr<System<T>> system, const std::shared_ptr<System<T>>& preconditioner_system,
           const SolverOptions& options);

    [[nodiscard]] System<T>& system() const { return *system_; }
    [[nodiscard]] const StopRule& rule() const { return rule_; }
    [[nodiscard]] bool is_symmetric() const { return algorithm_->is_symmetric(); }
    [[nodiscard]] bool minimises_residual() const { return algorithm_->minimises_residual(); }
    void refresh() const { preconditioning_.refresh(); }
    /// A nested solver scales its rows when the outer one does, unless its own options say.
    void inherit_row_scaling(bool outer) {
        if (!chooses_row_scaling_) rule_.scale_rows = outer && system_->stored() != nullptr;
    }

    /// Readies the workspace for up to Loop::most_columns columns.
    void configure(Index columns, const StopRule& rule);

    // The rest of this group holds from one configure() to the next.
    [[nodiscard]] Loop& loop() { return loop_; }
    [[nodiscard]] Block<T> r() const { return round_.r; }
    [[nodiscard]] Block<T> d() const { return round_.d; }
    /// Null unless the rule scales rows.
    [[nodiscard]] const Real<T>* norm_weights() const { return norm_weights_; }
    /// What round_exponent() is to take.
    [[nodiscard]] int magnitude() const { return magnitude_; }
    /// r ← b − A x, and its square sums over all ranks.
    void take_residual(Block<const T> b, Block<const T> x, SquareSum* sums);
    /// Leaves in d() the correction for `residual`. The loop must have been started.
    void run_round(Block<const T> residual);

    void prepare(Index columns) override { configure(std::min(columns, Loop::most_columns), rule_); }
    void apply(Block<const T> b, Block<T> x) override;
    [[nodiscard]] bool is_linear() const override { return false; }
    [[nodiscard]] bool can_be_recorded() const override;
    [[nodiscard]] Index revision() const override { return loop_.revision(); }
    [[nodiscard]] Communicator* ranks() const override { return loop_.ranks(); }
    void describe(Hierarchy& hierarchy) override {
        if (preconditioning_.inverse) preconditioning_.inverse->describe(hierarchy);
    }
    void distrust_callbacks() override;
    void lease(Lease& lease) override;

private:
    void scale_rows();
    [[nodiscard]] bool parts_can_be_recorded() const;

    std::shared_ptr<System<T>> system_;
    StopRule rule_;
    bool chooses_row_scaling_;
    bool refines_;
    Preconditioning<T> preconditioning_;
    std::unique_ptr<Algorithm<T>> algorithm_;
    Turnstile in_use_;

    Vectors<T> r_;
    Vectors<T> d_;
    Buffer<SquareSum> sums_;
    Round<T> round_{};
    const Real<T>* norm_weights_ = nullptr;
    int magnitude_ = 0;

    // The system with scaled rows, made when a rule first asks for it.
    std::shared_ptr<Operator<T>> scaled_matrix_;
    std::shared_ptr<Operator<T>> scaled_preconditioner_;
    Buffer<T> scaled_diagonal_;

    /// Besides the workspace, all that a recording of the loop depends on.
    std::tuple<Index, Index, int, bool> recorded_for_;
    Loop loop_;
};

}  // namespace hornbeam::detail
