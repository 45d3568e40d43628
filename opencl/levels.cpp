#include "opencl/levels.hpp"

#include <bit>
#include <numeric>

#include "gpu/grid_backend.hpp"

namespace hornbeam::detail::opencl {
namespace {

std::vector<Node> level_of_each_row(Backend& backend, Graph triangle, Sweep sweep) {
    std::vector<Position> starts(triangle.rows + 1);
    backend.download(starts.data(), triangle.starts, std::ssize(starts) * Index{sizeof(Position)});
    std::vector<Node> targets(starts.back());
    backend.download(targets.data(), triangle.targets, std::ssize(targets) * Index{sizeof(Node)});
    std::vector<Node> levels(triangle.rows);
    for (Node step = 0; step < triangle.rows; ++step) {
        const Node row = sweep == Sweep::forward ? step : triangle.rows - 1 - step;
        for (Position k = starts[row]; k < starts[row + 1]; ++k)
            levels[row] = std::max(levels[row], levels[targets[k]] + 1);
    }
    return levels;
}

}  // namespace

Levels::Levels(Backend& backend, Graph triangle, Sweep sweep, int lanes)
    : lane_bits(std::countr_zero(static_cast<unsigned>(lanes))) {
    if (triangle.rows == 0) return;
    const std::vector<Node> levels = level_of_each_row(backend, triangle, sweep);
    std::vector<Node> next(std::ranges::max(levels) + 2);
    for (const Node level : levels) ++next[level + 1];
    for (Node level = 0; level + 1 < std::ssize(next); ++level) {
        // A block's second trip over a level is quicker than a launch.
        const unsigned needed = blocks_for(Index{next[level + 1]} * lanes, block_size, most_blocks);
        const unsigned blocks = needed <= 2 ? 1 : needed;
        if (stages.empty() || blocks > 1 || stages.back().blocks > 1)
            stages.push_back({level, level, blocks});
        stages.back().last_level = level;
    }
    std::partial_sum(next.begin(), next.end(), next.begin());
    starts = {backend, next};
    std::vector<Node> order(levels.size());
    for (Node row = 0; row < triangle.rows; ++row) order[next[levels[row]]++] = row;
    rows = {backend, order};
}

}  // namespace hornbeam::detail::opencl
