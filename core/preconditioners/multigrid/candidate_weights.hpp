#pragma once

#include <bit>

#include "core/preconditioners/multigrid/multigrid_kernels.hpp"

namespace hornbeam::detail {

/// The position of the lowest bit that is set.
HB_KERNEL inline int lowest_bit(unsigned bits) {
#ifdef __CUDACC__
    return __ffs(static_cast<int>(bits)) - 1;
#else
    return std::countr_zero(bits);
#endif
}

/// The coarse nodes from which one row may interpolate, with their weights. Few are kept in the end, so a
/// full list gives up its smallest.
template <class T, int Capacity>
class CandidateWeights {
    using R = Real<T>;
    /// One bit for each place in the list.
    using Subset = unsigned;

public:
    [[nodiscard]] HB_KERNEL bool empty() const { return count_ == 0; }

    HB_KERNEL void add(Node column, T weight) {
        int place = find(column);
        const bool is_new = place == count_;
        if (place == Capacity) place = smallest_below(weight);
        if (place == Capacity) return;
        count_ += place == count_ ? 1 : 0;
        at(place, [&](int k) {
            weights_[k] = is_new ? weight : weights_[k] + weight;
            columns_[k] = column;
        });
    }

    /// Writes the largest weights in the order of their columns, or those of the columns that are given. They
    /// are scaled to add up to `total`.
    HB_KERNEL void write(const ShortRows<T>& to, Index row, T total) const {
        Node* columns = to.columns + to.begin(row);
        T* weights = to.weights + to.begin(row);
        const bool is_given = to.starts != nullptr;
        const Subset kept = is_given ? among(columns, to.length(row)) : largest(to.width, row);
        // Both cases add in the list's order, so a refresh with the same values changes no bit.
        Sum sum;
        for_each_in(kept, [&](int k) { sum.add(weights_[k]); });
        if (is_given) sum.count = to.length(row);
        const auto scaled = sum.scaling_to(total);
        if (is_given) {
            for (int k = 0; k < sum.count; ++k) weights[k] = scaled(weight_of(columns[k]));
            return;
        }
        for_each_in(kept, [&](int k) {
            int rank = 0;
            for_each(
                [&](int other) { rank += (kept >> other & 1U) & (columns_[other] < columns_[k] ? 1 : 0); });
            columns[rank] = columns_[k];
            weights[rank] = scaled(weights_[k]);
        });
        to.lengths[row] = static_cast<std::uint8_t>(sum.count);
#ifdef __CUDACC__
        // A GPU stores whole 32-byte sectors quickly, but must first read one that is only partly written.
        for (int k = sum.count; k < to.width; ++k) weights[k] = T{0};
#endif
    }

private:
    /// A weight below this share of its row's largest is dropped.
    static constexpr float least_weight = 0.1F;

    /// A GPU keeps a short list in registers, if every index is a constant once the loops are unrolled.
#ifdef __CUDACC__
    static constexpr bool is_unrolled = Capacity <= ShortRows<T>::widest;
#else
    static constexpr bool is_unrolled = false;
#endif

    struct Sum {
        T total{0};
        R squares = 0;
        int count = 0;

        HB_KERNEL void add(T weight) {
            total += weight;
            squares += squared(weight);
            ++count;
        }
        /// Weights that have cancelled share `wanted` evenly.
        [[nodiscard]] HB_KERNEL auto scaling_to(T wanted) const {
            const bool is_even = count <= 1 || !(100 * squared(total) > squares);
            const T factor = count <= 1 ? wanted : wanted / (is_even ? T{static_cast<R>(count)} : total);
            return [=](T weight) { return is_even ? factor : factor * weight; };
        }
    };

    template <class F>
    HB_KERNEL void for_each(F f) const {
        if constexpr (is_unrolled) {
            unrolled(
                [&](int k) {
                    if (k < count_) f(k);
                },
                std::make_integer_sequence<int, Capacity>{});
        } else {
            for (int k = 0; k < count_; ++k) f(k);
        }
    }
    template <class F, int... K>
    HB_KERNEL static void unrolled(F f, std::integer_sequence<int, K...> /*places*/) {
        (f(K), ...);
    }
    template <class F>
    HB_KERNEL void for_each_in(Subset subset, F f) const {
        if constexpr (is_unrolled) {
            for_each([&](int k) {
                if ((subset >> k & 1U) != 0) f(k);
            });
        } else {
            for (; subset != 0; subset &= subset - 1) f(lowest_bit(subset));
        }
    }
    template <class F>
    HB_KERNEL void at(int place, F f) const {
        is_unrolled ? for_each_in(1U << place, f) : f(place);
    }

    /// The column's place, or else the first free one.
    [[nodiscard]] HB_KERNEL int find(Node column) const {
        int place = count_;
        for_each([&](int k) { place = columns_[k] == column ? k : place; });
        return place;
    }

    [[nodiscard]] HB_KERNEL Subset among(const Node* columns, int length) const {
        Subset found = 0;
        for (int k = 0; k < length; ++k) found |= 1U << find(columns[k]);
        return found & ~(1U << count_);
    }

    [[nodiscard]] HB_KERNEL T weight_of(Node column) const {
        T weight{0};
        if (const int place = find(column); place < count_) at(place, [&](int k) { weight = weights_[k]; });
        return weight;
    }

    /// The place of the smallest weight, or `Capacity` if that is no smaller than `weight`.
    [[nodiscard]] HB_KERNEL int smallest_below(T weight) const {
        int place = Capacity;
        R least = squared(weight);
        for_each([&](int k) {
            // Rounding must not decide between equals.
            if (squared(weights_[k]) < R{0.999} * least) place = k, least = squared(weights_[k]);
        });
        return place;
    }

    /// Up to `most` weights, none of them negligible.
    [[nodiscard]] HB_KERNEL Subset largest(int most, Index row) const {
        if (count_ < 2) return count_;
        R sizes[Capacity];
        R top = 0;
        for_each([&](int k) {
            // Chance breaks ties, which on a grid would all fall in one direction.
            const unsigned noise =
                (static_cast<unsigned>(columns_[k]) + static_cast<unsigned>(row)) * 0x9e3779b9U >> 22U;
            sizes[k] = squared(weights_[k]) * (1 + static_cast<R>(noise) * R{0x1p-17});
            top = larger(top, sizes[k]);
        });
        Subset kept = 0;
        int count = 0;
        for_each([&](int k) {
            int rank = 0;
            if (count_ > most) for_each([&](int other) { rank += sizes[other] > sizes[k] ? 1 : 0; });
            const int keeps =
                rank < most && count < most && !(sizes[k] < R{least_weight} * R{least_weight} * top) ? 1 : 0;
            kept |= keeps << k;
            count += keeps;
        });
        return kept;
    }

    int count_ = 0;
    Node columns_[Capacity];
    T weights_[Capacity];
};

}  // namespace hornbeam::detail
