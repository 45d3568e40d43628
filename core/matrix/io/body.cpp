#include "core/matrix/io/body.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/runtime/access.hpp"
#include "core/runtime/parallel.hpp"

namespace hornbeam::detail::io {

void Body::parse(const Parser& parser, int threads) {
    skipped_bytes_ = file_.header_comment_bytes;
    parallel_for(host_, threads, [&](Index thread) {
        try {
            work(parser, thread);
        } catch (...) {
            stop_ = true;
            throw;
        }
    });
    if (file_.decoded) file_.decoded = DecodedEntries{};
    check();
}

void Body::work(const Parser& parser, Index thread) {
    std::vector<char> buffer;
    for (;;) {
        std::unique_lock lock(source_mutex_);
        if (stop_) return;
        const Index number = std::ssize(chunks_);
        Chunk& block = chunks_.emplace_back();
        // Counted here and not in `block`, whose cache line other threads' blocks share.
        Tally tally;
        try {
            constexpr Index decoded_block = 1 << 14;
            const Index first = number * decoded_block;
            const Index end = std::min(first + decoded_block, file_.header.entries);
            const std::string_view lines = file_.decoded ? "" : file_.source.next_block(buffer);
            if (file_.decoded ? first >= end : lines.empty()) {
                stop_ = true;
                return;
            }
            lock.unlock();
            if (file_.decoded) {
                parser.decoded({*file_.decoded, first, end, tally}, number, thread);
            } else {
                parser.text({lines, tally}, number, thread);
            }
        } catch (const BadLine& fault) {
            block.fault = fault.what();
            stop_ = true;
        }
        entries_ += tally.entries;
        skipped_bytes_ += tally.last_gap().skipped_bytes;
        if (entries_ > file_.header.entries || skipped_bytes_ > file_.limits.max_comment_bytes) stop_ = true;
        block.tally = std::move(tally);
    }
}

// Chunks are taken in order and always finished, so all that come before a fault are here.
void Body::check() {
    const Index declared = file_.header.entries;
    Index entries = 0;
    Index line = file_.size_line + 1;
    Index bytes_allowed = file_.limits.max_comment_bytes - file_.header_comment_bytes;
    for (Chunk& block : chunks_) {
        const Tally& tally = block.tally;
        block.first_entry = entries;
        block.first_line = line;

        const Index entries_allowed = declared - entries;
        const auto gap = std::ranges::upper_bound(tally.gaps, bytes_allowed, {}, &Tally::Gap::skipped_bytes);
        if (gap != tally.gaps.end() && gap->entries <= entries_allowed) {
            file_.refuse(line + gap->entries + gap->skipped_lines - 1, too_many_comments(file_.limits));
        }
        if (tally.entries > entries_allowed) {
            file_.refuse(line + tally.lines_before(entries_allowed),
                         fmt::format("there are more entries than the {} that line {} declares", declared,
                                     file_.size_line));
        }
        entries += tally.entries;
        line += tally.lines();
        bytes_allowed -= tally.last_gap().skipped_bytes;
        if (block.fault) file_.refuse(line, *block.fault);
    }
    if (entries < declared) {
        file_.refuse(line - 1, fmt::format("the file ends after {} of the {} entries that line {} declares",
                                           entries, declared, file_.size_line));
    }
}

Index Body::line_of(Index block, Index entry) const {
    return chunks_[block].first_line + chunks_[block].tally.lines_before(entry);
}

// Slabs double in size, so that a small file takes little and a large one gets huge pages.
void* Body::keep_bytes(Index bytes) {
    constexpr Index largest_slab = Index{64} << 20;
    constexpr Index alignment = alignof(std::max_align_t);
    bytes = (bytes + alignment - 1) / alignment * alignment;

    const std::lock_guard lock(memory_mutex_);
    const Index slab_bytes = slabs_.empty() ? 0 : slabs_.back().size();
    if (slabs_.empty() || slab_used_ + bytes > slab_bytes) {
        slabs_.push_back(
            uninitialized_array<std::byte>(host_, std::max(bytes, std::min(2 * slab_bytes, largest_slab))));
        slab_used_ = 0;
    }
    return slabs_.back().mutable_data() + std::exchange(slab_used_, slab_used_ + bytes);
}

}  // namespace hornbeam::detail::io
