#pragma once

#include "core/matrix/sparse/graph.hpp"

namespace hornbeam::detail {

/// The order of a product's columns within a row.
enum class RowOrder {
    sorted,
    any,  ///< Any order that this backend's own SpGEMM accepts.
};

/// The pattern of a · b. Rows of b may be unsorted and hold duplicates.
struct GraphProduct {
    Graph a;
    Graph b;
    Filter filter{};  ///< On a.
    RowOrder order = RowOrder::sorted;
};

struct NodeRange {
    Node first = 0;
    Node last = std::numeric_limits<Node>::max();

    [[nodiscard]] HB_INLINE bool holds(Node node) const { return node >= first && node < last; }
};

/// c ← a · b, on the pattern that GraphKernels found.
template <class T>
struct Spgemm {
    BlockCsrView<const T> a;
    BlockCsrView<const T> b;
    BlockCsrView<T> c;
    Filter filter{};    ///< On a.
    NodeRange rows{};   ///< The others stay as they are.
    NodeRange inner{};  ///< The rows of b that take part.
    /// Adds to what c holds. The rows of a must then be sorted.
    bool adds = false;

    [[nodiscard]] HB_INLINE Node last_row() const { return smaller(rows.last, a.graph.rows); }
    [[nodiscard]] HB_INLINE bool takes(Position entry) const {
        return filter.keeps(entry) && inner.holds(a.graph.targets[entry]);
    }
    /// Whether a row has nothing to add.
    [[nodiscard]] HB_INLINE bool skips(Index row) const {
        return adds && (a.graph.length(row) == 0 || a.graph.targets[a.graph.begin(row)] >= inner.last ||
                        a.graph.targets[a.graph.end(row) - 1] < inner.first);
    }
};

inline constexpr int largest_found_block = 8;

/// How full the non-empty blocks are: the fraction of their entries that are present, and the fraction of
/// their scalar rows that are non-empty.
struct BlockFill {
    double entries = 0;
    double lines = 0;
};

struct PatternShape {
    bool is_symmetric;
    bool has_diagonal;  ///< Every row has a place for its diagonal entry.
};

class GraphKernels : public KernelSet<GraphKernels> {
public:
    // Each backend implements these three itself.
    virtual void count_product(const GraphProduct& product, Index* lengths) const = 0;
    virtual void fill_product(const GraphProduct& product, const OwnedGraph& result) const = 0;
    [[nodiscard]] virtual TransposedGraph transpose(Graph graph) const = 0;

    /// count_product() and then fill_product(). A backend may fuse them.
    [[nodiscard]] virtual OwnedGraph multiply(const GraphProduct& product) const = 0;

    virtual void narrow(const Index* from, Index count, Position* to) const = 0;
    virtual void fill_identity(const OwnedGraph& result) const = 0;

    /// Whether every row ascends strictly.
    [[nodiscard]] virtual bool is_sorted(Pattern a) const = 0;
    /// For a square pattern without duplicates.
    [[nodiscard]] virtual PatternShape shape_of(Graph graph) const = 0;
    /// Concatenates each group of `block` rows, and divides the column indices by `block`. Duplicates remain.
    virtual void fill_joined(Pattern a, int block, const OwnedGraph& result) const = 0;
    /// Each row of a, followed by that of b.
    virtual void fill_side_by_side(Pattern a, Pattern b, const OwnedGraph& result) const = 0;
    /// Expands a block pattern to the scalar pattern.
    virtual void fill_expanded(Graph graph, int height, int width, const OwnedGraph& result) const = 0;
    virtual void write_indices(Graph graph, NewIndices row_ptrs, NewIndices col_idxs) const = 0;

    /// A lower bound on the number of entries of a · b, if b has no duplicates.
    [[nodiscard]] virtual Index least_product_entries(Graph a, Graph b) const = 0;
    /// For each block size from 0 to largest_found_block, how full such blocks would be in a sample of rows.
    [[nodiscard]] virtual std::vector<BlockFill> block_fill(Graph graph) const = 0;
};

template <class T>
class SpgemmKernels : public KernelSet<SpgemmKernels<T>> {
public:
    /// Each backend implements this itself.
    virtual void multiply(const Spgemm<T>& product) const = 0;

    /// Adds factor · `from` to `to`, whose pattern holds that of `from`.
    virtual void accumulate(T factor, CsrData<T> from, BlockCsrView<T> to) const = 0;
    virtual void transpose(BlockCsrView<const T> from, const Position* order, bool conjugate,
                           BlockCsrView<T> to) const = 0;
};

}  // namespace hornbeam::detail
