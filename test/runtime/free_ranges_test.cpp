#include "core/runtime/free_ranges.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace hornbeam::test {
namespace {

TEST(FreeRanges, AgreeWithAMapOfEveryByte) {
    constexpr Index size = 300;
    detail::FreeRanges ranges;
    ranges.give_back(0, size);
    std::string bytes(size, '.');
    std::vector<std::pair<Index, Index>> taken;
    std::mt19937 random(7);
    for (int step = 0; step < 5000 || !taken.empty(); ++step) {
        if (step < 5000 && (taken.empty() || random() % 2 == 0)) {
            const std::string room(1 + random() % 40, '.');
            const Index offset = ranges.take(std::ssize(room));
            ASSERT_EQ(offset < 0, bytes.find(room) == std::string::npos);
            if (offset < 0) continue;
            ASSERT_EQ(bytes.substr(offset, room.size()), room);
            std::fill_n(bytes.begin() + offset, room.size(), 'x');
            taken.emplace_back(offset, room.size());
        } else {
            std::swap(taken[random() % taken.size()], taken.back());
            const auto [offset, length] = taken.back();
            taken.pop_back();
            ranges.give_back(offset, length);
            std::fill_n(bytes.begin() + offset, length, '.');
        }
        ASSERT_EQ(ranges.bytes(), std::ranges::count(bytes, '.'));
    }
}

}  // namespace
}  // namespace hornbeam::test
