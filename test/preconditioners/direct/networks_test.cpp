// Very sparse factors: networks, interior-point steps, and sequences of refreshes.

#include <map>
#include <random>

#include "test/preconditioners/direct/dense_invariants.hpp"
#include "test/support/preconditioner_suite.hpp"

namespace hornbeam::test {
namespace {

/// A step of optimal control: each state follows from `width` before it. The constraints come last.
Matrix control_step(Index constraints, Index width, double regularisation) {
    const Index states = constraints + width;
    Matrix motion{states};
    for (Index row = 0; row < constraints; ++row) {
        for (Index k = 0; k <= width; ++k) motion.add(row + k, k == width ? 1 : std::sin(row * k + 1) / 8);
        motion.end_row();
    }
    const Matrix transposed = transpose(motion);
    Matrix matrix{states + constraints};
    for (Index row = 0; row < matrix.columns; ++row) {
        const bool is_state = row < states;
        const Matrix& block = is_state ? transposed : motion;
        const Index own = is_state ? row : row - states;
        if (is_state) matrix.add(row, static_cast<double>(1 + row % 5));
        for (Index k = block.row_ptrs[own]; k < block.row_ptrs[own + 1]; ++k)
            matrix.add(block.col_idxs[k] + (is_state ? states : 0), block.values[k]);
        if (!is_state) matrix.add(row, -regularisation);
        matrix.end_row();
    }
    return matrix;
}

/// A tree in which each node hangs on one shortly before it, with a few more links. It is not symmetric.
Matrix feeder(Index nodes) {
    Matrix links{nodes};
    for (Index row = 0; row < nodes; ++row) {
        if (row > 20 && row % 9 == 0) links.add(row - 20, -1);
        if (row > 0) links.add(std::max<Index>(row - 1 - row % 7, 0), -1);
        links.end_row();
    }
    const Matrix back = transpose(links);
    Matrix matrix{nodes};
    for (Index row = 0; row < nodes; ++row) {
        for (Index k = links.row_ptrs[row]; k < links.row_ptrs[row + 1]; ++k)
            matrix.add(links.col_idxs[k], -1);
        matrix.add(row, 9 + std::sin(row));
        for (Index k = back.row_ptrs[row]; k < back.row_ptrs[row + 1]; ++k) matrix.add(back.col_idxs[k], 0.5);
        matrix.end_row();
    }
    return matrix;
}

/// With one application, so that no outer refinement hides an error.
testing::AssertionResult undoes(const AnyOperator& inverse, const Matrix& matrix, double tolerance) {
    const Block x = random_block({matrix.rows(), 1});
    return near(inverse.times(matrix * x), x, tolerance);
}

TEST(DirectOnNetworks, FollowsAnInteriorPointStepAsItsRegularisationVanishes) {
    const AnyCsr matrix(exec(), real_double, control_step(300, 4, 1e-6));
    const AnyOperator inverse = any_preconditioner(exec(), matrix, Direct{});
    for (const double regularisation : {1e-6, 2e-6, 1e-9, 1e-12, 1e-17, 0.0, 1e-8}) {
        SCOPED_TRACE(regularisation);
        const Matrix now = control_step(300, 4, regularisation);
        matrix.write_values(now);
        refresh(inverse);
        EXPECT_TRUE(undoes(inverse, now, 1e-10));
        EXPECT_EQ(factors_of(inverse).inertia.value_or(Inertia{}).negative, 300);
    }
}

TEST(DirectOnNetworks, RegularisedConstraintsNeedNoPartners) {
    if (!exec().is_host()) GTEST_SKIP() << "a GPU keeps the partners";
    const auto nonzeros = [](double regularisation) {
        return factors_of(inverse_for(control_step(12'000, 12, regularisation), Direct{})).nonzeros;
    };
    EXPECT_LT(1.5 * static_cast<double>(nonzeros(1e-8)), static_cast<double>(nonzeros(0)));
}

TEST_EACH(DirectOnNetworks, EachRefreshGivesAnInverse, type, value_types()) {
    std::mt19937 random(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    std::normal_distribution<double> noise;
    // With a symmetric pattern, the matrix stays well-conditioned when some of its diagonal vanishes.
    const Matrix first = scattered(80, type.complex, true, 4);
    const AnyCsr matrix(exec(), type, first);
    const AnyOperator inverse =
        any_preconditioner(exec(), matrix, Direct{.factorization = Factorization::lu});
    for (int step = 0; step < 40; ++step) {
        // Now and then, some diagonal entries all but vanish.
        const Matrix now = edited(first, [&](Index row, Index column, Scalar value) {
            const bool vanishes = step % 8 == 7 && row == column && row % 10 == step % 10;
            return value * (vanishes ? 1e-9 : 1 + noise(random) / 20);
        });
        matrix.write_values(now);
        refresh(inverse);
        const Block b = now * random_block({80, 1}, type.complex);
        EXPECT_TRUE(near(now * inverse.times(b), b, 1e4 * type.epsilon())) << step;
        EXPECT_NEAR(factors_of(inverse).determinant.value_or(Determinant{0}).log_abs,
                    log_determinant(whole(now)).real(), 100 * std::sqrt(type.epsilon()));
    }
}

TEST(DirectOnNetworks, ARefreshDoesNotHideASingularMatrix) {
    const Matrix floating = diffusion(
        {12, 12}, [](Index node, Index /*axis*/) { return 1 + std::sin(node) / 3; }, Boundary::neumann);
    for (const Factorization kind : {Factorization::lu, Factorization::ldl}) {
        for (const double leak : {1e-2, 1e-8, 1e-13}) {
            const AnyCsr matrix(exec(), real_double, shifted(floating, leak));
            const AnyOperator inverse = any_preconditioner(exec(), matrix, Direct{.factorization = kind});
            matrix.write_values(floating);
            const auto refusal = message_of<SetupFailed>([&] {
                refresh(inverse);
                EXPECT_EQ(factors_of(inverse).null_pivots, 1) << leak;
            });
            EXPECT_TRUE(mentions(refusal.value_or("singular"), {"singular"}));
        }
    }
}

TEST(DirectOnNetworks, GivesTheSameBitsOnAnyNumberOfThreads) {
    constexpr Index nodes = 60'000;
    const Matrix plain = feeder(nodes);
    const Matrix shuffled = permuted(plain, random_order(nodes, 1), random_order(nodes, 2));
    for (const Matrix& matrix : {badly_scaled(plain, 3, false), shuffled, control_step(nodes / 2, 3, 1e-8)}) {
        const Block x = random_block({matrix.rows(), 1});
        Block first;
        for (const int threads : {1, 2, 5}) {
            const Executor executor = fresh_executor({.threads = threads});
            const Block found =
                any_preconditioner(executor, csr(executor, matrix), Direct{}).times(matrix * x);
            if (threads == 1) first = found;
            EXPECT_TRUE(near(found, x, 1e-10));
            EXPECT_TRUE(same_bits(found, first)) << threads;
        }
    }
}

TEST_EACH(DirectOnNetworks, InvertsAReducibleMatrixAndItsAdjoint, type, value_types()) {
    // Two-way couplings in a run of 200 rows and in some pairs, and otherwise only to earlier rows.
    constexpr Index rows = 1200;
    Matrix stages{rows};
    for (Index row = 0; row < rows; ++row) {
        if (row > 10) stages.add(row * 7 % 11 * (row / 12), Scalar(0.5, type.complex ? 1 : 0));
        if (row > 0) stages.add(row - 1, -1);
        stages.add(row, 6 + std::sin(row));
        if (row / 200 == 2 || row % 90 == 3) stages.add(row + 1, 2);
        stages.end_row();
    }
    const Matrix first = permuted(stages, random_order(rows, 1), random_order(rows, 2));
    const AnyCsr matrix(exec(), type, first);
    const AnyOperator inverse = any_preconditioner(exec(), matrix, Direct{});
    // A GPU merges more fronts, and stores the zeros that this makes.
    EXPECT_LT(factors_of(inverse).nonzeros, (exec().is_host() ? 2 : 3) * std::ssize(first.values));
    for (const Index columns : {1, 9}) {
        const Matrix now = static_cast<double>(columns) * first;
        matrix.write_values(now);
        refresh(inverse);
        const Block x = random_block({rows, columns}, type.complex);
        EXPECT_TRUE(near(inverse.times(now * x), x, 100 * type.epsilon()));
        EXPECT_TRUE(near(inverse.adjoint_times(adjoint(now) * x), x, 100 * type.epsilon()));
    }
}

TEST(DirectOnNetworks, GivenSignsServeConstraintsWithNoDiagonal) {
    const Matrix matrix = control_step(300, 4, 0);
    std::vector<int> signs(matrix.rows(), -1);
    std::fill_n(signs.begin(), 304, 1);
    const AnyOperator inverse = inverse_for(matrix, Direct{.pivot_signs = Array<int>(exec(), signs)});
    EXPECT_TRUE(undoes(inverse, matrix, 1e-10));
    EXPECT_GT(factors_of(inverse).replaced_pivots, 0);
}

using NetworkRows = std::vector<std::map<Index, double>>;

/// A link of unit weight, which adds `diagonal` at each of its ends.
void add_link(NetworkRows& rows, Index tail, Index head, double diagonal) {
    for (const auto& [from, to] : {std::pair{tail, head}, {head, tail}}) {
        rows[from][from] += diagonal;
        rows[from][to] -= 1;
    }
}

Matrix network_matrix(const NetworkRows& rows) {
    Matrix matrix{std::ssize(rows)};
    for (const auto& row : rows) {
        for (const auto& [column, value] : row) matrix.add(column, value);
        matrix.end_row();
    }
    return matrix;
}

// A GPU gives a long row a larger team than its neighbours. These lie on both sides of that length.
TEST_EACH(DirectOnNetworks, SeesEveryEntryOfItsHubs, type, value_types()) {
    constexpr Index rows = 9000;
    const std::map<Index, Index> links_of_hubs{{0, 8990}, {1, 250}, {2, 700}, {300, 3000}, {rows - 1, 1100}};
    NetworkRows entries(rows);
    for (Index row = 0; row < rows; ++row) entries[row][row] = 1;
    for (const auto& [hub, links] : links_of_hubs) {
        for (Index other = rows - 1 - links; other < rows - 1; ++other) add_link(entries, hub, other, 1);
    }
    const Matrix star = network_matrix(entries);
    const Matrix lopsided = edited(star, [](Index row, Index column, Scalar value) {
        return row == 0 && column == 8777 ? -50.0 * value : value;
    });
    const Block x = random_block({rows, 1}, type.complex);
    for (const auto& [matrix, kind] :
         {std::pair{star, Factorization::cholesky}, {lopsided, Factorization::lu}}) {
        const AnyOperator inverse = any_preconditioner(exec(), AnyCsr(exec(), type, matrix), Direct{});
        EXPECT_EQ(factors_of(inverse).factorization, kind);
        EXPECT_TRUE(near(inverse.times(matrix * x), x, 1e5 * type.epsilon()));
    }
    const Block unit({rows, 1}, 1);
    const Block inverses = any_preconditioner(exec(), AnyCsr(exec(), type, star), Jacobi{}).times(unit);
    for (const auto& [hub, links] : links_of_hubs)
        EXPECT_NEAR(inverses.entries[hub].real() * entries[hub][hub], 1, 4 * type.epsilon()) << links;
}

TEST(IlutOnNetworks, StaysAGoodPreconditionerAroundHubs) {
    constexpr Index nodes = 2500;
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    NetworkRows rows(nodes);
    for (Index link = 0; link < 3 * nodes; ++link) {
        const Index tail = link % nodes;
        const auto head = static_cast<Index>(nodes * std::pow(static_cast<double>(random()) * 0x1p-32, 3));
        add_link(rows, tail, head, 1.001);
    }
    EXPECT_TRUE(converges_within(15, network_matrix(rows), Gmres{.preconditioner = Ilut{}}));
}

}  // namespace
}  // namespace hornbeam::test
