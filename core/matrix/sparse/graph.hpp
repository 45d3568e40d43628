#pragma once

// The sparse matrix form that set-up algorithms use: zero-based 32-bit indices, and optionally dense blocks.

#include "core/base/views.hpp"
#include "core/runtime/buffer.hpp"

namespace hornbeam::detail {

using Node = std::int32_t;
using Position = std::uint32_t;

/// A CSR pattern without duplicates. Its rows are sorted, unless the function that made it says otherwise.
struct Graph {
    Node rows = 0;
    Node columns = 0;
    Index entries = 0;
    const Position* starts = nullptr;
    const Node* targets = nullptr;

    [[nodiscard]] HB_INLINE Position begin(Index row) const { return starts[row]; }
    [[nodiscard]] HB_INLINE Position end(Index row) const { return starts[row + 1]; }
    [[nodiscard]] HB_INLINE int length(Index row) const { return static_cast<int>(end(row) - begin(row)); }

    /// The first position in a row whose column is not below `column`.
    [[nodiscard]] HB_KERNEL Position lower_bound(Index row, Index column) const {
        const Position first = begin(row);
        return first + static_cast<Position>(
                           first_where(length(row), [&](Index k) { return targets[first + k] >= column; }));
    }

    [[nodiscard]] Pattern pattern() const {
        return {{rows, columns}, entries, {starts, IndexType::uint32}, {targets, IndexType::int32}};
    }
};

/// Of arrays of 32 bits that count from 0, as structure_of() makes them.
inline Graph graph_of(const Pattern& a) {
    return {static_cast<Node>(a.size.rows), static_cast<Node>(a.size.columns), a.entries,
            static_cast<const Position*>(a.row_ptrs.data), static_cast<const Node*>(a.col_idxs.data)};
}

/// A Graph that owns its arrays. If the buffers are empty, it is a non-owning view.
struct OwnedGraph : Graph {
    Buffer<Position> own_starts{};
    Buffer<Node> own_targets{};

    [[nodiscard]] Index bytes() const { return own_starts.bytes() + own_targets.bytes(); }
};

/// A matrix with a dense block for each entry of a graph. The values are ordered as in the scalar CSR form of
/// the matrix, not block by block, so one array serves both forms.
template <class T>
struct BlockCsrView {
    Graph graph;
    int height = 1;
    int width = 1;
    T* values = nullptr;
    /// The entry at which `values` begins, if it holds only some of the rows.
    Position first_entry = 0;

    [[nodiscard]] HB_INLINE Index count() const { return graph.entries * height * width; }

    /// The values of scalar row `line` within block row `row`: `width` for each block.
    [[nodiscard]] HB_INLINE T* line(Index row, int line) const {
        return values +
               (Index{graph.begin(row) - first_entry} * height + Index{graph.length(row)} * line) * width;
    }
    /// The value at (row, column), or zero if there is no such entry. Only for 1 x 1 blocks.
    [[nodiscard]] HB_KERNEL std::remove_const_t<T> entry(Index row, Index column) const {
        const Position k = graph.lower_bound(row, column);
        return k < graph.end(row) && graph.targets[k] == column ? values[k] : T{0};
    }
    [[nodiscard]] BlockCsrView<const T> read_only() const {
        return {graph, height, width, values, first_entry};
    }
};

/// Leaves out the entries of a graph whose mark is below `least`. Without marks, it keeps all.
struct Filter {
    const std::uint8_t* marks = nullptr;
    std::uint8_t least = 0;

    [[nodiscard]] HB_INLINE bool keeps(Position entry) const {
        return marks == nullptr || marks[entry] >= least;
    }
};

struct TransposedGraph {
    OwnedGraph graph;
    Buffer<Position> order;  ///< Where each entry came from.
};

}  // namespace hornbeam::detail
