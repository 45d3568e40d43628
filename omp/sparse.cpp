// Sparse products by Gustavson's method (ACM TOMS 4, 1978): each thread has a table with a place for every
// column of the result.

#include <algorithm>

#include "core/sparse/graphs.hpp"
#include "core/sparse/portable.hpp"
#include "omp/install.hpp"
#include "omp/rows.hpp"

namespace hornbeam::detail::omp {
namespace {

/// Calls work(table, first, last) on stretches of rows, as threads come free. A thread's table has an
/// element for each column, which begins as −1.
template <class Work>
void with_tables(const Parallel& on, const Graph& a, const Graph& b, const Work& work) {
    const Index terms = a.entries * divide_up(b.entries, std::max(b.rows, 1));
    // A table costs about as much to clear as it has columns.
    const Index teams = std::clamp<Index>(terms / (Threads::least_shared_entries / 4 + b.columns), 1, on.threads().count());
    const Index stride = padded_stride(b.columns);
    const Buffer<Node> tables(on.backend(), teams * stride);
    const Index stretch = std::clamp<Index>(a.rows / (16 * teams), 1, 4096);
    std::atomic<Index> next = 0;
    on.threads().share(teams, true, [&](Index first_team, Index last_team) {
        if (first_team == last_team) return;
        Node* table = tables.data() + first_team * stride;
        std::fill_n(table, b.columns, -1);
        for (Index first = 0; (first = next.fetch_add(stretch)) < a.rows;)
            work(table, static_cast<Node>(first), static_cast<Node>(std::min<Index>(first + stretch, a.rows)));
    });
}

/// Calls term(column, is_new) for each term of a row of the product. Which are new is too hard to predict for
/// a branch.
template <class Term>
inline void visit_terms(const GraphProduct& product, Node row, Node* last_row, Term term) {
    const Graph a = product.a;
    const Graph b = product.b;
    for (Position k = a.begin(row), row_end = a.end(row); k < row_end; ++k) {
        if (!product.filter.keeps(k)) continue;
        const Node middle = a.targets[k];
        for (const Node *at = b.targets + b.begin(middle), *end = b.targets + b.end(middle); at < end; ++at) {
            const Node column = *at;
            term(column, last_row[column] != row);
            last_row[column] = row;
        }
    }
}

/// A short row is sorted by counting, which has no branch to miss.
void sort_row(Node* row, int length) {
    constexpr int short_row = 128;
    if (length > short_row) {
        std::sort(row, row + length);
        return;
    }
    std::array<Node, short_row + 4> unsorted;
    std::copy_n(row, length, unsorted.begin());
    std::fill_n(unsorted.begin() + length, 4, std::numeric_limits<Node>::max());
    const int padded = static_cast<int>(round_up(length, 4));
    for (int k = 0; k < length; ++k) {
        int rank = 0;
        for (int other = 0; other < padded; ++other) rank += unsorted[other] < unsorted[k] ? 1 : 0;
        row[rank] = unsorted[k];
    }
}

class ParallelGraph final : public PortableGraph<ParallelRows> {
public:
    using PortableGraph::PortableGraph;

    void count_product(const GraphProduct& product, Index* lengths) const override {
        with_tables(on(), product.a, product.b, [=](Node* table, Node first, Node last) {
            for (Node row = first; row < last; ++row) {
                int length = 0;
                visit_terms(product, row, table, [&](Node /*column*/, bool is_new) { length += is_new ? 1 : 0; });
                lengths[row] = length;
            }
        });
    }

    void fill_product(const GraphProduct& product, const OwnedGraph& result) const override {
        with_tables(on(), product.a, product.b, [&](Node* table, Node first, Node last) {
            const GraphProduct own = product;
            for (Node row = first; row < last; ++row) {
                Node* columns = result.own_targets.data() + result.begin(row);
                const int length = result.length(row);
                int found = 0;
                Node spare = 0;
                visit_terms(own, row, table, [&](Node column, bool is_new) {
                    *(found < length ? columns + found : &spare) = column;
                    found += is_new ? 1 : 0;
                });
                if (own.order == RowOrder::sorted) sort_row(columns, length);
            }
        });
    }

    /// Each part of the rows counts its own columns, and so knows where its entries go.
    [[nodiscard]] TransposedGraph transpose(Graph graph) const override {
        Backend& backend = on().backend();
        const Index columns = graph.columns;
        const Index parts = std::clamp<Index>(graph.entries / (2 * columns + Threads::least_shared_entries), 1,
                                              on().threads().count());
        const auto counts = Buffer<Position>::zeros(backend, parts * columns);
        const auto for_entries = [&](auto f) {
            on().threads().share(parts, true, [&](Index first, Index last) {
                for (Index part = first; part < last; ++part) {
                    Position* own = counts.data() + part * columns;
                    for (Index row = graph.rows * part / parts; row < graph.rows * (part + 1) / parts; ++row) {
                        for (Position k = graph.begin(row), end = graph.end(row); k < end; ++k)
                            f(row, k, own[graph.targets[k]]++);
                    }
                }
            });
        };
        for_entries([](Index /*row*/, Position /*entry*/, Position /*place*/) {});

        TransposedGraph result{allocate_graph(backend, {columns, graph.rows}, graph.entries), {backend, graph.entries}};
        Position next = 0;
        for (Index column = 0; column < columns; ++column) {
            result.graph.own_starts.data()[column] = next;
            for (Index part = 0; part < parts; ++part) next += std::exchange(counts.data()[part * columns + column], next);
        }
        result.graph.own_starts.data()[columns] = next;
        for_entries([targets = result.graph.own_targets.data(), order = result.order.data()](
                        Index row, Position entry, Position place) {
            targets[place] = static_cast<Node>(row);
            order[place] = entry;
        });
        return result;
    }
};

/// Rows of c ← a · b, for blocks of Height × Inner times Inner × Width. A zero stands for any size.
template <class T, int Height, int Inner, int Width>
void multiply_rows(Blocks<const T> a, Filter filter, Blocks<const T> b, Blocks<T> c, Node* place_of, Node first, Node last) {
    if constexpr (Height > 0) {
        a.height = c.height = Height;
        a.width = b.height = Inner;
        b.width = c.width = Width;
    }
    for (Node row = first; row < last; ++row) {
        const Index length = c.graph.length(row);
        T* __restrict sums = c.line(row, 0);
        for (Node k = 0; k < length; ++k) place_of[c.graph.targets[c.graph.begin(row) + k]] = k;
        std::fill_n(sums, length * c.height * c.width, T{0});
        const Position begin = a.graph.begin(row);
        const Index terms = a.graph.length(row);
        for (Index k = 0; k < terms; ++k) {
            if (!filter.keeps(begin + k)) continue;
            const Node middle = a.graph.targets[begin + k];
            const Node* columns = b.graph.targets + b.graph.begin(middle);
            const Index count = b.graph.length(middle);
            const T* left = a.line(row, 0) + k * a.width;
            const T* right = b.line(middle, 0);
            for (Index l = 0; l < count; ++l, right += b.width) {
                T* block = sums + Index{place_of[columns[l]]} * c.width;
                for (int i = 0; i < c.height; ++i) {
#pragma omp simd
                    for (int j = 0; j < c.width; ++j) {
                        T sum = block[i * length * c.width + j];
#pragma GCC unroll 6
                        for (int m = 0; m < a.width; ++m)
                            sum += left[i * terms * a.width + m] * right[m * count * b.width + j];
                        block[i * length * c.width + j] = sum;
                    }
                }
            }
        }
    }
}

template <class T>
class ParallelBlock final : public PortableBlock<ParallelRows, T> {
public:
    using PortableBlock<ParallelRows, T>::PortableBlock;

    void multiply(Blocks<const T> a, Filter filter, Blocks<const T> b, Blocks<T> c) const override {
        const auto rows = rows_for({a.height, a.width, b.width});
        with_tables(this->on(), a.graph, b.graph,
                    [&](Node* table, Node first, Node last) { rows(a, filter, b, c, table, first, last); });
    }

private:
    /// The shapes of scalar problems, and of elasticity in two and three dimensions, are known when compiling.
    static auto rows_for(std::array<int, 3> shape) {
        if (shape == std::array{1, 1, 1}) return multiply_rows<T, 1, 1, 1>;
        if constexpr (std::is_same_v<T, double>) {
            if (shape == std::array{2, 2, 3}) return multiply_rows<T, 2, 2, 3>;
            if (shape == std::array{3, 2, 3}) return multiply_rows<T, 3, 2, 3>;
            if (shape == std::array{3, 3, 3}) return multiply_rows<T, 3, 3, 3>;
            if (shape == std::array{3, 3, 6}) return multiply_rows<T, 3, 3, 6>;
            if (shape == std::array{6, 3, 6}) return multiply_rows<T, 6, 3, 6>;
            if (shape == std::array{6, 6, 6}) return multiply_rows<T, 6, 6, 6>;
        }
        return multiply_rows<T, 0, 0, 0>;
    }
};

}  // namespace

void install_sparse(KernelTable& table, const Parallel& on) {
    table.graph = std::make_shared<ParallelGraph>(ParallelRows(on));
    table.for_each_type([&]<class T>(Kernels<T>& kernels) {
        kernels.block = std::make_shared<ParallelBlock<T>>(ParallelRows(on));
    });
}

}  // namespace hornbeam::detail::omp
