#pragma once

#include "core/runtime/ranks.hpp"

namespace hornbeam::detail {

/// The ranks that share one GPU. The first of them, the owner, does the work of all, since a GPU runs the
/// kernels of only one process at a time.
///
/// Data passes through two small shared buffers for each member: the members fill one while the owner sends
/// the other to the GPU. find(), gather() and scatter() are collective among all ranks, and check for
/// failures. The other calls are collective within a group, and must follow such a check.
class RankGroup {
public:
    /// Writes `bytes` of a member's part, from byte `first` on, to host memory.
    using Producer = std::function<void(void* to, Index first, Index bytes)>;

    /// Null on all ranks if none share a GPU, or if some that do cannot share memory. `typical_bytes` is the
    /// size of this rank's part of a vector.
    static std::shared_ptr<RankGroup> find(const Ranks& all, Index typical_bytes);

    [[nodiscard]] const Ranks& all() const { return all_; }
    [[nodiscard]] bool is_owner() const { return members_->rank() == 0; }
    /// Null on other ranks, and if there is only one owner.
    [[nodiscard]] const std::shared_ptr<Communicator>& owners() const { return owners_; }
    /// For each of all ranks, the rank of its owner.
    [[nodiscard]] const std::vector<int>& owner_of() const { return owner_of_; }
    [[nodiscard]] Communicator& members() const { return *members_; }

    /// Where each member's items begin among those of the group, and then their total.
    [[nodiscard]] std::vector<Index> starts_of(Index own_count) const;

    /// Gives the members the owner's value.
    void share(std::string& text) const { members_->broadcast(text, 0); }
    template <class Plain>
    void share(std::vector<Plain>& items) const {
        static_assert(std::is_trivially_copyable_v<Plain>);
        std::string bytes(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Plain));
        share(bytes);
        items.resize(bytes.size() / sizeof(Plain));
        bytes.copy(reinterpret_cast<char*>(items.data()), bytes.size());
    }
    template <class... Plain>
        requires(std::is_trivially_copyable_v<Plain> && ...)
    void share(Plain&... values) const {
        std::string bytes;
        (bytes.append(reinterpret_cast<const char*>(&values), sizeof(Plain)), ...);
        share(bytes);
        std::size_t done = 0;
        ((done += bytes.copy(reinterpret_cast<char*>(&values), sizeof(Plain), done)), ...);
    }

    /// Puts the members' items side by side in `whole`, which lies on the owner's executor.
    void gather(std::span<const Index> starts, Index item_bytes, const Producer& produce, void* whole);
    void gather(std::span<const Index> starts, Index item_bytes, Backend& home, const void* own, void* whole);
    void scatter(std::span<const Index> starts, Index item_bytes, const void* whole, Backend& home,
                 void* own);

private:
    /// Copies between a buffer and a stretch of one member's part.
    using Copy = std::function<void(int member, std::byte* buffer, Index first, Index bytes)>;

    void transfer(std::span<const Index> starts, Index item_bytes, bool gathers, const Copy& for_member,
                  const Copy& for_owner);

    Ranks all_;
    std::vector<int> owner_of_;
    std::shared_ptr<Communicator> members_;
    std::shared_ptr<Communicator> owners_;
    Index buffer_bytes_ = 0;
    Index rounds_ = 0;
    std::shared_ptr<std::byte> buffers_;
    std::shared_ptr<void> pin_;
};

}  // namespace hornbeam::detail
