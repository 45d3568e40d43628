#pragma once

#include <exception>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/interface.hpp"
#include "hornbeam/types.hpp"

namespace hornbeam::detail {

/// Index lists, keyed by destination or source rank.
using ListsByRank = std::map<int, std::vector<Index>>;

struct Message {
    int rank;
    std::byte* data;
    Index bytes;
};

/// The subset of MPI that the library uses. Algorithms call it through Ranks.
class Communicator : public Interface, public std::enable_shared_from_this<Communicator> {
public:
    [[nodiscard]] virtual int rank() const = 0;
    [[nodiscard]] virtual int size() const = 0;
    /// Whether MPI is CUDA-aware, so that a Message may point to GPU memory. All other arguments are host
    /// memory.
    [[nodiscard]] virtual bool takes_device_memory() const = 0;

    // Collectives: every rank calls them in the same order, and gets bitwise identical results.
    virtual void sum(std::span<double> values) = 0;
    /// A non-blocking all-reduce. These nest: finish_sum() completes the one most recently started.
    virtual void start_sum(std::span<double> values) = 0;
    virtual void finish_sum() = 0;
    virtual void all_reduce_max(std::span<Index> values) = 0;
    [[nodiscard]] virtual std::vector<Index> gather(Index value) = 0;
    virtual void broadcast(std::string& text, int root) = 0;
    /// The ranks that pass the same `colour`, which is not negative, in their present order.
    [[nodiscard]] virtual std::shared_ptr<Communicator> split(int colour) = 0;
    /// A sparse all-to-all, in which a rank need not know who sends to it. Two calls must have another
    /// collective between them.
    [[nodiscard]] virtual ListsByRank deliver(const ListsByRank& outgoing) = 0;

    /// Non-blocking point-to-point messages. Only the ranks that they name take part.
    virtual void start_messages(std::span<const Message> sends, std::span<const Message> receives) = 0;
    virtual void finish_messages() = 0;

private:
    friend class Ranks;

    bool is_steady_ = false;
    std::exception_ptr pending_error_;  ///< This rank's failure, until the other ranks know of it.
    std::exception_ptr raised_error_;   ///< The last error that together() may rethrow as it is.
    int depth_ = 0;                     ///< How many calls of together() are in progress.
    /// The outermost together() level that `shared_error_` has ended on any rank, or 0. All ranks must unwind
    /// to that level.
    int failed_depth_ = 0;
    std::exception_ptr shared_error_;
    std::vector<std::vector<double>> running_sums_;
};

}  // namespace hornbeam::detail
