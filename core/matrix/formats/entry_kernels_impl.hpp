#pragma once

#include "core/matrix/csr/csr_kernels_impl.hpp"
#include "core/matrix/formats/entry_kernels.hpp"

namespace hornbeam::detail {

/// The part of a block row that one row of the matrix holds.
struct LineOfBlocks {
    Index first_block;
    Index blocks;
    int line;
    Index first_value;

    HB_KERNEL LineOfBlocks(const Index* row_ptrs, int block, Index row)
        : first_block(row_ptrs[row / block]),
          blocks(row_ptrs[row / block + 1] - first_block),
          line(static_cast<int>(row % block)),
          first_value((first_block * block + blocks * line) * block) {}
};

template <class On>
class PortableEntries : public EntryKernels {
    using Team = typename On::RowTeam;

public:
    explicit PortableEntries(On on) : on_(on) {}

    [[nodiscard]] Index find_outside(Indices indices, Index count, Index bound) const override {
        return find_first(on_, count, [=] HB_KERNEL(Index k) {
            return indices.stored(k) < indices.base || indices[k] >= bound;
        });
    }

    [[nodiscard]] std::pair<Index, Entries::Place> find_on_side(Entries entries, int side) const override {
        const Index first =
            find_first(on_, entries.count(), [=] HB_KERNEL(Index k) { return entries[k].side == side; });
        if (first == entries.count()) return {first, {}};
        const auto place = on_.template total<Pair<Index>>(1, [=] HB_KERNEL(Index) {
            return Pair<Index>{entries[first].row, entries[first].column};
        });
        return {first, {place[0], place[1], side}};
    }

    /// Sorting is most of the work, so whole blocks are sorted unless some must be added up.
    [[nodiscard]] Compression compress(Entries entries, Size size, bool mirrors) const override {
        if (entries.block > 1) {
            Compression blocks = compress_values({entries.pattern}, entries.pattern.size, mirrors);
            if (blocks.map.firsts.size() == 0) {
                blocks.map = map_of_values(blocks, entries, size.rows);
                blocks.block = entries.block;
                return blocks;
            }
        }
        return compress_values(entries, size, mirrors);
    }

    [[nodiscard]] ValueMap map_of_values(const Compression& blocks, Entries entries, Index rows) const {
        const int block = entries.block;
        const Index total = blocks.map.entries * block * block;
        ValueMap map{{on_.backend(), total}, {}, entries.count(), total};
        const Index* row_ptrs = blocks.row_ptrs.data();
        const Index* block_sources = blocks.map.sources.data();
        Index* sources = map.sources.data();
        on_.for_each_row(rows, total / block, [=] HB_KERNEL(Team team, Index row) {
            const LineOfBlocks own(row_ptrs, block, row);
            team.for_each(own.blocks, [&](Index k) {
                const Index source = block_sources[own.first_block + k];
                const bool by_columns = entries.blocks_by_columns != (source >= entries.pattern.entries);
                const Index first = (source * block + (by_columns ? 0 : own.line)) * block;
                for (Index j = 0; j < block; ++j)
                    sources[own.first_value + k * block + j] =
                        first + (by_columns ? j * block + own.line : j);
            });
        });
        return map;
    }

    /// For each value, the row of the pattern that holds it.
    void write_outer_indices(Entries entries, Index* to) const {
        const Pattern a = entries.pattern;
        const Index area = Index{entries.block} * entries.block;
        for_each_row_of(on_, a, [=] HB_KERNEL(Team team, Index row) {
            Index* own = to + a.row_ptrs[row] * area;
            team.for_each(a.length(row) * area, [&](Index k) { own[k] = row; });
        });
    }

    [[nodiscard]] virtual Compression compress_values(Entries entries, Size size, bool mirrors) const {
        Backend& backend = on_.backend();
        const Index count = entries.count();
        const Index slots = mirrors ? 2 * count : count;
        const Buffer<Index> row_buffer(backend, slots);
        const Buffer<Index> column_buffer(backend, slots);
        Index* rows = row_buffer.data();
        Index* columns = column_buffer.data();
        if (entries.compressed) write_outer_indices(entries, rows);
        // Diagonal entries have no mirror image. Their slots go to a dummy row after the last.
        on_.for_each(count, [=] HB_KERNEL(Index k) {
            const Entries::Place place = entries.compressed ? entries.place(k, rows[k]) : entries[k];
            rows[k] = place.row;
            columns[k] = place.column;
            if (!mirrors) return;
            rows[count + k] = place.side == 0 ? size.rows : place.column;
            columns[count + k] = place.row;
        });
        Buffer<Index> source_buffer = sort_places(row_buffer, column_buffer, size, entries.has_faces);
        const Index* sources = source_buffer.data();

        const Buffer<Index> number_buffer(backend, slots + 1);
        Index* numbers = number_buffer.data();
        on_.for_each(slots + 1, [=] HB_KERNEL(Index k) {
            const bool opens = k < slots && rows[sources[k]] < size.rows &&
                               (k == 0 || rows[sources[k]] != rows[sources[k - 1]] ||
                                columns[sources[k]] != columns[sources[k - 1]]);
            numbers[k] = opens ? 1 : 0;
        });
        backend.scan(numbers, slots + 1);
        const Index distinct = number_buffer.read(slots);

        Compression result{{backend, size.rows + 1},
                           {backend, distinct},
                           {std::move(source_buffer), {backend, distinct + 1}, count, distinct}};
        Index* row_ptrs = result.row_ptrs.data();
        Index* col_idxs = result.col_idxs.data();
        Index* firsts = result.map.firsts.data();
        on_.for_each(slots + 1, [=] HB_KERNEL(Index k) {
            const Index above = k == 0 ? -1 : rows[sources[k - 1]];
            const Index own = k == slots ? size.rows : rows[sources[k]];
            for (Index row = above + 1; row <= own; ++row) row_ptrs[row] = numbers[k];
            if (own == size.rows && above < own) firsts[distinct] = k;
            if (k == slots || numbers[k] == numbers[k + 1]) return;
            col_idxs[numbers[k]] = columns[sources[k]];
            firsts[numbers[k]] = k;
        });
        if (result.map.firsts.read(distinct) == distinct) result.map.firsts = {};
        return result;
    }

    /// Sorts by column and then by row. Both sorts are stable, so duplicates stay in the user's order.
    [[nodiscard]] Buffer<Index> sort_places(const Buffer<Index>& row_buffer, const Buffer<Index>& columns,
                                            Size size, bool has_faces) const {
        Backend& backend = on_.backend();
        const Index slots = columns.size();
        Buffer<Index> result(backend, slots);
        const Index* rows = row_buffer.data();
        const Index* column = columns.data();
        Index* order = result.data();
        // Arrays that were converted from another format mostly come in one of these two orders.
        const auto disorder = on_.template total<Pair<Index>>(slots, [=] HB_KERNEL(Index k) {
            const bool falls = k > 0 && column[k] < column[k - 1];
            const bool is_late = k > 0 && (rows[k] < rows[k - 1] || (rows[k] == rows[k - 1] && falls));
            return Pair<Index>{is_late ? 1 : 0, falls ? 1 : 0};
        });
        if (disorder[0] == 0) {
            on_.for_each(slots, [=] HB_KERNEL(Index k) { order[k] = k; });
            return result;
        }
        if (disorder[1] == 0 || has_faces) backend.sort(rows, slots, size.rows + 1, order);
        if (disorder[1] == 0) return result;
        // Faces that are sorted by their owners and then by their neighbours leave each row in order.
        if (has_faces && find_first(on_, slots - 1, [=] HB_KERNEL(Index k) {
                             return rows[order[k]] == rows[order[k + 1]] &&
                                    column[order[k]] > column[order[k + 1]];
                         }) == slots - 1)
            return result;
        const Buffer<Index> first_order(backend, slots);
        const Buffer<Index> key_buffer(backend, slots);
        const Index* by_column = first_order.data();
        Index* keys = key_buffer.data();
        backend.sort(column, slots, size.columns, first_order.data());
        on_.for_each(slots, [=] HB_KERNEL(Index k) { keys[k] = rows[by_column[k]]; });
        backend.sort(keys, slots, size.rows + 1, order);
        on_.for_each(slots, [=] HB_KERNEL(Index k) { order[k] = by_column[order[k]]; });
        return result;
    }

    void write(const Compression& from, NewIndices row_ptrs, NewIndices col_idxs) const override {
        const int block = from.block;
        const Index rows = (from.row_ptrs.size() - 1) * block;
        const Index total = from.map.entries;
        const Index* starts = from.row_ptrs.data();
        const Index* columns = from.col_idxs.data();
        if (block == 1) {
            on_.for_each(rows + 1, [=] HB_KERNEL(Index row) { row_ptrs.set(row, starts[row]); });
            on_.for_each(total, [=] HB_KERNEL(Index k) { col_idxs.set(k, columns[k]); });
            return;
        }
        on_.for_each_row(rows + 1, total / block, [=] HB_KERNEL(Team team, Index row) {
            if (row == rows) return row_ptrs.set(row, total);
            const LineOfBlocks own(starts, block, row);
            if (team.leads()) row_ptrs.set(row, own.first_value);
            team.for_each(own.blocks, [&](Index k) {
                for (int j = 0; j < block; ++j)
                    col_idxs.set(own.first_value + k * block + j, columns[own.first_block + k] * block + j);
            });
        });
    }

    void gather(const ValueMap& map, ValueParts<float> from, float* to, bool complex) const override {
        gather_parts(map, from, to, complex ? 1 : 0);
    }
    void gather(const ValueMap& map, ValueParts<double> from, double* to, bool complex) const override {
        gather_parts(map, from, to, complex ? 1 : 0);
    }

    /// A value consists of 2^`shift` real numbers: `shift` is 1 for complex values.
    template <class R>
    void gather_parts(const ValueMap& map, ValueParts<R> from, R* to, int shift) const {
        const Index* sources = map.sources.data();
        const Index* firsts = map.firsts.size() > 0 ? map.firsts.data() : nullptr;
        const Index count = map.count;
        const bool conjugates = map.conjugates;
        on_.for_each(map.entries << shift, [=] HB_KERNEL(Index i) {
            const Index entry = i >> shift;
            const Index part = i & shift;
            const auto term = [&](Index k) {
                const bool image = sources[k] >= count;
                const R value = from.at(image ? sources[k] - count : sources[k], shift, part);
                return image && conjugates && part == 1 ? -value : value;
            };
            Index k = firsts != nullptr ? firsts[entry] : entry;
            R sum = term(k);
            while (firsts != nullptr && ++k < firsts[entry + 1]) sum += term(k);
            to[i] = sum;
        });
    }

protected:
    [[nodiscard]] const On& on() const { return on_; }

private:
    On on_;
};

}  // namespace hornbeam::detail
