// Direct: chooses the kind of factors and their pivots, and chooses again until they are stable.

#include "core/preconditioners/direct/direct.hpp"

#include "core/base/instantiate.hpp"
#include "core/preconditioners/checks.hpp"
#include "core/preconditioners/direct/callers_pivots.hpp"
#include "core/preconditioners/direct/checked_factors.hpp"
#include "core/preconditioners/direct/partial_pivoting.hpp"
#include "core/preconditioners/direct/pivot_summary.hpp"
#include "core/preconditioners/direct/precedent.hpp"
#include "core/preconditioners/direct/row_dependence.hpp"
#include "core/runtime/deadline.hpp"

namespace hornbeam::detail {
namespace {

/// Each round of postponing pivots takes two factorisations.
constexpr int most_postponements = 3;

/// The cheapest kind that the values and the options allow.
template <class T>
FactorKind kind_for(const MatrixProperties& properties, Factorization wanted) {
    const bool is_symmetric = properties.hermitian || properties.symmetric;
    if (wanted == Factorization::cholesky && !properties.hermitian)
        throw SetupFailed(
            "Cholesky factors need a matrix that is symmetric or Hermitian, and this one is not; use LU");
    if (wanted == Factorization::ldl && !is_symmetric)
        throw SetupFailed(
            "LDL factors need a matrix that is symmetric or Hermitian, and this one is not; use LU");
    if (wanted == Factorization::lu || !is_symmetric) return FactorKind::lu;
    if (wanted != Factorization::ldl && properties.may_be_definite()) return FactorKind::cholesky;
    return properties.hermitian ? FactorKind::hermitian_ldl : FactorKind::symmetric_ldl;
}

template <class T>
class DirectFactors final : public PreconditionerBase<T> {
public:
    DirectFactors(SystemPointer<T> system, Direct options)
        : PreconditionerBase<T>(system->executor(), system->size()),
          system_(std::move(system)),
          options_(std::move(options)),
          callers_(options_, system_->size().rows) {}

    /// The analysis needs the first values, so it is done by the first refresh.
    Refresh refresh() override {
        static_cast<void>(usable_entries(*system_));
        try {
            if (!follows_precedent()) factor(wanted_kind());
        } catch (const std::bad_alloc&) {
            throw OutOfMemory("the host has no memory for the factors; choose an iterative method");
        }
        is_complete_ = true;
        return Refresh::done;
    }

    /// Late in an interior-point method, scales that favour the diagonal make a matrix look singular.
    bool take_more_care() override {
        if (factors_->kind() == FactorKind::lu || factors_->kind() == FactorKind::cholesky) return false;
        if (options_.scaling != Scaling::equilibrate) {
            options_.scaling = Scaling::equilibrate;
        } else if (options_.factorization == Factorization::automatic) {
            options_.factorization = Factorization::lu;
        } else {
            return false;
        }
        options_.pivot_signs.reset();
        may_go_without_partners_ = false;
        factors_->discard_plan();
        precedent_.reset();
        is_complete_ = false;
        complete();
        return true;
    }

    [[nodiscard]] std::vector<RenewalCost> renewal_costs() const override {
        if (factors_->symbolic() == nullptr) return PreconditionerBase<T>::renewal_costs();
        const AssemblyTree& tree = *factors_->symbolic()->tree();
        const Speeds speeds = this->backend().tuning().speeds;
        const double solve = 2 * static_cast<double>(tree.entries) * sizeof(T) * speeds.seconds_per_byte;
        const double arithmetic =
            tree.operations * (is_complex<T> ? 4 : 1) * (factors_->kind() == FactorKind::lu ? 2 : 1);
        return {{Renewal::interpolation, 3 + arithmetic * speeds.seconds_per_multiply_add / solve}};
    }

    void prepare(Index columns) override {
        complete();
        if (factors_->inverse() != nullptr) factors_->inverse()->prepare(columns);
    }
    void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
        factors_->inverse()->apply(x, y);
    }
    void prepare_adjoint(Index columns) override {
        complete();
        if (factors_->inverse() != nullptr) factors_->inverse()->prepare_adjoint(columns);
    }
    void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
        factors_->inverse()->apply_adjoint(x, y);
    }

    void describe(const Description& description) override {
        if (description.factors == nullptr || !is_complete_) return;
        Factors summary{.null_pivots = is_nearly_singular_ ? 1 : 0};
        if (factors_->numeric() != nullptr) {
            summary.nonzeros = 2 * factors_->symbolic()->tree()->entries - this->size().rows;
            summary.replaced_pivots =
                std::ssize(factors_->numeric()->replaced_pivots()) + factors_->numeric()->regularised();
            summarise_pivots(
                factors_->numeric()->pivots(), factors_->symbolic()->transform(),
                factors_->kind() == FactorKind::cholesky || factors_->kind() == FactorKind::hermitian_ldl,
                is_nearly_singular_ ? largest_null_pivot() : 0, summary);
            if (verdict_ == Verdict::singular) summary.determinant.reset();
        } else {
            factors_->inverse()->describe({.factors = &summary});
        }
        summary.factorization = factors_->kind() == FactorKind::cholesky ? Factorization::cholesky
                                : factors_->kind() == FactorKind::lu     ? Factorization::lu
                                                                         : Factorization::ldl;
        summary.precision = factors_->precision();
        description.add(summary);
    }

private:
    [[nodiscard]] OperatorTraits own_traits(const OperatorTraits& /*children*/) const override {
        return only_launches_kernels;
    }

    /// A refresh that threw has overwritten the old factors. A solve that is out of time will not apply them.
    void complete() {
        if (!is_complete_ && !Deadline::has_passed({})) static_cast<void>(refresh());
    }

    [[nodiscard]] FactorKind wanted_kind() const {
        const FactorKind kind = kind_for<T>(system_->analysis().properties(), options_.factorization);
        if (kind != FactorKind::cholesky) factors_->require_that_cholesky_is_optional();
        if (options_.pivot_signs && !system_->analysis().properties().hermitian)
            throw SetupFailed(
                "pivot_signs needs a matrix that is real symmetric or Hermitian, and this one is not");
        return kind == FactorKind::cholesky && factors_->was_indefinite() ? FactorKind::hermitian_ldl : kind;
    }

    /// Factors the matrix in the old scales, with no trial. Values that keep changing too much would waste
    /// that work, so it pauses longer after each miss.
    bool follows_precedent() {
        if (!precedent_ || pause_-- > 0 ||
            (factors_->kind() != FactorKind::lu && factors_->kind() != wanted_kind()))
            return false;
        is_complete_ = false;
        const bool follows = in_section(this->backend(), "factorisation", [&] {
            return factors_->numeric()->factor(
                       {CheckedFactors<T>::zero_pivot, CheckedFactors<T>::zero_pivot}) &&
                   factors_->numeric()->regularised() == 0 &&
                   precedent_->covers(factors_->numeric()->pivot_sizes(), factors_->numeric()->growth());
        });
        constexpr int longest_pause = 15;
        pause_ = last_pause_ = follows ? 0 : std::min(2 * last_pause_ + 1, longest_pause);
        return follows;
    }

    /// No pivot may be able to drift to where a null vector must be looked for.
    void set_precedent() {
        const double growth = factors_->numeric()->growth();
        if (factors_->precision() != Precision::working || !is_finite(growth) ||
            factors_->pivot_range().smallest <= Precedent::drift * negligible_pivot() ||
            !factors_->numeric()->replaced_pivots().empty() || factors_->numeric()->regularised() > 0)
            return;
        precedent_ = {factors_->numeric()->pivot_sizes(),
                      std::max(CheckedFactors<T>::harmless_growth(), 4 * growth)};
    }

    /// Tries the analysis that it has, and then ever more careful choices of pivots.
    void factor(FactorKind kind) {
        is_complete_ = false;
        precedent_.reset();
        if (factors_->symbolic() == nullptr || !old_plan_serves(kind)) {
            verdict_ = first_verdict_ = factor_with_new_plan(kind);
            if (verdict_ == Verdict::unstable) return factor_by_last_resort();
            first_range_ = factors_->pivot_range();
        }
        // A small pivot may only show that a leading block is singular. Factors in single precision have
        // passed a trial that rules out a null vector.
        is_nearly_singular_ =
            verdict_ == Verdict::singular ||
            (factors_->precision() == Precision::working &&
             factors_->pivot_range().smallest <= negligible_pivot() && factors_->trial().finds_null_vector());
        if (verdict_ == Verdict::singular && !options_.accepts_singular) {
            if (const auto found = RowDependence<T>::find(*system_, *factors_->numeric()->inverse()))
                throw_singular(found->row_name());
        }
        set_precedent();
    }

    /// A matching's scales cannot follow the values, and a trial in scales that are far off proves nothing.
    bool old_plan_serves(FactorKind kind) {
        const PivotPlan& plan = factors_->symbolic()->plan();
        verdict_ = factors_->factor(plan.is_matched() ? FactorKind::lu : kind, nullptr);
        const Verdict worst = options_.accepts_singular ? Verdict::singular : Verdict::repaired;
        if (verdict_ > std::min(first_verdict_, worst)) return false;
        const double drift = std::pow(double{epsilon<T>}, 0.25);
        return !plan.matched_scales || (factors_->pivot_range().smallest >= drift * first_range_.smallest &&
                                        drift * factors_->pivot_range().largest <= first_range_.largest);
    }

    Verdict factor_with_new_plan(FactorKind kind) {
        first_verdict_ = Verdict::stable;
        const MatrixScales scales = in_section(this->backend(), "scaling",
                                               [&] { return find_scales(*system_, kind, options_.scaling); });
        if (serves_without_partners(kind, scales)) return Verdict::stable;
        const auto plain_plan = [&] {
            return plan_pivots(*system_, kind, scales, options_.scaling == Scaling::matching);
        };
        analyse(plain_plan);
        Verdict verdict = factors_->factor(kind, &scales);
        if (verdict == Verdict::stable || factors_->symbolic()->plan().is_matched())
            return postpone_while_unstable(verdict);
        // Poor scales can hide an error from the trial, or make a matrix look singular. Either kind may be
        // poor.
        const Verdict plain_verdict = verdict;
        analyse([&] {
            return factors_->kind() == FactorKind::lu ? plan_by_matching(*system_)
                                                      : plan_by_symmetric_matching(*system_);
        });
        verdict = postpone_while_unstable(factors_->factor(factors_->kind(), nullptr));
        if (verdict > Verdict::repaired && verdict != plain_verdict) {
            analyse(plain_plan);
            verdict = postpone_while_unstable(factors_->factor(factors_->kind(), nullptr));
        }
        if (verdict != Verdict::unstable || factors_->kind() == FactorKind::lu) return verdict;
        if (options_.factorization == Factorization::ldl)
            throw SetupFailed("LDL factors of this matrix are unstable; use LU");
        analyse([&] { return plan_by_matching(*system_); });
        return factors_->factor(FactorKind::lu, nullptr);
    }

    /// Unless the caller asks for it, it is tried once. It makes deep trees.
    bool serves_without_partners(FactorKind kind, const MatrixScales& scales) {
        if (kind != FactorKind::hermitian_ldl || !may_go_without_partners_) return false;
        may_go_without_partners_ = options_.pivot_signs || options_.regularisation;
        if (may_go_without_partners_) {
            analyse([&] { return plan_by_signs(*system_, callers_.signs); });
        } else if (this->backend().tuning().suits_deep_trees &&
                   has_regularised_constraints(*system_, scales)) {
            analyse([] { return PivotPlan{.is_quasi_definite = true}; });
        } else {
            return false;
        }
        return factors_->factor(kind, &scales) == Verdict::stable;
    }

    Verdict postpone_while_unstable(Verdict verdict) {
        for (int round = 0;
             verdict == Verdict::unstable && round < most_postponements && postpone_small_pivots(); ++round)
            verdict = factors_->factor(factors_->kind(), nullptr);
        return verdict;
    }

    /// Delayed pivots, for fronts that cannot grow: it finds the unknowns whose pivots are small, and
    /// analyses again with those last. A huge replacement takes an unknown out of the matrix, so one
    /// factorisation finds them all. Returns false if there are none, or so many that they would fill the
    /// factors.
    bool postpone_small_pivots() {
        factors_->compute(factors_->kind(), Precision::working,
                          {std::pow(double{epsilon<T>}, 0.25), 1 / epsilon<T>});
        const std::vector<Node> places = factors_->numeric()->replaced_pivots();
        const auto count = static_cast<double>(places.size());
        if (places.empty() ||
            count * count > std::max(1e7, 4 * static_cast<double>(factors_->symbolic()->tree()->entries)))
            return false;
        PivotPlan plan = std::move(*factors_->symbolic()).postponing(places);
        analyse([&] { return std::move(plan); });
        return true;
    }

    void factor_by_last_resort() {
        const Transform scales = factors_->symbolic()->transform();
        factors_->discard_plan();
        factors_->adopt(factor_with_partial_pivoting(system_, options_));
        RefinementTrial<T> stability(*system_, scales, *factors_->inverse());
        if (!stability.steps_to_stability(most_refinements)) throw SetupFailed(no_stable_factors(options_));
        is_nearly_singular_ = RefinementTrial<T>(*system_, scales, *factors_->inverse()).finds_null_vector();
    }

    /// The rounding errors of all rows add up in the last pivot of a singular matrix.
    [[nodiscard]] double negligible_pivot() const {
        return std::min(4 * epsilon<T> * static_cast<double>(this->size().rows),
                        std::cbrt(double{epsilon<T>}));
    }

    /// In a singular matrix, the pivots that were replaced are null too.
    [[nodiscard]] double largest_null_pivot() const {
        return std::max(negligible_pivot(),
                        verdict_ == Verdict::singular ? 1.01 * factors_->replacement() : 0);
    }

    void analyse(const std::function<PivotPlan()>& plan) {
        factors_->discard_plan();
        in_section(this->backend(), "analysis", [&] {
            PivotPlan chosen = in_section(this->backend(), "pivot plan", plan);
            if (chosen.order.empty()) chosen.order = callers_.order;
            factors_->analyse(std::move(chosen));
        });
    }

    SystemPointer<T> system_;
    Direct options_;
    CallersPivots callers_;
    OperatorNode::Child<CheckedFactors<T>> factors_{*this,
                                                    std::make_shared<CheckedFactors<T>>(system_, options_)};
    bool is_complete_ = false;
    Verdict verdict_ = Verdict::stable;
    bool is_nearly_singular_ = false;
    std::optional<Precedent> precedent_;
    int pause_ = 0;  ///< The refreshes until the precedent is tried again.
    int last_pause_ = 0;
    // From the values that the plan was made for.
    Verdict first_verdict_ = Verdict::stable;
    Extremes first_range_{};
    bool may_go_without_partners_ = true;
};

}  // namespace

template <class T>
PreconditionerPointer<T> factor_whole(const SystemPointer<T>& system, const Direct& options) {
    return set_up<DirectFactors<T>>(system, options);
}

template <class T>
PreconditionerPointer<T> build_from_entries(const SystemPointer<T>& system, const Direct& options) {
    refuse_stop(options.stop, "Direct");
    if (system->size().rows == 0)
        return std::make_shared<Wrapped<T>>(or_identity<T>(nullptr, *system), nullptr);
    const PreconditionerPointer<T> by_blocks = factor_diagonal_blocks(system, options);
    return by_blocks ? by_blocks : factor_whole(system, options);
}

HB_BUILD_FROM_ENTRIES(Direct);
#define HB_FACTOR_WHOLE(V) \
    template PreconditionerPointer<Native<V>> factor_whole(const SystemPointer<Native<V>>&, const Direct&)
HB_FOR_EACH_VALUE(HB_FACTOR_WHOLE);

}  // namespace hornbeam::detail
