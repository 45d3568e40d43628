#include "test/assembly/entries.hpp"

namespace hornbeam::test {
namespace {

/// Elements on random nodes, which may repeat within one. A node of −1 is constrained.
struct RandomMesh {
    std::string name;
    Index nodes;
    Index elements;
    Index least_width;
    Index most_width;
    ElementOptions options{};
    bool constrains = false;
    bool repeats = false;
};

std::vector<RandomMesh> random_meshes() {
    return {{"triangles", 900, 2000, 3, 3},
            {"hexahedra", 150, 90, 8, 8, {.block_size = 3}, true},
            {"mixed", 300, 400, 0, 9, {.block_size = 2}, true},
            {"fortran", 200, 300, 1, 6, {.base = 1, .block_size = 2, .order = Order::column_major}, true},
            {"collapsed", 40, 200, 4, 4, {}, true, true},
            {"large", 700, 2, 130, 130},
            {"crowded", 3, 3000, 2, 2},
            {"empty", 5, 0, 3, 3}};
}

struct Connectivity {
    std::vector<Index> offsets{0};
    std::vector<Index> nodes;

    explicit Connectivity(const RandomMesh& mesh) {
        Random random(mesh.nodes);
        for (Index e = 0; e < mesh.elements; ++e) {
            const Index end =
                offsets.back() + mesh.least_width + random.below(mesh.most_width - mesh.least_width + 1);
            while (std::ssize(nodes) < end) {
                const Index node = mesh.constrains && random.below(8) == 0 ? -1 : random.below(mesh.nodes);
                if (mesh.repeats || node < 0 ||
                    std::find(nodes.begin() + offsets.back(), nodes.end(), node) == nodes.end())
                    nodes.push_back(node);
            }
            offsets.push_back(end);
        }
    }

    /// Negative for a constrained one.
    [[nodiscard]] std::vector<Index> unknowns(Index element, Index block) const {
        std::vector<Index> list;
        for (Index k = offsets[element] * block; k < offsets[element + 1] * block; ++k)
            list.push_back(nodes[k / block] * block + k % block);
        return list;
    }
};

Assembler assembler_for(const RandomMesh& mesh, const Connectivity& connectivity) {
    const auto based = [&](std::vector<Index> list) {
        for (Index& index : list) index += mesh.options.base;
        return list;
    };
    const IndexArray nodes = index_list(host(), based(connectivity.nodes));
    if (mesh.least_width == mesh.most_width)
        return element_assembler(exec(), mesh.nodes, nodes, mesh.most_width, mesh.options);
    return element_assembler(exec(), mesh.nodes, nodes,
                             index_list<Index>(exec(), based(connectivity.offsets)), mesh.options);
}

Entries assembled(const Assembler& assembler, ValueType type, const Block& values) {
    return type.visit([&]<Value V>() {
        const Csr<V> matrix = assembler.make_matrix<V>();
        Dense<V>(matrix.values()).fill(narrow<V>(nan));
        assembler.assemble(Array<V>(exec(), narrow<V>(values.entries)), matrix);
        return entries_of(matrix);
    });
}

Entries zero_diagonal(Index rows) {
    Entries entries;
    for (Index row = 0; row < rows; ++row) entries[{row, row}] = 0;
    return entries;
}

TEST_EACH(Assembly, MatchesTheSumOfElements, mesh, random_meshes()) {
    const Connectivity connectivity(mesh);
    const Assembler assembler = assembler_for(mesh, connectivity);
    const Index rows = mesh.nodes * mesh.options.block_size;
    for (const ValueType type : value_types()) {
        const Block values = random_block({assembler.matrix_value_count(), 1}, type.complex);
        const Block loads = random_block({assembler.vector_value_count(), 2}, type.complex, 2);
        Entries matrix = zero_diagonal(rows);
        Block vector(Size{rows, 2});
        Index next_value = 0;
        Index next_load = 0;
        for (Index e = 0; e < mesh.elements; ++e) {
            const std::vector<Index> unknowns = connectivity.unknowns(e, mesh.options.block_size);
            for (const Index outer : unknowns) {
                for (const Index inner : unknowns) {
                    const Scalar value = values(next_value++);
                    if (outer < 0 || inner < 0) continue;
                    matrix[mesh.options.order == Order::row_major ? std::pair(outer, inner)
                                                                  : std::pair(inner, outer)] += value;
                }
                for (Index j = 0; j < 2 && outer >= 0; ++j) vector(outer, j) += loads(next_load, j);
                ++next_load;
            }
        }
        ASSERT_EQ(std::pair(next_value, next_load), std::pair(values.size.rows, loads.size.rows));
        EXPECT_TRUE(assembled(assembler, type, values) == matrix) << type.name();
        EXPECT_EQ(assembler.nonzeros(), std::ssize(matrix));

        const AnyDense result = poisoned(host(), type, vector.size, Arrangement::framed_rows);
        type.visit(
            [&]<Value V>() { assembler.assemble(AnyDense(exec(), type, loads).as<V>(), result.as<V>()); });
        EXPECT_TRUE(equal(result.read(), vector));
    }
}

TEST(Assembly, TripletsAreSummedInTheirOrder) {
    // The last shape has rows whose places need more than 16 bits. Threads share the one before.
    for (const auto& [size, count] : {std::pair(Size{60, 60}, 9000),
                                      {{7, 300}, 500},
                                      {{300, 7}, 500},
                                      {{3000, 3000}, 140'000},
                                      {{2, 400'000}, 170'000}}) {
        Random random(count);
        std::vector<Index> rows;
        std::vector<Index> columns;
        Block values(Size{count, 1});
        Entries expected = zero_diagonal(size.rows == size.columns ? size.rows : 0);
        for (Index k = 0; k < count; ++k) {
            rows.push_back(k % 50 == 7                      ? -1
                           : k % 3 != 0 && rows.back() >= 0 ? rows.back()
                                                            : random.below(size.rows));
            columns.push_back(k % 50 == 9 ? -1 : random.below(size.columns));
            values(k) = std::ldexp(1.0 / static_cast<double>(k + 3), static_cast<int>(random.below(30)));
            if (rows[k] >= 0 && columns[k] >= 0) expected[{rows[k], columns[k]}] += values(k);
        }
        const Assembler assembler = triplet_assembler(exec(), size, index_list<unsigned>(exec(), rows),
                                                      index_list<std::uint64_t>(host(), columns));
        EXPECT_TRUE(assembled(assembler, real_double, values) == expected) << size;
    }
}

TEST(Assembly, ASolverFollowsItAndNothingIsAllocated) {
    const Executor own = fresh_executor();
    const Assembler bar = element_assembler(own, 3, index_list(own, {-1, 0, 0, 1, 1, 2, 2, -1}), 2);
    const Csr<double> matrix = bar.make_matrix<double>();
    const Array<double> values(own, {2, -1, -1, 2, 2, -1, -1, 2, 2, -1, -1, 2, 2, -1, -1, 2});
    const Index peak = own.peak_memory();
    bar.assemble(values, matrix);
    EXPECT_EQ(own.peak_memory(), peak);

    const auto solver = make_solver(matrix, Cg{});
    Dense<double>(values).scale(2);
    bar.assemble(values, matrix);
    const Dense<double> x(own, {3, 1});
    EXPECT_TRUE(solver.solve(dense(own, 2.0 * small::b()), x).converged());
    EXPECT_TRUE(near(read(x), small::x(), 1e-7));
}

TEST(Assembly, BadInputNamesItsCause) {
    const auto list = [](const std::vector<Index>& indices) { return index_list<Index>(exec(), indices); };
    EXPECT_ERROR(InvalidInput, element_assembler(exec(), 3, list({1, 2, 2, 3}), 2), "entry 3", "node 3",
                 "one-based");
    EXPECT_ERROR(InvalidInput, element_assembler(exec(), 3, list({0, 1, 2}), 2), "3 entries", "multiple");
    EXPECT_ERROR(InvalidInput, element_assembler(exec(), 3, list({0, 1}), 0), "nodes");
    EXPECT_ERROR(InvalidInput, element_assembler(exec(), 3, list({0, 1}), 2, {.block_size = 0}),
                 "block size");
    EXPECT_ERROR(InvalidInput, element_assembler(exec(), 3, list({0, 1, 2}), list({0, 2})), "offsets", "3");
    EXPECT_ERROR(InvalidInput, element_assembler(exec(), 3, list({0, 1, 2}), list({0, 2, 1, 3})),
                 "element 1");
    EXPECT_ERROR(Unsupported, element_assembler(exec(), Index{1} << 31, list({0, 1}), 2), "ends at");
    EXPECT_ERROR(Unsupported, element_assembler(exec(), 2, list({0, 1}), 1, {.block_size = 65'536}),
                 "ends at");
    EXPECT_ERROR(InvalidInput, triplet_assembler(exec(), {2, 3}, list({0, 1}), list({0})), "2 row",
                 "1 column");
    EXPECT_ERROR(InvalidInput, triplet_assembler(exec(), {2, 3}, list({0, 1}), list({0, 9})), "triplet 1",
                 "column 9");

    const Assembler bar = element_assembler(exec(), 3, list({0, 1, 1, 2}), 2);
    const Assembler triplets = triplet_assembler(exec(), {3, 3}, list({0}), list({1}));
    const Dense<double> three(exec(), {3, 1});
    EXPECT_ERROR(InvalidInput, bar.assemble(Array<double>(exec(), 7), bar.make_matrix<double>()), "8", "7");
    EXPECT_ERROR(InvalidInput, bar.assemble(Array<double>(exec(), 8), triplets.make_matrix<double>()),
                 "make_matrix");
    EXPECT_ERROR(InvalidInput, bar.assemble(Dense<double>(exec(), {5, 1}), three), "4", "5");
    EXPECT_ERROR(Unsupported, triplets.assemble(Dense<double>(exec(), {1, 1}), three), "triplets");
}

}  // namespace
}  // namespace hornbeam::test
