#pragma once

#include "core/solver/auto/mixing.hpp"
#include "core/system/ordering/fill_estimate.hpp"

namespace hornbeam::detail {

/// What an iterative method takes, in passes over the matrix and in launches of kernels.
struct Work {
    double products = 0;
    double launches = 0;
};

/// A way to estimate the fill from the pattern.
struct FillSearch {
    double seconds;  ///< The largest number if there is none.
    std::function<FillEstimate()> run;
};

/// Auto's estimates of time and memory. They rest on counts and on constants of the executor's kind, and
/// never on a clock, so the same input always leads to the same choice. Only the ratios of the times mean
/// anything.
class CostModel {
public:
    /// `memory` is the bytes that a method may take, on each rank.
    CostModel(const MatrixSummary& matrix, const Speeds& speeds, double memory, FillSearch search,
              Mixing mixing);

    [[nodiscard]] double matrix_bytes() const;
    [[nodiscard]] double vector_bytes() const;
    /// Over all ranks.
    [[nodiscard]] double memory() const { return memory_ * matrix_.ranks; }

    [[nodiscard]] Mixing mixing() const { return mixing_; }

    [[nodiscard]] double seconds(Work work) const;
    /// What so many columns cost beside one. They share the passes over the matrix or the factors.
    [[nodiscard]] static double load_of(Index columns) { return 0.6 + 0.4 * static_cast<double>(columns); }

    // The rest is about Direct. The fill is estimated only where counts leave the answer open, since that
    // takes a pass over the pattern on the host.

    /// Whether factors fit, and take less than `seconds` with solves of this total load.
    [[nodiscard]] bool factors_beat(double seconds, double load, double factorisations = 1) const;
    /// Set if the fill comes from counts alone: a max_fill that stops Direct where it is far beyond that.
    [[nodiscard]] std::optional<double> most_expected_fill() const;
    [[nodiscard]] bool factors_are_small() const;
    /// False for a plane or a slender mesh.
    [[nodiscard]] bool fills_like_a_solid() const { return is_like_a_solid(fill()); }
    /// The memory of one rank, or with `spread` of all, over that which the factors are expected to take.
    [[nodiscard]] double room_for_factors(bool spread = false) const;
    /// The Direct::max_fill that this memory allows.
    [[nodiscard]] double most_fill(bool spread) const;

private:
    [[nodiscard]] double entries() const;
    [[nodiscard]] double bytes_per_factor_entry() const;
    [[nodiscard]] bool is_like_a_solid(FillEstimate fill) const {
        return 3 * fill.entries > solid_fill().entries;
    }
    [[nodiscard]] double ordering_seconds(FillEstimate fill) const;
    [[nodiscard]] double direct_seconds(FillEstimate fill, double load, double factorisations = 1) const;
    [[nodiscard]] FillEstimate solid_fill() const;
    [[nodiscard]] bool search_pays() const;
    [[nodiscard]] const FillEstimate& fill() const;

    MatrixSummary matrix_;
    Speeds speeds_;
    double memory_;
    FillSearch search_;
    Mixing mixing_;
    mutable std::optional<FillEstimate> fill_;
};

/// `system` is the one that preconditioners are built from, and must outlive the model.
template <class T>
CostModel cost_model_of(System<T>& system, const MatrixSummary& summary, std::optional<Index> memory_budget);

}  // namespace hornbeam::detail
