#pragma once

#include <algorithm>
#include <bit>

#include "gpu/reduce.cuh"

namespace hornbeam::detail::HB_GPU {

/// A power-of-two number of adjacent lanes that work on one row: part of a warp, or else a whole block. All
/// of them must make each call.
class LaneTeam {
public:
    __device__ explicit LaneTeam(int lanes)
        : lanes_(has_warps ? lanes : 1),
          mask_(all_lanes >> (warp_size - lanes) << (threadIdx.x % warp_size & ~(lanes - 1))) {}

    [[nodiscard]] __device__ static LaneTeam whole_block() {
        LaneTeam team(warp_size);
        team.lanes_ = block_size;
        team.is_block_ = true;
        return team;
    }

    [[nodiscard]] __device__ int lane() const { return static_cast<int>(threadIdx.x) & (lanes_ - 1); }
    [[nodiscard]] __device__ bool leads() const { return lane() == 0; }
    __device__ void wait() const { is_block_ ? __syncthreads() : __syncwarp(mask_); }

    template <class F>
    __device__ void for_each(Index count, F f) const {
        for (Index k = lane(); k < count; k += lanes_) f(k);
    }

    template <class S, class F>
    __device__ S fold(Index count, F f) const {
        S total{};
        for_each(count, [&](Index k) { f(total, k); });
        if (is_block_) return block_sum_for_all(total);
        for (int apart = lanes_ / 2; apart > 0; apart /= 2) total += broadcast(total, lane() ^ apart);
        return total;
    }

    /// The `value` of the team's lane `from`. Not for a whole block.
    template <class S>
    __device__ S broadcast(const S& value, int from) const {
        if constexpr (!has_warps) return value;
        int words[sizeof(S) / sizeof(int)];
        memcpy(words, &value, sizeof(S));
        return from_words<S>([&](int k) { return __shfl_sync(mask_, words[k], from, lanes_); });
    }

private:
    int lanes_;
    unsigned mask_;
    bool is_block_ = false;
};

/// The largest team that leaves each lane at least two entries of the mean row.
inline int lanes_for(const Device& device, Index rows, Index entries) {
    const Index half = entries / std::max<Index>(2 * rows, 1);
    return static_cast<int>(
        std::bit_floor(static_cast<unsigned>(std::clamp<Index>(half, 1, device.widest_team()))));
}

}  // namespace hornbeam::detail::HB_GPU
