// Each preconditioner against its definition.

#include "test/support/preconditioner_suite.hpp"

namespace hornbeam::test {
namespace {

TEST_EACH(Factors, IluAndIcMatchTheTextbook, type, value_types()) {
    for (const Index level : {0, 1, 2, 4}) {
        for (const bool hermitian : {false, true}) {
            SCOPED_TRACE(testing::Message() << "level " << level << (hermitian ? ", Ic" : ", Ilu"));
            const Matrix matrix = scattered(40, type.complex, hermitian, 7 + level);
            const IncompleteModel model = incomplete_lu(matrix, level);
            const AnyOperator inverse =
                inverse_for(matrix, hermitian ? Preconditioner(Ic{level}) : Ilu{level}, type);
            EXPECT_TRUE(inverts(inverse, model.product));
            EXPECT_EQ(factors_of(inverse).nonzeros, model.nonzeros);
            EXPECT_EQ(factors_of(inverse).replaced_pivots, 0);
        }
    }
}

TEST(Factors, IlutCutsNoRowShortWhileAllItsFillFits) {
    EXPECT_TRUE(converges_within(6, shifted(laplacian({120, 120}), -0.3),
                                 Gmres{.preconditioner = Ilut{.max_fill = 12}}));
}

/// Its first row and column are dense.
Matrix arrowhead(Index rows, double corner) {
    Matrix arrow{rows};
    const auto link = [](Index other) { return 1 + std::sin(static_cast<double>(other)) / 4; };
    for (Index column = 0; column < rows; ++column) arrow.add(column, column == 0 ? corner : link(column));
    arrow.end_row();
    for (Index row = 1; row < rows; ++row) {
        arrow.add(0, link(row));
        arrow.add(row, 4);
        arrow.end_row();
    }
    return arrow;
}

TEST(LongFactors, DenseRowsAndColumnsCostLittle) {
    const Matrix arrow = arrowhead(20'000, 20'000);
    for (const Preconditioner& options :
         std::vector<Preconditioner>{Ilu{}, Ic{}, Ssor{}, Ilut{}, Ilut{.ordering = Ordering::natural},
                                     Direct{}, Isai{.power = 2}, Fsai{.power = 2}})
        EXPECT_TRUE(converges_within(12, arrow, Gmres{.preconditioner = options}));
}

TEST(Factors, EveryEntryOfAHubReachesThePatternInIlut) {
    constexpr Index rows = 600;
    const AnyCsr arrow(exec(), type_of<double>, arrowhead(rows, 2));
    const Block x = random_block({rows, 1}, false);
    const Ilut without_fill{.drop_tolerance = 0.9,
                            .max_fill = 1,
                            .pivot_threshold = 0,
                            .ordering = Ordering::natural,
                            .scaling = Scaling::none};
    EXPECT_TRUE(near(any_preconditioner(exec(), arrow, without_fill).times(x),
                     any_preconditioner(exec(), arrow, Ilu{}).times(x), 1e-12));
}

TEST_EACH(Factors, SweepsMatchTheTextbook, type, value_types()) {
    const Matrix matrix = scattered(40, type.complex, false, 3);
    const Matrix square = edited(laplacian({7, 7}), [&](Index row, Index column, Scalar value) {
        return row < column ? type.scalar(-0.5, 0.25) : value;
    });
    const auto natural = [](Index row) { return row; };
    const auto red_black = [](Index row) { return row % 2; };
    for (const double omega : {1.0, 1.25}) {
        EXPECT_TRUE(inverts(inverse_for(matrix, GaussSeidel{omega, Ordering::natural}, type),
                            relaxation_matrix(matrix, omega, false, natural)));
        EXPECT_TRUE(inverts(inverse_for(matrix, Ssor{omega, Ordering::natural}, type),
                            relaxation_matrix(matrix, omega, true, natural)));
        EXPECT_TRUE(inverts(inverse_for(square, GaussSeidel{omega}, type),
                            relaxation_matrix(square, omega, false, red_black)));
        EXPECT_TRUE(inverts(inverse_for(square, Ssor{omega}, type),
                            relaxation_matrix(square, omega, true, red_black)));
    }
}

TEST(Factors, ACliqueTakesAColourForEachRow) {
    std::vector<std::vector<Scalar>> rows(70, std::vector<Scalar>(70, 1));
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i][i] = 80;
    const Matrix clique = from_rows(rows);
    EXPECT_TRUE(inverts(inverse_for(clique, GaussSeidel{}), masked(whole(clique), std::greater_equal{})));
}

TEST_EACH(Factors, BlockJacobiInvertsBlocks, type, value_types()) {
    const Matrix matrix = scattered(41, type.complex, false, 5);
    for (const Index size : {1, 3, 32}) {
        const Block blocks = masked(whole(matrix), [=](Index i, Index j) { return i / size == j / size; });
        EXPECT_TRUE(inverts(inverse_for(matrix, BlockJacobi{.block_size = size}, type), blocks)) << size;
    }
    const Matrix hollow = from_rows({{0, 2, 1, 0}, {3, 0, 0, 0}, {0, 0, 0, 1}, {1, 0, 4, 0}});
    EXPECT_TRUE(inverts(inverse_for(hollow, BlockJacobi{.block_size = 2}, type),
                        masked(whole(hollow), [](Index i, Index j) { return i / 2 == j / 2; })));
}

TEST(Factors, BlockJacobiKeepsANodeTogether) {
    const Matrix body = elastic_body({4, 3, 3}).stiffness;
    for (const auto& [most, size] : {std::pair<Index, Index>{4, 3}, {8, 6}}) {
        const Block blocks =
            masked(whole(body), [size = size](Index i, Index j) { return i / size == j / size; });
        EXPECT_TRUE(inverts(inverse_for(body, BlockJacobi{.max_block_size = most}), blocks)) << most;
    }
}

TEST_EACH(Factors, IsaiIsExactOnItsPattern, type, value_types()) {
    const Matrix matrix = scattered(40, type.complex, false, 9);
    const Block links = whole(edited(matrix, [](Index, Index, Scalar) { return 1; }));
    for (const Index power : {1, 2}) {
        const Block reach = power == 1 ? links : links * links;
        const auto in_pattern = [&](Index i, Index j) { return reach(i, j) != 0.0; };
        const Block m = inverse_for(matrix, Isai{power}, type).times(identity(40));
        EXPECT_TRUE(equal(masked(m, in_pattern), m));
        EXPECT_TRUE(near(masked(m * whole(matrix), in_pattern), identity(40), 100 * type.epsilon()));
    }
}

TEST_EACH(Factors, FsaiMatchesItsDefinition, type, value_types()) {
    const Matrix matrix = scattered(30, type.complex, true, 4);
    const Block a = whole(matrix);
    Block expected(a.size);
    for (Index row = 0; row < 30; ++row) {
        const auto used = [&](Index i) { return i <= row && a(row, i) != 0.0; };
        const Block local =
            inverse_of(masked(a, [&](Index i, Index j) { return i == j || (used(i) && used(j)); }));
        for (Index i = 0; i < 30; ++i) {
            for (Index j = 0; j < 30; ++j) expected(i, j) += local(i, row) * local(row, j) / local(row, row);
        }
    }
    EXPECT_TRUE(near(inverse_for(matrix, Fsai{}, type).times(identity(30)), expected, 100 * type.epsilon()));
}

TEST(Factors, ALongRowKeepsItsLargestEntries) {
    const Matrix matrix = from_rows({{9, 1, 3, 2}, {0, 9, 0, 0}, {0, 0, 9, 0}, {1, 1, 1, 9}});
    const Block m = inverse_for(matrix, Isai{.max_row_entries = 2}).times(identity(4));
    const auto kept = [](Index i, Index j) { return i == j || (j == 2 && i != 1); };
    EXPECT_TRUE(equal(masked(m, kept), m));
    EXPECT_TRUE(near(masked(m * whole(matrix), kept), identity(4), 1e-15));
}

TEST_EACH(Factors, AZeroPivotIsReplacedAndCounted, type, value_types()) {
    const Matrix matrix = from_rows({{1, 2, 0}, {2, 4, 5}, {0, 1, 3}});
    const AnyOperator inverse = inverse_for(matrix, Ilu{}, type);
    EXPECT_EQ(factors_of(inverse).replaced_pivots, 1);
    EXPECT_TRUE(inverts(inverse, whole(from_rows({{1, 2, 0}, {2, 9, 5}, {0, 1, 3}}))));
    EXPECT_TRUE(converges_within(2, matrix, Gmres{.preconditioner = Ilu{}}, type));
    EXPECT_EQ(factors_of(inverse_for(matrix, BlockJacobi{.block_size = 2}, type)).replaced_pivots, 1);
}

TEST(Factors, IcShiftsUntilThePivotsHaveOneSign) {
    // Kershaw's matrix is definite, but its last incomplete pivot is −5.
    const Matrix kershaw = from_rows({{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}});
    for (const double sign : {1, -1}) {
        const AnyOperator inverse = inverse_for(sign * kershaw, Ic{});
        EXPECT_DOUBLE_EQ(factors_of(inverse).shift, 0.256);
        EXPECT_TRUE(inverts(inverse, incomplete_lu(sign * shifted(kershaw, 3 * 0.256), 0).product));
    }
}

TEST(Factors, SingularNeumannProblemsAreSolved) {
    for (const Preconditioner& options : std::vector<Preconditioner>{Ic{}, Fsai{}, Ssor{}}) {
        for (const Sides& sides : {Sides{40}, Sides{16, 16}})
            EXPECT_TRUE(
                converges_within(80, laplacian(sides, Boundary::neumann), Cg{.preconditioner = options}));
    }
}

TEST(Factors, ErrorsNameTheCallersRow) {
    const auto with_row = [](Scalar diagonal, Scalar others) {
        return AnyCsr(exec(), real_double,
                      edited(laplacian({5, 5}),
                             [&](Index row, Index column, Scalar value) {
                                 return row != 7 ? value : column == 7 ? diagonal : others;
                             }),
                      {.base = 1});
    };
    for (const Ordering ordering : {Ordering::natural, Ordering::rcm, Ordering::multicolour}) {
        const auto set_up = [&](const AnyCsr& matrix, const Preconditioner& options) {
            return AnySolver(exec(), matrix, Gmres{.preconditioner = options, .ordering = ordering});
        };
        for (const Preconditioner& options :
             std::vector<Preconditioner>{Ilu{}, Ic{}, Ilut{}, Direct{}, Isai{}, Fsai{}, BlockJacobi{}}) {
            EXPECT_ERROR(SetupFailed, set_up(with_row(0, 0), options), "row 8", "counted from 1", "singular");
            EXPECT_ERROR(SetupFailed, set_up(with_row(4, nan), options), "row 8", "not finite");
        }
        for (const Preconditioner& options :
             std::vector<Preconditioner>{Jacobi{}, Amg{}, Ssor{}, GaussSeidel{}, Ic{}, Fsai{}, Isai{}})
            EXPECT_ERROR(SetupFailed, set_up(with_row(0, 1), options), "row 8", "zero");
        EXPECT_ERROR(SetupFailed, set_up(with_row(-4, 1), Ic{}), "row 8", "definite");
    }
    EXPECT_ERROR(SetupFailed, inverse_for(tridiagonal(5, 0.5), Fsai{}), "row 1", "definite");
    EXPECT_ERROR(InvalidInput, inverse_for(small::t(), Ssor{.relaxation = 2}), "relaxation");
}

}  // namespace
}  // namespace hornbeam::test
