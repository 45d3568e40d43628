// Rows that wait for each other are cut into chunks, which one thread sweeps in order. The chunks that need
// only earlier stages form a stage, and the threads meet after each.

#include <algorithm>
#include <numeric>

#include "core/preconditioners/portable.hpp"
#include "omp/install.hpp"
#include "omp/rows.hpp"

namespace hornbeam::detail::omp {
namespace {

/// Steps count the rows in the order of the sweep.
class Stages final : public Schedule {
public:
    struct Chunk {
        Node first_step;
        Node last_step;
    };

    Stages(Graph triangle, Sweep sweep, bool shares)
        : rows_(triangle.rows), forward_(sweep == Sweep::forward) {
        if (shares && triangle.entries + triangle.rows >= Threads::least_shared_entries) arrange(triangle);
    }

    [[nodiscard]] Index rows() const { return rows_; }
    [[nodiscard]] bool forward() const { return forward_; }
    /// Empty if one thread is faster.
    [[nodiscard]] std::span<const Index> starts() const { return starts_; }
    [[nodiscard]] Chunk chunk(Index k) const { return chunks_[k]; }

private:
    static constexpr Node shortest_chunk = 16;
    static constexpr Node longest_chunk = 512;
    /// With less work for each stage, the barriers cost more than the threads give.
    static constexpr Index least_stage_entries = 4000;

    /// It is its own inverse.
    [[nodiscard]] Node row_at(Node step) const { return forward_ ? step : rows_ - 1 - step; }

    void arrange(const Graph& triangle) {
        std::vector<Chunk> chunks;
        std::vector<Node> stage_of(rows_);  // by step
        Node stages = 0;
        for (Node first = 0, last = 0; first < rows_; first = last) {
            Node stage = 0;
            for (; last < rows_ && last - first < longest_chunk; ++last) {
                const Node row = row_at(last);
                Node needed = stage;
                bool follows = false;
                for (Position k = triangle.begin(row); k < triangle.end(row); ++k) {
                    const Node step = row_at(triangle.targets[k]);
                    follows = follows || step == last - 1;
                    if (step < first) needed = std::max(needed, stage_of[step] + 1);
                }
                // A line of a grid ends where a row does not need the one before it.
                const bool chained = last > first && triangle.length(row_at(last - 1)) > 0;
                if (!follows && last - first >= shortest_chunk && (needed > stage || chained)) break;
                stage = needed;
            }
            std::fill(stage_of.begin() + first, stage_of.begin() + last, stage);
            chunks.push_back({first, last});
            stages = std::max(stages, stage + 1);
        }
        if (triangle.entries + rows_ < least_stage_entries * stages || std::ssize(chunks) < 4 * Index{stages})
            return;
        starts_.assign(stages + 2, 0);
        for (const Chunk& chunk : chunks) ++starts_[stage_of[chunk.first_step] + 2];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        chunks_.resize(chunks.size());
        for (const Chunk& chunk : chunks) chunks_[starts_[stage_of[chunk.first_step] + 1]++] = chunk;
        starts_.pop_back();
    }

    Node rows_;
    bool forward_;
    std::vector<Chunk> chunks_;
    std::vector<Index> starts_;
};

class InStages : public ParallelRows, public NeverWaits {
public:
    using ParallelRows::ParallelRows;

    [[nodiscard]] std::unique_ptr<Schedule> schedule(Graph triangle, Sweep sweep, Use use) const {
        return std::make_unique<Stages>(triangle, sweep, use == Use::often && threads().count() > 1);
    }

    template <class F>
    void for_each_in_order(const Schedule& schedule, F f) const {
        const auto& stages = static_cast<const Stages&>(schedule);
        if (stages.starts().empty()) return run_steps(f, stages, 0, stages.rows());
        threads().share_in_stages(stages.starts(), [&](Index first, Index last) {
            for (Index k = first; k < last; ++k)
                run_steps(f, stages, stages.chunk(k).first_step, stages.chunk(k).last_step);
        });
    }

private:
    template <class F>
    [[gnu::flatten, gnu::noinline]] static void run_steps(const F& shared, const Stages& stages, Index first,
                                                          Index last) {
        const F f = shared;
        const Index stride = stages.forward() ? 1 : -1;
        Index row = stages.forward() ? first : stages.rows() - 1 - first;
        for (Index step = first; step < last; ++step, row += stride) f(RowTeam{}, row);
    }
};

}  // namespace

void install_preconditioners(KernelTable& table, const Parallel& on) {
    install_portable_preconditioners(table, InStages(on));
}

}  // namespace hornbeam::detail::omp
