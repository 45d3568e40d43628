#pragma once

#include <vector>

#include "core/matrix/packed/packing_kernels.hpp"

namespace hornbeam::detail {

/// Which layouts are worth trying, estimated from a sample of the rows. A misleading sample costs speed,
/// never correctness: entries that a layout cannot hold are multiplied separately.
struct Survey {
    /// Meaningful only if `banded` or `mirrored` is set.
    std::vector<std::int32_t> diagonals;
    bool banded = false;
    bool mirrored = false;  ///< If the values allow it.
    bool patterned = false;
    Index longest_sliced_row = 0;
};

/// Whether a pattern may lie on diagonals, or repeat from row to row. One that cannot needs no sample.
enum class Regularity { possible, none };

Survey survey(const Backend& backend, const Pattern& pattern, Index value_size, Regularity regularity);

}  // namespace hornbeam::detail
