#include "core/solver/convergence/row_test.hpp"

#include <algorithm>

#include "core/base/instantiate.hpp"
#include "core/matrix/dense/norm.hpp"
#include "core/solver/convergence/stop_rule.hpp"

namespace hornbeam::detail {
namespace {

/// A group may miss the tolerance by this factor, so that a solve which converges evenly in all rows needs no
/// extra iterations.
constexpr double group_slack = 8;
/// The same for tests against the rows' own sizes.
constexpr double backward_slack = 32;
/// A single row that misses the backward test by this factor is doubtful: it may belong to a field that the
/// histogram cannot separate.
constexpr double doubtful_slack = 8;
/// Rows that are driven only by other rows have no b to compare with. This fraction of their size takes its
/// place.
constexpr double driven_share = 1e-3;
/// A residual this far below its threshold suggests exact factors, after which single rows are worth a test.
constexpr double exact_share = 1e-3;
/// A load more than this many times the diagonal terms is balanced by other unknowns, as pressure balances
/// gravity. The rows' own unknowns are then visible only in the diagonal terms.
constexpr double most_load_per_diagonal = 16;

/// A loose tolerance gets less slack, so that it still asks for something.
double with_slack(double tolerance, double slack) {
    return std::min(slack * tolerance, std::max(tolerance, 0.1));
}

bool are_alike(const RowGroup& one, const RowGroup& other) {
    return std::abs(std::log2(one.top_entry / other.top_entry)) <= 2;
}

double excess_of(double residual, double allowed) { return residual == 0 ? 0 : residual / allowed; }

}  // namespace

template <class T>
void RowTest<T>::reserve() {
    if (is_equations_ && system_.stored() != nullptr) drops_.reserve(backend(), system_.size().rows);
    sums_.reserve(backend(), SizeHistogram::most_groups);
    histogram_.reserve(backend());
}

template <class T>
void RowTest<T>::take_sizes(const Iterate<T>& iterate) {
    reserve();
    const Index rows = system_.size().rows;
    R* sizes = iterate.room != nullptr ? iterate.room : sizes_.reserve(backend(), rows);
    absolute_.apply(iterate.x, iterate.b, sizes, drops_.data());
    rows_ = {rows, iterate.b, iterate.r, iterate.first_r, sizes, drops_.data(), absolute_.weights()};
}

template <class T>
auto RowTest<T>::measure(const std::vector<RowGroup>& groups, const RowData<T>& rows)
    -> std::vector<TestedGroup> {
    GroupSums* on_executor = sums_.data();
    for (std::size_t g = 0; g < groups.size(); ++g)
        kernels().add_up(rows, groups[g], doubtful_share_, on_executor + g);
    system_.ranks().sum(&on_executor->squares, 2 * std::ssize(groups));
    std::vector<GroupSums> sums(groups.size());
    sums_.download(sums);

    std::vector<TestedGroup> parts;
    for (std::size_t g = 0; g < groups.size(); ++g) {
        const auto& [squares, others] = sums[g];
        const auto norm = [&](double square) { return groups[g].unit * std::sqrt(square); };
        const double count = std::max(others[2], 1.0);
        parts.push_back({groups[g], count, norm(squares[0]), norm(squares[1]), norm(squares[2]),
                         norm(squares[3]), norm(others[0]), std::sqrt(others[1] / count), others[3] > 0});
    }
    return parts;
}

template <class T>
bool RowTest<T>::is_loaded(const TestedGroup& part) {
    return part.load >= driven_share * part.size;
}

/// The norm of the group's diagonal terms, times `most_load_per_diagonal`. One component of a flow may be
/// zero, so a larger group with similar matrix entries can supply the scale instead.
template <class T>
double RowTest<T>::own_scale(const TestedGroup& part) const {
    if (part.diagonal == 0) return largest<double>;
    double diagonal = part.diagonal;
    for (const TestedGroup* above = parts_.data(); above != &part; ++above) {
        if (are_alike(above->group, part.group))
            diagonal = std::max(diagonal, above->diagonal * std::sqrt(part.count / above->count));
    }
    return most_load_per_diagonal * diagonal;
}

/// The norm of what the unknowns of other groups could add to this group's rows.
template <class T>
double RowTest<T>::coupling_to_others(const TestedGroup& part, const T* x) {
    others_.reserve(backend(), {rows_.rows, 1});
    kernels().bound_others(rows_, part.group, x, others_.view().data);
    R* coupling = coupling_.reserve(backend(), rows_.rows);
    absolute_.apply(others_.view().data, nullptr, coupling);
    kernels().widen(coupling, rows_.rows, others_.view().data);
    return norm_within(part, others_.view().data);
}

template <class T>
double RowTest<T>::norm_within(const TestedGroup& part, const T* vector) {
    RowData<T> rows = rows_;
    rows.r = vector;
    return measure({part.group}, rows)[0].residual;
}

/// In a group without load, the exact solution may be zero. Its size then consists of error alone, and is no
/// scale for the residual.
template <class T>
void RowTest<T>::allow_for_zero_solution(TestedGroup& part, const T* x, double tolerance) {
    const double coupling = coupling_to_others(part, x);
    // The group's unknowns cannot be more accurate than the unknowns that drive them.
    double accuracy = 1;
    for (const TestedGroup* above = parts_.data(); above != &part; ++above)
        accuracy = std::min(accuracy, above->allowance / above->size);
    double allowed =
        (&part == parts_.data() ? epsilon<T> : std::min(accuracy, tolerance * driven_share)) * coupling;
    // If the group is uncoupled, only the residual of the initial guess has to be reduced.
    if (coupling == 0)
        allowed = part.first_residual > 0 ? tolerance * part.first_residual : 4 * part.residual;
    if (allowed <= part.allowance) return;
    part.allowance = allowed;
    part.group.depth = 1;
}

/// After exact factors, each row mostly passes test_groups() by itself, and then so does any group.
template <class T>
std::optional<Assessment> RowTest<T>::pass_each_row(const RowDemand& demand) const {
    if (!(demand.share_of_threshold <= exact_share) || demand.asks_if_exact || !is_equations_ ||
        system_.stored() == nullptr || (demand.improves_guess && rows_.first_r != nullptr))
        return {};
    // A group may have rows of each kind, so each kind gets half of the allowance.
    const double tolerance = demand.tolerance / 2;
    Pair<double> sums = kernels().count_inexact(rows_, driven_share * tolerance, tolerance, demand.rhs_norm);
    system_.ranks().add_up(sums.terms);
    if (sums[0] > 0 || !is_finite(sums[1])) return {};
    return Assessment{.floor = epsilon<T> * demand.rhs_norm * std::sqrt(sums[1])};
}

template <class T>
Assessment RowTest<T>::assess(const Iterate<T>& iterate, const RowDemand& demand) {
    backward_tolerance_ = std::max<double>(with_slack(demand.tolerance, backward_slack), epsilon<T>);
    doubtful_share_ = demand.asks_if_exact ? epsilon<T> : doubtful_slack * backward_tolerance_;
    has_nullspace_ = iterate.fixed_r != nullptr;
    take_sizes(iterate);
    if (const std::optional<Assessment> passed = pass_each_row(demand)) return *passed;
    histogram_.take(system_.ranks(), rows_, demand.rhs_norm);
    Assessment by_size = test_groups(histogram_.groups(), iterate, demand);
    const bool is_in_doubt = std::ranges::any_of(parts_, &TestedGroup::has_doubtful_rows);
    by_size.is_exact = demand.asks_if_exact && !is_in_doubt;
    if (!is_in_doubt || demand.asks_if_exact || by_size.loose_excess > 1 || !is_equations_ ||
        system_.stored() == nullptr || by_size.residual <= demand.absolute_tolerance)
        return by_size;

    RowData<T> keyed = rows_;
    keyed.keys = components_.largest_sizes(rows_.sizes);
    if (keyed.keys == nullptr) return by_size;
    histogram_.take(system_.ranks(), keyed, demand.rhs_norm);
    const std::vector<RowGroup> groups = histogram_.groups_of_components();
    if (groups.size() == 1) return by_size;
    std::swap(rows_, keyed);
    std::vector<TestedGroup> parts_by_size = std::move(parts_);
    Assessment both = test_groups(groups, iterate, demand);
    if (both.excess <= by_size.excess) {
        rows_ = keyed;
        parts_ = std::move(parts_by_size);
    }
    both.excess = std::max(both.excess, by_size.excess);
    return both;
}

template <class T>
std::vector<RowGroup> RowTest<T>::groups() const {
    std::vector<RowGroup> groups(parts_.size());
    std::ranges::transform(parts_, groups.begin(), &TestedGroup::group);
    return groups;
}

template <class T>
Assessment RowTest<T>::test_groups(const std::vector<RowGroup>& groups, const Iterate<T>& iterate,
                                   const RowDemand& demand) {
    parts_ = measure(groups, rows_);
    Assessment all{.rows_are_alike = parts_.size() == 1 && parts_[0].group.depth == 1};
    const double tolerance = with_slack(demand.tolerance, group_slack);
    for (TestedGroup& part : parts_) {
        all.floor = std::hypot(all.floor, epsilon<T> * part.size);
        all.residual = std::hypot(all.residual, part.residual);
        all.load = std::hypot(all.load, part.load);
        // Projecting out the nullspace spreads the rounding errors of large rows into small ones.
        const double spread =
            has_nullspace_ && !all.rows_are_alike ? 4 * norm_within(part, iterate.fixed_r) : 0;
        part.floor = std::max({epsilon<T> * part.size, spread, smallest_normal<T> * std::sqrt(part.count)});
        const double own = own_scale(part);
        double allowed = tolerance * std::max(part.load, driven_share * part.size);
        // While the residual is large, the diagonal terms may be small only because x is far from the
        // solution.
        if (part.residual <= part.size / 1024 || part.residual <= allowed)
            allowed = std::min(allowed, tolerance * own / group_slack);
        double loosely = backward_tolerance_ * std::min(part.size, own);
        if (demand.improves_guess && iterate.first_r != nullptr && is_loaded(part)) {
            allowed = std::min(allowed, group_slack * guess_reduction * part.first_residual);
            loosely = std::min(loosely, backward_slack * guess_reduction * part.first_residual);
        }
        part.allowance = std::max({allowed, part.floor, demand.absolute_tolerance});
        if (part.residual > part.allowance && is_equations_ && part.load <= epsilon<T> * part.size)
            allow_for_zero_solution(part, iterate.x, tolerance);
        const bool tests_each_row =
            part.group.depth < 1 && part.residual > std::max(demand.absolute_tolerance, spread);
        const double backward = tests_each_row ? part.backward_error / backward_tolerance_ : 0;
        loosely = std::max({loosely, part.allowance, stalled_floors * part.floor});
        part.passes = part.residual <= part.allowance && backward <= 1;
        all.excess = std::max({all.excess, excess_of(part.residual, part.allowance), backward});
        all.loose_excess =
            std::max({all.loose_excess, excess_of(part.residual, loosely), backward / stalled_floors});
    }
    return all;
}

template <class T>
auto RowTest<T>::weighted_norm(double threshold) -> Norm {
    const auto per_reference = [&](const TestedGroup& part) {
        return part.group.depth < 1 ? backward_tolerance_ * std::sqrt(part.count) * part.group.unit
                                    : largest<double>;
    };
    double least = largest<double>;
    double most = 0;
    const TestedGroup* failing = nullptr;
    for (TestedGroup& part : parts_) {
        part.allowance = std::min(part.allowance, std::max(threshold, part.floor));
        // While larger rows still fail, a smaller group's size is reliable only if it is a field with its own
        // load.
        if (failing != nullptr && !(is_loaded(part) && 16 * part.count >= failing->count)) {
            part.allowance = std::max(part.allowance, failing->allowance);
            part.group.depth = 1;
        } else if (!part.passes) {
            failing = &part;
        }
        least = std::min({least, part.allowance, per_reference(part) * part.group.depth});
        most = std::max(most, part.allowance);
    }
    const int middle = (exponent_of(least) + exponent_of(most)) / 2;
    const int exponent = std::clamp(system_.analysis().magnitude() - middle, -1000, 1000);
    R* weights = norm_weights_.reserve(backend(), std::max<Index>(rows_.rows, 1));
    for (const TestedGroup& part : parts_) {
        kernels().write_norm_weights(
            rows_, part.group, std::ldexp(part.allowance, exponent),
            part.group.depth < 1 ? std::ldexp(per_reference(part), exponent) : largest<double>, weights);
    }
    return {weights, std::ldexp(1.0, -exponent), mask_of_passing_rows()};
}

/// Masks out the large rows that already pass. Where x decays, the method would spread their remaining
/// residual into the small rows and swamp those. This is done only among similar rows: otherwise, for a
/// singular matrix, the masked residual might be inconsistent.
template <class T>
const Real<T>* RowTest<T>::mask_of_passing_rows() {
    const auto failing = std::ranges::find(parts_, false, &TestedGroup::passes);
    if (has_nullspace_ || failing == parts_.begin() || failing == parts_.end() ||
        !are_alike(failing->group, parts_[0].group))
        return nullptr;
    R* mask = mask_.reserve(backend(), std::max<Index>(rows_.rows, 1));
    kernels().write_mask(rows_, failing->group.bound, mask);
    return mask;
}

template <class T>
double RowTest<T>::norm_of_sizes(const R* sizes, Index count, const R* weights) const {
    return norm_over<R>(system_.ranks(), {sizes, {count, 1}}, weights);
}

template <class T>
double RowTest<T>::floor_in(const R* norm_weights, const Iterate<T>& iterate) {
    take_sizes(iterate);
    return epsilon<T> * norm_of_sizes(rows_.sizes, rows_.rows, norm_weights);
}

template <class T>
double RowTest<T>::worst_row(const T* v, const T* product) {
    take_sizes({nullptr, v, product, nullptr});
    const Ranks ranks = system_.ranks();
    const double mean_entry = 1 / std::sqrt(static_cast<double>(ranks.total(rows_.rows)));
    return ranks.largest_of(kernels().worst_row(rows_, mean_entry));
}

HB_INSTANTIATE_NATIVE(RowTest);

}  // namespace hornbeam::detail
