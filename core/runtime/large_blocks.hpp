#pragma once

#include <atomic>
#include <mutex>

#include "core/runtime/free_ranges.hpp"

namespace hornbeam::detail {

/// Host memory in whole huge pages. The system clears each page that it hands out, which takes a fifth of a
/// multigrid's set-up. So freed blocks can be kept for reuse, though never beyond the most that was in use.
class LargeBlocks {
public:
    static constexpr Index huge_page = Index{2} << 20;

    LargeBlocks() = default;
    LargeBlocks(const LargeBlocks&) = delete;
    LargeBlocks& operator=(const LargeBlocks&) = delete;
    ~LargeBlocks() { release(); }

    /// Null if there is no more memory. `bytes` is a multiple of huge_page, and so is the address.
    [[nodiscard]] std::byte* take(Index bytes);
    void give_back(std::byte* block, Index bytes) noexcept;

    /// Blocks are kept while there have been more calls of the first than of the second. The second also
    /// releases those kept so far, since the keepers that are left may be small.
    void start_keeping() { ++keepers_; }
    void stop_keeping() {
        --keepers_;
        release();
    }
    void release();
    [[nodiscard]] Index kept_bytes() const { return kept_.bytes(); }

private:
    void unmap_kept(Index bytes);

    /// It may fail, since a forked child can inherit the mutex locked. Nothing is kept or reused then.
    [[nodiscard]] std::unique_lock<std::timed_mutex> try_lock() {
        return {mutex_, std::chrono::milliseconds(50)};
    }

    std::timed_mutex mutex_;
    FreeRanges kept_;  ///< By their addresses.
    std::atomic<int> keepers_ = 0;
};

}  // namespace hornbeam::detail
