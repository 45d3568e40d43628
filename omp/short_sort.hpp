#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <span>

#include "core/matrix/sparse/graph.hpp"

namespace hornbeam::detail::omp {

/// The columns must differ. A short row is sorted by counting each element's rank, which is branch-free.
inline void copy_sorted(std::span<const Node> row, Node* to) {
    constexpr int short_row = 128;
    const auto length = static_cast<int>(row.size());
    if (length > short_row) {
        std::sort(to, std::copy(row.begin(), row.end(), to));
        return;
    }
    using Four [[gnu::vector_size(16)]] = Node;
    alignas(Four) std::array<Node, short_row + 4> padded;
    std::fill_n(std::copy(row.begin(), row.end(), padded.begin()), 4, std::numeric_limits<Node>::max());
    for (int first = 0; first < length; first += 4) {
        Four own;
        std::memcpy(&own, &padded[first], sizeof(own));
        Four ranks{};
        for (int other = 0; other < length; ++other) ranks -= own > padded[other];
        for (int k = 0; k < std::min(4, length - first); ++k) to[ranks[k]] = own[k];
    }
}

}  // namespace hornbeam::detail::omp
