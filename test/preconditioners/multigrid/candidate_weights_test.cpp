#include "core/preconditioners/multigrid/candidate_weights.hpp"

#include <gtest/gtest.h>

#include <array>

namespace hornbeam::detail {
namespace {

/// One row of an interpolation, with room for three entries.
struct Row {
    std::array<Node, 3> columns{};
    std::array<double, 3> weights{};
    std::uint8_t length = 0;

    ShortRows<double> view() { return {columns.data(), weights.data(), nullptr, 3, &length}; }
};

TEST(CandidateWeights, AFullListKeepsItsLargestInTheOrderOfTheirColumns) {
    CandidateWeights<double, 8> candidates;
    candidates.add(90, 4);
    for (Node column = 10; column < 30; ++column) {
        candidates.add(column, column == 21 ? 3 : 0.5);
        if (column % 10 == 0) candidates.add(5, 1.5);
    }
    Row row;
    candidates.write(row.view(), 0, 1);
    EXPECT_EQ(row.length, 3);
    EXPECT_EQ(row.columns, (std::array<Node, 3>{5, 21, 90}));
    EXPECT_DOUBLE_EQ(row.weights[0], 0.3);
    EXPECT_DOUBLE_EQ(row.weights[1], 0.3);
    EXPECT_DOUBLE_EQ(row.weights[2], 0.4);
}

TEST(CandidateWeights, ASmallNewcomerDisplacesNothing) {
    CandidateWeights<double, 3> candidates;
    for (const Node column : {1, 2, 3, 4}) candidates.add(column, column < 4 ? 1 : 1e-6);
    Row row;
    candidates.write(row.view(), 0, 1);
    EXPECT_EQ(row.columns, (std::array<Node, 3>{1, 2, 3}));
}

TEST(CandidateWeights, AGivenPatternStaysAndCancelledWeightsShareEvenly) {
    const std::array<Position, 2> starts{0, 2};
    for (const double second : {3.0, -1.0}) {
        CandidateWeights<double, 8> candidates;
        candidates.add(7, 100);
        candidates.add(4, second);
        candidates.add(2, 1);
        Row row{.columns = {2, 4}};
        candidates.write({row.columns.data(), row.weights.data(), starts.data()}, 0, 2);
        EXPECT_DOUBLE_EQ(row.weights[0], second > 0 ? 0.5 : 1);
        EXPECT_DOUBLE_EQ(row.weights[1], second > 0 ? 1.5 : 1);
    }
}

}  // namespace
}  // namespace hornbeam::detail
