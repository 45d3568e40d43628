#pragma once

#include <span>

#include "core/interface.hpp"
#include "core/launch/sums.hpp"

namespace hornbeam::detail {

/// Joins the ranks that share an operator's rows. Every rank makes the same calls, and gets the same bits.
class Communicator : public Interface {
public:
    /// Begins to replace `values`, in the executor's memory, with their sums over the ranks. They may not be
    /// touched until wait() has returned.
    virtual void start_sum(std::span<float> values) = 0;
    virtual void start_sum(std::span<double> values) = 0;
    virtual void wait() = 0;

    virtual void sum_on_host(std::span<double> values) = 0;
};

/// Starts the sum over the ranks of `count` Sums, if there are ranks.
template <class S>
void start_sum_over_ranks(Communicator* ranks, S* sums, Index count) {
    using R = Real<typename S::value_type>;
    if (ranks == nullptr) return;
    ranks->start_sum(std::span(reinterpret_cast<R*>(sums), count * (sizeof(S) / sizeof(R))));
}

template <class S>
void sum_over_ranks(Communicator* ranks, S* sums, Index count) {
    start_sum_over_ranks(ranks, sums, count);
    if (ranks != nullptr) ranks->wait();
}

/// Whether `condition` holds on any rank.
inline bool on_any_rank(Communicator* ranks, bool condition) {
    double count = condition ? 1 : 0;
    if (ranks != nullptr) ranks->sum_on_host({&count, 1});
    return count > 0;
}

}  // namespace hornbeam::detail
