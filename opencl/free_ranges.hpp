#pragma once

#include <map>
#include <set>

#include "hornbeam/types.hpp"

namespace hornbeam::detail::opencl {

/// The free parts of one slab, by their offsets. Neighbours are joined.
class FreeRanges {
public:
    explicit FreeRanges(Index bytes) : bytes_(bytes) { insert(0, bytes); }

    [[nodiscard]] Index bytes() const { return bytes_; }
    [[nodiscard]] bool is_unused() const { return by_size_.contains({bytes_, 0}); }

    /// The offset of the smallest range that has room, or −1.
    [[nodiscard]] Index take(Index bytes) {
        const auto best = by_size_.lower_bound({bytes, 0});
        if (best == by_size_.end()) return -1;
        const auto [room, offset] = *best;
        erase(offset, room);
        if (room > bytes) insert(offset + bytes, room - bytes);
        return offset;
    }

    void give_back(Index offset, Index bytes) {
        if (const auto after = by_offset_.find(offset + bytes); after != by_offset_.end())
            bytes += erase(after->first, after->second);
        if (auto before = by_offset_.lower_bound(offset);
            before != by_offset_.begin() && (--before)->first + before->second == offset) {
            offset = before->first;
            bytes += erase(before->first, before->second);
        }
        insert(offset, bytes);
    }

private:
    void insert(Index offset, Index bytes) {
        by_offset_.emplace(offset, bytes);
        by_size_.emplace(bytes, offset);
    }
    Index erase(Index offset, Index bytes) {
        by_offset_.erase(offset);
        by_size_.erase({bytes, offset});
        return bytes;
    }

    Index bytes_;
    std::map<Index, Index> by_offset_;
    std::set<std::pair<Index, Index>> by_size_;
};

}  // namespace hornbeam::detail::opencl
