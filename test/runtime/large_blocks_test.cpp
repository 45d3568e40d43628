#include "core/runtime/large_blocks.hpp"

#include <gtest/gtest.h>

#include <random>

namespace hornbeam::test {
namespace {

using detail::LargeBlocks;
constexpr Index page = LargeBlocks::huge_page;

TEST(LargeBlocks, AreKeptOnlyWhileThatIsAskedFor) {
    LargeBlocks blocks;
    blocks.give_back(blocks.take(page), page);
    EXPECT_EQ(blocks.kept_bytes(), 0);
    blocks.start_keeping();
    std::byte* first = blocks.take(3 * page);
    blocks.give_back(first, 3 * page);
    EXPECT_EQ(blocks.take(2 * page), first);
    EXPECT_EQ(blocks.kept_bytes(), page);
    blocks.stop_keeping();
    blocks.give_back(first, 2 * page);
    EXPECT_EQ(blocks.kept_bytes(), 0);
}

TEST(LargeBlocks, NeverOverlapOrHoldMoreThanWasInUse) {
    struct Taken {
        std::byte* block;
        Index pages;
        std::byte mark;
    };
    LargeBlocks blocks;
    blocks.start_keeping();
    std::vector<Taken> taken;
    std::mt19937 random(3);
    Index in_use = 0;
    Index peak = 0;
    for (int step = 0; step < 250 || !taken.empty(); ++step) {
        if (step < 250 && (taken.empty() || (taken.size() < 6 && random() % 2 == 0))) {
            const auto pages = static_cast<Index>(1 + random() % 4);
            const Taken& own =
                taken.emplace_back(blocks.take(pages * page), pages, static_cast<std::byte>(step));
            for (Index k = 0; k < pages; ++k) own.block[k * page] = own.mark;
            peak = std::max(peak, in_use += pages * page);
        } else {
            std::swap(taken[random() % taken.size()], taken.back());
            const auto [block, pages, mark] = taken.back();
            taken.pop_back();
            for (Index k = 0; k < pages; ++k) ASSERT_EQ(block[k * page], mark);
            blocks.give_back(block, pages * page);
            in_use -= pages * page;
        }
        ASSERT_LE(in_use + blocks.kept_bytes(), peak);
    }
}

}  // namespace
}  // namespace hornbeam::test
