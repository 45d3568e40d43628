#pragma once

#include <algorithm>

#include "core/base/small_spectra.hpp"
#include "core/preconditioners/direct/numeric_factors.hpp"
#include "core/preconditioners/direct/refined.hpp"
#include "core/preconditioners/direct/refinement_trial.hpp"
#include "core/runtime/sections.hpp"

namespace hornbeam::detail {

/// Factors in the working precision are kept if so many steps of refinement make them stable.
inline constexpr int most_refinements = 4;

/// What a factorisation has come to, from best to worst.
enum class Verdict {
    stable,
    repaired,  ///< Pivots were replaced, and refinement makes up for that.
    singular,  ///< A pivot was replaced, and the trial has found a null vector.
    unstable,
};

/// Factors a matrix by one plan of pivots. It chooses the precision, and checks that the factors are stable.
template <class T>
class CheckedFactors final : public OperatorNode {
    static constexpr bool has_single = std::is_same_v<Real<T>, double>;
    /// Factors in single precision are kept if each step of refinement cuts the error to this share or less.
    static constexpr double slowest_single_refinement = 0.02;

public:
    /// At first only zeros are replaced, since a small pivot may just show that the matrix is
    /// ill-conditioned.
    static constexpr double zero_pivot = double{epsilon<T>} * epsilon<T>;

    /// The options must outlive it.
    CheckedFactors(SystemPointer<T> system, const Direct& options)
        : OperatorNode(Sharing::concurrent), system_(std::move(system)), options_(options) {}

    // These are null until there is a plan, and factors.
    [[nodiscard]] Operator<T>* inverse() const { return inverse_.get(); }
    [[nodiscard]] SymbolicFactors<T>* symbolic() const { return symbolic_.get(); }
    [[nodiscard]] NumericFactors<T>* numeric() const { return numeric_.get(); }
    [[nodiscard]] FactorKind kind() const { return kind_; }
    [[nodiscard]] Precision precision() const { return precision_; }
    [[nodiscard]] Extremes pivot_range() const { return range_; }
    [[nodiscard]] bool was_indefinite() const { return was_indefinite_; }

    void discard_plan() {
        discard_factors();
        symbolic_.reset();
    }

    /// For LU factors that have no plan and no fronts.
    void adopt(OperatorPointer<T> inverse) {
        kind_ = FactorKind::lu;
        inverse_.reset(std::move(inverse));
    }

    void analyse(PivotPlan plan) {
        discard_plan();
        symbolic_ = std::make_unique<SymbolicFactors<T>>(*system_, std::move(plan), options_);
    }

    void require_that_cholesky_is_optional() const {
        if (options_.factorization == Factorization::cholesky)
            throw SetupFailed("Cholesky factors need a matrix that is definite, and this one is not; use LU");
    }

    [[nodiscard]] double replacement() const {
        return options_.regularisation.value_or(std::sqrt(epsilon<T>));
    }

    /// With no more, the backward error is well within what a trial asks for.
    [[nodiscard]] static double harmless_growth() { return std::pow(double{epsilon<T>}, -0.2) / 4; }

    [[nodiscard]] RefinementTrial<T> trial() const {
        return {*system_, symbolic_->transform(), *numeric_->inverse()};
    }

    /// `known` may hold the scales for this kind.
    Verdict factor(FactorKind kind, const MatrixScales* known) {
        scale_for(kind, known);
        if (wants_single(kind)) {
            if (compute(kind, Precision::single, {zero_pivot, std::sqrt(epsilon<float>)}) &&
                refines_quickly())
                return Verdict::stable;
            single_has_failed_ = true;
        }
        if (kind == FactorKind::cholesky) {
            if (compute(kind, Precision::working, {zero_pivot, replacement()})) return Verdict::stable;
            require_that_cholesky_is_optional();
            was_indefinite_ = true;
            kind = FactorKind::hermitian_ldl;
            scale_for(kind, nullptr);
        }
        Verdict verdict = Verdict::unstable;
        for (const double least : {zero_pivot, std::pow(double{epsilon<T>}, 0.75)}) {
            if (verdict == Verdict::unstable && compute(kind, Precision::working, {least, replacement()}))
                verdict = in_section(system_->backend(), "trial", [&] { return make_stable(); });
        }
        return verdict;
    }

    /// Keeps the storage if it can, so that recorded solves stay valid.
    bool compute(FactorKind kind, Precision precision, PivotFloor floor) {
        return in_section(system_->backend(), "factorisation", [&] {
            if (!numeric_ || kind != kind_ || precision != precision_) {
                discard_factors();
                numeric_ = make_numeric_factors(*system_, *symbolic_, kind, precision);
                kind_ = kind;
                precision_ = precision;
            }
            inverse_.reset(numeric_->inverse());
            if (!numeric_->factor(floor)) return false;
            const auto [smallest, largest] = std::ranges::minmax(numeric_->pivot_sizes());
            range_ = {smallest, largest};
            return true;
        });
    }

private:
    [[nodiscard]] OperatorTraits own_traits(const OperatorTraits& children) const override {
        return children;
    }

    void discard_factors() {
        inverse_.reset();
        numeric_.reset();
    }

    void scale_for(FactorKind kind, const MatrixScales* known) {
        const PivotPlan& plan = symbolic_->plan();
        if (plan.matched_scales && kind != FactorKind::cholesky) known = &*plan.matched_scales;
        // Cholesky takes a negative definite matrix negated.
        const int sign =
            kind == FactorKind::cholesky && system_->analysis().properties().negative > 0 ? -1 : 1;
        if (known != nullptr) return symbolic_->set_scales(*known, sign);
        in_section(system_->backend(), "scaling",
                   [&] { symbolic_->set_scales(find_scales(*system_, kind, options_.scaling), sign); });
    }

    /// Single precision must save more in the factorisation than refinement costs, or else make the factors
    /// fit.
    [[nodiscard]] bool wants_single(FactorKind kind) const {
        if (!has_single || options_.precision != Precision::single || single_has_failed_) return false;
        if (numeric_ && kind == kind_) return precision_ == Precision::single;
        const AssemblyTree& tree = *symbolic_->tree();
        const auto home = [&](Precision precision) {
            return home_for_factors(*system_, *symbolic_, kind, precision);
        };
        const Backend* for_working = home(Precision::working);
        const Backend& decider = for_working != nullptr ? *for_working : system_->backend().master();
        if (!symbolic_->plan().is_quasi_definite &&
            tree.operations >=
                decider.tuning().single_precision_intensity * static_cast<double>(tree.entries))
            return true;
        return for_working != &system_->backend() && home(Precision::single) != for_working;
    }

    /// The first step removes most of a random error whatever the factors are like. The second shows the
    /// rate.
    bool refines_quickly() {
        return in_section(system_->backend(), "trial", [&] {
            RefinementTrial<T> run = trial();
            return run.step() <= slowest_single_refinement && run.step() <= slowest_single_refinement;
        });
    }

    /// Adds the steps of refinement that the factors need, unless they are too many.
    Verdict make_stable() {
        const bool has_replaced = !numeric_->replaced_pivots().empty();
        if (!has_replaced && numeric_->regularised() == 0 && !symbolic_->plan().matched_scales &&
            numeric_->growth() <= harmless_growth())
            return Verdict::stable;
        RefinementTrial<T> run = trial();
        const std::optional<int> steps = run.steps_to_stability(most_refinements);
        if (!steps) return Verdict::unstable;
        if (*steps > 0) inverse_.reset(std::make_shared<Refined<T>>(numeric_->inverse(), *system_, *steps));
        // Growth may hide a null pivot, but then the error stays.
        if (symbolic_->plan().is_quasi_definite)
            return !has_replaced && run.error() <= std::sqrt(epsilon<T>) ? Verdict::stable
                                                                         : Verdict::unstable;
        if (!has_replaced) return Verdict::stable;
        // A replaced pivot may leave an error that the residual does not show.
        for (int step = 0; !(run.error() <= 64 * epsilon<T>); run.step()) {
            if (run.error_is_null_vector()) return Verdict::singular;
            if (step++ > most_refinements) return Verdict::unstable;
        }
        return Verdict::repaired;
    }

    SystemPointer<T> system_;
    const Direct& options_;
    Child<Operator<T>> inverse_{*this};
    std::unique_ptr<SymbolicFactors<T>> symbolic_;
    std::unique_ptr<NumericFactors<T>> numeric_;
    FactorKind kind_ = FactorKind::lu;
    Precision precision_ = Precision::working;
    Extremes range_{};
    // What has failed on earlier values is not tried again.
    bool was_indefinite_ = false;
    bool single_has_failed_ = false;
};

}  // namespace hornbeam::detail
