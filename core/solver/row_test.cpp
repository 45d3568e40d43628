#include "core/solver/row_test.hpp"

#include <algorithm>

#include "core/instantiate.hpp"
#include "core/solver/stop_rule.hpp"

namespace hornbeam::detail {
namespace {

/// A group may miss the tolerance by this factor, so that a solve which treats all rows alike never has to
/// go on for it.
constexpr double group_slack = 8;
/// The same for tests against the rows' own sizes.
constexpr double backward_slack = 32;
/// Rows that other rows drive have no b to compare with. This share of their size stands for it.
constexpr double driven_share = 1e-3;
/// A load that is over so many times the diagonal terms is balanced by other unknowns, as a pressure
/// balances gravity. The rows' own unknowns then show only in their diagonal terms.
constexpr double most_load_per_diagonal = 16;

/// A loose tolerance gets less slack, so that it still asks for something.
double with_slack(double tolerance, double slack) {
    return std::min(slack * tolerance, std::max(tolerance, 0.1));
}

double excess_of(double residual, double allowed) { return residual == 0 ? 0 : residual / allowed; }

}  // namespace

template <class T>
void RowTest<T>::reserve() {
    const Index rows = system_.size().rows;
    sizes_.reserve(backend(), rows);
    if (is_equations_) diagonal_terms_.reserve(backend(), std::max<Index>(rows, 1));
    sums_.reserve(backend(), SizeHistogram::most_groups);
    histogram_.reserve(backend());
}

template <class T>
void RowTest<T>::take_sizes(const Iterate<T>& iterate) {
    reserve();
    const Index rows = system_.size().rows;
    R* sizes = sizes_.data();
    R* diagonal_terms = system_.stored() != nullptr ? diagonal_terms_.data() : nullptr;
    absolute_.apply(iterate.x, iterate.b, sizes, diagonal_terms);
    rows_ = {rows, iterate.b, iterate.r, iterate.first_r, sizes, diagonal_terms, absolute_.weights()};
}

template <class T>
auto RowTest<T>::measure(const std::vector<RowGroup>& groups, const RowData<T>& rows) -> std::vector<Part> {
    GroupSums* on_executor = sums_.data();
    for (std::size_t g = 0; g < groups.size(); ++g) kernels().add_up(rows, groups[g], on_executor + g);
    system_.ranks().sum(&on_executor->squares, 2 * std::ssize(groups));
    std::vector<GroupSums> sums(groups.size());
    sums_.download(sums);

    std::vector<Part> parts;
    for (std::size_t g = 0; g < groups.size(); ++g) {
        const auto& [squares, others] = sums[g];
        const auto norm = [&](double square) { return groups[g].unit * std::sqrt(square); };
        const double count = std::max(others[2], 1.0);
        parts.push_back({groups[g], count, norm(squares[0]), norm(squares[1]), norm(squares[2]),
                         norm(squares[3]), norm(others[0]), std::sqrt(others[1] / count), others[3] == 0});
    }
    return parts;
}

/// Rows that neither b nor any other unknown reaches have the solution zero, so their size is all error.
template <class T>
bool RowTest<T>::should_be_zero(const Part& part, const T* x) {
    if (!is_equations_ || part.load > 0) return false;
    others_.reserve(backend(), {rows_.rows, 1});
    kernels().clear_group(rows_.sizes, part.group, x, others_.block());
    R* coupling = coupling_.reserve(backend(), rows_.rows);
    absolute_.apply(others_.block().data, nullptr, coupling);
    RowData<T> rows = rows_;
    rows.diagonal_terms = coupling;
    return measure({part.group}, rows)[0].diagonal == 0;
}

template <class T>
Assessment RowTest<T>::assess(const Iterate<T>& iterate, const RowDemand& demand, bool has_nullspace) {
    take_sizes(iterate);
    histogram_.take(system_.ranks(), rows_, demand.rhs_norm);
    parts_ = measure(histogram_.groups(), rows_);

    Assessment all{.is_exact = true, .rows_are_alike = parts_.size() == 1 && parts_[0].group.depth == 1};
    double rows = 0;
    for (const Part& part : parts_) {
        all.floor = std::hypot(all.floor, epsilon<T> * part.size);
        all.residual = std::hypot(all.residual, part.residual);
        all.load = std::hypot(all.load, part.load);
        all.is_exact = all.is_exact && part.is_exact;
        rows += part.count;
    }
    const double tolerance = with_slack(demand.tolerance, group_slack);
    backward_tolerance_ = std::max<double>(with_slack(demand.tolerance, backward_slack), epsilon<T>);
    for (Part& part : parts_) {
        const double spread = has_nullspace ? all.floor * std::sqrt(part.count) / rows : 0;
        part.floor = std::max({epsilon<T> * part.size, spread, smallest_normal<T> * std::sqrt(part.count)});
        const double own = part.diagonal > 0 ? most_load_per_diagonal * part.diagonal : largest<double>;
        double allowed =
            tolerance * std::min(std::max(part.load, driven_share * part.size), own / group_slack);
        double loosely = backward_tolerance_ * std::min(part.size, own);
        if (demand.improves_guess && iterate.first_r != nullptr && part.load >= driven_share * part.size) {
            allowed = std::min(allowed, group_slack * guess_reduction * part.first_residual);
            loosely = std::min(loosely, backward_slack * guess_reduction * part.first_residual);
        }
        part.allowance = std::max({allowed, part.floor, demand.absolute_tolerance});
        if (part.residual > part.allowance && should_be_zero(part, iterate.x)) {
            // Only what the guess held there has to go.
            const double stale = tolerance * part.first_residual;
            part.allowance = std::max(part.allowance, stale > 0 ? stale : 4 * part.residual);
            part.group.depth = 1;
        }
        const bool tests_each_row =
            part.group.depth < 1 && part.residual > std::max(demand.absolute_tolerance, spread);
        const double backward = tests_each_row ? part.backward_error / backward_tolerance_ : 0;
        loosely = std::max({loosely, part.allowance, stalled_floors * part.floor});
        all.excess = std::max({all.excess, excess_of(part.residual, part.allowance), backward});
        all.loose_excess =
            std::max({all.loose_excess, excess_of(part.residual, loosely), backward / stalled_floors});
    }
    return all;
}

template <class T>
auto RowTest<T>::norm_that_shows_all(double threshold) -> Norm {
    const auto per_reference = [&](const Part& part) {
        return part.group.depth < 1 ? backward_tolerance_ * std::sqrt(part.count) * part.group.unit
                                    : largest<double>;
    };
    double least = largest<double>;
    double most = 0;
    for (Part& part : parts_) {
        part.allowance = std::min(part.allowance, std::max(threshold, part.floor));
        least = std::min({least, part.allowance, per_reference(part) * part.group.depth});
        most = std::max(most, part.allowance);
    }
    const int middle = (exponent_of(least) + exponent_of(most)) / 2;
    const int exponent = std::clamp(system_.magnitude() - middle, -1000, 1000);
    R* weights = diagonal_terms_.data();
    for (const Part& part : parts_) {
        kernels().write_norm_weights(
            rows_, part.group, std::ldexp(part.allowance, exponent),
            part.group.depth < 1 ? std::ldexp(per_reference(part), exponent) : largest<double>, weights);
    }
    return {weights, std::ldexp(1.0, -exponent)};
}

template <class T>
double RowTest<T>::norm_of_sizes(const R* sizes, Index count, const R* weights) const {
    SquareSum sum{};
    backend().fetch(&sum, sizeof(sum), [&](void* place) {
        backend().template kernels<R>().dense->square_sums(Block<const R>{sizes, {count, 1}}, weights,
                                                           static_cast<SquareSum*>(place));
    });
    system_.ranks().add_up(sum.terms);
    return norm_of(sum);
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
