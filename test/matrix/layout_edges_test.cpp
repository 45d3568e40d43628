// Matrices at the places where a packed layout changes from one way of working to another.

#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

/// The CPU's choice is the one that each matrix is made for. Any other must multiply as well.
void expect_layout_and_product(const AnyPacked& packed, const Matrix& model, Layout on_cpu) {
    EXPECT_TRUE(exec().name() != "omp" || packed.layout() == on_cpu) << to_string(packed.layout());
    const Block x = random_block({model.columns, 1}, packed.type().complex);
    EXPECT_TRUE(equal(packed.times(x), model * x)) << to_string(packed.layout());
}

// Stretches of rows with offsets of their own: too many diagonals for a band, but few patterns.
TEST_EACH(Packed, MultipliesPiecewiseStencils, type, value_types()) {
    constexpr Index rows = 6007;
    Random random(1);
    Matrix model{.columns = rows + 400};
    while (model.rows() < rows) {
        const Index kind = random.below(30);
        for (Index left = 1 + random.below(90); left > 0 && model.rows() < rows; --left) {
            for (Index k = 0; k < kind % 6; ++k)
                model.add(model.rows() + kind * (7 + k) + k, random.small(type.complex));
            model.end_row();
        }
    }
    expect_layout_and_product({exec(), AnyCsr(exec(), type, model)}, model, Layout::patterned);
}

// Each 256 rows name two clusters of columns, which 16 bits just reach, or just do not.
TEST_EACH(Packed, MultipliesWindowsOfEveryReach, type, value_types()) {
    Random random(2);
    Matrix model{.columns = 140'001};
    for (const auto& [first, last] : {std::pair<Index, Index>{0, 65'535},
                                      {0, 65'536},
                                      {4095, 65'535},
                                      {4095, 65'536},
                                      {8192, 73'727},
                                      {0, 140'000},
                                      {139'000, 140'000}}) {
        for (int row = 0; row < 256; ++row) {
            for (Index k = random.below(12); k > 0; --k) {
                const Index inset = row % 16 == 0 ? 0 : random.below(900);
                model.add(k % 2 == 0 ? first + inset : last - inset, random.small(type.complex));
            }
            model.end_row();
        }
    }
    expect_layout_and_product({exec(), AnyCsr(exec(), type, model)}, model, Layout::windowed);
}

// Some windows name all the pages that they can hold, or one more, near each other or far apart. A long row's
// pages do not count.
TEST(Packed, MultipliesWindowsWithEveryNumberOfPages) {
    constexpr Index page = 4096;
    for (const Index most_pages : {16, 17}) {
        Random random(3);
        Matrix model{.columns = 1200 * page};
        for (const Index step : {1, 4, 5, 63, 64, 65}) {
            for (const Index pages : {Index{0}, Index{1}, Index{2}, Index{15}, step == 5 ? most_pages : 16}) {
                for (int row = 0; row < 256; ++row) {
                    const bool is_long = row == 7 && pages == 2 && step == 4;
                    for (Index k = is_long ? 300 : std::min<Index>(pages, 3); k > 0; --k) {
                        const Index chosen = is_long ? k : 70 + (row + k) % pages * step;
                        model.add(chosen * page + random.below(page), random.small(false));
                    }
                    model.end_row();
                }
            }
        }
        expect_layout_and_product({exec(), AnyCsr(exec(), real_double, model)}, model, Layout::windowed);
    }
}

// A GPU gives each thread several rows of a large band of floats, and tests no columns far from the edges.
TEST(Packed, MultipliesALargeBandUpToItsEdges) {
    constexpr Index rows = 150'001;
    for (const Index columns : {rows - 3000, rows, rows + 3000}) {
        Random random(4);
        Matrix model{.columns = columns};
        for (Index row = 0; row < rows; ++row) {
            for (const Index offset : {-1025, -1, 0, 2, 2047}) {
                if (row + offset >= 0 && row + offset < columns) model.add(row + offset, random.small(false));
            }
            model.end_row();
        }
        expect_layout_and_product({exec(), AnyCsr(exec(), type_of<float>, model)}, model, Layout::banded);
    }
}

// An entry and its mirror may fall to one thread or to two.
TEST_EACH(Packed, NoticesOneAsymmetricEntryAnywhere, type, value_types()) {
    constexpr Index rows = 9001;
    const Matrix symmetric = grid(rows, type.complex);
    const Executor executor = fresh_executor({.threads = 3});
    const AnyCsr source(executor, type, symmetric);
    const AnyPacked packed(executor, source);
    for (const Index row : {Index{0}, Index{1500}, Index{3071}, Index{3072}, Index{6200}, rows - 1}) {
        for (const Index entry : {symmetric.row_ptrs[row], symmetric.row_ptrs[row + 1] - 1}) {
            if (symmetric.col_idxs[entry] == row) continue;
            SCOPED_TRACE("row " + std::to_string(row) + ", entry " + std::to_string(entry));
            Matrix changed = symmetric;
            changed.values[entry] += type.complex ? Scalar{0, 1} : Scalar{1};
            source.write_values(changed);
            packed.refresh();
            expect_layout_and_product(packed, changed, Layout::banded);
            source.write_values(symmetric);
            packed.refresh();
            expect_layout_and_product(packed, symmetric, Layout::mirrored);
        }
    }
}

}  // namespace
}  // namespace hornbeam::test
