#include "core/assembly/assembly_kernels_impl.hpp"
#include "core/distributed/distribution_kernels_impl.hpp"
#include "gpu/launcher.cuh"

namespace hornbeam::detail::HB_GPU {
namespace {

/// The shared memory of one block. Eight blocks then fit on a multiprocessor of a large GPU.
constexpr int sum_bytes = 24 << 10;
/// The loads that a lane keeps in flight.
constexpr int values_at_once = 3;

template <class T, class Place>
__device__ __forceinline__ void add_runs(const Scatter::View& view, const Place* __restrict__ places,
                                         const T* __restrict__ values, Index row, int lanes, T* sums) {
    const LaneTeam team(lanes);
    const Place* place = places + view.first_places[row];
    for (Position r = view.first_runs[row], end = view.first_runs[row + 1]; r < end; ++r) {
        const Run run = view.runs[r];
        for (int first = team.lane(); first < run.length; first += values_at_once * lanes) {
            T value[values_at_once];
            Place to[values_at_once];
#pragma unroll
            for (int j = 0; j < values_at_once; ++j) {
                const int k = first + j * lanes;
                to[j] = k < run.length ? place[k] : Places<Place>::skipped;
                value[j] = k < run.length ? values[run.first + static_cast<Position>(k) * run.stride] : T{0};
            }
#pragma unroll
            for (int j = 0; j < values_at_once; ++j) {
                if (to[j] != Places<Place>::skipped) sums[to[j]] += value[j];
            }
        }
        place += run.length;
        team.wait();
    }
}

/// A block adds up its rows in shared memory where they fit, so that the matrix is written once.
template <class T, class Place>
__global__ void __launch_bounds__(block_size)
    assemble_rows(Scatter::View view, const Place* places, const T* values, T* matrix, int lane_bits) {
    __shared__ T shared[sum_bytes / sizeof(T)];
    const int rows_per_block = block_size >> lane_bits;
    const Index first_row = Index{blockIdx.x} * rows_per_block;
    const Position begin = view.graph.begin(first_row);
    const Index count = view.graph.begin(smaller<Index>(first_row + rows_per_block, view.graph.rows)) - begin;
    const Index row = first_row + (threadIdx.x >> lane_bits);
    const auto add_up = [&](T* sums) {
        for (Index k = threadIdx.x; k < count; k += block_size) sums[k] = T{0};
        __syncthreads();
        if (row < view.graph.rows)
            add_runs(view, places, values, row, 1 << lane_bits, sums + (view.graph.begin(row) - begin));
    };
    if (!has_warps || count * sizeof(T) > sum_bytes) return add_up(matrix + begin);
    add_up(shared);
    __syncthreads();
    for (Index k = threadIdx.x; k < count; k += block_size) matrix[begin + k] = shared[k];
}

template <class On, class T>
class DeviceAssembly final : public PortableAssembly<On, T> {
public:
    using PortableAssembly<On, T>::PortableAssembly;

    void assemble_matrix(const Scatter& scatter, const T* values, T* matrix) const override {
        if (scatter.graph.rows == 0) return;
        const int bits = lane_bits(scatter);
        const auto start = [&]<class Place>(const Buffer<Place>& places) {
            launch(this->on().device(), assemble_rows<T, Place>,
                   blocks_for(scatter.graph.rows, block_size >> bits, most_blocks), block_size,
                   scatter.view(), places.data(), values, matrix, bits);
        };
        scatter.wide_places.size() > 0 ? start(scatter.wide_places) : start(scatter.narrow_places);
    }

private:
    /// The log2 of the lanes per row: enough for the mean run in one batch, and for a block's rows to fit its
    /// shared memory.
    [[nodiscard]] int lane_bits(const Scatter& scatter) const {
        if (scatter.repeats || this->on().device().widest_team() == 1) return 0;
        const Index places = scatter.narrow_places.size() + scatter.wide_places.size();
        const Index for_run = divide_up(places, larger<Index>(scatter.runs.size(), 1) * values_at_once);
        const Index row_bytes = divide_up(scatter.graph.entries, scatter.graph.rows) * Index{sizeof(T)};
        const Index for_room = divide_up(row_bytes * block_size * 9 / 8, sum_bytes);
        return std::bit_width(
            static_cast<unsigned>(std::clamp<Index>(larger(for_run, for_room), 1, warp_size) - 1));
    }
};

}  // namespace

void install_assembly(KernelTable& table, Device& device) {
    install_portable_assembly<DeviceAssembly>(table, Grid(device));
    install_portable_distribution(table, Grid(device));
}

}  // namespace hornbeam::detail::HB_GPU
