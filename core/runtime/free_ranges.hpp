#pragma once

#include <map>
#include <set>

#include "hornbeam/types.hpp"

namespace hornbeam::detail {

/// The free parts of some memory, by their offsets. Neighbours are joined.
class FreeRanges {
public:
    [[nodiscard]] Index bytes() const { return bytes_; }
    /// The size of the smallest range, or 0.
    [[nodiscard]] Index smallest() const { return by_size_.empty() ? 0 : by_size_.begin()->first; }

    /// The offset of the smallest range that has room, or −1.
    [[nodiscard]] Index take(Index bytes) {
        const auto best = by_size_.lower_bound({bytes, 0});
        if (best == by_size_.end()) return -1;
        const auto [room, offset] = *best;
        reshape(offset, offset + bytes, room - bytes);
        return offset;
    }

    /// If it throws, nothing has changed.
    void give_back(Index offset, Index bytes) {
        std::set<std::pair<Index, Index>> node{{bytes, offset}};
        const auto own = by_offset_.emplace(offset, bytes).first;
        by_size_.merge(node);
        bytes_ += bytes;
        const auto before = own == by_offset_.begin() ? own : std::prev(own);
        const Index first = before->first;
        join(offset);
        if (first != offset) join(first);
    }

private:
    /// Joins the range at `offset` to the next, if they touch.
    void join(Index offset) {
        const Index bytes = by_offset_.at(offset);
        const auto next = by_offset_.find(offset + bytes);
        if (next == by_offset_.end()) return;
        const Index more = next->second;
        reshape(offset + bytes, 0, 0);
        reshape(offset, offset, bytes + more);
    }

    /// It reuses the range's nodes, and so cannot fail. A range of no bytes goes.
    void reshape(Index offset, Index new_offset, Index new_bytes) {
        auto by_offset = by_offset_.extract(offset);
        auto by_size = by_size_.extract({by_offset.mapped(), offset});
        bytes_ += new_bytes - by_offset.mapped();
        if (new_bytes == 0) return;
        by_offset.key() = new_offset;
        by_offset.mapped() = new_bytes;
        by_size.value() = {new_bytes, new_offset};
        by_offset_.insert(std::move(by_offset));
        by_size_.insert(std::move(by_size));
    }

    Index bytes_ = 0;
    std::map<Index, Index> by_offset_;
    std::set<std::pair<Index, Index>> by_size_;
};

}  // namespace hornbeam::detail
