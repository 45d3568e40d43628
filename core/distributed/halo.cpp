#include "core/distributed/halo.hpp"

#include <algorithm>
#include <numeric>

#include "core/matrix/sparse/graphs.hpp"

namespace hornbeam::detail {
namespace {

std::vector<Message> messages_of(const Side& side, std::byte* items, Index item_bytes) {
    std::vector<Message> messages(side.ranks.size());
    for (std::size_t k = 0; k < messages.size(); ++k) {
        messages[k] = {side.ranks[k], items + side.starts[k] * item_bytes,
                       (side.starts[k + 1] - side.starts[k]) * item_bytes};
    }
    return messages;
}

bool has_only_stretches(const Side& side) {
    for (std::size_t k = 0; k < side.ranks.size(); ++k) {
        const auto places = side.places_for(k);
        const auto jumps = [](Position place, Position next) { return next != place + 1; };
        if (places.empty() || std::ranges::adjacent_find(places, jumps) != places.end()) return false;
    }
    return true;
}

std::vector<Message> messages_in_place(const Side& side, std::byte* array, Index item_bytes) {
    std::vector<Message> messages = messages_of(side, array, item_bytes);
    for (std::size_t k = 0; k < messages.size(); ++k)
        messages[k].data = array + side.places_for(k).front() * item_bytes;
    return messages;
}

}  // namespace

Halo::Halo(Ranks ranks, Route route)
    : ranks_(ranks),
      route_(std::move(route)),
      send_places_(ranks.backend(), route_.sends.places),
      receive_places_(ranks.backend(), route_.receives.places),
      sends_stretches_(has_only_stretches(route_.sends)) {}

Index Halo::bytes() const { return send_places_.bytes() + receive_places_.bytes() + room_.bytes(); }

void Halo::reserve(Index item_bytes) {
    keeps_room_ = true;
    make_room(item_bytes);
}

void Halo::make_room(Index item_bytes) {
    const Index items = receive_places_.size() + send_places_.size();
    if (items == 0) return;
    room_.reserve(ranks_.backend(), item_bytes * items);
}

void Halo::start_messages(std::byte* sent, std::byte* received, Index item_bytes) const {
    ranks_.check();
    if (!ranks_) {
        // A rank that is alone can only have asked itself.
        if (send_places_.size() > 0) std::copy_n(sent, send_places_.size() * item_bytes, received);
        return;
    }
    ranks_.communicator().start_messages(messages_of(route_.sends, sent, item_bytes),
                                         messages_of(route_.receives, received, item_bytes));
}

bool Halo::can_send_in_place(const Items& from) const {
    return sends_stretches_ && ranks_ && ranks_.backend().has_host_memory() &&
           from.strides.row == from.width && (from.width == 1 || from.strides.column == 1);
}

void Halo::start(Items from) {
    const Index item_bytes = from.bytes_each();
    make_room(item_bytes);
    arriving_ = from.packed_at(room_.data());
    const Index bytes = (receive_places_.size() + send_places_.size()) * item_bytes;
    if (bytes == 0) return ranks_.check();
    if (can_send_in_place(from)) {
        ranks_.check();
        return ranks_.communicator().start_messages(
            messages_in_place(route_.sends, static_cast<std::byte*>(from.data), item_bytes),
            messages_of(route_.receives, room_.data(), item_bytes));
    }

    Backend& backend = ranks_.backend();
    if (!backend.has_host_memory())
        borrowed_ = backend.borrow_for_messages(bytes, ranks_ && ranks_.communicator().takes_device_memory());
    std::byte* received = borrowed_ ? static_cast<std::byte*>(borrowed_.get()) : room_.data();
    const Index received_bytes = receive_places_.size() * item_bytes;
    std::byte* sent = received + received_bytes;
    kernels().move_items(from, send_places_.data(), from.packed_at(sent), nullptr, send_places_.size());
    if (!backend.has_host_memory() && !borrowed_) {
        on_host_.resize(bytes);
        received = on_host_.data();
        backend.download(received + received_bytes, sent, bytes - received_bytes);
        sent = received + received_bytes;
    }
    backend.synchronize();
    // A CUDA-aware MPI needs the device to be current.
    backend.call([&] { start_messages(sent, received, item_bytes); });
}

Items Halo::finish() {
    if (ranks_) ranks_.backend().call([&] { ranks_.communicator().finish_messages(); });
    const Index bytes = receive_places_.size() * arriving_.bytes_each();
    if (borrowed_ && bytes > 0) ranks_.backend().copy(room_.data(), borrowed_.get(), bytes);
    if (!on_host_.empty()) ranks_.backend().upload(room_.data(), on_host_.data(), bytes);
    borrowed_.reset();
    return arriving_;
}

void Halo::copy(Items from, Items to) {
    start(from);
    const Items arrived = finish();
    if (receive_places_.size() > 0)
        kernels().move_items(arrived, nullptr, to, receive_places_.data(), receive_places_.size());
    if (!keeps_room_) room_ = {};
}

std::vector<Index> Halo::exchange(std::vector<Index> outgoing, Index width) const {
    std::vector<Index> incoming(receive_places_.size() * width);
    start_messages(reinterpret_cast<std::byte*>(outgoing.data()),
                   reinterpret_cast<std::byte*>(incoming.data()), width * Index{sizeof(Index)});
    if (ranks_) ranks_.communicator().finish_messages();
    return incoming;
}

void Halo::share_numbers(Node* numbers, Numbering& numbering, int width, const std::uint8_t* lengths) const {
    const std::vector<Node> sent = outgoing(numbers, width);
    const std::vector<std::uint8_t> used =
        lengths != nullptr ? outgoing(lengths) : std::vector<std::uint8_t>();
    std::vector<Index> global(sent.size());
    for (Index item = 0, k = 0; k < std::ssize(sent); ++item) {
        const int length = used.empty() ? width : used[item];
        for (int part = 0; part < width; ++part, ++k)
            global[k] = part < length && sent[k] >= 0 ? numbering.global(sent[k]) : -1;
    }
    global = exchange(std::move(global), width);
    std::vector<Node> local(global.size());
    std::ranges::transform(global, local.begin(),
                           [&](Index number) { return number >= 0 ? numbering.local(number) : -1; });
    put(local, numbers, width);
}

ReverseHalo::ReverseHalo(Ranks ranks, const Route& to_ghosts) : halo_(ranks, to_ghosts.reversed()) {
    const std::vector<Position>& places = to_ghosts.sends.places;
    std::vector<Node> sources(places.size());
    std::iota(sources.begin(), sources.end(), 0);
    std::ranges::stable_sort(sources, {}, [&](Node k) { return places[k]; });
    std::vector<Node> rows;
    std::vector<Position> starts;
    for (std::size_t k = 0; k < sources.size(); ++k) {
        if (k > 0 && places[sources[k]] == places[sources[k - 1]]) continue;
        rows.push_back(static_cast<Node>(places[sources[k]]));
        starts.push_back(static_cast<Position>(k));
    }
    starts.push_back(static_cast<Position>(sources.size()));
    rows_ = {ranks.backend(), rows};
    sources_ = upload_graph(ranks.backend(), starts, sources, std::ssize(sources));
}

}  // namespace hornbeam::detail
