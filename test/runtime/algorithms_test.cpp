// A backend's scan and sort, against the standard library's.

#include <algorithm>
#include <numeric>
#include <random>

#include "core/runtime/access.hpp"
#include "core/runtime/buffer.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

std::vector<Index> random_keys(Index size, Index bound) {
    std::mt19937_64 random(size);
    std::vector<Index> keys(size);
    for (Index& key : keys) key = static_cast<Index>(random() % bound);
    return keys;
}

TEST(Backend, Scans) {
    detail::Backend& backend = detail::backend_of(exec());
    for (const Index size : {1, 255, 2048, 2049, 4'200'000}) {
        std::vector<Index> counts = random_keys(size, Index{1} << 35);
        const detail::Buffer<Index> scanned(backend, counts);
        backend.scan(scanned.data(), size);
        std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), Index{0});
        EXPECT_TRUE(scanned.to_vector() == counts) << size;
    }
}

TEST(Backend, SortsStably) {
    detail::Backend& backend = detail::backend_of(exec());
    for (const auto& [size, bound] :
         {std::pair<Index, Index>{1, 1}, {5000, 1}, {2049, 16}, {70'000, 70'000}}) {
        const std::vector<Index> keys = random_keys(size, bound);
        const detail::Buffer<Index> order(backend, size);
        backend.sort(detail::Buffer<Index>(backend, keys).data(), size, bound, order.data());
        std::vector<Index> expected(size);
        std::iota(expected.begin(), expected.end(), 0);
        std::ranges::stable_sort(expected, {}, [&](Index k) { return keys[k]; });
        EXPECT_TRUE(order.to_vector() == expected) << size;
    }
}

}  // namespace
}  // namespace hornbeam::test
