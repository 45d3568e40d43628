#include "test/assembly/entries.hpp"

namespace hornbeam::test {
namespace {

void add_multiple(Entries& sum, Scalar factor, const Matrix& matrix) {
    for (const auto& [place, value] : entries_of(matrix)) sum[place] += factor * value;
}

TEST_EACH(Combine, AddsTermsOfAnyFittingPattern, type, value_types()) {
    const Matrix whole = grid(700, type.complex, Symmetry::general);
    const Matrix real = grid(700, false);
    // Off the diagonal in reverse order, and with the diagonal twice.
    Matrix part{700};
    for (Index row = 0; row < 700; ++row) {
        for (Index k = whole.row_ptrs[row + 1] - 1; k >= whole.row_ptrs[row]; k -= 2)
            part.add(whole.col_idxs[k], 3);
        part.add(row, 2);
        part.add(row, -1);
        part.end_row();
    }
    const Scalar factor = type.scalar(2, -3);
    const Scalar shift = type.scalar(5, 1);
    Entries expected;
    add_multiple(expected, 2.0 + 4.0 * factor, whole);
    add_multiple(expected, factor, real);
    add_multiple(expected, -1, part);
    for (Index row = 0; row < 700; ++row) expected[{row, row}] += shift;

    type.visit([&]<Value V>() {
        const auto on = [&](const Executor& where, const Matrix& matrix) {
            return AnyCsr(where, type, matrix).as<Csr<V>>();
        };
        const Csr<V> target = on(exec(), whole);
        std::vector<Term<V>> terms(4, {narrow<V>(factor), on(exec(), whole)});
        terms.push_back({-1, on(host(), part)});
        terms.push_back({2, target});
        terms.push_back({narrow<V>(factor), AnyCsr(host(), type_of<Real<V>>, real).as<Csr<Real<V>>>()});
        combine(target, terms, narrow<V>(shift));
        EXPECT_TRUE(entries_of(target) == expected);
    });
}

Csr<double> csr_of_rows(const std::vector<std::vector<Scalar>>& rows) {
    return AnyCsr(exec(), real_double, from_rows(rows)).as<Csr<double>>();
}

TEST(Combine, DoesNotReadATargetThatIsNoTerm) {
    const Csr<double> target = csr_of_rows({{nan, nan}, {0, nan}});
    combine(target, {{3, csr_of_rows({{0, 1}, {0, 0}})}}, 2);
    EXPECT_TRUE(entries_of(target) == entries_of(from_rows({{2, 3}, {0, 2}})));
}

TEST(Combine, ARefusalChangesNothing) {
    const Csr<double> target = csr_of_rows({{1, 2}, {3, 0}});
    EXPECT_ERROR(InvalidInput, combine(target, {{2, target}, {1, csr_of_rows({{1, 0}, {0, 1}})}}), "term 1",
                 "row 1");
    EXPECT_ERROR(InvalidInput, combine(target, {{1, csr_of_rows({{1}})}}), "1 x 1", "2 x 2");
    EXPECT_ERROR(InvalidInput, combine(target, {{2, target}}, 1), "diagonal", "row 1");
    EXPECT_TRUE(entries_of(target) == entries_of(from_rows({{1, 2}, {3, 0}})));
}

}  // namespace
}  // namespace hornbeam::test
