#include "test/assembly/entries.hpp"

namespace hornbeam::test {
namespace {

TEST_EACH(Dirichlet, PrescribesValuesAndKeepsSymmetry, type, value_types()) {
    const Matrix original = grid(500, type.complex);
    const std::vector<Index> listed{499, 0, 17, 18, 250, 17};
    type.visit([&]<Value V>() {
        const Csr<V> matrix = AnyCsr(exec(), type, original).as<Csr<V>>();
        const Array<V> unconstrained = clone(exec(), matrix.values());
        const Dirichlet<V> conditions(matrix, index_list(host(), listed));
        for (const double scale : {1.0, 2.0}) {
            matrix.values().copy_from(unconstrained);
            Dense<V>(matrix.values()).scale(narrow<V>(scale));
            conditions.eliminate();
            conditions.eliminate();
            const Matrix constrained = AnyCsr(matrix).read();
            EXPECT_TRUE(entries_of(constrained) == entries_of(adjoint(constrained)));

            for (const int seed : {1, 2}) {
                // The loads of the constrained rows must not count.
                const Block x = random_block({500, 2}, type.complex, seed);
                Block loads = scale * (original * x);
                Block values({listed.size(), 2}, 77);
                for (Index k = 0; k < 10; ++k) {
                    values(k / 2, k % 2) = x(listed[k / 2], k % 2);
                    loads(listed[k / 2], k % 2) = 99;
                }
                const AnyDense b(seed == 1 ? exec() : host(), type, loads, Arrangement::framed_rows);
                conditions.apply(AnyDense(exec(), type, values).as<V>(), b.as<V>());
                EXPECT_TRUE(equal(b.read(), constrained * x));
            }
            EXPECT_TRUE(equal(AnyCsr(matrix).read(), constrained));
        }
    });
}

TEST(Dirichlet, TakesRealCsr) {
    // Unsorted, with the constrained diagonal given twice and summing to zero.
    const Matrix odd{3, {0, 2, 6, 8}, {1, 0, 1, 2, 0, 1, 2, 1}, {-1, 4, 2, -1, -1, -2, 4, -1}};
    const auto matrix =
        AnyCsr(exec(), real_double, odd, {IndexType::int64, IndexType::uint32, 1}).as<Csr<double>>();
    const Dirichlet<double> conditions(matrix, index_list(exec(), {2}), {.base = 1});
    conditions.eliminate();
    const Dense<double> b = dense(exec(), small::b());
    conditions.apply(dense(exec(), {2}), b);
    const Dense<double> x(exec(), {3, 1});
    EXPECT_TRUE(make_solver(matrix, Cg{}).solve(b, x).converged());
    EXPECT_TRUE(near(read(x), small::x(), 1e-7));
}

TEST(Dirichlet, BadInputNamesItsCause) {
    const auto matrix = AnyCsr(exec(), real_double, from_rows({{1, 2}, {3, 0}})).as<Csr<double>>();
    EXPECT_ERROR(InvalidInput, Dirichlet<double>(matrix, index_list(exec(), {0, 2})), "constraint 1",
                 "unknown 2");
    EXPECT_ERROR(InvalidInput, Dirichlet<double>(matrix, index_list(exec(), {1})), "unknown 1", "diagonal");
    const Dirichlet<double> conditions(matrix, index_list(exec(), {0}));
    EXPECT_ERROR(InvalidInput, conditions.apply(dense(exec(), {1}), dense(exec(), {1, 2})), "eliminate()");
    conditions.eliminate();
    EXPECT_ERROR(InvalidInput, conditions.apply(dense(exec(), {1, 2}), dense(exec(), {1, 2})), "prescribed");
    EXPECT_ERROR(InvalidInput, conditions.apply(dense(exec(), {1}), dense(exec(), {1})), "b");
}

}  // namespace
}  // namespace hornbeam::test
