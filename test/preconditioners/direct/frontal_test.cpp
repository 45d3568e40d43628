// The numeric half of the direct solver, through its interface alone.

#include <hornbeam/interrupt.hpp>
#include <thread>

#include <algorithm>
#include "core/runtime/deadline.hpp"

#include "test/preconditioners/direct/any_factors.hpp"
#include "test/preconditioners/direct/dense_invariants.hpp"
#include "test/support/allocations.hpp"
#include "test/support/dense_models.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

/// Where an executor's factors are made.
Executor home(const Executor& executor = exec()) {
    return detail::Access::executor(detail::FrontalKernels<double>::home_for(detail::backend_of(executor)));
}

using detail::FactorKind;

struct Variant {
    ValueType type;
    FactorKind kind;

    [[nodiscard]] std::string name() const {
        constexpr std::array kinds{"cholesky", "hermitian_ldl", "symmetric_ldl", "lu"};
        return kinds.at(static_cast<int>(kind)) + ("_" + type.name());
    }
    [[nodiscard]] bool pivots() const { return kind != FactorKind::cholesky; }
    [[nodiscard]] bool is_hermitian() const { return !pivots() || kind == FactorKind::hermitian_ldl; }
    /// One that takes this kind's pivoting.
    [[nodiscard]] Diagonal hard_diagonal() const { return pivots() ? Diagonal::zero : Diagonal::dominant; }
};

std::vector<Variant> variants(const std::function<bool(const Variant&)>& wanted = {}) {
    std::vector<Variant> all;
    for (const ValueType type : value_types()) {
        for (const FactorKind kind :
             {FactorKind::cholesky, FactorKind::hermitian_ldl, FactorKind::symmetric_ldl, FactorKind::lu}) {
            const bool exists = type.complex || kind != FactorKind::symmetric_ldl;
            if (exists && (!wanted || wanted({type, kind}))) all.push_back({type, kind});
        }
    }
    return all;
}

std::vector<Variant> real_floats() {
    return variants([](const Variant& variant) { return variant.type == type_of<float>; });
}

/// A tree, a matrix on it, and its factors.
struct Case {
    Case(const Variant& chosen, const TreeShape& shape, Diagonal diagonal, const Executor& on = home())
        : variant(chosen), tree(make_tree(detail::backend_of(host()), shape, 1)) {
        factors = variant.type.visit([&]<class V>() -> std::unique_ptr<AnyFactors> {
            return std::make_unique<TypedFactors<V>>(on, tree, variant.kind);
        });
        draw(diagonal, 2);
    }

    void draw(Diagonal diagonal, std::uint64_t seed) {
        matrix = make_arrowheads(*tree, variant.kind, variant.type.complex, diagonal, seed);
        factors->load(matrix);
    }

    [[nodiscard]] Block random_columns(Index columns) const {
        return random_block({matrix.rows(), columns}, variant.type.complex, 3);
    }

    [[nodiscard]] testing::AssertionResult solves(Index columns = 1, bool transposed = false,
                                                  double condition = 1) const {
        const Block x = random_columns(columns);
        return near(factors->solve(matrix.whole(transposed) * x, transposed), x,
                    100 * condition * variant.type.epsilon());
    }

    Variant variant;
    std::shared_ptr<const detail::AssemblyTree> tree;
    ArrowheadModel matrix;
    std::unique_ptr<AnyFactors> factors;
};

/// Its fronts have several panels and rows of tiles, and no round size.
const TreeShape wide{"wide", {{3, 300, 2}, {131, 290, 2}, {70, 395, 4}, {258, 129, 4}, {401, 0, -1}}};

std::vector<TreeShape> small_shapes() {
    return {{"one_unknown", {{1, 0, -1}}},
            {"diagonal", std::vector<FrontShape>(9, {1, 0, -1})},
            {"pair", {{2, 0, -1}}},
            random_shape(40, 8, 1),
            dissection_shape(3, 37)};
}

TEST_EACH(Frontal, FindsAKnownSolution, variant, variants()) {
    std::vector<TreeShape> shapes = small_shapes();
    shapes.insert(shapes.end(), {random_shape(3000, 10, 2), random_shape(150, 90, 3), wide});
    for (const TreeShape& shape : shapes) {
        for (const Diagonal diagonal : {Diagonal::dominant, Diagonal::zero}) {
            if (diagonal == Diagonal::zero && !variant.pivots()) continue;
            const Case system(variant, shape, diagonal);
            ASSERT_TRUE(system.factors->factor()) << shape.name;
            EXPECT_EQ(system.factors->replaced(), std::vector<std::uint8_t>(system.matrix.rows()))
                << shape.name;
            for (const Index columns : {1, 3}) {
                EXPECT_TRUE(system.solves(columns)) << shape.name << ", " << columns << " columns";
                if (variant.kind != FactorKind::lu) continue;
                EXPECT_TRUE(system.solves(columns, true)) << shape.name << ", " << columns << " transposed";
            }
        }
    }
}

TEST_EACH(Frontal, TakesFrontsOfEverySize, variant, variants()) {
    for (int size = 1; size < 140; size += size < 36 || size > 124 ? 1 : 7) {
        const TreeShape shape{"", {{size, 1 + size * 5 % 67, 1}, {67, 0, -1}}};
        const Case system(variant, shape, variant.hard_diagonal());
        ASSERT_TRUE(system.factors->factor());
        EXPECT_TRUE(system.solves()) << size << " pivots";
    }
}

void expect_invariants(const Case& system, double condition) {
    const Block dense = whole(system.matrix.whole());
    Scalar sum = 0;
    Index negative = 0;
    for (const Scalar pivot : system.factors->pivots().entries) {
        sum += std::log(pivot);
        negative += pivot.real() < 0 ? 1 : 0;
        EXPECT_TRUE(!system.variant.is_hermitian() || pivot.imag() == 0);
    }
    EXPECT_LT(std::abs(std::exp(sum - log_determinant(dense)) - 1.0),
              100 * static_cast<double>(dense.size.rows) * condition * system.variant.type.epsilon());
    if (!system.variant.is_hermitian()) return;
    EXPECT_EQ(negative, negative_eigenvalues(dense));
}

TEST_EACH(Frontal, GivesTheDeterminantAndTheInertia, variant, variants()) {
    for (const TreeShape& shape : small_shapes()) {
        for (const Diagonal diagonal : {Diagonal::dominant, variant.hard_diagonal()}) {
            SCOPED_TRACE(shape.name);
            const Case system(variant, shape, diagonal);
            ASSERT_TRUE(system.factors->factor());
            expect_invariants(system, 1);
        }
    }
}

TEST_EACH(Frontal, PivotsWithinADenseFront, variant, variants(&Variant::pivots)) {
    for (int size = 2; size <= 32; ++size) {
        SCOPED_TRACE(size);
        Case system(variant, {"", {{size, 0, -1}}}, Diagonal::weak);
        system.matrix.lower[0] = system.matrix.upper[0] = 0;
        system.factors->load(system.matrix);
        ASSERT_TRUE(system.factors->factor());
        double condition = 1;
        for (const Scalar entry : inverse_of(whole(system.matrix.whole())).entries)
            condition = std::max(condition, std::abs(entry) * size);
        EXPECT_TRUE(system.solves(1, false, condition));
        EXPECT_TRUE(system.solves(2, variant.kind == FactorKind::lu, condition));
        expect_invariants(system, condition);
    }
}

TEST_EACH(Frontal, ReplacesTinyPivotsAndKeepsTheirSigns, variant, variants(&Variant::pivots)) {
    Case system(variant, dissection_shape(3, 140), Diagonal::dominant);
    const Index rows = system.matrix.rows();
    const Scalar phase = variant.type.complex && !variant.is_hermitian() ? Scalar(0.6, -0.8) : -1;
    const std::vector<std::pair<Index, Scalar>> tiny{{0, 0}, {41, phase}, {rows - 7, 1}, {rows - 1, 0}};
    std::vector<std::uint8_t> expected(rows);
    for (const auto& [unknown, sign] : tiny)
        system.matrix.isolate(unknown, sign * AnyFactors::least_pivot / 4.0);
    system.factors->load(system.matrix);
    ASSERT_TRUE(system.factors->factor());

    for (const auto& [unknown, sign] : tiny) {
        expected[unknown] = 1;
        system.matrix.isolate(unknown, (sign == 0.0 ? 1 : sign) * AnyFactors::replacement);
    }
    EXPECT_EQ(system.factors->replaced(), expected);
    EXPECT_TRUE(system.solves());
    expect_invariants(system, 1);
}

TEST_EACH(Frontal, BoundsTheGrowthFromASmallPivot, variant, variants(&Variant::pivots)) {
    for (const int updates : {5, 20, 150}) {
        Case system(variant, {"leaf", {{1, updates, 1}, {updates, 0, -1}}}, Diagonal::weak);
        constexpr double pivot = 1e-4;
        ArrowheadModel& matrix = system.matrix;
        matrix.lower[0] = matrix.upper[0] = pivot;
        const auto largest = [&](const std::vector<Scalar>& side) {
            return std::abs(std::ranges::max(std::span(side).first(matrix.starts[1]), {},
                                             [](Scalar entry) { return std::abs(entry); }));
        };
        const double growth = largest(matrix.lower) *
                              largest(variant.kind == FactorKind::lu ? matrix.upper : matrix.lower) / pivot;
        system.factors->load(matrix);
        ASSERT_TRUE(system.factors->factor());
        EXPECT_GT(system.factors->growth(), 0.99 * growth);
        if (home().is_host()) {
            EXPECT_LT(system.factors->growth(), 20 * growth);
        }
    }
}

TEST_EACH(Frontal, CholeskyFailsAndThenFactorsAgain, variant, variants(std::not_fn(&Variant::pivots))) {
    Case system(variant, wide, Diagonal::dominant);
    const Index rows = system.matrix.rows();
    for (const auto& [unknown, pivot] : {std::pair<Index, double>{1, -1},
                                         {200, nan},
                                         {rows - 300, 0},
                                         {rows - 1, AnyFactors::least_pivot}}) {
        ArrowheadModel spoilt = system.matrix;
        spoilt.isolate(unknown, pivot);
        system.factors->load(spoilt);
        EXPECT_FALSE(system.factors->factor()) << unknown;
    }
    system.factors->load(system.matrix);
    ASSERT_TRUE(system.factors->factor());
    EXPECT_TRUE(system.solves());
}

TEST_EACH(Frontal, RefactoringForgetsEarlierValuesEvenIfNotFinite, variant, variants()) {
    Case system(variant, dissection_shape(4, 150), variant.hard_diagonal());
    ASSERT_TRUE(system.factors->factor());
    const Block b = system.random_columns(1);
    const Block first = system.factors->solve(b);
    for (const double poison : {nan, infinity}) {
        ArrowheadModel spoilt = system.matrix;
        for (std::size_t k = 1; k < spoilt.lower.size(); k += 97) spoilt.lower[k] = spoilt.upper[k] = poison;
        system.factors->load(spoilt);
        if (system.factors->factor()) system.factors->solve(b);
    }
    system.draw(variant.hard_diagonal(), 7);
    ASSERT_TRUE(system.factors->factor());
    EXPECT_TRUE(system.solves());
    system.draw(variant.hard_diagonal(), 2);
    ASSERT_TRUE(system.factors->factor());
    EXPECT_FALSE(system.factors->reserve(1));
    EXPECT_TRUE(same_bits(system.factors->solve(b), first));
}

TEST_EACH(Frontal, SolvesForAnyNumberOfColumns, variant, variants()) {
    const Case system(variant, dissection_shape(3, 133), variant.hard_diagonal());
    ASSERT_TRUE(system.factors->factor());
    for (const Index columns : {2, 17, 50, 131, 1, 8})
        EXPECT_TRUE(system.solves(columns, variant.kind == FactorKind::lu && columns % 2 == 0)) << columns;
}

std::vector<TreeShape> large_shapes() { return {wide, dissection_shape(8, 520), random_shape(2000, 40, 4)}; }

TEST_EACH(Frontal, StaysWithinItsPeakBytes, variant, real_floats()) {
    for (const TreeShape& shape : large_shapes()) {
        const Executor executor = home(fresh_executor());
        const Case system(variant, shape, Diagonal::dominant, executor);
        const Index before = executor.memory_in_use();
        ASSERT_TRUE(system.factors->factor());
        const Index held = executor.memory_in_use();
        EXPECT_LE(executor.peak_memory() - before, system.factors->peak_bytes()) << shape.name;
        EXPECT_GE(executor.peak_memory() - before, system.factors->peak_bytes() / 2) << shape.name;
        EXPECT_LT(held, executor.peak_memory()) << shape.name;
        ASSERT_TRUE(system.factors->factor());
        EXPECT_EQ(executor.memory_in_use(), held) << shape.name;
        EXPECT_TRUE(system.solves()) << shape.name;
    }
}

/// Small blocks, of which every other has a child, and dense rows in the last two fronts.
TreeShape bordered_shape(int blocks, int border, int links) {
    TreeShape shape{"bordered_" + std::to_string(border), {}};
    const int first_dense = blocks + blocks / 2;
    for (int block = 0; block < blocks; ++block) {
        if (block % 2 == 1) shape.fronts.push_back({2, links, static_cast<int>(shape.fronts.size()) + 1});
        shape.fronts.push_back({1, links, first_dense});
    }
    shape.fronts.insert(shape.fronts.end(), {{border - 4, 4, first_dense + 1}, {5, 0, -1}});
    return shape;
}

TEST_EACH(Frontal, TakesADenseBorder, variant, real_floats()) {
    for (const TreeShape& shape :
         {bordered_shape(500, 7, 5), bordered_shape(1000, 60, 50), bordered_shape(40, 400, 390)}) {
        const Case system(variant, shape, variant.hard_diagonal());
        ASSERT_TRUE(system.factors->factor());
        EXPECT_TRUE(system.solves()) << shape.name;
        EXPECT_TRUE(system.solves(4)) << shape.name;
    }
}

TEST(Frontal, OnTheHostHoldsFewUpdateMatricesOfADenseBorderAtOnce) {
    constexpr Index blocks = 4000;
    constexpr Index links = 50;
    const auto tree = make_tree(detail::backend_of(host()), bordered_shape(blocks, 60, links), 1);
    const auto& kernels = detail::FrontalKernels<double>::of(detail::backend_of(host()));
    EXPECT_LT(kernels.peak_bytes(*tree, FactorKind::cholesky),
              blocks * links * links * real_double.bytes() / 4);
}

TEST_EACH(Frontal, GivesTheSameBitsOnAnyNumberOfThreads, variant, real_floats()) {
    for (const TreeShape& shape : large_shapes()) {
        std::vector<Block> first;
        Index peak_bytes = 0;
        for (const int threads : {1, 2, 5}) {
            const Executor executor = home(fresh_executor({.threads = threads}));
            const Case system(variant, shape, variant.hard_diagonal(), executor);
            ASSERT_TRUE(system.factors->factor());
            const std::vector results{system.factors->pivots(),
                                      system.factors->solve(system.random_columns(1)),
                                      system.factors->solve(system.random_columns(5))};
            if (threads == 1) std::tie(first, peak_bytes) = std::pair(results, system.factors->peak_bytes());
            EXPECT_EQ(system.factors->peak_bytes(), peak_bytes);
            for (std::size_t k = 0; k < results.size(); ++k)
                EXPECT_TRUE(same_bits(results[k], first[k])) << shape.name << ", " << threads << " threads";
        }
    }
}

TEST(Frontal, FactorsAgainAfterMemoryRanOut) {
    if (home() != exec()) GTEST_SKIP() << "this executor's limit does not hold for the host, which factors";
    refuse_each_allocation([](const Executor& executor) {
        const auto system =
            std::make_shared<Case>(Variant{real_double, FactorKind::lu}, wide, Diagonal::zero, executor);
        // The ballast grows with the peak so far, and must leave room for the factors when it goes.
        static_cast<void>(Array<char>(executor, 2 * system->factors->peak_bytes()));
        const auto attempt = [=] {
            EXPECT_TRUE(system->factors->factor());
            EXPECT_TRUE(system->solves());
        };
        return Trial{attempt, [] {}};
    });
}

TEST(Frontal, FactorsAgainAfterAnInterruption) {
    struct Stop {};
    const Case system({real_double, FactorKind::hermitian_ldl}, wide, Diagonal::zero);
    ASSERT_TRUE(system.factors->factor());
    const Index held = home().memory_in_use();
    // The check is polled only now and then, so it takes its time, and each checkpoint polls.
    const auto pause = [] { std::this_thread::sleep_for(std::chrono::milliseconds(55)); };
    int stops = 0;
    for (const int polls : {1, 3, 4}) {
        int left = polls;
        const InterruptCheck check([&] {
            if (--left == 0) throw Stop{};
            pause();
        });
        const detail::Deadline deadline;
        pause();
        try {
            detail::Deadline::run_set_up({}, [&] { system.factors->factor(); });
        } catch (const Stop&) {
            ++stops;
        }
        EXPECT_EQ(home().memory_in_use(), held);
    }
    EXPECT_GT(stops, 0);
    ASSERT_TRUE(system.factors->factor());
    EXPECT_TRUE(system.solves());
}

TEST(Frontal, LeavesSubnormalNumbersAlone) {
    const Case system({type_of<float>, FactorKind::cholesky}, wide, Diagonal::dominant);
    ASSERT_TRUE(system.factors->factor());
    EXPECT_TRUE(system.solves());
    const volatile float smallest = std::numeric_limits<float>::min();
    EXPECT_GT(smallest / 2, 0);
}

}  // namespace
}  // namespace hornbeam::test
