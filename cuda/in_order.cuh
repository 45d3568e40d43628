#pragma once

// Sync-free triangular sweeps: all rows run in one launch, and each result is its own ready flag. It holds
// all ones (a NaN, or −1) until its row has finished. Blocks take rows in order from an atomic ticket
// counter, so every row that is waited for has already started.

#include "core/base/atomic.hpp"
#include "core/runtime/ordered_launcher.hpp"
#include "core/runtime/row_launcher.hpp"
#include "gpu/launcher.cuh"

namespace hornbeam::detail::cuda {

struct Queue {
    Index rows;
    bool forward;
    const Node* order;  ///< Null for the natural order of the sweep.
    int lane_bits;
    unsigned* tickets;  ///< Zero between launches.
};

template <class F>
__global__ void __launch_bounds__(block_size) run_in_order(Queue queue, F f) {
    __shared__ unsigned ticket;
    const int rows_per_tile = block_size >> queue.lane_bits;
    const auto tiles = static_cast<unsigned>(divide_up(queue.rows, rows_per_tile));
    while (true) {
        // Each block draws one ticket too many, and the last of those wraps the counter to zero.
        if (threadIdx.x == 0) ticket = atomicInc(queue.tickets, tiles + gridDim.x - 1);
        __syncthreads();
        const unsigned tile = ticket;
        if (tile >= tiles) return;
        const Index step = Index{tile} * rows_per_tile + (threadIdx.x >> queue.lane_bits);
        if (step < queue.rows) {
            f(LaneTeam(1 << queue.lane_bits),
              queue.order != nullptr ? queue.order[step] : (queue.forward ? step : queue.rows - 1 - step));
        }
        __syncthreads();
    }
}

/// The ordered launcher for the GPU: see core/runtime/ordered_launcher.hpp.
class OrderedGrid : public Grid {
    /// A result is written and polled as words of this type, each of which is stored atomically.
    template <class V>
    using Signal = std::conditional_t<alignof(V) == 4, unsigned, Word>;
    template <class V>
    static constexpr int signals = sizeof(V) / sizeof(Signal<V>);

public:
    struct Levels final : Schedule {
        Buffer<unsigned> tickets;
        Buffer<Node> order;
        Queue queue{};
        Index useful_blocks = most_blocks;
    };

    using Grid::Grid;

    template <class V>
    void mark_pending(MultiVectorView<V> results) const {
        for_each_entry(results.size, [=] __device__(Index i, Index j) {
            auto* words = reinterpret_cast<Signal<V>*>(&results(i, j));
            for (int k = 0; k < signals<V>; ++k) words[k] = ~Signal<V>{0};
        });
    }

    template <class V>
    __device__ static V await(const V& result) {
        Signal<V> words[signals<V>];
        for (int k = 0; k < signals<V>; ++k) {
            do {
                words[k] = reinterpret_cast<const volatile Signal<V>*>(&result)[k];
            } while (words[k] == ~Signal<V>{0});
        }
        V value;
        memcpy(&value, words, sizeof(V));
        return value;
    }

    template <class V>
    __device__ static void publish(V& result, V value) {
        Signal<V> words[signals<V>];
        memcpy(words, &value, sizeof(V));
        // A NaN whose bits happen to be all ones is changed to another NaN.
        for (int k = 0; k < signals<V>; ++k)
            reinterpret_cast<volatile Signal<V>*>(&result)[k] = smaller(words[k], ~Signal<V>{1});
    }

    __device__ static void fence() { __threadfence(); }

    template <class F>
    void for_each_in_order(const Schedule& schedule, F f) const {
        const auto& levels = static_cast<const Levels&>(schedule);
        if (levels.queue.rows == 0) return;
        const Index at_once = device().blocks_at_once(reinterpret_cast<const void*>(run_in_order<F>));
        launch(device(), run_in_order<F>,
               blocks_for(levels.queue.rows << levels.queue.lane_bits, block_size,
                          smaller(at_once, levels.useful_blocks)),
               block_size, levels.queue, f);
    }

    [[nodiscard]] std::unique_ptr<Schedule> schedule(Graph triangle, Sweep sweep, Use use) const {
        auto levels = std::make_unique<Levels>();
        levels->tickets = Buffer<unsigned>::zeros(device(), 1);
        levels->queue = {triangle.rows, sweep == Sweep::forward, nullptr,
                         bits_for(lanes_for(device(), triangle.rows, triangle.entries)),
                         levels->tickets.data()};
        if (use == Use::often && triangle.rows > 0) sort_by_level(triangle, *levels);
        return levels;
    }

    /// A row's level is the length of its longest chain of dependencies.
    void sort_by_level(Graph triangle, Levels& levels) const {
        const Index rows = triangle.rows;
        const Buffer<Node> buffer(device(), rows);
        Node* level_of = buffer.data();
        mark_pending(MultiVectorView<Node>{level_of, {rows, 1}});
        // `entries` may count the values of blocks, which this search does not read.
        Position links = 0;
        device().download(&links, triangle.starts + rows, sizeof(links));
        int& bits = levels.queue.lane_bits;
        const int bits_for_values = std::exchange(bits, bits_for(lanes_for(device(), rows, links)));
        for_each_in_order(levels, [=] __device__(LaneTeam team, Index row) {
            const auto level =
                team.fold<Largest<Node>>(triangle.length(row), [&](Largest<Node>& most, Index k) {
                    most += {await(level_of[triangle.targets[triangle.begin(row) + k]]) + 1};
                });
            if (team.leads()) publish(level_of[row], level.value);
        });
        const Buffer<Node> sorted(device(), rows);
        levels.order = {device(), rows};
        sort_positions(device(), level_of, rows, rows, sorted.data(),
                       reinterpret_cast<Position*>(levels.order.data()));
        levels.queue.order = levels.order.data();

        // With narrow levels there are idle threads, so give each row more lanes. Limit the blocks too: those
        // far ahead of the current level would only spin and crowd the cache.
        constexpr Index busy_lanes = 1 << 13;
        constexpr Index levels_ahead = 4;
        const Index width = divide_up(rows, sorted.read(rows - 1) + 1);
        const Index wanted = width < warp_size ? warp_size : divide_up(triangle.entries, rows);
        bits = bits_for_values;
        while (1 << bits < smaller<Index>(wanted, warp_size) && width << bits < busy_lanes) ++bits;
        levels.useful_blocks = larger<Index>(divide_up(levels_ahead * width << bits, block_size), 64);
    }
};

}  // namespace hornbeam::detail::cuda
