#include "core/solver/named_strategy.hpp"

#include "core/base/instantiate.hpp"
#include "core/base/options/visit.hpp"
#include "core/runtime/deadline.hpp"
#include "core/solver/auto/attempts.hpp"
#include "core/solver/auto/best_iterates.hpp"
#include "core/solver/renewal/renewer.hpp"

namespace hornbeam::detail {
namespace {

/// For `auto_refresh`.
template <class T>
class RenewingStrategy final : public Strategy<T> {
    using Results = std::vector<Outcome>;

public:
    RenewingStrategy(Matrices<T>& matrices, const SolverOptions& options)
        : Strategy<T>(matrices, options), renewer_(matrices, this->method(), options) {}

    /// Throws SetupFailed if the new values do not allow the preconditioner, as refresh() does.
    Results solve(MultiVectorView<const T> b, MultiVectorView<T> x, const Request& request) override {
        if (b.size.columns == 0) return {};
        renew(renewer_.due(), request);
        iterates_.start(this->method().backend(), x);
        Attempts attempts(request, b.size.columns, epsilon<T>);
        Results results;
        do {
            if (!results.empty()) iterates_.restore_guess(x);
            Request watched = attempts.next({});
            renewer_.watch(watched, b.size.columns);
            results = attempts.close(Strategy<T>::solve(b, x, watched));
            renewer_.note_solve();
        } while (attempts.another_may_help() && !attempts.met_rounding() &&
                 renew(renewer_.policy().remedy(), request));
        return results;
    }

    void refresh() override { renewer_.renew({}); }

private:
    /// Returns whether there was a grade, and the time for it.
    bool renew(std::optional<Renewal> grade, const Request& request) {
        return grade && Deadline::run_set_up(request.ranks, [&] { renewer_.renew(grade); });
    }

    Renewer<T> renewer_;
    BestIterates<T> iterates_;
};

/// For Direct. A trial with one random vector can miss what the caller's b brings out, so after a failure it
/// goes on from x with safer factors.
template <class T>
class FactoringStrategy final : public Strategy<T> {
public:
    FactoringStrategy(Matrices<T>& matrices, const SolverOptions& options) : Strategy<T>(matrices, options) {}

    std::vector<Outcome> solve(MultiVectorView<const T> b, MultiVectorView<T> x,
                               const Request& request) override {
        std::vector<Outcome> results = Strategy<T>::solve(b, x, request);
        if (std::ranges::all_of(results, &Outcome::converged) || request.rule.criterion) return results;
        Attempts attempts(request, b.size.columns, epsilon<T>);
        results = attempts.close(std::move(results));
        while (attempts.another_may_help() && !attempts.met_rounding() && !attempts.found_no_solution()) {
            bool has_changed = false;
            const auto take_care = [&] {
                has_changed = this->method().inner().operators().built->take_more_care();
            };
            if (!Deadline::run_set_up(request.ranks, take_care) || !has_changed) break;
            results = attempts.close(Strategy<T>::solve(b, x, attempts.next({})));
        }
        return results;
    }
};

}  // namespace

template <class T>
std::unique_ptr<Strategy<T>> make_named_strategy(Matrices<T>& matrices, const SolverOptions& options) {
    if (options.get_if<Direct>() != nullptr) return std::make_unique<FactoringStrategy<T>>(matrices, options);
    bool renews = false;
    visit_held<Iterations>(options, [&](const auto& held) {
        if constexpr (requires { held.auto_refresh; }) renews = held.auto_refresh;
    });
    if (renews) return std::make_unique<RenewingStrategy<T>>(matrices, options);
    return std::make_unique<Strategy<T>>(matrices, options);
}

#define HB_MAKE_NAMED_STRATEGY(V)                                                           \
    template std::unique_ptr<Strategy<Native<V>>> make_named_strategy(Matrices<Native<V>>&, \
                                                                      const SolverOptions&)
HB_FOR_EACH_VALUE(HB_MAKE_NAMED_STRATEGY);

}  // namespace hornbeam::detail
