#include "test/cuda/kernels.hpp"
#include "test/support/scoped_variable.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

Executor with_graphs_set_to(const char* value) {
    const ScopedVariable setting("HORNBEAM_CUDA_GRAPHS", value);
    return fresh_executor();
}

TEST(CudaGraphs, CanBeTurnedOffWithoutChangingTheAnswer) {
    constexpr Index rows = 1001;
    const Block b = random_block({rows, 1});
    Index calls = 0;
    const auto solve_on = [&](const Executor& where) {
        calls = 0;
        const auto apply = [&](const Dense<double>& x, Dense<double>& y) {
            ++calls;
            launch_tridiagonal(where.stream(), rows, 2.01, x.data(), y.mutable_data(), 128);
        };
        const LinOp<double> a = make_operator<double>(where, {rows, rows}, apply, {.capturable = true});
        return AnySolver(where, a, Cg{}).solve(b);
    };

    const Solution replayed = solve_on(with_graphs_set_to("1"));
    EXPECT_LT(calls, replayed.result.iterations);
    const Solution launched = solve_on(with_graphs_set_to("0"));
    EXPECT_GE(calls, launched.result.iterations);
    EXPECT_TRUE(solves(launched, real_double, tridiagonal(rows, 2.01), b));
    EXPECT_TRUE(same_bits(launched.x, replayed.x));
}

TEST(CudaGraphs, RefuseAnUnknownSetting) {
    EXPECT_ERROR(InvalidInput, with_graphs_set_to("off"), "HORNBEAM_CUDA_GRAPHS", "off");
}

}  // namespace
}  // namespace hornbeam::test
