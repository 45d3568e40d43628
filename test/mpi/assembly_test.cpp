#include "test/assembly/random_orders.hpp"
#include "test/mpi/spread.hpp"

namespace hornbeam::test {
namespace {

/// What each rank adds. Every fourth adds nothing, and some indices stand for constrained unknowns.
std::vector<Index> indices_of_rank(int adder, Index count, Index bound, std::uint64_t seed) {
    Random random(seed * 100 + adder);
    std::vector<Index> indices(adder % 4 == 1 ? 0 : count);
    for (Index& index : indices) index = random.below(bound + 1) - 1;
    return indices;
}

Array<Index> counted_from(int base, std::vector<Index> indices) {
    for (Index& index : indices) index += base;
    return {exec(), indices};
}

TEST_EACH(DistributedAssembly, TripletsReachTheirOwners, dealing, dealings()) {
    for (const Index columns : {23, 17}) {
        const Spread rows(dealing, 23);
        const Spread across = columns == 23 ? rows : Spread(dealing, columns);
        const int base = columns == 23 ? 1 : 0;
        const auto assembler = mpi::triplet_assembler(
            exec(), rows.partition, across.partition, counted_from(base, indices_of_rank(rank(), 60, 23, 1)),
            counted_from(base, indices_of_rank(rank(), 60, columns, 2)), {base});
        const mpi::Csr<Scalar> a = assembler.make_matrix<Scalar>();
        for (const std::uint64_t seed : {10, 20}) {
            Block expected(Size{23, columns});
            for (int adder = 0; adder < ranks(); ++adder) {
                const std::vector<Index> i = indices_of_rank(adder, 60, 23, 1);
                const std::vector<Index> j = indices_of_rank(adder, 60, columns, 2);
                const Block values = random_block({i.size(), 1}, true, seed + adder);
                for (Index k = 0; k < std::ssize(i); ++k) {
                    if (i[k] >= 0 && j[k] >= 0) expected(i[k], j[k]) += values(k);
                }
                if (adder == rank()) assembler.assemble(Array<Scalar>(exec(), values.entries), a);
            }
            EXPECT_TRUE(equal(AnyOperator(a).times(across.own(identity(columns))), rows.own(expected)));
        }
    }
}

TEST_EACH(DistributedAssembly, ElementsReachTheirOwners, dealing, dealings()) {
    constexpr Index nodes = 19;
    constexpr Index elements = 8;
    for (const Index block : {1, 2}) {
        const Index width = 3 * block;
        const int base = block == 2 ? 1 : 0;
        const Spread spread(dealing, nodes);
        const Array<Index> connectivity = counted_from(base, indices_of_rank(rank(), 3 * elements, nodes, 3));
        std::vector<Index> offsets;
        for (Index k = 0; k <= connectivity.size(); k += 3) offsets.push_back(k);
        const auto assembler = block == 1 ? mpi::element_assembler(exec(), spread.partition, connectivity, 3)
                                          : mpi::element_assembler(exec(), spread.partition, connectivity,
                                                                   counted_from(base, offsets),
                                                                   {.base = base, .block_size = block});
        const mpi::Csr<double> a = assembler.make_matrix<double>();
        const mpi::Dense<double> b(host(), assembler.partition());

        Block matrix(Size{nodes * block, nodes * block});
        Block vector(Size{nodes * block, 1});
        for (int adder = 0; adder < ranks(); ++adder) {
            const std::vector<Index> list = indices_of_rank(adder, 3 * elements, nodes, 3);
            const auto unknown = [&](Index slot) { return list[slot / block] * block + slot % block; };
            const Block loads = random_block({std::ssize(list) * block, 1}, false, adder);
            const Block values = random_block({loads.size.rows * width, 1}, false, 50 + adder);
            for (Index slot = 0; slot < loads.size.rows; ++slot) {
                if (unknown(slot) < 0) continue;
                vector(unknown(slot)) += loads(slot);
                for (Index k = 0; k < width; ++k) {
                    const Index column = unknown(slot / width * width + k);
                    if (column >= 0) matrix(unknown(slot), column) += values(slot * width + k);
                }
            }
            if (adder != rank()) continue;
            assembler.assemble(Array<double>(host(), narrow<double>(values.entries)), a);
            assembler.assemble(dense(exec(), loads), b);
        }
        const Spread unknowns(assembler.partition());
        EXPECT_EQ(unknowns.rows, Spread(dealing, nodes * block, block).rows);
        EXPECT_TRUE(equal(read(b), unknowns.own(vector)));
        EXPECT_TRUE(equal(AnyOperator(a).times(unknowns.own(identity(nodes * block))), unknowns.own(matrix)));
    }
}

TEST_EACH(DistributedAssembly, ConditionsActAsOnTheWholeMatrix, dealing, dealings()) {
    const Matrix model = grid(90);
    const Spread spread(dealing, 90);
    const Block loads = random_block({90, 2});
    // Each rank lists some of anyone's unknowns, and all list the first.
    const auto list_of = [](int lister) {
        return std::vector<Index>{1, 90 - 7 * lister, 20 + lister, 21 + lister};
    };
    const auto values_of = [](int lister) { return random_block({4, 2}, false, 9 + lister); };
    std::vector<Index> all_listed;
    Block all_values(Size{4 * ranks(), 2});
    for (int lister = 0; lister < ranks(); ++lister) {
        for (Index k = 0; k < 4; ++k) {
            all_listed.push_back(list_of(lister)[k]);
            for (Index j = 0; j < 2; ++j) all_values(4 * lister + k, j) = values_of(lister)(k, j);
        }
    }
    const Csr<double> whole = csr(host(), model);
    const Dense<double> whole_b = dense(host(), loads);
    const Dirichlet<double> serial(whole, array_view(host(), all_listed), {.base = 1});
    serial.eliminate();
    serial.apply(dense(host(), all_values), whole_b);

    const Matrix own = spread.own(model);
    const mpi::Csr<double> a(spread.partition, Array<Index>(exec(), own.row_ptrs),
                             Array<Index>(exec(), own.col_idxs),
                             Array<double>(exec(), narrow<double>(own.values)));
    const mpi::Dense<double> b(spread.partition, dense(host(), spread.own(loads)));
    const auto conditions = mpi::make_dirichlet(a, Array<Index>(exec(), list_of(rank())), {.base = 1});
    conditions.eliminate();
    conditions.eliminate();
    conditions.apply(dense(host(), values_of(rank())), b);
    EXPECT_LT(norm(spread.whole(read(b)) - read(whole_b)), 1e-13);
    EXPECT_TRUE(equal(AnyOperator(a).times(spread.own(identity(90))),
                      spread.own(AnyOperator(whole).times(identity(90)))));

    EXPECT_ERROR(InvalidInput, mpi::make_dirichlet(a, Array<Index>(exec(), {0, is_last_rank() ? 90 : 1})),
                 on_last_rank(), "unknown 90");
    EXPECT_ERROR(InvalidInput, conditions.apply(Dense<double>(host(), {is_last_rank() ? 3 : 4, 2}), b),
                 on_last_rank(), "prescribed values");
}

/// The first rank adds all entries, and every rank lists all constrained unknowns.
struct AllRanks {
    using Sparse = mpi::Csr<double>;

    template <class T>
    static Array<T> on_first_rank(const std::vector<T>& list) {
        return {exec(), rank() == 0 ? list : std::vector<T>()};
    }

    [[nodiscard]] Sparse matrix() const { return assembler.make_matrix<double>(); }
    void assemble(const Matrix& model, const Sparse& target) const {
        assembler.assemble(on_first_rank(narrow<double>(model.values)), target);
    }
    static Csr<double> local(const Sparse& sparse) { return sparse.local(); }
    static Dirichlet<double> dirichlet(const Sparse& sparse, const std::vector<Index>& unknowns) {
        return mpi::make_dirichlet(sparse, Array<Index>(exec(), unknowns));
    }
    [[nodiscard]] Dense<double> vector(const Block& block) const { return dense(exec(), spread.own(block)); }
    [[nodiscard]] Block whole(const Dense<double>& x) const { return spread.whole(read(x)); }

    Spread spread;
    mpi::Assembler assembler;
};

TEST_EACH(DistributedAssembly, AnyOrderOfCallsIsRightOrRefused, dealing, dealings()) {
    const Matrix pattern = grid(24);
    const Triplets triplets(pattern);
    const Spread spread(dealing, 24);
    const AllRanks world{
        spread, mpi::triplet_assembler(exec(), spread.partition, AllRanks::on_first_rank(triplets.rows),
                                       AllRanks::on_first_rank(triplets.columns))};
    expect_any_order_to_be_right(world, pattern, 12);
}

}  // namespace
}  // namespace hornbeam::test
