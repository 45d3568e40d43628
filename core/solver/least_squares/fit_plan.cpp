#include "core/solver/least_squares/fit_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/instantiate.hpp"
#include "core/solver/auto/auto_strategy.hpp"
#include "core/solver/least_squares/column_norms.hpp"

namespace hornbeam::detail {
namespace {

/// Two products, and the passes over the vectors.
constexpr Work plain_iteration{2.5, 6};
/// Factors come first if they take no longer than so many plain iterations. Few fits converge much sooner,
/// and on an ill-conditioned one only factors give an accurate x.
constexpr double iterations_worth_factors = 200;
/// The normal matrix is formed for an estimate only if that takes no longer than so many.
constexpr double iterations_worth_estimate = 60;
/// A multiplication in the product of two sparse matrices, in entries of a product with a vector.
constexpr double cost_of_sparse_multiplication = 4;
/// What finding, ordering and moving an entry of a dense normal matrix takes, in the same unit.
constexpr double cost_of_normal_entry = 60;
/// Up to so many unknowns, even dense factors take next to no time.
constexpr Index few_unknowns = 300;

constexpr Index factor_budget = 200;

/// It leaves a share of the default limit to the other candidates.
constexpr Index most_plain_budget = 4000;

template <class T>
MatrixSummary counts_of(System<T>& matrix) {
    return {.rows = (matrix.size().rows + matrix.size().columns) / 2,
            .entries = matrix.stored()->values().size(),
            .value_bytes = sizeof(T),
            .is_complex = is_complex<T>,
            .hermitian = true};
}

/// To within a factor of 2.
double iterations_to_factor(const CostModel& costs, double iteration_seconds) {
    double iterations = iterations_worth_factors / 8;
    while (iterations < largest<float> && !costs.factors_beat(iterations * iteration_seconds, 1))
        iterations *= 2;
    return iterations;
}

template <class T>
class FitPlanner {
public:
    FitPlanner(System<T>& system, SystemPointer<T> approximation, const Auto& options)
        : system_(system),
          source_(std::move(approximation)),
          options_(options),
          is_wide_(system.ranks().total(system.size().rows - system.size().columns) < 0),
          shape_(is_wide_ ? "the system is underdetermined" : "the system is overdetermined") {}

    FitPlan<T> build() && {
        std::optional<std::string> obstacle;
        if (source_->stored() == nullptr) {
            obstacle = "it stores no entries to factor";
        } else if (source_->distribution()) {
            obstacle = "it is distributed, so it is not factored";
        } else if (failure_of(system_.ranks(), [&] { estimate_factors(); }) || !max_fill_) {
            obstacle = "its normal equations would not fit the memory";
            plan_.normal.reset();
            max_fill_.reset();
            plan_.factor_iterations = largest<double>;
        }
        // Columns of unlike size make plain iterations slow, or else cost them a test of the rank. If they do
        // not end soon, they seldom end at all.
        const bool are_unlike = plan_.factor_iterations > iterations_worth_factors &&
                                plan_.factor_iterations <= most_plain_budget && columns_lie_far_apart();
        const bool factors_first = plan_.factor_iterations <= (are_unlike ? 2 : 1) * iterations_worth_factors;
        if (factors_first) add_factors("are cheap");
        add(None{},
            obstacle.value_or(factors_first ? "no factors serve"
                                            : "plain iterations may cost less than factors"),
            static_cast<Index>(std::clamp<double>(plan_.factor_iterations / (are_unlike ? 8 : 1),
                                                  iterations_worth_factors, most_plain_budget)));
        if (!obstacle && !factors_first) add_factors("beat plain iterations");
        add_inexact();
        if (plan_.candidates.back().options.preconditioner.template get_if<None>() != nullptr) {
            plan_.candidates.back().iteration_budget.reset();
        } else {
            add(None{}, "no preconditioner serves", {});
        }
        return std::move(plan_);
    }

private:
    void add(Preconditioner preconditioner, const std::string& reason, std::optional<Index> budget,
             bool changes_norm = false) {
        plan_.candidates.push_back(
            {Lsmr{options_.stop, options_.values, options_.packing, std::move(preconditioner)},
             shape_ + "; " + reason, budget, changes_norm});
    }

    /// It sets `max_fill_` if the normal matrix fits.
    void estimate_factors() {
        const CostModel costs = costs_of(*source_);
        plan_.normal = std::make_shared<NormalMatrix<T>>(source_, NormalForm::of(Direct{}, source_->size()));
        bordered_ = plan_.normal->census().bordered;
        const auto products = static_cast<double>(plan_.normal->census().products);
        const auto unknowns = static_cast<double>(plan_.normal->unknowns());
        const double most_entries = std::min(products, unknowns * unknowns) + unknowns;
        // The adjoint and its scaled values, the product, and the matrix made of it.
        const double room = costs.memory() - 2 * costs.matrix_bytes() - 2 * most_entries * (sizeof(T) + 4);
        if (room < 0) return;

        const double iteration = costs.seconds(plain_iteration);
        const double entries = std::max(static_cast<double>(source_->stored()->values().size()), 1.0);
        const double forming =
            costs.seconds({cost_of_sparse_multiplication * products / entries, 30}) / iteration;
        if (forming > iterations_worth_estimate) {
            max_fill_ = 1 + room / (most_entries * sizeof(T));
            const double dense =
                costs.seconds({cost_of_normal_entry * most_entries / entries}) + dense_seconds(unknowns);
            plan_.factor_iterations = std::min(forming + dense / iteration, 16 * forming);
            return;
        }
        System<T>& normal = *plan_.normal->system();
        const CostModel normal_costs = costs_of(normal);
        if (const double most = normal_costs.most_fill(false); most >= 1) max_fill_ = most;
        plan_.factor_iterations = iterations_worth_factors;
        if (unknowns <= few_unknowns) return;
        plan_.factor_iterations = iterations_to_factor(normal_costs, iteration);
        if (plan_.factor_iterations > iterations_worth_factors) estimate_with_hubs_last(normal, iteration);
    }

    /// The fill estimate is made for meshes. Where a few unknowns link all others, as the cameras of a bundle
    /// adjustment do, the fill is at worst a dense block of those.
    void estimate_with_hubs_last(System<T>& normal, double iteration) {
        const Index rows = normal.size().rows;
        OwnedGraph pattern = plan_.normal->pattern_of_short_rows(4 * normal.stored()->values().size() / rows);
        const Index hubs = rows - pattern.rows;
        if (hubs == 0) return;
        const DerivedMatrix<T> rest(normal, std::move(pattern));
        plan_.factor_iterations =
            std::min(plan_.factor_iterations, iterations_to_factor(costs_of(*rest.system()), iteration) +
                                                  dense_seconds(static_cast<double>(hubs)) / iteration);
    }

    [[nodiscard]] CostModel costs_of(System<T>& matrix) const {
        return cost_model_of(matrix, counts_of(matrix), options_.memory_budget);
    }

    [[nodiscard]] double dense_seconds(double rows) const {
        return std::pow(rows, 3) / 6 * (is_complex<T> ? 4 : 1) *
               system_.backend().tuning().speeds.seconds_per_multiply_add;
    }

    [[nodiscard]] bool columns_lie_far_apart() const {
        ColumnNorms<T> columns(system_);
        columns.measure(0);
        return columns.lie_far_apart();
    }

    void add_factors(const std::string& merit) {
        // Without a budget, Direct's own count of the memory decides.
        const std::optional<double> max_fill = options_.memory_budget ? max_fill_ : std::nullopt;
        const std::string border = bordered_ == 0
                                       ? ""
                                       : fmt::format(", with {} dense or heavy {}{} set apart,", bordered_,
                                                     is_wide_ ? "column" : "row", bordered_ == 1 ? "" : "s");
        add(Direct{.max_fill = max_fill},
            fmt::format("factors of the {}' normal equations{} {}", is_wide_ ? "rows" : "columns", border,
                        merit),
            factor_budget);
        if (!is_wide_) return;
        add(Direct{.factorization = Factorization::ldl, .max_fill = max_fill},
            "the columns' normal equations are larger than the rows', but dependent rows do them no harm",
            factor_budget);
    }

    /// They would lead a wide matrix away from the nearest solution for certain.
    void add_inexact() {
        if (is_wide_) return;
        if (max_fill_ && bordered_ == 0)
            return add(Ic{}, "incomplete factors of the normal equations take little memory",
                       most_plain_budget / 2, true);
        if (columns_lie_far_apart()) add(Jacobi{}, "its columns differ in size", most_plain_budget, true);
    }

    System<T>& system_;
    SystemPointer<T> source_;
    const Auto& options_;
    bool is_wide_;
    std::string shape_;
    std::optional<double> max_fill_;
    Index bordered_ = 0;
    FitPlan<T> plan_;
};

}  // namespace

template <class T>
FitPlan<T> plan_fit(System<T>& system, const SystemPointer<T>& approximation, const Auto& options) {
    return FitPlanner<T>(system, approximation, options).build();
}

#define HB_PLAN_FIT(V) \
    template FitPlan<Native<V>> plan_fit(System<Native<V>>&, const SystemPointer<Native<V>>&, const Auto&)
HB_FOR_EACH_VALUE(HB_PLAN_FIT);

}  // namespace hornbeam::detail
