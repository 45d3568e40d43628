#pragma once

#include <numeric>

#include "core/assembly/plan_kernels_impl.hpp"
#include "omp/counting_sort.hpp"
#include "omp/row_ranges.hpp"
#include "omp/rows.hpp"
#include "omp/short_sort.hpp"

namespace hornbeam::detail::omp {

/// A CPU thread may count as it goes and keep a table of all columns, which spares it the scans and the
/// searches of a GPU.
class HostAssemblyPlan final : public PortableAssemblyPlan<ParallelRows> {
public:
    using PortableAssemblyPlan::PortableAssemblyPlan;

    [[nodiscard]] Runs triplet_runs(Indices row_idxs, Indices col_idxs, Index count,
                                    Size size) const override {
        Backend& backend = on().backend();
        Buffer<Node> columns(backend, count);
        // Each stretch of `longest_run` triplets notes where its runs begin, within itself.
        const Index stretches = divide_up(count, longest_run);
        const Buffer<std::uint16_t> openings(backend, count);
        std::vector<Index> runs_before(stretches + 1);
        Node* all = columns.data();
        std::uint16_t* found = openings.data();
        Index* counts = runs_before.data() + 1;
        on().for_each_row(stretches, count, [=](SerialTeam, Index stretch) {
            const Index first = stretch * longest_run;
            Index runs = 0;
            Index previous = -1;
            for (Index k = first, last = std::min(first + longest_run, count); k < last; ++k) {
                const bool skipped = is_skipped(row_idxs, k) || is_skipped(col_idxs, k);
                const Index row = skipped ? size.rows : row_idxs[k];
                all[k] = skipped ? -1 : static_cast<Node>(col_idxs[k]);
                found[first + runs] = static_cast<std::uint16_t>(k - first);
                runs += row != std::exchange(previous, row) ? 1 : 0;
            }
            counts[stretch] = runs;
        });
        std::partial_sum(runs_before.begin(), runs_before.end(), runs_before.begin());

        const Index total = runs_before.back();
        Runs result{{backend, total}, {backend, total}, {backend, total}, std::move(columns), count};
        on().for_each_row(stretches, count, [&](SerialTeam, Index stretch) {
            const Index offset = stretch * longest_run;
            const std::uint16_t* own = openings.data() + offset;
            for (Index r = runs_before[stretch], last = runs_before[stretch + 1]; r < last; ++r, ++own) {
                const Index first = offset + own[0];
                const Index end = r + 1 < last ? offset + own[1] : std::min(offset + longest_run, count);
                result.runs.data()[r] = {static_cast<Position>(first), static_cast<Node>(end - first), 1, 0};
                result.rows.data()[r] = result.columns.data()[first] < 0 ? size.rows : row_idxs[first];
                result.first_columns.data()[r] = static_cast<Position>(first);
            }
        });
        return result;
    }

    Index sort_by_row(const Runs& given, Index row_count, Scatter& scatter,
                      Position* first_columns) const override {
        const Index count = given.runs.size();
        const Index* rows = given.rows.data();
        const auto for_part = [=](Index part, Index parts, auto visit) {
            for (Index r = count * part / parts, last = count * (part + 1) / parts; r < last; ++r)
                visit(rows[r], r);
        };
        const Run* unsorted = given.runs.data();
        const Position* unsorted_columns = given.first_columns.data();
        Run* runs = scatter.runs.data();
        // The skipped runs make up one more row.
        const Buffer<Position> starts(on().backend(), row_count + 2);
        counting_sort(on(), count, row_count + 1, starts.data(), for_part, [=](Position place, Index r) {
            runs[place] = unsorted[r];
            first_columns[place] = unsorted_columns[r];
        });
        scatter.first_runs.copy_in(starts.data(), row_count + 1);
        Position places = 0;
        Position r = 0;
        for (Index row = 0; row <= row_count; ++row) {
            for (; r < starts.data()[row]; ++r) places += runs[r].length;
            scatter.first_places.data()[row] = places;
        }
        return places;
    }

    /// It leaves `repeats` false, since one thread adds a whole row.
    void find_places(Scatter& scatter, Columns columns, Size size, Index places) const override {
        const Position* first_places = scatter.first_places.data();
        const bool is_narrow =
            size.columns < Places<std::uint16_t>::skipped ||
            find_first(on(), size.rows, [=](Index row) {
                return first_places[row + 1] - first_places[row] + 1 >= Places<std::uint16_t>::skipped;
            }) == size.rows;
        if (is_narrow) {
            scatter.narrow_places = {on().backend(), places};
            scatter.graph = find_all(scatter, columns, size, places, scatter.narrow_places.data());
        } else {
            scatter.wide_places = {on().backend(), places};
            scatter.graph = find_all(scatter, columns, size, places, scatter.wide_places.data());
        }
    }

private:
    template <class Place>
    OwnedGraph find_all(const Scatter& scatter, Columns columns, Size size, Index count,
                        Place* places) const {
        Backend& backend = on().backend();
        const Scatter::View view = scatter.view();
        const RowRanges ranges(on(), size, 4 * count);
        const Buffer<Index> lengths(backend, size.rows + 1);
        std::vector<Buffer<Node>> targets(ranges.count());
        ranges.with_tables(Node{-1}, [&] {
            return [&, found = Buffer<Node>()](Node* table, Index range) mutable {
                const Node first = ranges.begin(range);
                const Node last = ranges.begin(range + 1);
                // The sorted rows, each with its diagonal, and after them the present row as it is found.
                const Index most = view.first_places[last] - view.first_places[first] + last - first + 1;
                if (2 * most > found.size()) found = {backend, 3 * most};
                Node* next = found.data();
                for (Node row = first; row < last; ++row) {
                    const RowOfRuns own{view, columns, row, view.first_runs[size.rows] - 1};
                    const std::span<const Node> distinct =
                        own.list(size.rows == size.columns, table, found.data() + most);
                    copy_sorted(distinct, next);
                    own.place({next, distinct.size()}, table, places + view.first_places[row]);
                    lengths.data()[row] = std::ssize(distinct);
                    next += distinct.size();
                }
                targets[range] = {backend, next - found.data()};
                std::copy(found.data(), next, targets[range].data());
            };
        });
        OwnedGraph graph = graph_with_lengths(backend, lengths, size.columns);
        on().for_each_row(ranges.count(), graph.entries, [&](SerialTeam, Index range) {
            std::copy_n(targets[range].data(), targets[range].size(),
                        graph.own_targets.data() + graph.begin(ranges.begin(range)));
        });
        return graph;
    }

    /// The `table` has −1 for each column, before list() and after place().
    struct RowOfRuns {
        Scatter::View view;
        Columns columns;
        Node row;
        Position last_run;

        /// Writes each column once, to `found`.
        std::span<const Node> list(bool has_diagonal, Node* table, Node* found) const {
            constexpr Position runs_ahead = 16;
            Node* next = found;
            const auto add = [&](Node column) {
                *next = column;
                next += std::exchange(table[column], 0) < 0 ? 1 : 0;
            };
            if (has_diagonal) add(row);
            for (Position r = view.first_runs[row], end = view.first_runs[row + 1]; r < end; ++r) {
                __builtin_prefetch(columns.of(std::min(r + runs_ahead, last_run)));
                for (const Node column : run(r)) {
                    if (column >= 0) add(column);
                }
            }
            return {found, next};
        }

        template <class Place>
        void place(std::span<const Node> sorted, Node* table, Place* next) const {
            for (Node k = 0; k < std::ssize(sorted); ++k) table[sorted[k]] = k;
            for (Position r = view.first_runs[row], end = view.first_runs[row + 1]; r < end; ++r) {
                for (const Node column : run(r))
                    *next++ = column < 0 ? Places<Place>::skipped : static_cast<Place>(table[column]);
            }
            for (const Node column : sorted) table[column] = -1;
        }

        [[nodiscard]] std::span<const Node> run(Position r) const {
            return {columns.of(r), static_cast<std::size_t>(view.runs[r].length)};
        }
    };
};

}  // namespace hornbeam::detail::omp
