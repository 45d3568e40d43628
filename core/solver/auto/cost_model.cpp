#include "core/solver/auto/cost_model.hpp"

#include "core/base/instantiate.hpp"
#include "core/runtime/sections.hpp"

namespace hornbeam::detail {
namespace {

/// Factors of so many entries take well under a second.
constexpr double small_factor_entries = 1e7;

FillEstimate estimate_fill_on_host(Backend& backend, const HostTransfer& transfer, Pattern pattern) {
    if (backend.has_host_memory()) return estimate_fill(pattern);
    const auto fetch = [&](Indices& indices, Index count) {
        const bool is_wide = indices.type == IndexType::int64 || indices.type == IndexType::uint64;
        auto copy =
            transfer.fetch(static_cast<const std::uint32_t*>(indices.data), count * (is_wide ? 2 : 1));
        indices.data = copy.data();
        return copy;
    };
    const auto row_ptrs = fetch(pattern.row_ptrs, pattern.size.rows + 1);
    const auto col_idxs = fetch(pattern.col_idxs, pattern.entries);
    return estimate_fill(pattern);
}

}  // namespace

CostModel::CostModel(const MatrixSummary& matrix, const Speeds& speeds, double memory, FillSearch search,
                     Mixing mixing)
    : matrix_(matrix), speeds_(speeds), memory_(memory), search_(std::move(search)), mixing_(mixing) {}

double CostModel::entries() const {
    return static_cast<double>(std::max<Index>(matrix_.entries.value_or(0), 1));
}

double CostModel::matrix_bytes() const { return entries() * static_cast<double>(matrix_.value_bytes + 4); }

double CostModel::vector_bytes() const {
    return static_cast<double>(std::max<Index>(matrix_.rows, 1) * matrix_.value_bytes);
}

double CostModel::seconds(Work work) const {
    const double bytes = (matrix_bytes() + 2 * vector_bytes()) / matrix_.ranks;
    return work.products * bytes * speeds_.seconds_per_byte + work.launches * speeds_.seconds_per_launch;
}

double CostModel::bytes_per_factor_entry() const {
    return static_cast<double>(matrix_.value_bytes) * (matrix_.is_symmetric() ? 1 : 2);
}

/// Minimum degree is quick on a plane or slender mesh.
double CostModel::ordering_seconds(FillEstimate fill) const {
    constexpr double quick_seconds_per_row = 4e-7;
    const bool is_quick = matrix_.rows < least_dissected && !is_like_a_solid(fill);
    return static_cast<double>(matrix_.rows) *
           (is_quick ? quick_seconds_per_row : speeds_.ordering_seconds_per_row);
}

/// One rank does it all.
double CostModel::direct_seconds(FillEstimate fill, double load, double factorisations) const {
    const double multiply_adds =
        fill.operations * (matrix_.is_complex ? 4 : 1) * (matrix_.is_symmetric() ? 1 : 2);
    const double factorisation = seconds({20.0 * matrix_.ranks, 1000}) +
                                 multiply_adds * speeds_.seconds_per_multiply_add +
                                 6 * fill.entries * bytes_per_factor_entry() * speeds_.seconds_per_byte;
    const double set_up = ordering_seconds(fill) + factorisations * factorisation;
    const double sweeps =
        2 * fill.entries * static_cast<double>(matrix_.value_bytes) * speeds_.seconds_per_byte;
    return set_up + load * (1.5 * sweeps + seconds({2, 200}));
}

FillEstimate CostModel::solid_fill() const {
    return fill_of_solid_mesh(static_cast<double>(matrix_.rows), entries());
}

/// A GPU factors so quickly that the search may take longer than all that it could tell apart.
bool CostModel::search_pays() const {
    return (direct_seconds(solid_fill(), 1) - direct_seconds({entries() / 2, 0}, 1)) / 2 > search_.seconds;
}

std::optional<double> CostModel::most_expected_fill() const {
    if (search_pays()) return {};
    return 1 + std::ceil(20 * solid_fill().entries / entries());
}

const FillEstimate& CostModel::fill() const {
    // A small world has no small separators, so its factors end in a dense block of about a quarter of the
    // rows.
    if (mixing_ != Mixing::slow)
        fill_ = {solid_fill().entries, std::pow(static_cast<double>(matrix_.rows) / 4, 3) / 6};
    if (!fill_) fill_ = search_pays() ? search_.run() : solid_fill();
    return *fill_;
}

bool CostModel::factors_beat(double seconds, double load, double factorisations) const {
    return direct_seconds({entries() / 2, 0}, load, factorisations) < seconds &&
           direct_seconds(fill(), load, factorisations) < seconds && room_for_factors() >= 1;
}

bool CostModel::factors_are_small() const {
    return entries() <= small_factor_entries && fill().entries <= small_factor_entries;
}

/// The update matrices and the zeros in the fronts take up to as much again as the factors.
double CostModel::most_fill(bool spread) const {
    const double left = (spread ? memory() : memory_) - 2 * matrix_bytes() - 30 * vector_bytes();
    return std::floor(left / bytes_per_factor_entry() / entries());
}

double CostModel::room_for_factors(bool spread) const {
    return most_fill(spread) * entries() / (2 * fill().entries);
}

template <class T>
CostModel cost_model_of(System<T>& system, const MatrixSummary& summary, std::optional<Index> memory_budget) {
    Backend& backend = system.backend();
    // The rest of the program lives in the host's memory too.
    const Index left = backend.memory_left() / (backend.has_host_memory() ? 2 : 1);
    const Index memory = memory_budget ? *memory_budget / summary.ranks : -system.ranks().largest(-left);
    // For a GPU, the pattern is downloaded, and one thread searches it.
    const double seconds_per_entry = backend.has_host_memory() ? 3e-9 : 15e-9;
    const FillSearch search{summary.is_distributed
                                ? largest<double>
                                : seconds_per_entry * static_cast<double>(summary.entries.value_or(0)),
                            [&system] {
                                return in_section(system.backend(), "fill estimate", [&] {
                                    return estimate_fill_on_host(system.backend(), system.host_transfer(),
                                                                 system.stored()->data().pattern);
                                });
                            }};
    return {summary, backend.tuning().speeds, static_cast<double>(memory), search,
            mixing_of(system, summary)};
}

#define HB_COST_MODEL_OF(V) \
    template CostModel cost_model_of(System<Native<V>>&, const MatrixSummary&, std::optional<Index>)
HB_FOR_EACH_VALUE(HB_COST_MODEL_OF);

}  // namespace hornbeam::detail
