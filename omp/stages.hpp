#pragma once

// Level scheduling for triangular sweeps. The rows are cut into chunks, each of which one thread sweeps in
// order. A stage holds the chunks that depend only on earlier stages, and begins when the previous stage is
// done.

#include <algorithm>
#include <numeric>

#include "core/runtime/ordered_launcher.hpp"
#include "omp/rows.hpp"

namespace hornbeam::detail::omp {

/// A "step" is a row's position in the order of the sweep.
class Stages final : public Schedule {
public:
    Stages(Graph triangle, Sweep sweep, int threads)
        : rows_(triangle.rows), forward_(sweep == Sweep::forward) {
        if (threads > 1 && triangle.entries + rows_ >= Threads::least_shared_entries)
            arrange(triangle, threads);
    }

    /// 1 or −1
    [[nodiscard]] Index direction() const { return forward_ ? 1 : -1; }

    /// Calls sweep(thread, first row, rows) for each chunk.
    template <class F>
    void run(const Threads& threads, const F& sweep) const {
        if (starts_.empty()) return sweep(0, row_at(0), rows_);
        threads.share_in_stages(starts_, [&](int thread, Index first, Index last) {
            for (Index k = first; k < last; ++k)
                sweep(thread, row_at(chunks_[k].first), chunks_[k].last - chunks_[k].first);
        });
    }

private:
    struct Chunk {
        Node first;
        Node last;
        Node stage;
    };

    static constexpr Node shortest_chunk = 16;
    static constexpr Node long_chunk = 1024;
    static constexpr Index chunks_for_each_thread = 4;
    /// With fewer entries per stage than this, the barriers between stages cost more than the threads gain.
    static constexpr Index least_stage_entries = 4000;

    /// Maps a step to its row, and also a row to its step.
    [[nodiscard]] Node row_at(Node step) const { return forward_ ? step : rows_ - 1 - step; }

    /// The median distance of a row's farthest dependency, from a sample. On a 3D grid, that is one plane.
    [[nodiscard]] Index common_reach(const Graph& triangle) const {
        std::array<Index, 31> reach{};
        for (std::size_t k = 0; k < reach.size(); ++k) {
            const auto row = static_cast<Index>(mix(0, k) % rows_);
            if (triangle.length(row) > 0)
                reach[k] =
                    std::abs(row - triangle.targets[forward_ ? triangle.begin(row) : triangle.end(row) - 1]);
        }
        std::ranges::sort(reach);
        return reach[reach.size() / 2];
    }

    /// A chunk ends before a row that does not depend on it, such as the first of a grid plane. Once it has
    /// `wanted` rows, it also ends before a row that does not depend on its predecessor, such as the first of
    /// a grid line.
    [[nodiscard]] Chunk chunk_from(Node first, const Graph& triangle, const std::vector<Node>& stage_of,
                                   Index wanted) const {
        Chunk chunk{first, first, 0};
        for (Node& step = chunk.last; step < rows_ && step - first < wanted + long_chunk; ++step) {
            Node stage = chunk.stage;
            Node nearest = -1;
            for (Position k = triangle.begin(row_at(step)); k < triangle.end(row_at(step)); ++k) {
                const Node needed = row_at(triangle.targets[k]);
                nearest = std::max(nearest, needed);
                if (needed < first) stage = std::max(stage, stage_of[needed] + 1);
            }
            if (step - first >= shortest_chunk && nearest < (step - first < wanted ? first : step - 1)) break;
            chunk.stage = stage;
        }
        return chunk;
    }

    void arrange(const Graph& triangle, int threads) {
        const Index wanted = common_reach(triangle) / (chunks_for_each_thread * threads);
        std::vector<Chunk> chunks;
        std::vector<Node> stage_of(rows_);
        Index stages = 0;
        for (Node first = 0; first < rows_; first = chunks.back().last) {
            const Chunk chunk = chunk_from(first, triangle, stage_of, wanted);
            std::fill(stage_of.begin() + first, stage_of.begin() + chunk.last, chunk.stage);
            stages = std::max<Index>(stages, chunk.stage + 1);
            if (!chunks.empty() && chunks.back().stage == chunk.stage &&
                chunk.last - chunks.back().first <= long_chunk) {
                chunks.back().last = chunk.last;
            } else {
                chunks.push_back(chunk);
            }
        }
        if (triangle.entries + rows_ < least_stage_entries * stages || std::ssize(chunks) < 2 * stages)
            return;
        std::ranges::stable_sort(chunks, {}, &Chunk::stage);
        starts_.resize(stages + 1);
        for (const Chunk& chunk : chunks) ++starts_[chunk.stage + 1];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        chunks_ = std::move(chunks);
    }

    Node rows_;
    bool forward_;
    std::vector<Chunk> chunks_;
    std::vector<Index> starts_;  ///< Empty if one thread is faster.
};

/// The ordered launcher for the CPU's threads: see core/runtime/ordered_launcher.hpp.
class InStages : public ParallelRows, public NeverWaits {
public:
    using ParallelRows::ParallelRows;

    [[nodiscard]] std::unique_ptr<Schedule> schedule(Graph triangle, Sweep sweep, Use use) const {
        return std::make_unique<Stages>(triangle, sweep, use == Use::often ? threads().count() : 1);
    }

    template <class F>
    void for_each_in_order(const Schedule& schedule, F f) const {
        const auto& stages = static_cast<const Stages&>(schedule);
        stages.run(threads(), [&](int /*thread*/, Index first, Index count) {
            for (Index k = 0; k < count; ++k) f(RowTeam{}, first + k * stages.direction());
        });
    }
};

}  // namespace hornbeam::detail::omp
