#include <omp.h>

#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

// Inside a region each caller works alone, and waits for no thread that stays outside the library.
TEST_EACH(ParallelRegion, SolvesToTheSameBits, recipe, common(methods())) {
    const Executor executor = fresh_executor({.threads = 4});
    const AnyCsr matrix(executor, real_double, grid(70'001));
    const auto solve = [&](Index seed) {
        const Block b = random_block({70'001, 1}, false, seed);
        return AnySolver(executor, matrix, recipe.options).solve(b, {.tolerance = 1e-2}).x;
    };
    const std::array outside{solve(0), solve(1)};
    // The third thread stays out of the library.
#pragma omp parallel num_threads(3)
    if (const int thread = omp_get_thread_num(); thread < 2) {
        EXPECT_NO_THROW(EXPECT_TRUE(same_bits(solve(thread), outside[thread])));
    }
}

TEST(ParallelRegion, CallersThreadCountIsTakenAndLeftAsFound) {
    const int original = omp_get_max_threads();
    omp_set_num_threads(5);
    EXPECT_EQ(fresh_executor().threads(), host().name() == "reference" ? 1 : 5);
    const Executor executor = fresh_executor({.threads = 2});
    const AnySolver solver(executor, csr(executor.master(), grid(70'001)), Cg{});
    EXPECT_TRUE(solver.solve(random_block({70'001, 1}), {.tolerance = 1e-2}).result.converged());
    EXPECT_EQ(omp_get_max_threads(), 5);
    omp_set_num_threads(original);
}

}  // namespace
}  // namespace hornbeam::test
