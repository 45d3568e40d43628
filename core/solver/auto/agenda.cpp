#include "core/solver/auto/agenda.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/instantiate.hpp"
#include "core/matrix/dense/basis.hpp"

namespace hornbeam::detail {
namespace {

/// −1 if the basis is empty.
Index rows_of(const Basis& basis) {
    Index rows = -1;
    TypeList<float, double, std::complex<float>, std::complex<double>>::for_each([&]<class V>() {
        if (const auto* vectors = basis.get_if<V>()) rows = vectors->rows();
    });
    return rows;
}

/// The hints are checked even where the chosen method would not read them.
template <class T>
void check_hints(const System<T>& system, const Auto& options) {
    const Index rows = system.size().rows;
    const auto require_rows = [=](const char* hint, Index given) {
        if (given != rows)
            throw InvalidInput(fmt::format("{} has {} rows, but the matrix has {}", hint, given, rows));
    };
    if (options.fields) require_rows("fields", options.fields->size());
    TypeList<float, double>::for_each([&]<class V>() {
        const auto* gradient = options.discrete_gradient.get_if<V>();
        if (gradient == nullptr) return;
        require_rows("discrete_gradient", gradient->rows());
        if (rows_of(options.coordinates) != gradient->columns())
            throw InvalidInput(
                fmt::format("discrete_gradient needs coordinates with a row for each of its {} columns",
                            gradient->columns()));
    });
    if (!options.near_nullspace.empty()) require_rows("near_nullspace", rows_of(options.near_nullspace));
    const Index dimensions = columns_of(options.coordinates);
    if (!options.coordinates.empty() && dimensions != 2 && dimensions != 3)
        throw InvalidInput(fmt::format("coordinates has {} columns, and needs 2 or 3", dimensions));
}

}  // namespace

Agenda::Agenda(const Auto& options, const MatrixSummary& summary, CostModel costs)
    : summary_(summary),
      costs_(std::move(costs)),
      plan_(make_plan(options, summary_, costs_)),
      is_tried_(plan_.size()),
      is_singular_(summary.floats || !options.nullspace.empty()),
      may_hide_errors_(summary.entries && summary.is_symmetric() && summary.one_sign &&
                       !summary.nearly_dominant && !summary.conserves && options.discrete_gradient.empty() &&
                       options.near_nullspace.empty()) {
    const auto direct = std::ranges::find_if(plan_, &Candidate::is_direct);
    if (direct != plan_.end() && options.preconditioner.get_if<None>() != nullptr)
        direct_ = direct - plan_.begin();
}

std::optional<std::size_t> Agenda::next(Index columns) const {
    for (std::size_t place = 0; place < plan_.size(); ++place) {
        if (is_tried_[place] || plan_[place].is_for_changing_values) continue;
        // The estimate may be a few times too high. Beyond that, the ordering alone would be wasted.
        if (place == direct_ && costs_.room_for_factors(true) < 0.2) continue;
        return direct_is_open() && prefers_direct_to(plan_[place], columns) ? direct_ : place;
    }
    return {};
}

bool Agenda::prefers_direct_to(const Candidate& rival, Index columns) const {
    const bool is_first_choice = std::ranges::count(is_tried_, true) == 0;
    // Factors of a singular matrix would magnify its nullspace.
    if (is_first_choice && is_singular_) return false;
    if (summary_.rows <= small_rows && !(is_first_choice && summary_.dominant)) return true;
    const double load = CostModel::load_of(columns);
    // Each failure makes the next one likelier. So all failures together cost little beside the factors.
    const double seconds = rival.set_up_seconds + load * rival.expected_iterations * rival.iteration_seconds +
                           4 * wasted_seconds_;
    if (costs_.factors_beat(seconds, load)) return true;
    // A matrix that is far from dominant may be so ill-conditioned that a small residual says little about x.
    // Factors give every digit that can be had, which is worth some time.
    const bool is_benign = summary_.one_sign && summary_.nearly_dominant;
    return !is_benign && costs_.factors_beat(2 * seconds, load) && costs_.factors_are_small();
}

std::optional<std::size_t> Agenda::small_direct() const {
    return direct_is_open() && costs_.factors_are_small() ? direct_ : std::nullopt;
}

std::optional<std::size_t> Agenda::direct_instead(std::size_t place, double iterations, double load) const {
    return direct_is_open() && costs_.factors_beat(iterations * plan_[place].iteration_seconds * load, load)
               ? direct_
               : std::nullopt;
}

std::optional<std::size_t> Agenda::direct_for_sequence(double seconds, double load,
                                                       double factorisations) const {
    return direct_is_open() && !is_singular_ && costs_.factors_beat(seconds, load, factorisations)
               ? direct_
               : std::nullopt;
}

void Agenda::charge(std::size_t place, Index iterations, Index columns) {
    const Candidate& failed = plan_[place];
    if (!failed.is_direct())
        quickest_failure_ =
            std::min(quickest_failure_, failed.expected_iterations * failed.iteration_seconds);
    wasted_seconds_ += failed.set_up_seconds + CostModel::load_of(columns) * static_cast<double>(iterations) *
                                                   failed.iteration_seconds;
}

template <class T>
Agenda agenda_for(System<T>& system, System<T>& preconditioner_system, const Auto& options) {
    check_hints(system, options);
    const MatrixSummary summary = summary_of(system, preconditioner_system);
    return {options, summary, cost_model_of(preconditioner_system, summary, options.memory_budget)};
}

#define HB_AGENDA_FOR(V) template Agenda agenda_for(System<Native<V>>&, System<Native<V>>&, const Auto&)
HB_FOR_EACH_VALUE(HB_AGENDA_FOR);

}  // namespace hornbeam::detail
