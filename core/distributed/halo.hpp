#pragma once

#include "core/distributed/distribution_kernels.hpp"
#include "core/distributed/numbering.hpp"

namespace hornbeam::detail {

/// A halo exchange: sends items along a Route, between arrays on one executor. All calls are collective.
class Halo {
public:
    /// An empty halo, whose calls do nothing.
    Halo() = default;
    Halo(Ranks ranks, Route route);

    [[nodiscard]] const Ranks& ranks() const { return ranks_; }
    [[nodiscard]] const Route& route() const { return route_; }
    [[nodiscard]] Index bytes() const;

    /// Allocates message buffers for items of this size, and keeps them between exchanges.
    void reserve(Index item_bytes);

    /// Work queued between start() and finish() overlaps the messages, and must not change `from`. The
    /// received items are contiguous, in the order of the route, and valid until the next start().
    void start(Items from);
    [[nodiscard]] Items finish();

    /// A whole exchange, which scatters the received items to their places. `from` and `to` may be the same
    /// array.
    void copy(Items from, Items to);
    void share(Items items) { copy(items, items); }

    /// Exchanges items of `width` local numbers, translating them through global numbers into the receiver's
    /// `numbering`. Negative numbers stay negative. If `lengths` is set, numbers past an item's length are
    /// ignored.
    void share_numbers(Node* numbers, Numbering& numbering, int width = 1,
                       const std::uint8_t* lengths = nullptr) const;

    // These three exchange items by way of the host, where they are in the order of the route.

    template <class U>
    [[nodiscard]] std::vector<U> outgoing(const U* array, Index width = 1) const {
        const Buffer<U> picked(ranks_.backend(), send_places_.size() * width);
        kernels().move_items({array, width}, send_places_.data(), {picked.data(), width}, nullptr,
                             send_places_.size());
        return picked.to_vector();
    }
    [[nodiscard]] std::vector<Index> exchange(std::vector<Index> outgoing, Index width = 1) const;
    template <class U>
    void put(const std::vector<U>& incoming, U* array, Index width = 1) const {
        const Buffer<U> sent(ranks_.backend(), incoming);
        kernels().move_items({sent.data(), width}, nullptr, {array, width}, receive_places_.data(),
                             receive_places_.size());
    }

private:
    [[nodiscard]] const DistributionKernels& kernels() const {
        return DistributionKernels::of(ranks_.backend());
    }
    void make_room(Index item_bytes);
    [[nodiscard]] bool can_send_in_place(const Items& from) const;
    void start_messages(std::byte* sent, std::byte* received, Index item_bytes) const;

    Ranks ranks_;
    Route route_;
    Buffer<Position> send_places_;
    Buffer<Position> receive_places_;
    bool sends_stretches_ = false;  ///< Whether each neighbour's items follow one another.
    bool keeps_room_ = false;
    /// The receive buffer, followed by the send buffer.
    Buffer<std::byte> room_;
    /// On a GPU, the message buffers, held only while an exchange is in progress.
    std::shared_ptr<void> borrowed_;
    /// A copy of `room_`, for a device that has no memory that MPI can reach.
    std::vector<std::byte> on_host_;
    Items arriving_;
};

/// The reverse halo exchange: adds ghost values to their owners' values, in the order of the ranks.
class ReverseHalo {
public:
    /// `to_ghosts` is the forward route, from owners to ghosts.
    ReverseHalo(Ranks ranks, const Route& to_ghosts);

    void reserve(Index item_bytes) { halo_.reserve(item_bytes); }

    template <class T>
    void add(Strided<const T> from, Strided<T> to) {
        halo_.start(from);
        const Items arrived = halo_.finish();
        BorderKernels<T>::of(halo_.ranks().backend())
            .add({sources_,
                  rows_.data(),
                  nullptr,
                  {static_cast<const T*>(arrived.data), {}, arrived.strides},
                  to});
    }

private:
    Halo halo_;
    Buffer<Node> rows_;
    OwnedGraph sources_;  ///< For each of those rows, its items among the ones that arrive.
};

}  // namespace hornbeam::detail
