// SpGEMM by Gustavson's method (ACM TOMS 4, 1978): each thread has a dense table with an element for every
// column of the result.

#include <algorithm>

#include "core/matrix/sparse/graphs.hpp"
#include "core/matrix/sparse/spgemm_kernels_impl.hpp"
#include "omp/counting_sort.hpp"
#include "omp/install.hpp"
#include "omp/row_ranges.hpp"
#include "omp/rows.hpp"
#include "omp/short_sort.hpp"
#include "omp/term_list.hpp"

namespace hornbeam::detail::omp {
namespace {

/// The columns of some rows of a product, one row after another.
class FoundColumns {
public:
    FoundColumns(Backend& backend, const GraphProduct& product) : backend_(backend), product_(product) {}

    /// Adds a row, and returns its length. `last_row` has, for each column, the last row that held it.
    [[gnu::flatten]] int add_row(Node row, Node* last_row) {
        const Graph a = product_.a;
        const Graph b = product_.b;
        const Filter filter = product_.filter;
        Index most = 0;
        for (Position k = a.begin(row), end = a.end(row); k < end; ++k) most += b.length(a.targets[k]);
        if (const Index room = size_ + std::min<Index>(most, b.columns) + 1; room > columns_.size())
            columns_.grow(backend_, 2 * room, NewElements::untouched);
        Node* const first = columns_.data() + size_;
        Node* next = first;
        terms_.for_each(
            b.targets + b.entries,
            [&](auto add) {
                for (Position k = a.begin(row), end = a.end(row); k < end; ++k) {
                    if (filter.keeps(k)) add(b.targets + b.begin(a.targets[k]), b.length(a.targets[k]));
                }
            },
            // Branch-free, since whether a column is new is unpredictable.
            [&](Node column) {
                *next = column;
                next += last_row[column] != row ? 1 : 0;
                last_row[column] = row;
            });
        size_ += next - first;
        return static_cast<int>(next - first);
    }

    /// Returns the columns, which last until the next row is added, and starts afresh.
    [[nodiscard]] std::span<const Node> take() {
        return {columns_.data(), static_cast<std::size_t>(std::exchange(size_, 0))};
    }

private:
    Backend& backend_;
    GraphProduct product_;
    TermList<8> terms_;
    Buffer<Node> columns_;
    Index size_ = 0;
};

/// Writes the rows of a stretch, from their columns as they were found.
void copy_rows(std::span<const Node> found, RowOrder order, const OwnedGraph& result, Node first, Node last) {
    if (order == RowOrder::any) {
        std::copy(found.begin(), found.end(), result.own_targets.data() + result.begin(first));
        return;
    }
    for (Node row = first; row < last; ++row) {
        copy_sorted(found.subspan(result.begin(row) - result.begin(first), result.length(row)),
                    result.own_targets.data() + result.begin(row));
    }
}

class ParallelGraph final : public PortableGraph<ParallelRows> {
public:
    using PortableGraph::PortableGraph;

    void count_product(const GraphProduct& product, Index* lengths) const override {
        const RowRanges ranges(on(), product.a, product.b);
        find_columns(product, ranges, [&](Index range, FoundColumns& found, Node* table) {
            for (Node row = ranges.begin(range); row < ranges.begin(range + 1); ++row) {
                found.add_row(row, table);
                lengths[row] = std::ssize(found.take());
            }
        });
    }

    void fill_product(const GraphProduct& product, const OwnedGraph& result) const override {
        const RowRanges ranges(on(), product.a, product.b);
        find_columns(product, ranges, [&](Index range, FoundColumns& found, Node* table) {
            for (Node row = ranges.begin(range); row < ranges.begin(range + 1); ++row) {
                found.add_row(row, table);
                copy_rows(found.take(), product.order, result, row, row + 1);
            }
        });
    }

    [[nodiscard]] OwnedGraph multiply(const GraphProduct& product) const override {
        Backend& backend = on().backend();
        const RowRanges ranges(on(), product.a, product.b);
        const Buffer<Index> lengths(backend, Index{product.a.rows} + 1);
        std::vector<Buffer<Node>> columns(ranges.count());
        find_columns(product, ranges, [&](Index range, FoundColumns& found, Node* table) {
            for (Node row = ranges.begin(range), last = ranges.begin(range + 1); row < last; ++row)
                lengths.data()[row] = found.add_row(row, table);
            const std::span<const Node> own = found.take();
            columns[range] = {backend, std::ssize(own)};
            std::ranges::copy(own, columns[range].data());
        });
        OwnedGraph result = graph_with_lengths(backend, lengths, product.b.columns);
        on().for_each_row(ranges.count(), 8 * result.entries, [&](SerialTeam /*team*/, Index range) {
            copy_rows({columns[range].data(), static_cast<std::size_t>(columns[range].size())}, product.order,
                      result, ranges.begin(range), ranges.begin(range + 1));
        });
        return result;
    }

    [[nodiscard]] TransposedGraph transpose(Graph graph) const override {
        Backend& backend = on().backend();
        TransposedGraph result{allocate_graph(backend, {graph.columns, graph.rows}, graph.entries),
                               {backend, graph.entries}};
        const auto for_part = [graph](Index part, Index parts, auto visit) {
            for (Index row = graph.rows * part / parts, last = graph.rows * (part + 1) / parts; row < last;
                 ++row) {
                for (Position k = graph.begin(row), end = graph.end(row); k < end; ++k)
                    visit(graph.targets[k], row, k);
            }
        };
        Node* targets = result.graph.own_targets.data();
        Position* order = result.order.data();
        counting_sort(on(), graph.entries, graph.columns, result.graph.own_starts.data(), for_part,
                      [=](Position place, Index row, Position entry) {
                          targets[place] = static_cast<Node>(row);
                          order[place] = entry;
                      });
        return result;
    }

private:
    /// Calls work(range, found, table) for each range.
    template <class Work>
    void find_columns(const GraphProduct& product, const RowRanges& ranges, const Work& work) const {
        ranges.with_tables(Node{-1}, [&] {
            return [&, found = FoundColumns(on().backend(), product)](Node* table, Index range) mutable {
                work(range, found, table);
            };
        });
    }
};

/// Rows of c ← a · b. `sums` has a zero for each column, before and after.
template <class T, int Width>
[[gnu::flatten]] void multiply_scalar_rows(Spgemm<T> product, T* sums, Node first, Node last) {
    const Graph a = product.a.graph;
    const Graph b = product.b.graph;
    const Graph c = product.c.graph;
    const Node* known_end = b.targets + b.begin(std::min(product.inner.last, b.rows));
    TermList<Width, T> terms;
    for (Node row = first; row < last; ++row) {
        if (product.skips(row)) continue;
        const std::span columns(c.targets + c.begin(row), c.length(row));
        T* result = product.c.values + (c.begin(row) - product.c.first_entry);
        for (std::size_t k = 0; product.adds && k < columns.size(); ++k) sums[columns[k]] = result[k];
        terms.for_each(
            known_end,
            [&](auto add) {
                for (Position k = a.begin(row), end = a.end(row); k < end; ++k) {
                    if (!product.takes(k)) continue;
                    const Position begin = b.begin(a.targets[k]);
                    add(b.targets + begin, b.length(a.targets[k]),
                        product.b.values + (begin - product.b.first_entry), product.a.values[k]);
                }
            },
            [&](Node column, T value) { sums[column] += value; });
        for (const Node column : columns) *result++ = std::exchange(sums[column], T{0});
    }
}

/// The same for blocks of Height × Inner times Inner × Width. Zeros mean that the sizes are known only at run
/// time.
template <class T, int Height, int Inner, int Width>
void multiply_rows(Spgemm<T> product, Node* place_of, Node first, Node last) {
    BlockCsrView<const T> a = product.a;
    BlockCsrView<const T> b = product.b;
    BlockCsrView<T> c = product.c;
    if constexpr (Height > 0) {
        a.height = c.height = Height;
        a.width = b.height = Inner;
        b.width = c.width = Width;
    }
    for (Node row = first; row < last; ++row) {
        const Index length = c.graph.length(row);
        T* __restrict sums = c.line(row, 0);
        for (Node k = 0; k < length; ++k) place_of[c.graph.targets[c.graph.begin(row) + k]] = k;
        if (!product.adds) std::fill_n(sums, length * c.height * c.width, T{0});
        const Position begin = a.graph.begin(row);
        const Index terms = a.graph.length(row);
        for (Index k = 0; k < terms; ++k) {
            if (!product.takes(begin + k)) continue;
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
class ParallelSpgemm final : public PortableSpgemm<ParallelRows, T> {
public:
    using PortableSpgemm<ParallelRows, T>::PortableSpgemm;

    void multiply(const Spgemm<T>& product) const override {
        const BlockCsrView<const T>& a = product.a;
        const BlockCsrView<const T>& b = product.b;
        const RowRanges ranges(this->on(), a.graph, b.graph);
        const auto run = [&](auto blank, auto rows) {
            ranges.with_tables(blank, [&] {
                return [&](auto* table, Index range) {
                    rows(product, table, std::max(ranges.begin(range), product.rows.first),
                         std::min(ranges.begin(range + 1), product.rows.last));
                };
            });
        };
        if (a.height * a.width * b.width == 1) {
            run(T{0}, b.graph.entries < Index{4} * b.graph.rows ? multiply_scalar_rows<T, 4>
                                                                : multiply_scalar_rows<T, 8>);
        } else {
            run(Node{0}, rows_for({a.height, a.width, b.width}));
        }
    }

private:
    /// The block shapes of elasticity in two and three dimensions, and of Ams in three, get specialised code.
    static auto rows_for(std::array<int, 3> shape) {
        if (shape == std::array{1, 1, 4}) return multiply_rows<T, 1, 1, 4>;
        if (shape == std::array{4, 1, 4}) return multiply_rows<T, 4, 1, 4>;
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
    table.add<ParallelGraph>(ParallelRows(on));
    KernelTable::for_each_type([&]<class T>() { table.add<ParallelSpgemm<T>>(ParallelRows(on)); });
}

}  // namespace hornbeam::detail::omp
