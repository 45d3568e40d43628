#include <algorithm>
#include <set>

#include "test/assembly/entries.hpp"
#include "test/support/preconditioner_suite.hpp"

namespace hornbeam::test {
namespace {

using Storage = hornbeam::Symmetry;

/// A caller's three arrays, on an executor.
template <Value V>
struct Arrays {
    Arrays(const Executor& where, const std::vector<Index>& first, const std::vector<Index>& second,
           const std::vector<Scalar>& entries, int base = 0)
        : outer(where, based<Index>(first, base)),
          inner(where, based<unsigned>(second, base)),
          values(where, narrow<V>(entries)) {}
    Arrays(const Executor& where, const Matrix& matrix, int base = 0)
        : Arrays(where, matrix.row_ptrs, matrix.col_idxs, matrix.values, base) {}

    template <class Integer>
    static std::vector<Integer> based(const std::vector<Index>& indices, int base) {
        std::vector<Integer> shifted(indices.begin(), indices.end());
        for (Integer& index : shifted) index += base;
        return shifted;
    }
    template <class Element>
    static std::span<Element> span(const Array<Element>& array) {
        return {array.mutable_data(), static_cast<std::size_t>(array.size())};
    }

    [[nodiscard]] SparseView<V> coo(Size size, ViewOptions options = {}) const {
        return coo_view(values.executor(), size, span(outer), span(inner), span(values), options);
    }
    [[nodiscard]] SparseView<V> csc(Size size, ViewOptions options = {}) const {
        return csc_view(values.executor(), size, span(outer), span(inner), span(values), options);
    }
    [[nodiscard]] SparseView<V> bsr(Size size, Index block, BsrOptions options = {}) const {
        return bsr_view(values.executor(), size, block, span(outer), span(inner), span(values), options);
    }
    [[nodiscard]] SparseView<V> triangle(Size size, Storage symmetry, int base = 0) const {
        return triangle_view(values.executor(), size, symmetry, span(outer), span(inner), span(values),
                             {base});
    }

    Array<Index> outer;
    Array<unsigned> inner;
    Array<V> values;
};

Matrix entries_where(const Matrix& matrix, const std::function<bool(Index, Index)>& keeps) {
    Matrix kept{matrix.columns};
    for (Index row = 0; row < matrix.rows(); ++row) {
        for (Index k = matrix.row_ptrs[row]; k < matrix.row_ptrs[row + 1]; ++k) {
            if (keeps(row, matrix.col_idxs[k])) kept.add(matrix.col_idxs[k], matrix.values[k]);
        }
        kept.end_row();
    }
    return kept;
}

/// In random order, and each entry as two.
template <Value V>
Arrays<V> triplets(const Executor& where, const Matrix& matrix, int base = 0) {
    std::vector<Index> rows;
    std::vector<Index> columns;
    std::vector<Scalar> values;
    for (const Index half : random_order(2 * std::ssize(matrix.values), 3)) {
        rows.push_back(std::ranges::upper_bound(matrix.row_ptrs, half / 2) - matrix.row_ptrs.begin() - 1);
        columns.push_back(matrix.col_idxs[half / 2]);
        values.push_back((half % 2 == 0 ? 3.0 : -2.0) * matrix.values[half / 2]);
    }
    return {where, rows, columns, values, base};
}

template <Value V>
Arrays<V> blocks_of(const Block& a, Index size, BlockOrder order, int base = 0) {
    Matrix pattern;
    std::vector<Scalar> values;
    for (Index i = 0; i < a.size.rows; i += size, pattern.end_row()) {
        for (Index j = a.size.columns - size; j >= 0; j -= size) {
            std::vector<Scalar> block;
            for (Index k = 0; k < size * size; ++k)
                block.push_back(order == BlockOrder::row_major ? a(i + k / size, j + k % size)
                                                               : a(i + k % size, j + k / size));
            if (std::ranges::count(block, 0.0) == size * size) continue;
            pattern.add(j / size);
            values.insert(values.end(), block.begin(), block.end());
        }
    }
    return {exec(), pattern.row_ptrs, pattern.col_idxs, values, base};
}

template <Value V>
void expect_matrix(const SparseView<V>& view, const Matrix& model) {
    const Block x = random_block({model.columns, 2}, is_complex<V>);
    const Block y = random_block({model.rows(), 2}, is_complex<V>);
    EXPECT_TRUE(equal(AnyOperator(view).times(x), model * x));
    EXPECT_TRUE(equal(AnyOperator(view).adjoint_times(y), adjoint(model) * y));
    EXPECT_TRUE(equal(AnyOperator(view).diagonal(), diagonal(model)));
    EXPECT_TRUE(equal(AnyOperator(pack(exec(), view)).times(x), model * x));
    EXPECT_TRUE(equal(whole(AnyCsr(view.to_csr()).read()), whole(model)));
}

template <Value V>
void expect_formats(int base) {
    Matrix wide =
        entries_where(scattered(24, is_complex<V>, false, 1), [](Index i, Index) { return i % 7 != 0; });
    wide.columns = 30;
    const auto coo = triplets<V>(exec(), wide, base);
    expect_matrix(coo.coo(wide.size(), {base}), wide);
    EXPECT_TRUE(equal(AnyCsr(coo.coo(wide.size(), {base}).to_csr()).read(), wide));
    const Arrays<V> csc(exec(), transpose(wide), base);
    expect_matrix(csc.csc(wide.size(), {base}), wide);
    for (const BlockOrder order : {BlockOrder::row_major, BlockOrder::column_major}) {
        const auto bsr = blocks_of<V>(whole(wide), 3, order, base);
        expect_matrix(bsr.bsr(wide.size(), 3, {.base = base, .order = order}), wide);
    }

    for (const Storage symmetry : {Storage::symmetric, Storage::hermitian}) {
        const Matrix full = grid(24, is_complex<V>,
                                 symmetry == Storage::symmetric ? Symmetry::symmetric : Symmetry::hermitian);
        for (const Index side : {-1, 1}) {
            const Matrix half = entries_where(full, [=](Index i, Index j) { return side * (j - i) >= 0; });
            const Arrays<V> rows(exec(), half, base);
            expect_matrix(rows.triangle(full.size(), symmetry, base), full);
            EXPECT_EQ(rows.triangle(full.size(), symmetry, base).nonzeros(), std::ssize(full.values));
            const Arrays<V> columns(exec(), transpose(half), base);
            expect_matrix(columns.csc(full.size(), {base, symmetry}), full);
            const auto halves = triplets<V>(exec(), half, base);
            expect_matrix(halves.coo(full.size(), {base, symmetry}), full);
            const auto blocks = blocks_of<V>(
                masked(whole(full), [=](Index i, Index j) { return side * (j / 2 - i / 2) >= 0; }), 2, {},
                base);
            expect_matrix(blocks.bsr(full.size(), 2, {base, symmetry}), full);
        }
    }
}

TEST(Views, EqualTheMatrixInEveryFormat) {
    expect_formats<double>(0);
    expect_formats<std::complex<float>>(1);
    const Arrays<double> nothing(exec(), {}, {}, {});
    expect_matrix(nothing.coo({2, 2}), from_rows({{0, 0}, {0, 0}}));
}

TEST(Views, SumTripletsInTheirOrderHoweverTheyAreSorted) {
    using Place = std::pair<Index, Index>;
    constexpr Size size{2000, 30'000};
    for (const auto& shape : {std::pair(false, 40), {true, 40}, {true, 4}}) {
        // Row 7 has one of so many triplets, and the last rows are empty.
        const bool repeats = shape.first;
        Random random(shape.second);
        std::vector<Place> places(100'000);
        for (Place& place : places)
            place = {random.below(shape.second) == 0 ? 7 : random.below(size.rows - 9),
                     random.below(size.columns)};
        std::set<Place> seen;
        std::erase_if(places, [&](Place place) { return !seen.insert(place).second && !repeats; });
        const auto expect_sums = [&](const char* order) {
            std::vector<Index> rows;
            std::vector<Index> columns;
            std::vector<Scalar> values;
            Entries expected;
            for (const Place& place : places) {
                rows.push_back(place.first);
                columns.push_back(place.second);
                expected[place] += values.emplace_back(1.0 / static_cast<double>(1 + random.below(1 << 20)));
            }
            const Arrays<double> arrays(exec(), rows, columns, values, 1);
            const Matrix matrix = AnyCsr(arrays.coo(size, {1}).to_csr()).read();
            EXPECT_TRUE(entries_of(matrix) == expected) << order;
            EXPECT_TRUE(std::ranges::equal(matrix.col_idxs, expected, {}, {}, [](const auto& entry) {
                return entry.first.second;
            })) << order;
        };
        expect_sums("at random");
        std::ranges::stable_sort(places, {}, &Place::second);
        expect_sums("by columns");
        std::ranges::sort(places);
        expect_sums("by rows");
    }
}

TEST(Views, AreFollowedBySolvers) {
    const Matrix before = laplacian({40, 40});
    const Matrix after = shifted(before, 1);
    const auto lower = [](const Executor& where, const Matrix& matrix) {
        return triplets<double>(where, entries_where(matrix, std::greater_equal{}));
    };
    for (const Executor& where : {exec(), host()}) {
        for (const Values values : {Values::checked, Values::on_refresh}) {
            const Arrays<double> arrays = lower(where, before);
            const AnyOperator view = arrays.coo(before.size(), {.symmetry = Storage::symmetric});
            const AnySolver solver(exec(), view, Cg{.preconditioner = Amg{}, .values = values});
            const Packed<double> packed = pack(exec(), view.as<SparseView<double>>());
            EXPECT_TRUE(solves_within(25, solver, before, reachable_rhs(before)));
            arrays.values.copy_from(lower(where, after).values);
            if (values == Values::on_refresh) solver.refresh();
            EXPECT_TRUE(solves_within(100, solver, after, reachable_rhs(after)));
            packed.refresh();
            const Block x = random_block({1600, 1});
            EXPECT_TRUE(equal(AnyOperator(packed).times(x), after * x));
            EXPECT_TRUE(equal(view.times(x), after * x));
        }
    }
}

TEST(Views, RefuseBrokenArrays) {
    const auto arrays = [](const std::vector<Index>& outer, const std::vector<Index>& inner,
                           std::size_t values) {
        return Arrays<double>(exec(), outer, inner, std::vector<Scalar>(values, 1));
    };
    EXPECT_ERROR(InvalidInput, arrays({0, 1}, {0}, 2).coo({2, 2}), "2 row indices", "1 column indices");
    EXPECT_ERROR(InvalidInput, arrays({0, -1}, {0, 0}, 2).coo({2, 2}), "entry 1", "row -1");
    EXPECT_ERROR(InvalidInput, arrays({0, 1}, {1, 2}, 2).coo({2, 2}), "entry 1", "column 2", "one-based");
    EXPECT_ERROR(InvalidInput, arrays({0}, {0}, 1).coo({2, 2}, {.base = 2}), "base");
    EXPECT_ERROR(InvalidInput, arrays({0, 2, 1}, {0}, 1).csc({3, 2}), "column pointers decrease in column 1");
    EXPECT_ERROR(InvalidInput, arrays({0, 1, 1}, {5}, 1).csc({3, 2}), "column 0 has row 5");
    EXPECT_ERROR(InvalidInput, arrays({0, 1}, {0}, 3).bsr({2, 2}, 2), "4 values", "3");
    EXPECT_ERROR(InvalidInput, arrays({0, 1}, {0}, 4).bsr({3, 3}, 2), "does not divide");
    EXPECT_ERROR(InvalidInput, arrays({0, 1}, {0}, 4).bsr({2, 2}, 0), "block size");
    EXPECT_ERROR(InvalidInput, arrays({0, 1}, {1}, 4).bsr({2, 2}, 2), "block row 0 has block column 1");
    EXPECT_ERROR(InvalidInput, Arrays<double>(exec(), small::t()).triangle({3, 3}, Storage::symmetric),
                 "(1, 0)", "(0, 1)");
    EXPECT_ERROR(InvalidInput, arrays({0}, {0}, 1).coo({2, 3}, {.symmetry = Storage::hermitian}), "square");
}

}  // namespace
}  // namespace hornbeam::test
