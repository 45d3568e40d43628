#include "core/solver/least_squares/fit_strategy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/instantiate.hpp"
#include "core/runtime/deadline.hpp"
#include "core/runtime/sections.hpp"
#include "core/solver/auto/attempts.hpp"
#include "core/solver/auto/auto_strategy.hpp"
#include "core/solver/auto/best_iterates.hpp"
#include "core/solver/least_squares/fit_operators.hpp"
#include "core/solver/least_squares/fit_plan.hpp"

namespace hornbeam::detail {
namespace {

/// Factors give an accurate x where plain iterations are slow, so they may take so many times as long.
constexpr double worth_of_accuracy = 3;

template <class T>
class FitStrategy final : public Strategy<T> {
    using Results = std::vector<Outcome>;

public:
    FitStrategy(Matrices<T>& matrices, Auto options) : Strategy<T>(matrices), options_(std::move(options)) {
        if (ranks().total(system().size().rows - system().size().columns) == 0) {
            throw InvalidInput(
                "a square matrix needs one partition for its rows and its columns; for its least squares, "
                "name Lsmr");
        }
        if (!system().adjoint_system()) {
            throw Unsupported(
                "least squares needs the matrix's adjoint, and this operator has none; pass "
                "{.apply_adjoint = ...} to make_operator");
        }
        start_over();
    }

    Results solve(MultiVectorView<const T> b, MultiVectorView<T> x, const Request& request) override {
        if (b.size.columns == 0) return {};
        Deadline::run_set_up(ranks(), [&] {
            if (has_failed_) start_over();
            // Factors tell the nullspace, so they may not lag.
            if (set_up_version_ != system().version()) refresh();
            factor_if_it_pays();
        });
        iterates_.start(system().backend(), x);
        Attempts attempts(request, b.size.columns, epsilon<T>);
        Results results = attempt(b, x, attempts);
        while (attempts.another_may_help() && !asks_too_much(request, attempts) && move_on(attempts)) {
            if (!failure_of(ranks(), [&] { iterates_.reserve(system().backend()); }))
                iterates_.keep(results, x);
            iterates_.restore_guess(x);
            results = attempt(b, x, attempts);
        }
        iterates_.choose(results, x);
        explain(results, attempts);
        return results;
    }

    void refresh() override {
        this->matrices().update_preconditioner_system();
        set_up_version_.reset();
        plain_iterations_ = 0;
        if (current().changes_norm || failure_of(ranks(), [&] { this->method().refresh(); }))
            return start_over();
        set_up_version_ = system().version();
    }

    [[nodiscard]] Decision decision() const override {
        return {current().options, current().reason, abandoned_};
    }

private:
    [[nodiscard]] System<T>& system() const { return *this->matrices().system(); }
    [[nodiscard]] Ranks ranks() const { return system().ranks(); }
    [[nodiscard]] const FitCandidate& current() const { return plan_.candidates[current_]; }

    [[nodiscard]] bool factors_come_next() const {
        return !current().has_factors() && current_ + 1 < plan_.candidates.size() &&
               plan_.candidates[current_ + 1].has_factors();
    }

    /// If it throws, the old plan stays.
    void start_over() {
        FitPlan<T> plan = in_section(system().backend(), "plan", [&] {
            return plan_fit(system(), this->matrices().preconditioner_system(), options_);
        });
        std::vector<Attempt> abandoned;
        current_ = set_up_from(plan, 0, abandoned);
        plan_ = std::move(plan);
        abandoned_ = std::move(abandoned);
        has_failed_ = have_factors_failed_ = false;
        plain_iterations_ = 0;
    }

    void set_up(FitPlan<T>& plan, const FitCandidate& candidate) {
        const SystemPointer<T>& matrix = this->matrices().system();
        const SystemPointer<T>& approximation = this->matrices().preconditioner_system();
        // A plain candidate does not keep the memory that the estimate took.
        const auto normal = std::exchange(plan.normal, nullptr);
        this->switch_to(candidate.options, std::make_shared<NestedSolver<T>>(
                                               matrix, approximation, candidate.options,
                                               fit_operators(matrix, approximation, candidate.options,
                                                             candidate.has_factors() ? normal : nullptr)));
        set_up_version_ = system().version();
    }

    /// Returns the place of the first candidate from `place` on that can be set up.
    std::size_t set_up_from(FitPlan<T>& plan, std::size_t place, std::vector<Attempt>& abandoned) {
        for (; place + 1 < plan.candidates.size(); ++place) {
            const FitCandidate& candidate = plan.candidates[place];
            const auto failure = failure_of(ranks(), [&] { set_up(plan, candidate); });
            if (!failure) return place;
            abandoned.push_back({candidate.options, "set-up failed: " + *failure});
        }
        set_up(plan, plan.candidates[place]);
        return place;
    }

    /// Factors are taken once they would have paid for the solves so far, which at most doubles the time of
    /// the best choice.
    void factor_if_it_pays() {
        if (!factors_come_next() || plain_iterations_ < plan_.factor_iterations) return;
        plain_iterations_ = 0;
        const Lsmr plain = current().options;
        if (failure_of(ranks(), [&] { set_up(plan_, plan_.candidates[current_ + 1]); })) {
            plan_.factor_iterations = largest<double>;
            return;
        }
        ++current_;
        abandoned_.push_back({plain, "factors are quicker for so many right-hand sides"});
    }

    Results attempt(MultiVectorView<const T> b, MultiVectorView<T> x, Attempts& attempts) {
        const std::optional<Index> budget = current().iteration_budget;
        // With factors, the residual jumps between rounds that settle rows of different weight.
        std::optional<Patience> patience;
        const double rival =
            factors_come_next() ? plan_.factor_iterations / worth_of_accuracy : largest<double>;
        if (budget && !current().has_factors())
            patience = {*budget, [=](double iterations) { return iterations > rival; }};
        Request request = attempts.next(patience);
        // The limit also holds for the test of the columns' rank, which reports no progress.
        if (budget) request.rule.max_iterations = std::min(request.rule.max_iterations, *budget);
        Results results = attempts.close(Strategy<T>::solve(b, x, request));
        plain_iterations_ += CostModel::load_of(b.size.columns) * static_cast<double>(attempts.iterations());
        return results;
    }

    /// No other method comes closer than factors to a tolerance that rounding forbids.
    [[nodiscard]] bool asks_too_much(const Request& request, const Attempts& attempts) const {
        return request.rule.is_strict && current().has_factors() && attempts.met_rounding();
    }

    /// Returns whether another candidate has been set up.
    bool move_on(const Attempts& attempts) {
        has_failed_ = true;
        have_factors_failed_ = have_factors_failed_ || current().has_factors();
        if (current_ + 1 == plan_.candidates.size()) return false;
        const Attempt given_up{current().options, attempts.outcome(), attempts.iterations()};
        std::vector<Attempt> abandoned = abandoned_;
        abandoned.push_back(given_up);
        if (!Deadline::run_set_up(ranks(), [&] { current_ = set_up_from(plan_, current_ + 1, abandoned); }))
            return false;
        abandoned_ = std::move(abandoned);
        return true;
    }

    void explain(Results& results, const Attempts& attempts) {
        if (attempts.converged()) has_failed_ = false;
        const bool is_late = !attempts.converged() && Deadline::has_passed(ranks());
        for (Outcome& result : results) {
            if (result.converged() && current().changes_norm) {
                result.warning =
                    "if columns of the matrix depend on each other, x is not the solution nearest to the "
                    "guess; bring the columns to like sizes, or use Lsmr with damping";
            }
            if (result.converged() && have_factors_failed_ && !current().has_factors()) {
                result.warning =
                    "exact factors did not converge, so the columns are all but dependent in this precision, "
                    "and x may be far from the best fit; centre them, or use a higher precision";
            }
            if (result.converged() || result.status == Status::stopped || result.status == Status::non_finite)
                continue;
            if (is_late) {
                result.status = Status::time_limit;
                result.indefinite = false;
                result.message = message_for(result, {});
            } else if (has_failed_ && !abandoned_.empty()) {
                result.message =
                    "every method failed, so the matrix may be too ill-conditioned for its precision; the "
                    "solver's decision says why each did. For the last, " +
                    result.message;
            }
        }
    }

    Auto options_;
    FitPlan<T> plan_;
    std::size_t current_ = 0;
    std::vector<Attempt> abandoned_;
    /// The fault may have lain in b or in the tolerance, so the next solve starts from the first candidate.
    bool has_failed_ = false;
    bool have_factors_failed_ = false;     ///< To converge, though they could be set up.
    std::optional<Index> set_up_version_;  ///< Of the values.
    double plain_iterations_ = 0;          ///< On these values, each times its solve's load.
    BestIterates<T> iterates_;
};

}  // namespace

void check_for_fit(const Auto& options) {
    const char* field = !options.nullspace.empty()              ? "nullspace"
                        : options.guess_history > 0             ? "guess_history"
                        : options.ordering != Ordering::natural ? "ordering"
                        : options.scaling != Scaling::none      ? "scaling"
                                                                : nullptr;
    if (options.preconditioner.get_if<None>() == nullptr)
        throw InvalidInput("for least squares with a preconditioner of your choice, name the method lsmr");
    if (field != nullptr)
        throw InvalidInput(fmt::format("{} needs a square matrix; leave it out for least squares", field));
}

template <class T>
std::unique_ptr<Strategy<T>> make_fit_strategy(Matrices<T>& matrices, const Auto& options) {
    return std::make_unique<FitStrategy<T>>(matrices, options);
}

#define HB_MAKE_FIT_STRATEGY(V) \
    template std::unique_ptr<Strategy<Native<V>>> make_fit_strategy(Matrices<Native<V>>&, const Auto&)
HB_FOR_EACH_VALUE(HB_MAKE_FIT_STRATEGY);

}  // namespace hornbeam::detail
