#include <sstream>

#include "test/support/pde.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

/// L u + u³ = L 2 + 8, in a simulation's own host arrays. Its solution is 2.
struct Reaction {
    Matrix linear = 20.0 * laplacian({40, 40});
    std::vector<double> values = narrow<double>(linear.values);
    std::vector<double> u = std::vector<double>(linear.rows());

    NonlinearSystem<double> system() {
        const auto residual = [this](const Dense<double>& at, const Dense<double>& r) {
            const Block product = linear * (read(at) - Block(at.size(), 2));
            for (Index i = 0; i < at.rows(); ++i) r.set(i, 0, product(i).real() + std::pow(at.at(i), 3) - 8);
        };
        const auto update = [this](const Dense<double>& at) {
            for (Index i = 0; i < at.rows(); ++i) {
                for (Index k = linear.row_ptrs[i]; k < linear.row_ptrs[i + 1]; ++k)
                    values[k] =
                        linear.values[k].real() + (linear.col_idxs[k] == i ? 3 * at.at(i) * at.at(i) : 0);
            }
        };
        return {residual, csr_view(host(), linear.size(), linear.row_ptrs, linear.col_idxs, values), update};
    }
};

Index total_of(const NewtonResult& result, const std::function<Index(const NewtonStep&)>& figure) {
    Index sum = 0;
    for (const NewtonStep& step : result.steps) sum += figure(step);
    return sum;
}

TEST(Newton, ConvergesQuadraticallyOnHostArrays) {
    Reaction reaction;
    const Dense<double> u = dense_view(host(), reaction.u);
    const Newton options{.tolerance = 1e-14,
                         .linear = Cg{.preconditioner = Amg{}, .values = Values::on_refresh}};
    const NewtonSolver<double> newton(exec(), reaction.system(), options);
    const NewtonResult result = newton.solve(u);
    ASSERT_TRUE(result.converged()) << result;
    EXPECT_TRUE(near(read(u), Block(u.size(), 2), 1e-12));

    // The order, from the last three norms that rounding has not touched.
    std::vector<double> logs;
    for (const NewtonStep& step : result.steps) {
        if (step.residual_norm > 1e-10) logs.insert(logs.begin(), std::log(step.residual_norm));
    }
    ASSERT_GE(logs.size(), 3U);
    EXPECT_GT((logs[0] - logs[1]) / (logs[1] - logs[2]), 1.8);
    EXPECT_LT(total_of(result, &NewtonStep::refreshed), std::ssize(result.steps) / 2);

    u.fill(0);
    const NewtonResult exact =
        NewtonSolver<double>(
            exec(), reaction.system(),
            {.tolerance = 1e-14, .linear = options.linear, .linear_tolerance = 1e-12, .refresh_ratio = 0})
            .solve(u);
    EXPECT_EQ(total_of(exact, &NewtonStep::refreshed), std::ssize(exact.steps));
    EXPECT_LT(total_of(result, &NewtonStep::linear_iterations),
              total_of(exact, &NewtonStep::linear_iterations));

    const Dense<double> x(host(), u.size());
    ASSERT_TRUE(newton.linearized(u)
                    .solve_adjoint(dense(host(), shifted(reaction.linear, 12) * Block(u.size(), 1)), x)
                    .converged());
    EXPECT_TRUE(near(read(x), Block(u.size(), 1), 1e-6));
}

/// One equation.
template <Value V>
NewtonResult solve_scalar(V& u, const std::function<V(V)>& f, const std::function<V(V)>& slope,
                          const Newton& options = {}) {
    const Array<V> value(host(), 1);
    const NonlinearSystem<V> system{[&](const Dense<V>& at, const Dense<V>& r) { r.fill(f(at.at(0))); },
                                    Csr<V>({1, 1}, Array<int>(host(), {0, 1}), Array<int>(host(), 1), value),
                                    [&](const Dense<V>& at) { value.set(0, slope(at.at(0))); }};
    return NewtonSolver<V>(exec(), system, options).solve(dense_view(host(), std::span(&u, 1)));
}

TEST(Newton, TheLineSearchTamesLongSteps) {
    const auto arctangent = [](double x) { return std::atan(x); };
    const auto slope = [](double x) { return 1 / (1 + x * x); };
    double u = 10;
    const NewtonResult tamed = solve_scalar<double>(u, arctangent, slope);
    EXPECT_TRUE(tamed.converged() && std::abs(u) < 1e-7 && tamed.steps[0].length < 0.5 &&
                tamed.steps.back().length == 1)
        << tamed;
    EXPECT_FALSE(solve_scalar<double>(u = 10, arctangent, slope, {.line_search = false}).converged());

    const auto logarithm = [](double x) { return std::log(x); };
    const auto inverse = [](double x) { return 1 / x; };
    EXPECT_TRUE(solve_scalar<double>(u = 30, logarithm, inverse).converged());
    EXPECT_EQ(solve_scalar<double>(u = 30, logarithm, inverse, {.line_search = false}).status,
              Status::non_finite);
    EXPECT_EQ(u, 30);

    using Single = std::complex<float>;
    Single z(1, 1);
    EXPECT_TRUE(solve_scalar<Single>(
                    z, [](Single x) { return x * x + 4.0F; }, [](Single x) { return 2.0F * x; })
                    .converged());
    EXPECT_LT(std::abs(z - Single(0, 2)), 1e-4);
}

TEST(Newton, ASteepStartDoesNotEndItEarly) {
    const auto exponential = [](double x) { return std::exp(x); };
    double u = 30;
    EXPECT_TRUE(solve_scalar<double>(
                    u, [](double x) { return std::exp(x) - 1; }, exponential)
                    .converged());
    EXPECT_LT(std::abs(u), 1e-8);
    EXPECT_TRUE(solve_scalar<double>(
                    u = 30, [](double x) { return std::exp(x) - 7; }, exponential)
                    .converged());
    EXPECT_NEAR(u, std::log(7.0), 1e-6);
    EXPECT_TRUE(solve_scalar<double>(
                    u = 1, [](double x) { return x * x; }, [](double x) { return 2 * x; })
                    .converged());
    EXPECT_LT(std::abs(u), 1e-6);
}

TEST(Newton, AFarGuessExcusesNothing) {
    const auto slope = [](double x) { return 2 * x; };
    double u = 1e9;
    EXPECT_TRUE(solve_scalar<double>(
                    u, [](double x) { return x * x - 2; }, slope)
                    .converged());
    EXPECT_NEAR(u, std::sqrt(2.0), 1e-6);
    EXPECT_FALSE(solve_scalar<double>(
                     u = 1e9, [](double x) { return x * x + 1; }, slope)
                     .converged());
    const auto steep = [](double x) { return std::exp(x - 1e9); };
    EXPECT_TRUE(solve_scalar<double>(
                    u = 1e9 + 30, [&](double x) { return steep(x) - 1; }, steep)
                    .converged());
    EXPECT_NEAR(u, 1e9, 0.1);
}

/// linear · u + rate · u³ = load
struct Cubic {
    Matrix linear;
    double rate;
    Block load;
    std::vector<double> values = narrow<double>(linear.values);

    [[nodiscard]] Block left_side(const Block& u) const {
        Block sum = linear * u;
        for (Index i = 0; i < u.size.rows; ++i) sum(i) += rate * u(i) * u(i) * u(i);
        return sum;
    }

    NewtonSolver<double> solver(const Newton& options = {}) {
        const auto residual = [this](const Dense<double>& u, const Dense<double>& r) {
            r.copy_from(dense(host(), left_side(read(u)) - load));
        };
        const auto update = [this](const Dense<double>& u) {
            std::ranges::copy(narrow<double>(edited(linear,
                                                    [&](Index i, Index j, Scalar value) {
                                                        return value +
                                                               (i == j ? 3 * rate * u.at(i) * u.at(i) : 0);
                                                    })
                                                 .values),
                              values.begin());
        };
        return {exec(),
                {residual, csr_view(host(), linear.size(), linear.row_ptrs, linear.col_idxs, values), update},
                options};
    }
};

TEST(Newton, APenaltyRowHidesNothing) {
    Block solution(Size{200, 1});
    for (Index i = 0; i < 200; ++i) solution(i) = 1 / (1 + 0.0224 * static_cast<double>(i));
    for (const double penalty : {1e8, 1e30}) {
        Matrix chain = laplacian({200}, Boundary::neumann);
        chain.entry(0, 0) += penalty;
        for (const SolverOptions& linear : {SolverOptions(Auto{}), {Cg{.preconditioner = Jacobi{}}}}) {
            Cubic cubic{chain, 1e-3, {}};
            cubic.load = cubic.left_side(solution);
            const Dense<double> u(host(), solution.size);
            const NewtonResult result = cubic.solver({.linear = linear}).solve(u);
            EXPECT_TRUE(result.converged()) << result;
            EXPECT_TRUE(near(read(u), solution, 1e-5)) << penalty;
        }
    }
}

TEST(Newton, TimeStepsConvergeAllTheWayToASteadyState) {
    // Implicit Euler steps of length 1 for u' = Δu − u³ + 8.1.
    for (const std::optional<double> tolerance : {std::optional<double>(), {1e-10}}) {
        Cubic cubic{shifted(laplacian({50}, Boundary::neumann), 1), 1, {}};
        const NewtonSolver<double> newton = cubic.solver({.tolerance = tolerance});
        const Dense<double> u = dense(host(), Block(Size{50, 1}, 2) + 0.1 * random_block({50, 1}));
        for (int step = 0; step < 30; ++step) {
            cubic.load = read(u) + Block(u.size(), 8.1);
            const NewtonResult result = newton.solve(u);
            ASSERT_TRUE(result.converged()) << "step " << step << ": " << result;
        }
        EXPECT_TRUE(near(read(u), Block(u.size(), std::cbrt(8.1)), 1e-14));
    }
}

TEST(Newton, EachFailureHasAName) {
    const auto square = [](double x) { return x * x - 4; };
    const auto slope = [](double x) { return 2 * x; };
    double u = 2;
    EXPECT_TRUE(solve_scalar<double>(u, square, slope).steps.empty());
    const NewtonResult short_of_steps = solve_scalar<double>(u = 4, square, slope, {.max_iterations = 1});
    EXPECT_TRUE(mentions((std::ostringstream() << short_of_steps).str(),
                         {"max_iterations", "1 Newton step", "12", "2.25"}));
    EXPECT_EQ(solve_scalar<double>(u = 4, square, [](double x) { return -x; }).status, Status::stagnated);
    EXPECT_EQ(u, 4);
    EXPECT_EQ(solve_scalar<double>(u = 0, square, slope).status, Status::breakdown);
    EXPECT_EQ(solve_scalar<double>(u = nan, square, slope).status, Status::non_finite);
    EXPECT_ERROR(InvalidInput, solve_scalar<double>(u, square, slope, {.linear_tolerance = 1}),
                 "linear_tolerance");

    Reaction reaction;
    NonlinearSystem<double> system = reaction.system();
    EXPECT_ERROR(InvalidInput, NewtonSolver<double>(exec(), system).solve(dense(host(), {1})), "1600 x 1");
    system.residual = [](const Dense<double>& /*u*/, const Dense<double>& /*r*/) {};
    EXPECT_EQ(NewtonSolver<double>(exec(), system).solve(dense_view(host(), reaction.u)).status,
              Status::non_finite);
    system.residual = {};
    EXPECT_ERROR(InvalidInput, NewtonSolver<double>(exec(), system), "residual");
}

}  // namespace
}  // namespace hornbeam::test
