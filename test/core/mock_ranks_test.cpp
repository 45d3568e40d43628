// Splits a solve over two threads that share nothing but a Communicator, as two MPI ranks would. The methods
// and the driver are the ones that every serial solve uses.

#include <algorithm>
#include <barrier>
#include <future>

#include "core/operator/operator.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

using detail::Block;

constexpr Index unknowns = 203;
constexpr Index columns = 2;

/// What the two ranks have in common.
struct World {
    std::barrier<> barrier{2};
    std::array<std::vector<double>, 2> posted;

    std::array<std::vector<double>, 2> gather(int rank, std::vector<double> own) {
        posted.at(rank) = std::move(own);
        barrier.arrive_and_wait();
        auto all = posted;
        barrier.arrive_and_wait();
        return all;
    }
};

class MockRanks final : public detail::Communicator {
public:
    MockRanks(World& world, int rank, Executor where)
        : world_(world), rank_(rank), where_(std::move(where)) {}

    void start_sum(std::span<float> values) override {
        EXPECT_TRUE(pending_floats_.empty());
        pending_floats_ = values;
        ++sums;
    }

    // The sum is left for wait(), so that a method that read it too early would get its own part only.
    void start_sum(std::span<double> values) override {
        EXPECT_TRUE(pending_.empty());
        pending_ = values;
        ++sums;
    }
    void wait() override {
        finish(pending_);
        finish(pending_floats_);
    }
    void sum_on_host(std::span<double> values) override {
        const auto all = world_.gather(rank_, {values.begin(), values.end()});
        for (std::size_t k = 0; k < values.size(); ++k) values[k] = all[0].at(k) + all[1].at(k);
    }

    Index sums = 0;

private:
    template <class R>
    void finish(std::span<R>& pending) {
        if (pending.empty()) return;
        const Array<R> view = array_view(where_, std::exchange(pending, {}));
        std::vector<R> own = view.to_vector();
        std::vector<double> values(own.begin(), own.end());
        sum_on_host(values);
        std::ranges::transform(values, own.begin(), [](double sum) { return static_cast<R>(sum); });
        view.copy_from(array_view(where_.master(), own));
    }

    World& world_;
    int rank_;
    Executor where_;
    std::span<double> pending_;
    std::span<float> pending_floats_;
};

double diagonal_entry(Index row) { return 2.2 + static_cast<double>(row % 7); }
double solution(Index row, Index column) {
    return std::sin(0.1 * static_cast<double>(row * (column + 1))) + 2;
}

template <class X>
double row_times(Index row, X x) {
    return diagonal_entry(row) * x(row) - (row > 0 ? x(row - 1) : 0) - (row + 1 < unknowns ? x(row + 1) : 0);
}

/// One rank's rows of a tridiagonal matrix.
class RankRows final : public detail::Operator<double> {
public:
    RankRows(const Executor& where, World& world, int rank, Index first, Index rows)
        : Operator(where, {rows, rows}),
          communicator(world, rank, where),
          world_(world),
          rank_(rank),
          first_(first) {}

    void apply(Block<const double> x, Block<double> y) override {
        for (Index j = 0; j < x.size.columns; ++j) {
            auto [whole, upper] =
                world_.gather(rank_, detail::dense_of(executor(), x.columns(j, 1)).to_vector());
            whole.insert(whole.end(), upper.begin(), upper.end());
            write(y.column(j),
                  [&all = whole](Index row) { return row_times(row, [&](Index i) { return all.at(i); }); });
        }
    }
    [[nodiscard]] bool has_adjoint() const override { return true; }
    void apply_adjoint(Block<const double> x, Block<double> y) override { apply(x, y); }
    [[nodiscard]] bool has_diagonal() const override { return true; }
    void write_diagonal(double* diagonal) override { write(diagonal, diagonal_entry); }
    [[nodiscard]] detail::Communicator* ranks() const override { return &communicator; }

    mutable MockRanks communicator;

private:
    void write(double* target, const std::function<double(Index)>& of_row) const {
        std::vector<double> values(size().rows);
        for (Index i = 0; i < size().rows; ++i) values[i] = of_row(first_ + i);
        array_view(executor(), std::span(target, values.size()))
            .copy_from(array_view(executor().master(), values));
    }

    World& world_;
    int rank_;
    Index first_;
};

struct Outcome {
    SolveResult result;
    double error = 0;
    Index sums = 0;
};

Outcome solve_on_rank(World& world, int rank, Index split, const SolverOptions& options, const Stop& stop,
                      bool rehearses = false) {
    const Index first = rank == 0 ? 0 : split;
    const Index rows = rank == 0 ? split : unknowns - split;
    const Executor where = fresh_executor({.threads = 1});
    const auto matrix = std::make_shared<RankRows>(where, world, rank, first, rows);
    const Dense<double> b(where.master(), {rows, columns});
    const Dense<double> x(where.master(), {rows, columns});
    for (Index k = 0; k < rows * columns; ++k) {
        b.set(k % rows, k / rows,
              row_times(first + k % rows, [&](Index i) { return solution(i, k / rows); }));
    }
    const Solver<double> solver = make_solver(detail::Access::wrap<LinOp<double>>(matrix), options);
    if (rehearses) {
        EXPECT_TRUE(solver.solve(b, clone(where, x)).converged());
    }
    Outcome outcome{solver.solve(b, x, stop)};
    for (Index k = 0; k < rows * columns; ++k) {
        outcome.error = std::max(outcome.error,
                                 std::abs(x.at(k % rows, k / rows) - solution(first + k % rows, k / rows)));
    }
    outcome.sums = matrix->communicator.sums;
    return outcome;
}

/// Rank 0 owns the rows before `split`. Only rank 1 gets `second_stop`.
std::array<Outcome, 2> solve_split(Index split, const SolverOptions& options, const Stop& second_stop = {}) {
    World world;
    auto second =
        std::async(std::launch::async, [&] { return solve_on_rank(world, 1, split, options, second_stop); });
    const Outcome first = solve_on_rank(world, 0, split, options, {});
    return {first, second.get()};
}

struct Method {
    std::string name;
    SolverOptions options;
    Index sums_per_iteration;  ///< 0 where it varies.
};

std::vector<Method> methods() {
    const Stop stop{.tolerance = 1e-11};
    const Cg inner{.stop = {.tolerance = 0.1}, .preconditioner = Jacobi{}};
    return {
        {"cg", Cg{.stop = stop, .preconditioner = Jacobi{}}, 2},
        {"bicgstab", Bicgstab{.stop = stop, .preconditioner = Jacobi{}}, 3},
        {"gmres", Gmres{.stop = stop, .preconditioner = Jacobi{}}, 2},
        {"restarted_gmres", Gmres{.stop = stop, .restart = 5}, 0},
        {"single_basis", Gmres{.stop = stop, .basis_precision = Precision::single}, 0},
        {"minres", Minres{.stop = stop, .preconditioner = Jacobi{}}, 3},
        {"cocg", Cocg{.stop = stop, .preconditioner = Jacobi{}}, 2},
        {"cocr", Cocr{.stop = stop, .preconditioner = Jacobi{}}, 3},
        {"bicg", Bicg{.stop = stop, .preconditioner = Jacobi{}}, 2},
        {"cgs", Cgs{.stop = stop, .preconditioner = Jacobi{}}, 2},
        {"bicgstabl", BicgstabL{.stop = stop, .preconditioner = Jacobi{}}, 8},
        {"idr", Idr{.stop = stop, .preconditioner = Jacobi{}}, 11},
        {"gcr", Gcr{.stop = stop, .preconditioner = Jacobi{}}, 3},
        {"chebyshev",
         Chebyshev{.stop = stop, .preconditioner = Jacobi{}, .min_eigenvalue = 0.3, .max_eigenvalue = 1.7},
         1},
        {"estimating_chebyshev", Chebyshev{.stop = stop, .preconditioner = Jacobi{}}, 0},
        {"lsmr", Lsmr{.stop = stop}, 0},
        {"nested", Ir{.stop = stop, .preconditioner = inner}, 0}};
}
const std::vector<Method> all_methods = methods();

TEST_EACH(MockRanks, TwoRanksReachTheAnswerOfOne, method, all_methods) {
    const auto alone = solve_split(0, method.options);  // rank 0 owns no rows
    const auto shared = solve_split(77, method.options);
    for (const Outcome& outcome : {alone[0], alone[1], shared[0], shared[1]}) {
        EXPECT_TRUE(outcome.result.converged()) << outcome.result;
        EXPECT_LT(outcome.error, 1e-8);
        EXPECT_GT(outcome.result.iterations, 3);
        EXPECT_LE(std::abs(outcome.result.iterations - alone[1].result.iterations), 1);
    }
    EXPECT_EQ(shared[0].result.final_residual, shared[1].result.final_residual);
    if (method.sums_per_iteration > 0) {
        constexpr Index around_the_loop = 8;
        EXPECT_LE(shared[0].sums, method.sums_per_iteration * shared[0].result.iterations + around_the_loop);
    }
}

// The vector is no nullspace, but where b has lost its part along it shows in the first residual.
TEST(MockRanks, NullspaceIsProjectedOverBothRanks) {
    double sum = 0;
    double square = 0;
    for (Index row = 0; row < unknowns; ++row) {
        const double entry = row_times(row, [](Index i) { return solution(i, 0); });
        sum += entry;
        square += entry * entry;
    }
    const auto options = [](Index rows) {
        return Cg{.stop = {.max_iterations = 0}, .nullspace = dense(host(), test::Block(Size{rows, 1}, 1))};
    };
    World world;
    auto second = std::async(std::launch::async,
                             [&] { return solve_on_rank(world, 1, 77, options(unknowns - 77), {}); });
    for (const Outcome& outcome : {solve_on_rank(world, 0, 77, options(77), {}), second.get()})
        EXPECT_NEAR(outcome.result.column(0).initial_residual, std::sqrt(square - sum * sum / unknowns),
                    1e-9);
}

TEST(MockRanks, EarlierSolutionsServeBothRanks) {
    const Cg options{.stop = {.tolerance = 1e-11}, .guess_history = columns};
    World world;
    auto second =
        std::async(std::launch::async, [&] { return solve_on_rank(world, 1, 77, options, {}, true); });
    for (const Outcome& outcome : {solve_on_rank(world, 0, 77, options, {}, true), second.get()}) {
        EXPECT_EQ(outcome.result.iterations, 0);
        EXPECT_LT(outcome.error, 1e-8);
    }
}

TEST(MockRanks, OneRankCanStopBoth) {
    const Cg options{.stop = {.criterion = [](const Iteration& /*step*/) { return false; }}};
    for (const Outcome& outcome :
         solve_split(77, options, {.criterion = [](const Iteration& step) { return step.number == 3; }})) {
        EXPECT_EQ(outcome.result.status, Status::stopped);
        EXPECT_EQ(outcome.result.iterations, 3);
    }
}

}  // namespace
}  // namespace hornbeam::test
