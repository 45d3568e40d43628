#pragma once

#include "core/matrix/sparse/graph.hpp"
#include "core/runtime/ordered_launcher.hpp"

namespace hornbeam::detail::opencl {

/// A triangle's rows by level, which is the length of a row's longest chain of dependencies. It is found on
/// the host, since a device would need a launch and a wait for each level.
struct Levels final : Schedule {
    /// One launch: a level with many rows, or a run of levels that one block takes in turn.
    struct Stage {
        Node first_level;
        Node last_level;
        unsigned blocks;
    };

    Levels(Backend& backend, Graph triangle, Sweep sweep, int lanes);

    int lane_bits;  ///< Of the team for one row.
    std::vector<Stage> stages;
    Buffer<Node> starts;  ///< Of each level within `rows`.
    Buffer<Node> rows;
};

}  // namespace hornbeam::detail::opencl
