#include "core/runtime/large_blocks.hpp"

#include <sys/mman.h>

#include <bit>

namespace hornbeam::detail {
namespace {

std::byte* map_huge_pages(Index bytes) {
    const std::size_t room = bytes + LargeBlocks::huge_page;
    void* const mapped = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    // The system maps downwards, so the highest aligned place is next to the last block, and the two can
    // join.
    auto* const first = static_cast<std::byte*>(mapped);
    std::byte* const block =
        first + LargeBlocks::huge_page - std::bit_cast<Index>(first) % LargeBlocks::huge_page;
    munmap(first, block - first);
    munmap(block + bytes, first + room - (block + bytes));
    madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}

}  // namespace

std::byte* LargeBlocks::take(Index bytes) {
    if (const auto lock = try_lock(); lock) {
        if (const Index address = kept_.take(bytes); address >= 0) return std::bit_cast<std::byte*>(address);
        unmap_kept(bytes);
    }
    if (std::byte* block = map_huge_pages(bytes)) return block;
    release();
    return map_huge_pages(bytes);
}

void LargeBlocks::give_back(std::byte* block, Index bytes) noexcept {
    try {
        if (const auto lock = try_lock(); lock && keepers_ > 0) {
            // The system may still take the pages, if it runs short.
            madvise(block, bytes, MADV_FREE);
            return kept_.give_back(std::bit_cast<Index>(block), bytes);
        }
    } catch (const std::bad_alloc&) {
        // There is no room to note it.
    }
    munmap(block, bytes);
}

void LargeBlocks::release() {
    if (const auto lock = try_lock(); lock) unmap_kept(kept_.bytes());
}

void LargeBlocks::unmap_kept(Index bytes) {
    while (bytes > 0 && kept_.bytes() > 0) {
        const Index part = std::min(bytes, kept_.smallest());
        munmap(std::bit_cast<void*>(kept_.take(part)), part);
        bytes -= part;
    }
}

}  // namespace hornbeam::detail
