#pragma once

// Triangular sweeps, level by level. OpenCL does not promise that a row makes progress while another waits
// for it.

#include "core/runtime/row_launcher.hpp"
#include "gpu/launcher.cuh"
#include "opencl/levels.hpp"

namespace hornbeam::detail::opencl {

template <class F>
__global__ void __launch_bounds__(block_size)
    run_levels(Levels::Stage stage, const Node* starts, const Node* rows, int lane_bits, F f) {
    const Index team = (blockIdx.x * Index{block_size} + threadIdx.x) >> lane_bits;
    const Index teams = gridDim.x * Index{block_size} >> lane_bits;
    for (Node level = stage.first_level; level <= stage.last_level; ++level) {
#pragma unroll 1
        for (Index k = starts[level] + team; k < starts[level + 1]; k += teams)
            f(LaneTeam(1 << lane_bits), rows[k]);
        __syncthreads();
    }
}

/// The ordered launcher for OpenCL: see core/runtime/ordered_launcher.hpp.
class OrderedGrid : public Grid, public NeverWaits {
public:
    using Grid::Grid;

    [[nodiscard]] std::unique_ptr<Schedule> schedule(Graph triangle, Sweep sweep, Use /*use*/) const {
        return std::make_unique<Levels>(device(), triangle, sweep,
                                        lanes_for(device(), triangle.rows, triangle.entries));
    }

    template <class F>
    void for_each_in_order(const Schedule& schedule, F f) const {
        const auto& levels = static_cast<const Levels&>(schedule);
        for (const Levels::Stage& stage : levels.stages) {
            launch(device(), run_levels<F>, stage.blocks, block_size, stage, levels.starts.data(),
                   levels.rows.data(), levels.lane_bits, f);
        }
    }
};

}  // namespace hornbeam::detail::opencl
