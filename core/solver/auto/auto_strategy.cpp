#include "core/solver/auto/auto_strategy.hpp"

#include "core/base/instantiate.hpp"
#include "core/base/options/visit.hpp"
#include "core/runtime/deadline.hpp"
#include "core/solver/auto/attempts.hpp"
#include "core/solver/auto/best_iterates.hpp"
#include "core/solver/auto/consistent_loads.hpp"
#include "core/solver/renewal/renewer.hpp"

namespace hornbeam::detail {
namespace {

/// Where slow convergence may hide a wrong x, factors may take so many times as long as the iterations.
constexpr double worth_of_certainty = 10;
/// A solve that takes more iterations there gets a warning.
constexpr Index most_trusted_iterations = 100;

/// What a change of method is expected to gain counts only beyond this factor, since the model is rough.
constexpr double margin = 1.25;
/// A summary of the matrix costs about three iterations, so a loop of short solves makes one only after so
/// many, or after ten for each set of values that the plan has suited, up to ten times as many.
constexpr double iterations_per_summary = 30;

/// How far the search has come on the present values.
///
///     searching ── every candidate fails ──▶ settled ── the best one fails too ──▶ failed
///
/// New values lead from `settled` back to `searching`, and so does the next solve from `failed`.
enum class Search {
    searching,  ///< A candidate that is too slow gives way to the next.
    settled,    ///< The candidate that came closest runs to its end, however slowly.
    failed,     ///< The fault may have lain in b, so the next solve starts from the first candidate.
};

template <class T>
class AutoStrategy final : public Strategy<T> {
    using Results = std::vector<Outcome>;

public:
    AutoStrategy(Matrices<T>& matrices, Auto options) : Strategy<T>(matrices), options_(std::move(options)) {
        start_over();
    }

    Results solve(MultiVectorView<const T> b, MultiVectorView<T> x, const Request& request) override {
        Deadline::run_set_up(ranks(), [&] {
            if (search_ == Search::failed) start_over();
            if (followed_version_ != version()) follow_values(may_put_off_summary());
            if (b.size.columns == 0) return;
            if (career_.load == 0 && request.rule.max_iterations < current().least_limit)
                try_next_candidates(b.size.columns);
            const auto grade = renewer_->due();
            if (grade || (current().is_for_changing_values && renewer_->policy().lags())) renew(grade);
            factor_if_it_pays(b.size.columns);
        });
        if (b.size.columns == 0) return {};
        iterates_.start(this->method().backend(), x);
        Request projected = request;
        Results results = search(b, x, projected);
        if (is_projected_) loads_.judge(*this, b, x, request, results);
        return results;
    }

    void refresh() override {
        this->matrices().update_preconditioner_system();
        if (!follow_values(false)) renew({});
    }

    [[nodiscard]] Decision decision() const override {
        Decision decision{current().options, current().reason, abandoned_};
        if (search_ != Search::searching) decision.reason += "; no other method came closer";
        if (last_limit_) decision.options.stop().max_iterations = last_limit_;
        return decision;
    }

private:
    /// The candidate that has reached the least residual in this solve.
    struct Closest {
        std::size_t candidate = 0;
        double residual = std::numeric_limits<double>::infinity();
    };

    /// What the present candidate has solved on the present values.
    struct Experience {
        double load = 0;
        double iterations = 0;  ///< Each solve's, times its load.
    };

    /// What the present candidate has taken on all the values that it has served, by the cost model.
    struct Career {
        double seconds = 0;
        double load = 0;
        double sets_of_values = 0;
        double renewal_seconds = 0;  ///< Among `seconds`.
    };

    [[nodiscard]] System<T>& system() const { return *this->matrices().system(); }
    [[nodiscard]] Ranks ranks() const { return system().ranks(); }
    [[nodiscard]] Index version() const { return system().version(); }
    [[nodiscard]] const Candidate& current() const { return (*agenda_)[current_]; }

    [[nodiscard]] std::function<void(const SolverOptions&)> switcher() {
        return [this](const SolverOptions& options) {
            visit_held<Methods>(options, [&](const auto& held) {
                system().repack(held.packing, [&] { this->switch_to(options); });
            });
            renewer_.reset();
            renewer_.emplace(this->matrices(), this->method(), options);
            career_ = {};
        };
    }

    void renew(std::optional<Renewal> grade) {
        double seconds = 0;
        if (failure_of(ranks(), [&] { seconds = renewer_->renew(grade) * current().iteration_seconds; }))
            return start_over();
        career_.seconds += seconds;
        career_.renewal_seconds += seconds;
    }

    /// Whether the plan has suited several sets of values. A method that fails still gets a summary at once.
    [[nodiscard]] bool may_put_off_summary() const {
        return career_.sets_of_values >= 3 &&
               static_cast<double>(iterations_since_summary_) < std::clamp(10 * career_.sets_of_values,
                                                                           iterations_per_summary,
                                                                           10 * iterations_per_summary) &&
               !current().is_direct() && !agenda_->summary().floats && !loads_.has_parts();
    }

    /// Starts over if the matrix is no longer of the plan's kind, and returns whether it did.
    bool follow_summary() {
        const bool differs =
            summary_of(system(), *this->matrices().preconditioner_system()) != agenda_->summary();
        if (differs) start_over();
        note_summary();
        return differs;
    }

    void note_summary() {
        summarised_version_ = version();
        iterations_since_summary_ = 0;
    }

    /// Returns whether it has set up another method. It starts over if the plan no longer suits the matrix,
    /// or if factors were taken for many solves, and the last values have served few.
    bool follow_values(bool puts_off_summary) {
        const bool is_new = followed_version_ != version();
        if (!puts_off_summary && follow_summary()) return true;
        if (is_new && 2 * experience_.load < load_for_factors_) {
            start_over();
            return true;
        }
        if (!is_new) return false;
        forget_old_values();
        career_.sets_of_values += 1;
        return return_if_it_pays() || refactor_if_it_pays() || change_hierarchy_if_it_pays();
    }

    /// Where most of the time goes into renewing multigrid, plain aggregation gets one try. It stays for as
    /// long as it takes no longer for each set of values.
    bool change_hierarchy_if_it_pays() {
        if (career_.sets_of_values < 3) return false;
        const double seconds = career_.seconds / career_.sets_of_values;
        if (current().is_for_changing_values)
            return seconds > margin * seconds_before_twin_ && try_candidate(current_ - 1);
        const auto twin = agenda_->cheaper_twin(current_);
        if (!twin || career_.renewal_seconds < career_.seconds / 2) return false;
        seconds_before_twin_ = seconds;
        return try_candidate(*twin);
    }

    /// A method that failed on earlier values gets another try, once that costs little beside the time that
    /// the present one has taken. Each try doubles the wait.
    bool return_if_it_pays() {
        if (!agenda_->has_quicker_failure(career_.seconds / career_.load) ||
            career_.seconds < wait_for_return_ * (agenda_->wasted_seconds() + current().set_up_seconds))
            return false;
        start_over();
        wait_for_return_ *= 2;
        return true;
    }

    /// Takes factors once they would have been clearly quicker, though computed anew for each set of values.
    bool refactor_if_it_pays() {
        const auto direct =
            agenda_->direct_for_sequence(career_.seconds / margin, career_.load, career_.sets_of_values);
        const Attempt left{current().options, "new factors for each set of values are quicker"};
        if (!direct || !try_candidate(*direct)) return false;
        abandoned_.push_back(left);
        return true;
    }

    void forget_old_values() {
        followed_version_ = version();
        search_ = Search::searching;
        experience_ = {};
        loads_.forget();
    }

    /// Makes a new plan, and sets up the first candidate that can be set up. If it throws, the old plan
    /// stays.
    void start_over() {
        Agenda agenda = agenda_for(system(), *this->matrices().preconditioner_system(), options_);
        std::vector<Attempt> abandoned;
        current_ = set_up_first(agenda, ranks(), switcher(), abandoned);
        agenda_ = std::move(agenda);
        abandoned_ = std::move(abandoned);
        load_for_factors_ = 0;
        note_summary();
        forget_old_values();
    }

    bool try_candidate(std::size_t candidate) {
        const bool is_set_up = succeeds(ranks(), (*agenda_)[candidate].options, switcher(), abandoned_);
        agenda_->mark_tried(candidate);
        if (!is_set_up) return false;
        current_ = candidate;
        experience_ = {};
        return true;
    }

    /// Nobody knows how many solves will come. So factors are taken once they would have paid for the solves
    /// so far and this one, which at most doubles the time of the best choice.
    void factor_if_it_pays(Index columns) {
        if (agenda_->is_singular() || (experience_.load == 0 && columns == 1)) return;
        const double iterations = experience_.load > 0 ? experience_.iterations / experience_.load / margin
                                                       : current().expected_iterations;
        const auto direct =
            agenda_->direct_instead(current_, iterations, experience_.load + CostModel::load_of(columns));
        const Attempt left{current().options, "factors are quicker for so many right-hand sides"};
        const Experience before = experience_;
        if (!direct || !try_candidate(*direct)) return;
        abandoned_.push_back(left);
        experience_ = before;
        load_for_factors_ = before.load + CostModel::load_of(columns);
    }

    /// `request` may get a smaller tolerance.
    Results search(MultiVectorView<const T> b, MultiVectorView<T> x, Request& request) {
        is_projected_ = false;
        bool has_looked = false;
        const auto project = [&] {
            if (std::exchange(has_looked, true) || !agenda_->summary().is_symmetric() ||
                system().stored() == nullptr || !options_.nullspace.empty())
                return false;
            const auto copy = loads_.look_at(system()) ? loads_.project(b, request.rule) : std::nullopt;
            b = copy.value_or(b);
            return is_projected_ = copy.has_value();
        };
        // Other matrices seldom have floating parts, so they are searched only when a method has failed.
        if (agenda_->summary().floats || loads_.has_parts()) project();
        Attempts attempts(request, b.size.columns, epsilon<T>);
        Closest closest;
        Results results = attempt(b, x, attempts);
        while (attempts.another_may_help()) {
            bool has_new_plan = false;
            if (summarised_version_ != version() &&
                !Deadline::run_set_up(ranks(), [&] { has_new_plan = follow_summary(); }))
                break;
            if (has_new_plan) {
                if (agenda_->summary().floats) project();
            } else if (!project()) {
                if (attempts.found_no_solution() || !has_next_attempt(attempts, closest, b.size.columns))
                    break;
                if (!failure_of(ranks(), [&] { iterates_.reserve(system().backend()); }))
                    iterates_.keep(results, x);
            }
            iterates_.restore_guess(x);
            results = attempt(b, x, attempts);
        }
        if (search_ == Search::settled && !attempts.met_rounding() && attempts.iterations_left() == 0)
            search_ = Search::failed;
        iterates_.choose(results, x);
        explain(results, attempts);
        return results;
    }

    Results attempt(MultiVectorView<const T> b, MultiVectorView<T> x, Attempts& attempts) {
        const double load = CostModel::load_of(b.size.columns);
        const double doubt = agenda_->may_hide_errors() ? worth_of_certainty : 1;
        const Patience patience{
            current().iteration_budget, [=, this](double iterations) {
                return agenda_->direct_instead(current_, doubt * iterations, load).has_value();
            }};
        Request request =
            attempts.next(search_ == Search::searching ? std::optional(patience) : std::nullopt);
        renewer_->watch(request, b.size.columns);
        Results results = attempts.close(Strategy<T>::solve(b, x, request));
        renewer_->note_solve();
        const bool exhausted = attempts.iterations() == request.rule.max_iterations && !attempts.converged();
        const bool is_own_limit = attempts.rule().max_iterations == options_.stop.max_iterations;
        last_limit_ = exhausted && is_own_limit ? std::optional(request.rule.max_iterations) : std::nullopt;
        iterations_since_summary_ += attempts.iterations();
        experience_.load += load;
        experience_.iterations += load * static_cast<double>(attempts.iterations());
        career_.load += load;
        career_.seconds += load * static_cast<double>(attempts.iterations()) * current().iteration_seconds;
        return results;
    }

    bool has_next_attempt(const Attempts& attempts, Closest& closest, Index columns) {
        bool has_next = false;
        if (!Deadline::run_set_up(ranks(),
                                  [&] { has_next = prepare_next_attempt(attempts, closest, columns); }))
            return false;
        if (!has_next && !attempts.met_rounding()) search_ = Search::failed;
        return has_next;
    }

    /// Returns whether there is to be another attempt. A preconditioner that lags behind the values is
    /// renewed, and in the end built anew, before its method is given up.
    bool prepare_next_attempt(const Attempts& attempts, Closest& closest, Index columns) {
        const RenewalPolicy& policy = renewer_->policy();
        if (const auto grade = policy.remedy();
            grade && (policy.lags() || renewer_->has_given_up() || !attempts.met_rounding())) {
            renew(grade);
            return true;
        }
        if (search_ != Search::searching) return false;
        if (attempts.relative_residual() < closest.residual)
            closest = {current_, attempts.relative_residual()};
        const Attempt given_up{current().options, attempts.outcome(), attempts.iterations()};
        const auto place = std::ssize(abandoned_);
        agenda_->charge(current_, attempts.iterations(), columns);
        if (!try_other_candidates(attempts, columns) && !settle(attempts, closest)) return false;
        abandoned_.insert(abandoned_.begin() + place, given_up);
        return true;
    }

    bool try_other_candidates(const Attempts& attempts, Index columns) {
        // Where only rounding kept a method from converging, small factors alone are worth a try.
        if (attempts.met_rounding()) {
            const auto direct = agenda_->small_direct();
            return direct && try_candidate(*direct);
        }
        if (attempts.lost_to_rival()) {
            const auto direct = agenda_->direct();
            // If the factors fail, this method is still the best one, and runs again without a rival.
            if (direct) try_candidate(*direct);
            return true;
        }
        return (current().is_for_changing_values && try_candidate(current_ - 1)) ||
               try_next_candidates(columns);
    }

    bool try_next_candidates(Index columns) {
        while (const auto next = agenda_->next(columns)) {
            if (try_candidate(*next)) return true;
        }
        return false;
    }

    /// Goes back to the candidate that came closest. Returns whether running it again could gain anything.
    bool settle(const Attempts& attempts, const Closest& closest) {
        const bool is_current = closest.candidate == current_;
        // A tolerance that rounding forbids is no fault of the candidates.
        if (is_current && attempts.met_rounding()) return false;
        search_ = Search::settled;
        return is_current ? attempts.was_given_up() : try_candidate(closest.candidate);
    }

    /// Puts the last method's message in the context of the whole search.
    void explain(Results& results, const Attempts& attempts) const {
        for (Outcome& result : results) {
            if (result.converged() && result.warning.empty() && agenda_->may_hide_errors() &&
                !current().is_direct() && result.iterations > most_trusted_iterations)
                result.warning =
                    "the matrix seems ill-conditioned, so x may be far less accurate than its residual; for "
                    "edge elements, give discrete_gradient and coordinates";
        }
        if (attempts.converged()) return;
        const bool all_failed =
            search_ == Search::failed || (search_ == Search::settled && !attempts.met_rounding());
        const bool is_late = !all_failed && attempts.iterations_left() > 0 && Deadline::has_passed(ranks());
        for (Outcome& result : results) {
            if (result.converged() || result.is_hopeless || result.has_no_solution ||
                !is_finite(result.initial_residual) || result.status == Status::stopped ||
                result.status == Status::time_limit)
                continue;
            if (is_late) {
                result.status = Status::time_limit;
                result.indefinite = false;
                result.message = message_for(result, {});
            } else if (all_failed) {
                result.message =
                    "every method failed, so the matrix may be singular, or too ill-conditioned for its "
                    "precision; the solver's decision says why each did. For the last, " +
                    result.message;
            }
        }
    }

    Auto options_;
    std::optional<Agenda> agenda_;
    std::size_t current_ = 0;
    Search search_ = Search::searching;
    std::vector<Attempt> abandoned_;
    Index summarised_version_ = 0;  ///< Of the values that the agenda's summary comes from.
    Index iterations_since_summary_ = 0;
    Index followed_version_ = 0;  ///< Of the values that the search and the experience are about.
    std::optional<Renewer<T>> renewer_;
    Career career_;
    double seconds_before_twin_ = 0;  ///< For each set of values.
    double wait_for_return_ = 4;
    std::optional<Index> last_limit_;  ///< The iterations of the last attempt, if they ran out.
    BestIterates<T> iterates_;
    Experience experience_;
    double load_for_factors_ = 0;  ///< The load that made factors pay, if that is why they were taken.
    ConsistentLoads<T> loads_;
    bool is_projected_ = false;  ///< Whether the methods have solved for a copy of b.
};

}  // namespace

template <class T>
std::unique_ptr<Strategy<T>> make_auto_strategy(Matrices<T>& matrices, const Auto& options) {
    return std::make_unique<AutoStrategy<T>>(matrices, options);
}

#define HB_MAKE_AUTO_STRATEGY(V) \
    template std::unique_ptr<Strategy<Native<V>>> make_auto_strategy(Matrices<Native<V>>&, const Auto&)
HB_FOR_EACH_VALUE(HB_MAKE_AUTO_STRATEGY);

}  // namespace hornbeam::detail
