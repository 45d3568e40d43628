#pragma once

#include "core/batch/batch_kernels.hpp"
#include "gpu/reduce.cuh"

namespace hornbeam::detail::HB_GPU {

/// The most that a fold adds up, in each lane.
inline constexpr int most_fold_bytes = 48;

/// The shared memory that a group needs for its folds. They take two places in turn, which spares a wait.
constexpr int fold_bytes(int threads, int lanes) {
    return 2 * (threads / warp_size) * lanes * most_fold_bytes;
}

/// A group that is a whole block of threads. Neighbouring threads are the lanes of one worker, so that they
/// follow the same indices, and read neighbouring words.
template <class T>
class BlockGroup {
public:
    using Value = T;

    struct Slots {
        T* first;
        int lane_bits;

        __device__ T& operator[](int slot) const { return first[slot << lane_bits]; }
    };

    __device__ BlockGroup(const BatchSystems<T>& systems, Index place, int lane_bits, T* scratch,
                          unsigned char* for_folds)
        : lane_bits_(lane_bits),
          lane_(static_cast<int>(threadIdx.x) & ((1 << lane_bits) - 1)),
          place_(place),
          system_(systems.system((place << lane_bits) + lane_)),
          is_live_((place << lane_bits) + lane_ < systems.count),
          scratch_(scratch),
          for_folds_(for_folds) {}

    [[nodiscard]] __device__ Slots slots() const { return {scratch_ + lane_, lane_bits_}; }
    [[nodiscard]] __device__ Slots kept(T* memory, int count) const {
        return {memory + (place_ * count << lane_bits_) + lane_, lane_bits_};
    }

    __device__ static void wait() { __syncthreads(); }
    __device__ static bool any(bool mask) { return __syncthreads_or(mask) != 0; }

    template <class F>
    __device__ void for_each(int count, const F& f) const {
        const int workers = static_cast<int>(blockDim.x) >> lane_bits_;
        for (int k = static_cast<int>(threadIdx.x) >> lane_bits_; k < count; k += workers) f(k);
    }

    /// All workers get the same bits, and have waited for each other.
    template <class S, class F>
    __device__ S fold(Index count, const F& f) const {
        static_assert(sizeof(S) <= most_fold_bytes);
        const int lanes = 1 << lane_bits_;
        const int warps = static_cast<int>(blockDim.x) / warp_size;
        const int in_warp = static_cast<int>(threadIdx.x) % warp_size;
        turn_ ^= 1;
        S* of_warps = reinterpret_cast<S*>(for_folds_ + turn_ * warps * lanes * most_fold_bytes);
        const auto warp_total = [&](S own) {
            for (int apart = warp_size / 2; apart >= lanes; apart /= 2) own += shuffle_xor(own, apart);
            return own;
        };
        S total{};
        for_each(static_cast<int>(count), [&](int k) { f(total, k); });
        total = warp_total(total);
        if (in_warp < lanes) of_warps[threadIdx.x / warp_size * lanes + lane_] = total;
        wait();
        total = S{};
        for (int k = in_warp; k < warps * lanes; k += warp_size) total += of_warps[k];
        return warp_total(total);
    }

    [[nodiscard]] __device__ auto reader(Strided<const T> view) const {
        return [row = &view(system_, 0), stride = view.strides.column](int column) {
            return row[column * stride];
        };
    }
    template <class F>
    __device__ void for_each_lane(const F& f) const {
        if (is_live_) f(0, system_);
    }
    template <class V>
    __device__ static V in_lane(V value, int /*lane*/) {
        return value;
    }

private:
    int lane_bits_;
    int lane_;
    Index place_;
    Index system_;
    bool is_live_;
    T* scratch_;
    unsigned char* for_folds_;
    mutable int turn_ = 0;
};

}  // namespace hornbeam::detail::HB_GPU
