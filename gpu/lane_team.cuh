#pragma once

#include <algorithm>
#include <bit>

#include "gpu/reduce.cuh"

namespace hornbeam::detail::HB_GPU {

/// A power-of-two number of adjacent lanes that work on one row: part of a warp, or else a whole block. All
/// of them must make each call. SerialTeam documents the loops.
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
    __device__ void wait() const {
        if (is_block_) return __syncthreads();
        with_mask([](unsigned mask) { __syncwarp(mask); });
    }

    template <class Count, class F>
    __device__ void for_each(Count count, F f) const {
        // An index no wider than the count saves instructions.
        for (auto k = static_cast<decltype(+count)>(lane()); k < count; k += lanes_) f(Index{k});
    }

    template <class F>
    __device__ void for_each(int count, int width, F f) const {
        for_each(static_cast<unsigned>(count) * width, [&](Index k) {
            f(static_cast<int>(static_cast<unsigned>(k) / width),
              static_cast<int>(static_cast<unsigned>(k) % width));
        });
    }

    template <class S, class Count, class F>
    __device__ S fold(Count count, F f) const {
        S total{};
        for_each(count, [&](Index k) { f(total, k); });
        return team_sum(total);
    }

    template <class F>
    __device__ auto sum(int count, F f) const {
        decltype(f(count)) total{};
        in_batches(count, f, [&](unsigned /*k*/, const auto& term) { total += term; });
        return team_sum(total);
    }

    template <class U, class F>
    __device__ void generate(U* to, int count, F f) const {
        in_batches(count, f, [&](unsigned k, U value) { to[k] = value; });
    }

    /// The `value` of the team's lane `from`. Not for a whole block.
    template <class S>
    __device__ S broadcast(S value, int from) const {
        with_mask([&](unsigned mask) { value = shuffle(mask, value, from); });
        return value;
    }

private:
    /// Calls f with the mask for a warp-wide instruction, unless the team is a single lane. Before such an
    /// instruction the GPU compares the lanes' masks, which takes longer the more they differ. So teams that
    /// arrive together share one.
    template <class F>
    __device__ __forceinline__ void with_mask(F f) const {
        if constexpr (has_warps) {
            if (lanes_ == 1) return;
            const bool is_warp = lanes_ == warp_size;
            const unsigned present = is_warp ? all_lanes : __activemask();
            if (is_warp || __ballot_sync(present, (present & mask_) != mask_) == 0) return f(present);
            f(mask_);
        }
    }

    template <class S>
    __device__ S shuffle(unsigned mask, const S& value, int from) const {
        int words[sizeof(S) / sizeof(int)];
        memcpy(words, &value, sizeof(S));
        return from_words<S>([&](int k) { return __shfl_sync(mask, words[k], from, lanes_); });
    }

    template <class S>
    __device__ S team_sum(S total) const {
        if (is_block_) return block_sum_for_all(total);
        with_mask([&](unsigned mask) {
#pragma unroll 1
            for (int apart = lanes_ / 2; apart > 0; apart /= 2) total += shuffle(mask, total, lane() ^ apart);
        });
        return total;
    }

    /// Calls use(k, f(k)). A lane computes several before it uses any, so that their loads overlap.
    template <class F, class Use>
    __device__ __forceinline__ void in_batches(unsigned count, F f, Use use) const {
        constexpr int batch = 4;
#pragma unroll 1
        for (unsigned first = lane(); first < count; first += batch * lanes_) {
            decltype(f(0)) values[batch];
#pragma unroll
            for (int b = 0; b < batch; ++b)
                values[b] = f(static_cast<int>(smaller(first + b * lanes_, count - 1)));
#pragma unroll
            for (int b = 0; b < batch; ++b) {
                if (first + b * lanes_ < count) use(first + b * lanes_, values[b]);
            }
        }
    }

    int lanes_;
    unsigned mask_;
    bool is_block_ = false;
};

/// The exponent of a power of two, such as a count of lanes.
inline int bits_for(int power) { return std::countr_zero(static_cast<unsigned>(power)); }

/// The largest team that leaves each lane at least two entries of the mean row.
inline int lanes_for(const Device& device, Index rows, Index entries) {
    const Index half = entries / std::max<Index>(2 * rows, 1);
    return static_cast<int>(
        std::bit_floor(static_cast<unsigned>(std::clamp<Index>(half, 1, device.widest_team()))));
}

}  // namespace hornbeam::detail::HB_GPU
