#include "test/support/allocations.hpp"

#include "test/support/suite.hpp"

namespace hornbeam::test {

Array<char> ballast(const Executor& executor) { return {executor, 2 * executor.peak_memory() + (1 << 20)}; }

void refuse_each_allocation(const std::function<Trial(const Executor&)>& prepare) {
    int refusals = 0;
    for (std::optional<Index> limit; !testing::Test::HasFailure();) {
        SCOPED_TRACE(testing::Message() << "memory_limit " << limit.value_or(-1));
        const Executor executor = fresh_executor({.memory_limit = limit});
        Index floor = 0;
        Index peak = 0;
        {
            const Trial trial = prepare(executor);
            std::optional<Array<char>> held = ballast(executor);
            floor = executor.memory_in_use();
            const bool refused = message_of<OutOfMemory>(trial.attempt).has_value();
            peak = executor.peak_memory();
            held.reset();
            refusals += refused ? 1 : 0;
            if (refused) trial.attempt();
            trial.check();
        }
        EXPECT_EQ(executor.memory_in_use(), 0);
        EXPECT_LE(peak, limit.value_or(peak));
        if (peak == floor) break;
        limit = peak - 1;
    }
    EXPECT_GT(refusals, 0);
}

}  // namespace hornbeam::test
