#include "core/distributed/rank_group.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <numeric>

#include "core/distributed/shared_memory.hpp"

namespace hornbeam::detail {
namespace {

/// A container's /dev/shm may hold only 64 MB.
constexpr Index most_shared_bytes = Index{16} << 20;
/// Every item's size divides it.
constexpr Index least_buffer_bytes = 4096;

/// The same on the ranks of one group, and 0 on a rank that stays alone.
Index group_key(const Ranks& all) {
    const char* setting = std::getenv("HORNBEAM_RANKS_PER_OWNER");
    if (setting == nullptr || *setting == '\0') return static_cast<Index>(all.backend().hardware_id());
    const std::string_view text(setting);
    int ranks = 0;
    if (std::from_chars(text.begin(), text.end(), ranks).ptr != text.end() || ranks < 1)
        throw InvalidInput(fmt::format("HORNBEAM_RANKS_PER_OWNER must be 1 or more, but is '{}'", text));
    return 1 + all.rank() / ranks;
}

}  // namespace

std::shared_ptr<RankGroup> RankGroup::find(const Ranks& all, Index typical_bytes) {
    auto group = std::make_shared<RankGroup>();
    group->all_ = all;
    std::map<Index, int> first_with;
    int owners = 0;
    for (const Index key : all.gather(group_key(all))) {
        const auto rank = static_cast<int>(group->owner_of_.size());
        group->owner_of_.push_back(key == 0 ? rank : first_with.try_emplace(key, rank).first->second);
        owners += group->owner_of_.back() == rank ? 1 : 0;
    }
    if (owners == all.size()) return nullptr;
    group->members_ = all.communicator().split(group->owner_of_[all.rank()]);
    if (owners > 1) group->owners_ = all.communicator().split(group->is_owner() ? 0 : 1);
    if (!group->is_owner()) group->owners_ = nullptr;

    const Index buffers = 2 * Index{group->members_->size()};
    group->members_->all_reduce_max({&typical_bytes, 1});
    group->buffer_bytes_ =
        round_up(std::clamp<Index>(typical_bytes, 1, most_shared_bytes / buffers), least_buffer_bytes);
    group->buffers_ = share_memory(*group->members_, buffers * group->buffer_bytes_);
    if (all.any(!group->buffers_)) return nullptr;
    if (group->is_owner())
        group->pin_ = all.backend().pin(group->buffers_.get(), buffers * group->buffer_bytes_);
    return group;
}

std::vector<Index> RankGroup::starts_of(Index own_count) const {
    std::vector<Index> starts = members_->gather(own_count);
    starts.push_back(0);
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0});
    return starts;
}

void RankGroup::transfer(std::span<const Index> starts, Index item_bytes, bool gathers,
                         const Copy& for_member, const Copy& for_owner) {
    all_.check();
    const int members = members_->size();
    const auto bytes_of = [&](int member) { return (starts[member + 1] - starts[member]) * item_bytes; };
    Index longest = 0;
    for (int member = 0; member < members; ++member) longest = std::max(longest, bytes_of(member));
    // A rank that fails goes on to meet the others in each round.
    std::exception_ptr failure;
    for (Index first = 0; first < longest; first += buffer_bytes_, ++rounds_) {
        const auto run = [&](const Copy& copy, int member) {
            const Index bytes = std::min(buffer_bytes_, bytes_of(member) - first);
            if (bytes <= 0 || failure) return;
            try {
                copy(member, buffers_.get() + (rounds_ % 2 * members + member) * buffer_bytes_, first, bytes);
            } catch (...) {
                failure = std::current_exception();
            }
        };
        const auto take_turn = [&](bool is_members) {
            if (is_members) return run(for_member, members_->rank());
            for (int member = 0; member < members && is_owner(); ++member) run(for_owner, member);
        };
        take_turn(gathers);
        Index nothing = 0;
        std::atomic_thread_fence(std::memory_order_seq_cst);
        members_->all_reduce_max({&nothing, 1});
        std::atomic_thread_fence(std::memory_order_seq_cst);
        take_turn(!gathers);
    }
    if (failure) std::rethrow_exception(failure);
    all_.check();
}

void RankGroup::gather(std::span<const Index> starts, Index item_bytes, const Producer& produce,
                       void* whole) {
    transfer(
        starts, item_bytes, true,
        [&](int /*member*/, std::byte* buffer, Index first, Index bytes) { produce(buffer, first, bytes); },
        [&](int member, const std::byte* buffer, Index first, Index bytes) {
            all_.backend().upload(static_cast<std::byte*>(whole) + starts[member] * item_bytes + first,
                                  buffer, bytes);
        });
}

void RankGroup::gather(std::span<const Index> starts, Index item_bytes, Backend& home, const void* own,
                       void* whole) {
    const auto produce = [&](void* to, Index first, Index bytes) {
        home.download(to, static_cast<const std::byte*>(own) + first, bytes);
    };
    gather(starts, item_bytes, produce, whole);
}

void RankGroup::scatter(std::span<const Index> starts, Index item_bytes, const void* whole, Backend& home,
                        void* own) {
    transfer(
        starts, item_bytes, false,
        [&](int /*member*/, const std::byte* buffer, Index first, Index bytes) {
            home.upload(static_cast<std::byte*>(own) + first, buffer, bytes);
        },
        [&](int member, std::byte* buffer, Index first, Index bytes) {
            all_.backend().download(
                buffer, static_cast<const std::byte*>(whole) + starts[member] * item_bytes + first, bytes);
        });
}

}  // namespace hornbeam::detail
