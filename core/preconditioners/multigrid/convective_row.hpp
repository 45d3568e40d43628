#pragma once

// Central differences and Galerkin elements give convection a skew part that no diagonal holds in check, and
// then both smoothing and coarse correction diverge. Diffusion along the skew links mends that, as in
// discrete upwinding (Kuzmin and Turek, 2002). Here each row takes only what it lacks.

#include "core/preconditioners/multigrid/multigrid_kernels.hpp"

namespace hornbeam::detail {

template <class T>
class ConvectiveRow {
    using R = Real<T>;

public:
    HB_KERNEL ConvectiveRow(const BlockCsrView<const T>& a, Index row)
        : a_(a),
          row_(row),
          diagonal_(own_entry(a, row, row)),
          phase_(finite_or_zero(conj(diagonal_) / modulus(diagonal_))) {}

    /// Stabilised elements stay under this bound. The links to ghosts do not count.
    template <class Team>
    [[nodiscard]] HB_KERNEL bool is_unstable(Team team) const {
        return skew_sum(team, 0) > modulus(diagonal_);
    }

    /// Writes the row with the diffusion that it lacks. Its sum stays the same.
    template <class Team>
    HB_KERNEL void write_upwinded(Team team, T* values) const {
        const Position begin = a_.graph.begin(row_);
        const int length = a_.graph.length(row_);
        const R downwind = largest_in(team, length, [&](Index k) {
            return a_.graph.targets[begin + k] == row_ ? 0 : real(a_.values[begin + k] * phase_);
        });
        const R sum = skew_sum(team, downwind);
        const R bearable = bearable_skew * modulus(diagonal_);
        const R share = sum > bearable ? full_upwinding * (1 - bearable / sum) : 0;
        team.for_each(length, [&](Index k) {
            const R diffusion = share > 0 ? share * skew(k, downwind) : 0;
            const bool is_diagonal = a_.graph.targets[begin + k] == row_;
            values[begin + k] =
                a_.values[begin + k] + (is_diagonal ? share * sum : -diffusion) * conj(phase_);
        });
    }

private:
    /// In diagonals.
    static constexpr R bearable_skew = 0.25;
    /// Less than 1 keeps the levels nearer to the matrix, and is still stable.
    static constexpr R full_upwinding = 0.75;

    /// By how much the skew part of entry k exceeds its symmetric part. That is zero for upwind schemes, and
    /// for a symmetric matrix whose rows were scaled. The mirror image of a ghost's entry is another rank's,
    /// and is taken to have the size `ghost_mirror`.
    [[nodiscard]] HB_KERNEL R skew(Index k, R ghost_mirror) const {
        const Position entry = a_.graph.begin(row_) + static_cast<Position>(k);
        const Node other = a_.graph.targets[entry];
        const R own = real(a_.values[entry] * phase_);
        if (other >= a_.graph.rows) return smaller(std::abs(own), ghost_mirror);
        const R mirror = real(own_entry(a_, other, row_) * phase_);
        return (own > 0) != (mirror > 0) ? smaller(std::abs(own), std::abs(mirror)) : 0;
    }

    template <class Team>
    [[nodiscard]] HB_KERNEL R skew_sum(Team team, R ghost_mirror) const {
        return team.template fold<R>(a_.graph.length(row_),
                                     [&](R& total, Index k) { total += skew(k, ghost_mirror); });
    }

    const BlockCsrView<const T>& a_;
    Index row_;
    T diagonal_;
    T phase_;  ///< Makes the diagonal positive.
};

}  // namespace hornbeam::detail
