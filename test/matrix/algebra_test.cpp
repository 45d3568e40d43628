#include <limits>

#include "test/support/allocations.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

// Entries are small integers, so every type must give the model's result exactly.

/// Builds a matrix from dense rows, which remember where something was added.
class DenseRows {
public:
    explicit DenseRows(Index columns) : matrix{.columns = columns}, sums_(columns) {}

    void add_row(Scalar factor, const Matrix& source, Index row) {
        for (Index k = source.row_ptrs[row]; k < source.row_ptrs[row + 1]; ++k) {
            std::optional<Scalar>& sum = sums_[source.col_idxs[k]];
            sum = sum.value_or(0) + factor * source.values[k];
        }
    }

    void end_row() {
        for (Index column = 0; column < matrix.columns; ++column) {
            if (const auto sum = std::exchange(sums_[column], std::nullopt)) matrix.add(column, *sum);
        }
        matrix.end_row();
    }

    Matrix matrix;

private:
    std::vector<std::optional<Scalar>> sums_;
};

Matrix model_product(const Matrix& a, const Matrix& b) {
    DenseRows result(b.columns);
    for (Index row = 0; row < a.rows(); ++row) {
        for (Index k = a.row_ptrs[row]; k < a.row_ptrs[row + 1]; ++k)
            result.add_row(a.values[k], b, a.col_idxs[k]);
        result.end_row();
    }
    return result.matrix;
}

Matrix model_sum(Scalar alpha, const Matrix& a, Scalar beta, const Matrix& b) {
    DenseRows result(a.columns);
    for (Index row = 0; row < a.rows(); ++row) {
        result.add_row(alpha, a, row);
        result.add_row(beta, b, row);
        result.end_row();
    }
    return result.matrix;
}

AnyCsr product(const AnyCsr& a, const AnyCsr& b) {
    return a.type().visit([&]<class V>() -> AnyCsr { return multiply(a.as<Csr<V>>(), b.as<Csr<V>>()); });
}

AnyCsr sum(Scalar alpha, const AnyCsr& a, Scalar beta, const AnyCsr& b) {
    return a.type().visit([&]<class V>() -> AnyCsr {
        return add(narrow<V>(alpha), a.as<Csr<V>>(), narrow<V>(beta), b.as<Csr<V>>());
    });
}

/// Unsorted rows with duplicates, each of the length that `length` gives for it.
Matrix random_rows(Size size, const std::function<Index(Index)>& length, bool complex = false,
                   std::uint64_t seed = 1) {
    Random random(seed);
    Matrix matrix{.columns = size.columns};
    for (Index row = 0; row < size.rows; ++row) {
        for (Index k = size.columns > 0 ? length(row) : 0; k > 0; --k) {
            const Index column = random.below(size.columns);
            matrix.add(column, random.small(complex));
        }
        matrix.end_row();
    }
    return matrix;
}

Index up_to_six(Index row) { return row % 7; }

void expect_product(ValueType type, const Matrix& a, const Matrix& b) {
    EXPECT_TRUE(equal(product({exec(), type, a}, {exec(), type, b}).read(), model_product(a, b)))
        << type.name() << ": " << a.size() << " times " << b.size();
}

void expect_sum(ValueType type, const Matrix& a, const Matrix& b) {
    const Scalar alpha = type.scalar(2, -1);
    const Scalar beta = type.scalar(-3, 4);
    EXPECT_TRUE(
        equal(sum(alpha, {exec(), type, a}, beta, {exec(), type, b}).read(), model_sum(alpha, a, beta, b)))
        << type.name() << ": a sum of " << a.size();
}

TEST_EACH(Algebra, EveryFamily, family, families()) {
    for (const ValueType type : value_types()) {
        const Matrix a = family.make(131, type.complex);
        expect_product(type, a, a.rows() == a.columns ? a : adjoint(a));
        expect_sum(type, a, random_rows(a.size(), up_to_six, type.complex));
    }
}

TEST_EACH(Algebra, ResultHasTheIndicesOfTheFirst, format, index_formats()) {
    const Matrix a = random_rows({20, 20}, up_to_six);
    const Matrix b = random_rows({20, 20}, up_to_six, false, 2);
    const AnyCsr first(exec(), real_double, a, format);
    for (const IndexFormat other :
         {format, IndexFormat{}, IndexFormat{IndexType::uint64, IndexType::int64, 1}}) {
        const AnyCsr second(exec(), real_double, b, other);
        for (const auto& [result, expected] : {std::pair{product(first, second), model_product(a, b)},
                                               {sum(2, first, -1, second), model_sum(2, a, -1, b)}}) {
            EXPECT_EQ(result.format().name(), format.name());
            EXPECT_TRUE(equal(result.read(), expected)) << "with " << other.name();
        }
        EXPECT_TRUE(equal(first.read(), a) && equal(second.read(), b));
    }
}

TEST_EACH(Algebra, EmptyAndSingleDimensions, type, value_types()) {
    const auto two = [](Index) { return 2; };
    for (Index code = 0; code < 27; ++code) {
        const std::array<Index, 3> sizes{0, 1, 5};
        const Matrix a = random_rows({sizes[code % 3], sizes[code / 3 % 3]}, two, type.complex);
        expect_product(type, a, random_rows({a.columns, sizes[code / 9]}, two, type.complex));
        expect_sum(type, a,
                   random_rows(
                       a.size(), [&](Index) { return code / 9; }, type.complex, 2));
    }
}

// Result rows of every power of two in length, and on both sides of it, meet every size of table.
TEST_EACH(Algebra, RowsOfUpToThousandsOfColumns, type, value_types()) {
    constexpr Index columns = 20'011;
    const auto length = [](Index row) { return (Index{1} << row / 3) + row % 3 - 1; };
    Matrix b{.columns = columns};
    for (Index row = 0; row < 42; ++row) {
        for (Index k = 0; k < length(row); ++k) b.add((row + k * 7919) % columns, type.scalar(1, -2));
        b.end_row();
    }
    expect_product(type,
                   random_rows(
                       {60, 42}, [](Index row) { return row < 50 ? 1 : 9; }, type.complex),
                   b);
    expect_product(type, grid(42, type.complex), b);
    expect_sum(type, b, random_rows(b.size(), length, type.complex));
    // Many products that fall on few columns.
    expect_product(type, b,
                   random_rows(
                       {columns, 3}, [](Index) { return 2; }, type.complex));
}

TEST(Algebra, ColumnsThatShareTheirLowBits) {
    Matrix b{.columns = Index{1} << 20};
    for (Index row = 0; row < 3; ++row) {
        for (Index k = 0; k < 200; ++k) b.add((k * (row + 1) % 256) << 12, 1.0 + static_cast<double>(k));
        b.end_row();
    }
    expect_product(real_double, small::t(), b);
}

// A GPU keeps what its count has found in room for the mean row. Some of these rows outgrow that room, and
// some their hash table.
TEST(Algebra, SumsOfRowsThatAreFarFromTheMean) {
    for (const auto& [long_rows, length] : {std::pair{0, 0}, {64, 9}, {3, 500}}) {
        const auto lengths = [count = long_rows, most = length](Index row) { return row < count ? most : 1; };
        const Matrix a = random_rows({3000, 700}, lengths, false, 1);
        const Matrix b = random_rows({3000, 700}, lengths, false, 2);
        EXPECT_TRUE(equal(sum(2, AnyCsr(exec(), real_double, a), 3, AnyCsr(exec(), real_double, b)).read(),
                          model_sum(2, a, 3, b)))
            << length;
    }
}

// A GPU multiplies these with a thread for each row, unless one row is longer.
TEST_EACH(Algebra, ManyVeryShortRowsTimesVectors, type, value_types()) {
    for (const Index last_length : {4, 5}) {
        constexpr Index rows = 70'177;
        const Matrix model = random_rows(
            {rows, 999}, [=](Index row) { return row == rows - 1 ? last_length : row % 5; }, type.complex);
        const Block x = random_block({model.columns, 2}, type.complex);
        EXPECT_TRUE(equal(AnyCsr(exec(), type, model).times(x), model * x));
    }
}

// A GPU gives rows of similar length from one lane to a whole warp, and cuts up longer ones.
TEST(Algebra, RowsOfEveryMeanLengthTimesVectors) {
    for (const Index mean : {1, 3, 8, 9, 17, 40, 70, 300, 4000}) {
        for (const Index rows : {Index{33}, 300'000 / mean}) {
            const Matrix model = random_rows(
                {rows, 9001}, [=](Index row) { return row * 7 % (2 * mean + 1); }, false);
            const Block x = random_block({model.columns, 3}, false);
            EXPECT_TRUE(equal(AnyCsr(exec(), real_double, model).times(x), model * x))
                << rows << " x " << mean;
        }
    }
}

TEST(Algebra, WhatCancelsStaysAsZero) {
    const AnyCsr t = csr(exec(), small::t());
    EXPECT_TRUE(equal(sum(1, t, -1, t).read(), 0 * small::t()));
    EXPECT_TRUE(equal(sum(0, t, 0, t).read(), 0 * small::t()));
    EXPECT_TRUE(equal(product(csr(exec(), from_rows({{1, 1}})), csr(exec(), from_rows({{1}, {-1}}))).read(),
                      0 * from_rows({{1}})));
}

TEST(Algebra, TheSecondTravelsAndTheResultIsNew) {
    for (const auto& [here, there] : {std::pair{exec(), host()}, {host(), exec()}}) {
        const AnyCsr a = csr(here, small::t());
        const AnyCsr b = csr(there, tridiagonal(3, 2));
        const AnyCsr both = sum(1, a, 1, b);
        EXPECT_EQ(both.executor(), here);
        EXPECT_EQ(product(a, b).executor(), here);
        EXPECT_TRUE(equal(product(a, b).read(), model_product(small::t(), tridiagonal(3, 2))));
        a.write_values(0 * small::t());
        EXPECT_TRUE(equal(both.times(small::x()), 2 * (tridiagonal(3, 3) * small::x())));
    }
}

TEST(Algebra, SizesThatDoNotMatchAreRefused) {
    const AnyCsr wide = csr(exec(), random_rows({3, 5}, up_to_six));
    EXPECT_ERROR(InvalidInput, product(wide, wide), "3", "5");
    EXPECT_ERROR(InvalidInput, sum(1, wide, 1, csr(exec(), small::t())), "3", "5");
    EXPECT_ERROR(InvalidInput, sum(1, wide, 1, csr(exec(), random_rows({5, 5}, up_to_six))), "3", "5");
}

TEST(Algebra, AResultPastTheLimitsIsRefusedInLittleMemory) {
    const Executor limited = fresh_executor({.memory_limit = 64 << 20});
    const auto outer_product = [&](Index rows, IndexFormat format) {
        const AnyCsr column(limited, real_double, from_rows(std::vector(rows, std::vector<Scalar>{1})),
                            format);
        return product(column, column.transpose());
    };
    EXPECT_ERROR(InvalidInput, outer_product(46'341, {}));
    EXPECT_ERROR(Unsupported, outer_product(65'536, {.pointers = IndexType::int64}));

    const IndexFormat wide{IndexType::int64, IndexType::int64};
    const AnyCsr one(limited, real_double, from_rows({{1}}), wide);
    constexpr Index most = std::numeric_limits<std::int32_t>::max();
    EXPECT_ERROR(Unsupported, product(one, {limited, real_double, {most + 1, {0, 1}, {most}, {2}}, wide}));
}

TEST(Algebra, SameBitsForAnyThreadCount) {
    const Matrix a =
        std::sqrt(0.7) * random_rows({9001, 9001}, [](Index row) { return row % 1000 == 0 ? 900 : 7; });
    const auto square = [&](int threads) {
        const AnyCsr matrix = csr(fresh_executor({.threads = threads}), a);
        return sum(0.3, product(matrix, matrix), 0.9, matrix).read();
    };
    const Matrix expected = square(1);
    const Block x = random_block({9001, 1});
    EXPECT_TRUE(near(expected * x, 0.3 * (a * (a * x)) + 0.9 * (a * x), 1e-13));
    for (const int threads : {2, 7}) EXPECT_TRUE(equal(square(threads), expected)) << threads << " threads";
}

TEST(OutOfMemory, InProductsAndSums) {
    const Matrix a = grid(101);
    refuse_each_allocation([&](const Executor& executor) -> Trial {
        const AnyCsr matrix = csr(executor, a);
        const auto work = [=] {
            EXPECT_TRUE(equal(sum(1, product(matrix, matrix), 2, matrix).read(),
                              model_sum(1, model_product(a, a), 2, a)));
        };
        return {work, [=] { EXPECT_TRUE(equal(matrix.read(), a)); }};
    });
}

}  // namespace
}  // namespace hornbeam::test
