#pragma once

#include "core/assembly/assembly_kernels.hpp"
#include "core/matrix/csr/csr_kernels_impl.hpp"
#include "core/matrix/sparse/graphs.hpp"
#include "core/runtime/row_launcher.hpp"

namespace hornbeam::detail {

template <class On>
class PortableAssemblyPlan : public AssemblyPlanKernels {
public:
    /// A run of triplets ends at each multiple of this.
    static constexpr Index longest_run = 1 << 16;

    explicit PortableAssemblyPlan(On on) : on_(on) {}

    [[nodiscard]] Index find_beyond(Indices indices, Index count, Index bound) const override {
        return find_first(on_, count,
                          [=] HB_KERNEL(Index k) { return !is_skipped(indices, k) && indices[k] >= bound; });
    }

    [[nodiscard]] Index find_misshapen(Indices offsets, Index count, Index most) const override {
        return find_first(on_, count, [=] HB_KERNEL(Index e) {
            const Index begin = offsets.stored(e);
            const Index end = offsets.stored(e + 1);
            return begin < 0 || end < begin || end - begin > most;
        });
    }

    [[nodiscard]] double count_values(Elements elements) const override {
        return on_.template total<Sums<double, 1>>(elements.count, [=] HB_KERNEL(Index e) {
            return Sums<double, 1>{squared(static_cast<double>(elements.unknowns(e)))};
        })[0];
    }

    [[nodiscard]] Runs element_runs(Elements elements, Index slots, Index row_count) const override {
        Backend& backend = on_.backend();
        const Buffer<Index> first_buffer(backend, elements.count + 1);
        Index* firsts = first_buffer.data();
        on_.for_each_task(elements.count, [=] HB_KERNEL(Index e) {
            firsts[e] = elements.unknowns(e) * elements.unknowns(e);
        });
        const Index values = accumulate_lengths(backend, first_buffer);

        Runs result{{backend, slots}, {backend, slots}, {backend, slots}, {backend, slots}, values};
        Run* runs = result.runs.data();
        Index* rows = result.rows.data();
        Position* first_columns = result.first_columns.data();
        Node* columns = result.columns.data();
        on_.for_each_task(elements.count, [=] HB_KERNEL(Index e) {
            const auto size = static_cast<Node>(elements.unknowns(e));
            const auto first_slot = static_cast<Position>(elements.begin(e) * elements.block);
            for (Node i = 0; i < size; ++i) {
                const Position slot = first_slot + i;
                const Index node = elements.begin(e) + i / elements.block;
                const bool skipped = is_skipped(elements.nodes, node);
                rows[slot] = skipped ? row_count : elements.nodes[node] * elements.block + i % elements.block;
                columns[slot] = skipped ? -1 : static_cast<Node>(rows[slot]);
                first_columns[slot] = first_slot;
                runs[slot] = {static_cast<Position>(firsts[e] + (elements.by_columns ? i : Index{i} * size)),
                              size, elements.by_columns ? size : 1, slot};
            }
        });
        return result;
    }

    [[nodiscard]] Runs triplet_runs(Indices row_idxs, Indices col_idxs, Index count,
                                    Size size) const override {
        Backend& backend = on_.backend();
        const auto row_of = [=] HB_KERNEL(Index k) {
            return is_skipped(row_idxs, k) || is_skipped(col_idxs, k) ? size.rows : row_idxs[k];
        };
        const Buffer<Index> number_buffer(backend, count + 1);
        Index* numbers = number_buffer.data();
        on_.for_each_task(count, [=] HB_KERNEL(Index k) {
            numbers[k] = k % longest_run == 0 || row_of(k) != row_of(k - 1) ? 1 : 0;
        });
        const Index run_count = accumulate_lengths(backend, number_buffer);

        Runs result{
            {backend, run_count}, {backend, run_count}, {backend, run_count}, {backend, count}, count};
        Run* runs = result.runs.data();
        Index* rows = result.rows.data();
        Position* firsts = result.first_columns.data();
        Node* columns = result.columns.data();
        on_.for_each_task(count, [=] HB_KERNEL(Index k) {
            columns[k] = row_of(k) == size.rows ? -1 : static_cast<Node>(col_idxs[k]);
            if (numbers[k] == numbers[k + 1]) return;
            rows[numbers[k]] = row_of(k);
            firsts[numbers[k]] = static_cast<Position>(k);
        });
        on_.for_each_task(run_count, [=] HB_KERNEL(Index r) {
            const Index end = r + 1 < run_count ? firsts[r + 1] : count;
            runs[r] = {firsts[r], static_cast<Node>(end - firsts[r]), 1, 0};
        });
        return result;
    }

    [[nodiscard]] Scatter plan(const Runs& given, Size size) const override {
        Backend& backend = on_.backend();
        const Index count = given.runs.size();
        Scatter scatter{{}, {backend, count}, {backend, size.rows + 1}, {backend, size.rows + 1}};
        const Buffer<Position> first_columns(backend, count);
        const Index places = sort_by_row(given, size.rows, scatter, first_columns.data());
        find_places(scatter, {first_columns.data(), given.columns.data()}, size, places);
        return scatter;
    }

    /// The columns of the sorted runs.
    struct Columns {
        const Position* firsts;
        const Node* all;

        [[nodiscard]] HB_INLINE const Node* of(Position run) const { return all + firsts[run]; }
    };

    /// Fills in the graph, and where each of so many values goes in it.
    virtual void find_places(Scatter& scatter, Columns columns, Size size, Index places) const {
        scatter.graph = pattern_of(scatter, columns, size, places);
        const Graph graph = scatter.graph;
        const auto too_long = [=] HB_KERNEL(Index row) {
            return graph.length(row) >= Places<std::uint16_t>::skipped;
        };
        if (find_first(on_, size.rows, too_long) == size.rows) {
            scatter.narrow_places = {on_.backend(), places};
            scatter.repeats = fill_places(scatter.view(), columns, scatter.narrow_places.data());
        } else {
            scatter.wide_places = {on_.backend(), places};
            scatter.repeats = fill_places(scatter.view(), columns, scatter.wide_places.data());
        }
    }

    /// Sorts stably, so that a row's values keep the user's order. Returns the number of values in runs that
    /// are not skipped.
    virtual Index sort_by_row(const Runs& given, Index row_count, Scatter& scatter,
                              Position* first_columns) const {
        Backend& backend = on_.backend();
        const Index count = given.runs.size();
        const Buffer<Index> order_buffer(backend, count);
        backend.sort(given.rows.data(), count, row_count + 1, order_buffer.data());
        const Buffer<Index> length_buffer(backend, count + 1);
        const Index* order = order_buffer.data();
        const Index* rows = given.rows.data();
        const Run* unsorted = given.runs.data();
        const Position* unsorted_columns = given.first_columns.data();
        Index* lengths = length_buffer.data();
        Run* runs = scatter.runs.data();
        on_.for_each_task(count, [=] HB_KERNEL(Index k) {
            runs[k] = unsorted[order[k]];
            first_columns[k] = unsorted_columns[order[k]];
            lengths[k] = rows[order[k]] == row_count ? 0 : runs[k].length;
        });
        const Index places = accumulate_lengths(backend, length_buffer);
        Position* first_runs = scatter.first_runs.data();
        Position* first_places = scatter.first_places.data();
        on_.for_each_task(row_count + 1, [=] HB_KERNEL(Index row) {
            const Index first = first_where(count, [&](Index k) { return rows[order[k]] >= row; });
            first_runs[row] = static_cast<Position>(first);
            first_places[row] = static_cast<Position>(lengths[first]);
        });
        return places;
    }

    /// A skipped column is replaced by the diagonal. Only elements skip columns within a run, and their
    /// matrix is square.
    [[nodiscard]] OwnedGraph pattern_of(const Scatter& scatter, Columns columns, Size size,
                                        Index places) const {
        const Index diagonal = size.rows == size.columns ? 1 : 0;
        const OwnedGraph all = allocate_graph(on_.backend(), size, places + diagonal * size.rows);
        const Scatter::View view = scatter.view();
        Position* starts = all.own_starts.data();
        Node* targets = all.own_targets.data();
        on_.for_each_row(size.rows + 1, places / 2, [=] HB_KERNEL(typename On::RowTeam team, Index row) {
            Index next = view.first_places[row] + diagonal * row;
            if (team.leads()) starts[row] = static_cast<Position>(next);
            if (row == size.rows) return;
            if (diagonal == 1 && team.leads()) targets[next] = static_cast<Node>(row);
            next += diagonal;
            for (Position r = view.first_runs[row]; r < view.first_runs[row + 1]; ++r) {
                const Node* own = columns.of(r);
                team.for_each(view.runs[r].length, [&](Index k) {
                    targets[next + k] = own[k] < 0 ? static_cast<Node>(row) : own[k];
                });
                next += view.runs[r].length;
            }
        });
        return sort_and_deduplicate(on_.backend(), all);
    }

    /// Returns whether some run has the same column twice.
    template <class Place>
    bool fill_places(Scatter::View view, Columns columns, Place* places) const {
        const auto visitor_buffer = Buffer<Position>::zeros(on_.backend(), view.graph.entries);
        Position* last_visitor = visitor_buffer.data();
        const Flag repeats(on_.backend());
        const Flag::Raiser raise = repeats.raiser();
        on_.for_each_task(view.graph.rows, [=] HB_KERNEL(Index row) {
            Place* next = places + view.first_places[row];
            for (Position r = view.first_runs[row]; r < view.first_runs[row + 1]; ++r) {
                Position entry = 0;
                for (Node k = 0; k < view.runs[r].length; ++k) {
                    const Node column = columns.of(r)[k];
                    if (column < 0) {
                        *next++ = Places<Place>::skipped;
                        continue;
                    }
                    // The unknowns of a node follow each other, which spares most searches.
                    const bool follows = k > 0 && column > 0 && columns.of(r)[k - 1] == column - 1;
                    entry = follows ? entry + 1 : view.graph.lower_bound(row, column);
                    *next++ = static_cast<Place>(entry - view.graph.begin(row));
                    if (last_visitor[entry] == r + 1) raise();
                    last_visitor[entry] = r + 1;
                }
            }
        });
        return repeats.raised();
    }

    [[nodiscard]] Index find_without_diagonal(Pattern a, Indices unknowns, Index count) const override {
        return find_first(on_, count, [=] HB_KERNEL(Index k) {
            const Index row = unknowns.data == nullptr ? k : unknowns[k];
            return find_entry(a, row, row) < 0;
        });
    }

    [[nodiscard]] Eliminated find_eliminated(Pattern a, Indices unknowns, Index count) const override {
        constexpr Word free = Eliminated::free;
        Backend& backend = on_.backend();
        const Index n = a.size.rows;
        const Buffer<Word> listed_buffer(backend, a.size.columns);
        Word* listed = listed_buffer.data();
        on_.for_each_task(a.size.columns, [=] HB_KERNEL(Index i) { listed[i] = free; });
        on_.for_each_task(count, [=] HB_KERNEL(Index k) { atomic_min(listed[unknowns[k]], k); });

        const Buffer<Index> first_buffer(backend, n + 1);
        const Buffer<Index> number_buffer(backend, n + 1);
        Index* firsts = first_buffer.data();
        Index* numbers = number_buffer.data();
        on_.for_each_task(n, [=] HB_KERNEL(Index row) {
            Index length = 0;
            for (Index k = a.row_ptrs[row]; k < a.row_ptrs[row + 1]; ++k)
                length += listed[row] != free || listed[a.col_idxs[k]] != free ? 1 : 0;
            firsts[row] = length;
            numbers[row] = length > 0 ? 1 : 0;
        });
        Eliminated result{{backend, accumulate_lengths(backend, number_buffer) + 1},
                          {backend, accumulate_lengths(backend, first_buffer)}};
        Eliminated::Row* rows = result.rows.data();
        Eliminated::Entry* entries = result.entries.data();
        on_.for_each_task(n + 1, [=] HB_KERNEL(Index row) {
            if (row < n && numbers[row] == numbers[row + 1]) return;
            rows[numbers[row]] = {row, firsts[row], row < n ? listed[row] : free};
            if (row == n) return;
            Eliminated::Entry* next = entries + firsts[row];
            for (Index k = a.row_ptrs[row]; k < a.row_ptrs[row + 1]; ++k) {
                const Index column = a.col_idxs[k];
                if (listed[row] != free) {
                    *next++ = {k, column == row ? listed[row] : free};
                } else if (listed[column] != free) {
                    *next++ = {k, listed[column]};
                }
            }
        });
        return result;
    }

    [[nodiscard]] bool are_equal(Pattern a, Pattern b) const override {
        if (a.entries != b.entries) return false;
        const Flag differs(on_.backend());
        const Flag::Raiser raise = differs.raiser();
        on_.for_each_task(larger(a.entries, a.size.rows), [=] HB_KERNEL(Index k) {
            if ((k < a.entries && a.col_idxs[k] != b.col_idxs[k]) ||
                (k < a.size.rows && a.row_ptrs[k] != b.row_ptrs[k]))
                raise();
        });
        return !differs.raised();
    }

    [[nodiscard]] Index find_row_outside(Pattern part, Pattern whole) const override {
        return find_first(on_, part.size.rows, [=] HB_KERNEL(Index row) {
            for (Index k = part.row_ptrs[row]; k < part.row_ptrs[row + 1]; ++k) {
                if (find_entry(whole, row, part.col_idxs[k]) < 0) return true;
            }
            return false;
        });
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

}  // namespace hornbeam::detail
