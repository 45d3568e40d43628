// The assembly tree, against a symbolic factorisation that works column by column.

#include "core/preconditioners/direct/analysis.hpp"

#include "test/system/graph_models.hpp"

namespace hornbeam::test {
namespace {

using detail::AnalysisOptions;
using detail::AssemblyTree;
using detail::Front;

constexpr std::array all_orderings{Ordering::natural, Ordering::rcm, Ordering::amd, Ordering::multicolour,
                                   Ordering::nested_dissection};

std::optional<AssemblyTree> analysed(const GraphModel& graph, const AnalysisOptions& options,
                                     const Executor& on = exec()) {
    detail::Backend& backend = detail::backend_of(on);
    const detail::TransferListener nobody;
    return detail::analyse(backend, {backend, nobody}, graph.on(backend), options);
}

std::vector<Node> rows_of(const AssemblyTree& tree, const Front& front) {
    std::vector<Node> rows(front.pivots);
    std::iota(rows.begin(), rows.end(), front.first_pivot);
    const Node* updates = tree.update_rows.data() + front.first_update;
    rows.insert(rows.end(), updates, updates + front.updates);
    return rows;
}

void check_links(const AssemblyTree& tree) {
    const std::vector<Front> fronts = tree.fronts.to_vector();
    std::vector<Node> unfinished;
    Node next_pivot = 0;
    for (Node f = 0; f < std::ssize(fronts); ++f) {
        const Front& front = fronts[f];
        ASSERT_EQ(std::exchange(next_pivot, next_pivot + front.pivots), front.first_pivot);
        ASSERT_EQ(front.parent < 0, front.updates == 0);
        const std::vector<Node> rows = rows_of(tree, front);
        ASSERT_TRUE(std::ranges::adjacent_find(rows, std::greater_equal{}) == rows.end());
        for (; !unfinished.empty() && fronts[unfinished.back()].parent == f; unfinished.pop_back()) {
            const Front& child = fronts[unfinished.back()];
            for (Index k = child.first_update; k < child.first_update + child.updates; ++k)
                ASSERT_EQ(rows.at(tree.parent_places.read(k)), tree.update_rows.read(k));
        }
        if (front.parent >= 0) unfinished.push_back(f);
    }
    EXPECT_TRUE(unfinished.empty()) << "the fronts are not in postorder";
    EXPECT_EQ(next_pivot, tree.order.size());
}

/// Returns the zeros that the fronts store.
Index check_tree(const GraphModel& graph, const AssemblyTree& tree) {
    const std::vector<Node> order = tree.order.to_vector();
    if (!is_permutation_of(graph.size(), order)) throw std::logic_error("the order is no permutation");
    check_links(tree);
    const auto columns = graph.factor(order);
    Index entries = 0;
    Index zeros = 0;
    double operations = 0;
    for (const Front& front : tree.fronts.to_vector()) {
        const std::vector<Node> rows = rows_of(tree, front);
        for (Node k = 0; k < front.pivots; ++k) {
            const std::span below = std::span(rows).subspan(k + 1);
            EXPECT_TRUE(std::ranges::includes(below, columns[rows[k]])) << "column " << rows[k];
            const Index count = std::ssize(below);
            entries += count + 1;
            zeros += count - std::ssize(columns[rows[k]]);
            operations += static_cast<double>(count * (count + 1)) / 2;
        }
    }
    EXPECT_EQ(tree.entries, entries);
    EXPECT_NEAR(tree.operations, operations, 1e-9 * operations);
    return zeros;
}

std::vector<Node> random_partners(const GraphModel& graph, std::mt19937& random) {
    std::vector<Node> partners(graph.size(), -1);
    for (Node i = 0; i < graph.size(); ++i) {
        const Node j =
            *std::next(graph.row(i).begin(), random_node(random, static_cast<Node>(graph.row(i).size())));
        if (random() % 2 == 0 || i == j || partners[i] >= 0 || partners[j] >= 0) continue;
        partners[i] = j;
        partners[j] = i;
    }
    return partners;
}

TEST(Analysis, FindsTheFactorsPatternOnRandomGraphs) {
    std::mt19937 random(1);
    for (int round = 0; round < 60; ++round) {
        const Node n = 1 + random_node(random, 150);
        const GraphModel graph =
            random_graph(n, random_node(random, 3 * n), 1 + random_node(random, n), random);
        for (const Ordering ordering : all_orderings)
            EXPECT_EQ(check_tree(graph, *analysed(graph, {ordering})), 0) << "round " << round;
    }
}

TEST(Analysis, FindsTheFactorsPatternWhereSubtreesAreShared) {
    std::mt19937 random(2);
    for (const GraphModel& graph : {grid_graph(130, 110), random_graph(20'000, 22'000, 40, random),
                                    with_components(grid_graph(80, 70), 2)}) {
        for (const Ordering ordering : {Ordering::rcm, Ordering::amd, Ordering::nested_dissection})
            EXPECT_EQ(check_tree(graph, *analysed(graph, {ordering})), 0);
    }
}

TEST(Analysis, TakesAnEmptyPattern) {
    for (const Ordering ordering : all_orderings)
        EXPECT_EQ(analysed(GraphModel(0), {ordering})->fronts.size(), 0);
}

TEST(Analysis, JoinsFrontsWithinTheShareOfZeros) {
    const GraphModel graph = grid_graph(14, 13, 12);
    const AssemblyTree plain = *analysed(graph, {});
    const AssemblyTree relaxed = *analysed(graph, {.amalgamation = {1, 0.2}});
    EXPECT_LT(5 * check_tree(graph, relaxed), relaxed.entries);
    EXPECT_LT(relaxed.fronts.size(), plain.fronts.size());

    const AssemblyTree coarse = *analysed(graph, {.amalgamation = {16, 0}});
    check_tree(graph, coarse);
    for (const Front& front : coarse.fronts.to_vector())
        EXPECT_TRUE(front.parent < 0 || front.pivots + coarse.fronts.read(front.parent).pivots > 16);
}

TEST(LongAnalysis, KeepsPartnersTogetherAtEvenPlaces) {
    std::mt19937 random(3);
    for (const GraphModel& graph :
         {random_graph(300, 700, 300, random), with_components(grid_graph(40, 45), 3)}) {
        const std::vector<Node> partners = random_partners(graph, random);
        for (const Ordering ordering : all_orderings) {
            const AssemblyTree tree = *analysed(graph, {ordering, {8, 0.1}, partners});
            check_tree(graph, tree);
            for (const Front& front : tree.fronts.to_vector()) {
                const std::span pivots(tree.order.data() + front.first_pivot, front.pivots);
                for (Node k = 0; k < front.pivots; ++k) {
                    if (partners[pivots[k]] < 0) continue;
                    ASSERT_LT(k ^ 1, front.pivots);
                    ASSERT_EQ(partners[pivots[k]], pivots[k ^ 1]);
                }
            }
        }
    }
}

TEST(Analysis, ReturnsNothingPastTheMostEntries) {
    const GraphModel graph = grid_graph(30, 30);
    const Index entries = analysed(graph, {})->entries;
    EXPECT_TRUE(analysed(graph, {.amalgamation = {16, 0.2}, .most_entries = entries}));
    EXPECT_FALSE(analysed(graph, {.most_entries = entries - 1}));

    GraphModel star(100'000);
    for (Node i = 1; i < star.size(); ++i) star.link(0, i);
    const Executor small = fresh_executor({.memory_limit = 20'000'000});
    EXPECT_FALSE(analysed(star, {.ordering = Ordering::natural, .most_entries = Index{1} << 32}, small));
}

}  // namespace
}  // namespace hornbeam::test
