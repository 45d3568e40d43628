#include "test/assembly/entries.hpp"
#include "test/assembly/random_orders.hpp"
#include "test/support/pde.hpp"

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

Block solution_of(const Csr<double>& matrix, const Dense<double>& b) {
    const Dense<double> x(exec(), b.size());
    EXPECT_TRUE(make_solver(matrix, Cg{}).solve(b, x, {.tolerance = 1e-12}).converged());
    return read(x);
}

TEST(Dirichlet, TwoShareACornerInEitherOrder) {
    std::vector<Index> left;
    std::vector<Index> bottom;
    for (Index k = 0; k < 11; ++k) {
        left.push_back(11 * k);
        bottom.push_back(k);
    }
    const Csr<double> plate = csr(exec(), laplacian({11, 11}, Boundary::neumann));
    const std::array edges{Dirichlet<double>(plate, index_list(exec(), left)),
                           Dirichlet<double>(plate, index_list(exec(), bottom))};
    for (const auto& edge : edges) edge.eliminate();
    for (const int first : {0, 1}) {
        const Dense<double> b(exec(), {121, 1});
        for (const int k : {first, 1 - first}) edges.at(k).apply(dense(exec(), Block({11, 1}, 300)), b);
        EXPECT_TRUE(near(solution_of(plate, b), Block({121, 1}, 300), 1e-9));
    }
}

/// Four nodes, with the ends held at 10 and 40.
struct HeldBar {
    HeldBar() {
        assemble();
        ends.eliminate();
    }

    void assemble() const {
        assembler.assemble(Array<double>(exec(), {1, -1, -1, 1, 1, -1, -1, 1, 1, -1, -1, 1}), matrix);
    }
    [[nodiscard]] Dense<double> lifted() const {
        Dense<double> b(exec(), {4, 1});
        ends.apply(dense(exec(), {10, 40}), b);
        return b;
    }
    [[nodiscard]] testing::AssertionResult is_right() const {
        return near(solution_of(matrix, lifted()), {10, 20, 30, 40}, 1e-9);
    }

    Assembler assembler = element_assembler(exec(), 4, index_list(exec(), {0, 1, 1, 2, 2, 3}), 2);
    Csr<double> matrix = assembler.make_matrix<double>();
    Dirichlet<double> ends{matrix, index_list(exec(), {0, 3})};
};

TEST(Dirichlet, FollowsACombinationOfItsMatrix) {
    const HeldBar bar;
    combine(bar.matrix, {{2.0, bar.matrix}});
    EXPECT_TRUE(bar.is_right());
    bar.ends.eliminate();
    EXPECT_TRUE(bar.is_right());
}

TEST(Dirichlet, RefusesAMatrixThatWasAssembledAgain) {
    const HeldBar bar;
    bar.assemble();
    EXPECT_ERROR(InvalidInput, bar.lifted(), "eliminate()");
    bar.ends.eliminate();
    EXPECT_TRUE(bar.is_right());
}

TEST(Dirichlet, LeavesPlainZeros) {
    const HeldBar bar;
    EXPECT_TRUE(same_bits(read(Dense<double>(bar.matrix.values())), {1, 0, 0, 2, -1, -1, 2, 0, 0, 1}));
}

TEST(Dirichlet, RefusesValuesScaledInPlaceUnlessRestored) {
    const HeldBar bar;
    const Dense<double> values(bar.matrix.values());
    bar.ends.restore();
    EXPECT_TRUE(equal(read(values), {1, -1, -1, 2, -1, -1, 2, -1, -1, 1}));
    values.scale(2);
    const Array<double> doubled = clone(exec(), bar.matrix.values());
    bar.ends.eliminate();
    EXPECT_TRUE(bar.is_right());

    values.scale(2);
    EXPECT_ERROR(InvalidInput, bar.lifted(), "scaled", "restore()");
    bar.ends.eliminate();
    EXPECT_ERROR(InvalidInput, bar.lifted(), "scaled");
    EXPECT_ERROR(InvalidInput, bar.ends.restore(), "scaled");
    bar.matrix.values().copy_from(doubled);
    bar.ends.eliminate();
    EXPECT_TRUE(bar.is_right());
}

TEST(Dirichlet, TakesNewValuesInWhichACouplingHasVanished) {
    const HeldBar bar;
    bar.matrix.values().copy_from(Array<double>(exec(), {1, 0, 0, 1, -1, -1, 2, -1, -1, 1}));
    bar.ends.eliminate();
    EXPECT_TRUE(near(solution_of(bar.matrix, bar.lifted()), {10, 40, 40, 40}, 1e-9));
}

TEST(Dirichlet, RefusesToLiftOneBTwice) {
    const HeldBar bar;
    const Dense<double> b = bar.lifted();
    EXPECT_ERROR(InvalidInput, bar.ends.apply(dense(exec(), {1, 4}), b), "already");
    EXPECT_TRUE(near(solution_of(bar.matrix, b), {10, 20, 30, 40}, 1e-9));
    b.fill(0);
    for (int step = 0; step < 2; ++step) bar.ends.apply(dense(exec(), {0, 0}), b);
    EXPECT_TRUE(equal(read(b), {0, 0, 0, 0}));
}

TEST(Dirichlet, OutlastsAConditionThatIsDestroyed) {
    const Csr<double> matrix = csr(exec(), laplacian({4}, Boundary::neumann));
    const auto impose = [&](const std::vector<Index>& unknowns, const Block& values, const Dense<double>& b) {
        const Dirichlet<double> conditions(matrix, index_list(exec(), unknowns));
        conditions.eliminate();
        conditions.apply(dense(exec(), values), b);
    };
    const Dense<double> b(exec(), {4, 1});
    impose({0}, {10}, b);
    impose({0, 3}, {10, 40}, b);
    EXPECT_TRUE(near(solution_of(matrix, b), {10, 20, 30, 40}, 1e-9));
    b.fill(0);
    EXPECT_ERROR(InvalidInput, impose({0, 3}, {10, 40}, b), "destroyed");
}

TEST(Dirichlet, MemoryStaysLevelInATimeLoop) {
    const Executor own = fresh_executor();
    const Csr<double> matrix = csr(own, grid(500));
    const Array<double> assembled = clone(own, matrix.values());
    const Dirichlet<double> conditions(matrix, index_list(own, {0, 17}));
    const Dense<double> values = dense(own, {1, 2});
    const Dense<double> b(own, {500, 1});
    const Index before = own.memory_in_use();
    for (int step = 0; step < 3; ++step) {
        matrix.values().copy_from(assembled);
        conditions.eliminate();
        b.fill(1);
        conditions.apply(values, b);
        EXPECT_EQ(own.memory_in_use(), before);
    }
}

struct OneRank {
    using Sparse = Csr<double>;

    [[nodiscard]] Sparse matrix() const { return assembler.make_matrix<double>(); }
    void assemble(const Matrix& model, const Sparse& target) const {
        assembler.assemble(Array<double>(exec(), narrow<double>(model.values)), target);
    }
    static Sparse local(const Sparse& sparse) { return sparse; }
    static Dirichlet<double> dirichlet(const Sparse& sparse, const std::vector<Index>& unknowns) {
        return {sparse, index_list(exec(), unknowns)};
    }
    static Dense<double> vector(const Block& block) { return dense(exec(), block); }
    static Block whole(const Dense<double>& x) { return read(x); }

    Assembler assembler;
};

TEST(Dirichlet, AnyOrderOfCallsIsRightOrRefused) {
    const Matrix pattern = grid(24);
    const Triplets triplets(pattern);
    const OneRank world{triplet_assembler(exec(), pattern.size(), index_list(exec(), triplets.rows),
                                          index_list(exec(), triplets.columns))};
    expect_any_order_to_be_right(world, pattern, 200);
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
