// A program that traps floating-point exceptions. Each call here overflows, divides by zero or meets a NaN.

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <hornbeam/algebra.hpp>
#include <hornbeam/assembly.hpp>
#include <hornbeam/combine.hpp>
#include <hornbeam/gradient.hpp>
#include <hornbeam/json.hpp>
#include <hornbeam/launch.hpp>
#include <hornbeam/matrix_market.hpp>
#include <hornbeam/newton.hpp>
#include <hornbeam/problems.hpp>
#include <hornbeam/replay.hpp>

#include "test/programs/trapping.hpp"
#include "test/support/data_files.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

constexpr double huge = 1e308;
constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

Dense<double> column_of(const std::vector<double>& entries) {
    return Dense<double>(Array<double>(exec(), entries));
}

double first_of(const Dense<double>& vector) { return vector.to_vector().at(0); }

/// One entry, given twice, whose sum overflows.
Csr<double> twice_huge() {
    return {
        {1, 1}, Array<int>(exec(), {0, 2}), Array<int>(exec(), {0, 0}), Array<double>(exec(), {huge, huge})};
}

TEST_EACH(Traps, SpareEveryMethodAndPreconditioner, recipe, recipes()) {
    const Matrix model = recipe.easy_grid(61);
    const Block b = random_block({61, 2}, recipe.type.complex);
    const Block zero = 0 * b;
    const Block bad = infinite * b;
    const Solution expected = recipe.solver(exec(), model).solve(b);
    with_traps([&] {
        const AnySolver solver = recipe.solver(exec(), model);
        EXPECT_TRUE(same_bits(solver.solve(b).x, expected.x));
        EXPECT_TRUE(solver.solve(zero).result.converged());
        solver.refresh();
        EXPECT_EQ(solver.solve(bad).result.status, Status::non_finite);
    });
}

TEST(Traps, SpareTheIdentityAndTheThreads) {
    const Executor threaded = fresh_executor({.threads = 3});
    with_traps([&] {
        EXPECT_TRUE(AnySolver(exec(), csr(exec(), from_rows({{1, 0}, {0, 1}})), Auto{})
                        .solve({1, 1})
                        .result.converged());
        const Csr<double> matrix = generate_problem(threaded, "diffusion:30");
        const Dense<double> b(threaded, {matrix.rows(), 1});
        const Dense<double> x(threaded, b.size());
        b.fill(1);
        EXPECT_TRUE(make_solver(matrix).solve(b, x).converged());
        b.fill(huge);
        b.scale(huge);
        EXPECT_EQ(b.to_vector().back(), infinite);
    });
}

TEST(Traps, SpareDenseVectors) {
    with_traps([] {
        const Dense<double> x = column_of({huge, huge, huge, huge});
        EXPECT_EQ(x.dot(x), infinite);
        EXPECT_EQ(x.column_dots(x).at(0), infinite);
        EXPECT_EQ(x.norm(), infinite);
        EXPECT_EQ(x.column_norms().at(0), infinite);
        EXPECT_EQ(x.block(0, 0, {2, 1}).transposed().dot(column_of({1, 1}).transposed()), infinite);
        EXPECT_ERROR(InvalidInput, clone<float>(exec(), x), "single precision");
        const Dense<double> y = column_of({0});
        x.transposed().apply(x, y);
        EXPECT_EQ(first_of(y), infinite);
        y.add(-1, y);
        EXPECT_TRUE(std::isnan(first_of(y)));
        const Dense<double> corners(Array<double>(exec(), {huge, -huge, 1e-308, 0}), {2, 2}, {1, 2});
        EXPECT_EQ(rigid_body_modes(corners).columns(), 3);
    });
}

TEST(Traps, SpareSparseMatrices) {
    with_traps([] {
        const Csr<double> a = twice_huge();
        const Dense<double> one = column_of({1});
        const Dense<double> y = column_of({0});
        const Packed<double> packed = pack(exec(), a);
        packed.refresh();
        const std::vector<int> zeros{0, 0};
        const std::vector<double> values{huge, huge};
        const SparseView<double> triplets = coo_view(host(), {1, 1}, zeros, zeros, values);
        for (const LinOp<double>& op : std::vector<LinOp<double>>{
                 a, a.adjoint(), packed, triplets, triplets.to_csr(), multiply(a, a), add(1, a, 1, a)}) {
            op.apply(one, y);
            EXPECT_EQ(first_of(y), infinite);
            op.apply_adjoint(one, y);
            EXPECT_EQ(first_of(y), infinite);
            EXPECT_EQ(first_of(op.diagonal()), infinite);
        }
        EXPECT_ERROR(InvalidInput, clone<float>(exec(), a), "single precision");
        combine(a, {{huge, a}});
        EXPECT_EQ(a.values().to_vector().at(0), infinite);
    });
}

TEST(Traps, SpareAssemblyAndGradients) {
    with_traps([] {
        const Array<int> zeros(exec(), {0, 0});
        const Assembler assembler = element_assembler(exec(), 1, zeros, 1);
        const Array<double> values(exec(), {huge, huge});
        const Csr<double> matrix = assembler.make_matrix<double>();
        const Dense<double> b = column_of({0});
        assembler.assemble(values, matrix);
        assembler.assemble(Dense<double>(values), b);
        EXPECT_EQ(matrix.values().to_vector().at(0), infinite);
        EXPECT_EQ(first_of(b), infinite);

        const Dirichlet<double> fixed(twice_huge(), Array<int>(exec(), std::vector{0}));
        fixed.eliminate();
        fixed.apply(column_of({huge}), b);

        const Array<double> gradient(exec(), 1);
        write_values_gradient<double>(matrix, column_of({huge}), column_of({huge}), gradient);
        EXPECT_EQ(gradient.to_vector().at(0), -infinite);
    });
}

TEST(Traps, SpareTheCallersKernels) {
    const Executor threaded = make_executor(host().name(), {.threads = 3});
    const Array<double> x(threaded, 1000);
    with_traps([&] {
        for_each(
            threaded, x.size(), [](Task i, Span<double> y) { y[i] = 1 / y[i]; }, writable(x));
    });
    EXPECT_EQ(std::ranges::count(x.to_vector(), infinite), x.size());
}

TEST(Traps, SpareFilesOptionsAndPrinting) {
    const auto folder =
        std::filesystem::temp_directory_path() / ("hornbeam-traps-" + std::to_string(getpid()));
    std::filesystem::create_directory(folder);
    const std::string path = folder / "a.mtx";
    with_traps([&] {
        write_matrix_market(path, twice_huge());
        EXPECT_ERROR(InvalidInput, read_csr<float>(exec(), path));
        write_matrix_market(path, column_of({huge, 1e-320}));
        EXPECT_ERROR(InvalidInput, read_dense<float>(exec(), path));
        EXPECT_EQ(read_dense<double>(exec(), path).rows(), 2);

        const Csr<double> matrix = csr(exec(), small::t());
        const Cg bad{.stop = {.tolerance = no_number}};
        EXPECT_ERROR(InvalidInput, options_from_json(R"({"method": "cg", "stop": {"tolerance": 1e999}})"));
        EXPECT_ERROR(InvalidInput, to_json(bad), "tolerance");
        EXPECT_ERROR(InvalidInput, make_solver(matrix, bad), "tolerance");
        EXPECT_ERROR(InvalidInput, write_replay(folder / "replay", matrix, bad, column_of({1, 2, 3})),
                     "tolerance");

        std::ostringstream text;
        const Profile profile;
        const Solver<double> solver = make_solver(matrix, Cg{.preconditioner = Amg{}});
        solver.add_logger(stream_logger(text));
        solver.add_logger(profile);
        text << solver.solve(column_of({no_number, 0, 0}), column_of({0, 0, 0})) << solver.hierarchy()
             << profile;
        text << NewtonResult{.final_residual = no_number};
        EXPECT_TRUE(mentions(text.str(), {"non_finite", "complexity", "share"}));
    });
    std::filesystem::remove_all(folder);
}

TEST(Traps, AreOnInOperatorsLoggersAndCriteria) {
    const Csr<double> matrix = csr(exec(), small::t());
    std::array<int, 5> calls{};
    const auto count = [&](int kind) {
        expect_traps_and_no_flags();
        // The library holds them anew for a call from within.
        EXPECT_EQ(column_of({huge}).dot(column_of({huge})), infinite);
        expect_traps_and_no_flags();
        ++calls.at(kind);
    };
    const LinOp<double> op =
        make_operator<double>(exec(), {3, 3}, [&](const Dense<double>& x, Dense<double>& y) {
            count(0);
            matrix.apply(x, y);
        });
    const Stop stop{.criterion = [&](const Iteration&) {
        count(1);
        return false;
    }};
    for (const SolverOptions& options :
         {SolverOptions(Cg{.preconditioner = None{}}), SolverOptions(Auto{})}) {
        calls = {};
        with_traps([&] {
            const Solver<double> solver = make_solver(op, options);
            solver.add_logger({.on_start = [&](Size) { count(2); },
                               .on_iteration = [&](const Iteration&) { count(3); },
                               .on_finish = [&](const SolveResult&) { count(4); }});
            EXPECT_TRUE(solver.solve(column_of({2, 4, 10}), column_of({0, 0, 0}), stop).converged());
        });
        EXPECT_GT(std::ranges::min(calls), 0);
    }
}

TEST(Traps, ReturnWithAnException) {
    const LinOp<double> op = make_operator<double>(
        exec(), {1, 1}, [](const Dense<double>&, Dense<double>&) { throw std::domain_error("mine"); });
    with_traps([&] { EXPECT_ERROR(std::domain_error, op.apply(column_of({1}), column_of({0})), "mine"); });
}

TEST(Traps, AreOnInNewtonsFunctionsAlone) {
    const Csr<double> jacobian = csr(host(), from_rows({{1}}));
    std::array<int, 3> calls{};
    const auto count = [&](int kind) {
        expect_traps_and_no_flags();
        ++calls.at(kind);
    };
    const NonlinearSystem<double> system{
        .residual =
            [&](const Dense<double>& u, const Dense<double>& r) {
                count(0);
                r.fill(first_of(u) > 10 ? no_number : first_of(u) * first_of(u) - 4);
            },
        .jacobian = jacobian,
        .update_jacobian =
            [&](const Dense<double>& u) {
                count(1);
                jacobian.values().set(0, 2 * first_of(u));
            },
        .update_preconditioner_matrix = [&](const Dense<double>&) { count(2); }};
    // The first whole step leads to 20, where there is no residual.
    const Dense<double> u = column_of({0.1});
    with_traps([&] {
        EXPECT_TRUE(NewtonSolver<double>(exec(), system).solve(u).converged());
        EXPECT_ERROR(InvalidInput, NewtonSolver<double>(exec(), system, {.tolerance = no_number}),
                     "tolerance");
    });
    EXPECT_NEAR(first_of(u), 2, 1e-6);
    EXPECT_GT(std::ranges::min(calls), 0);
}

TEST(Traps, OffLeaveTheCallersFlagsAndNoOthers) {
    const LinOp<double> op =
        make_operator<double>(exec(), {1, 1}, [](const Dense<double>&, Dense<double>& y) {
            std::feraiseexcept(FE_UNDERFLOW);
            y.fill(huge);
        });
    const Dense<double> y = column_of({0});
    std::feclearexcept(FE_ALL_EXCEPT);
    std::feraiseexcept(FE_DIVBYZERO);
    op.apply(huge, column_of({1}), 0, y);
    EXPECT_EQ(std::fetestexcept(traps), FE_DIVBYZERO | FE_UNDERFLOW);
    EXPECT_EQ(first_of(y), infinite);
}

#ifdef __x86_64__
TEST(Traps, OfTheSseUnitAloneAreHeld) {
    constexpr unsigned overflow_mask = 0x400;
    const Dense<double> x = column_of({huge});
    const unsigned before = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(before & ~overflow_mask);
    x.scale(huge);
    const unsigned after = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(before);
    EXPECT_EQ(after, before & ~overflow_mask);
    EXPECT_EQ(first_of(x), infinite);
}
#endif

TEST_EACH(LongTraps, SpareRealMatrices, file, data_files()) {
    if (file.path.empty()) GTEST_SKIP() << "HORNBEAM_TEST_DATA is not set";
    const auto load = [&]() -> AnyCsr {
        if (file.kind == "complex") return read_csr<Scalar>(exec(), file.path);
        return read_csr<double>(exec(), file.path);
    };
    const Matrix model = load().read();
    const Block b = model * random_block({model.columns, 1});
    const auto solve = [&] { return AnySolver(exec(), load(), Auto{}).solve(b); };
    const Solution expected = solve();
    with_traps([&] {
        const Solution solution = solve();
        EXPECT_EQ(solution.result.status, expected.result.status);
        EXPECT_TRUE(same_bits(solution.x, expected.x));
    });
}

}  // namespace
}  // namespace hornbeam::test
