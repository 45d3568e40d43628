// Global executors and solvers must end without a word, on the executor that HORNBEAM_TEST_EXECUTOR names.

#include <cstdlib>
#include <optional>

#include "test/programs/small_system.hpp"
#include "test/support/executor_or_exit.hpp"

namespace {

namespace test = hornbeam::test;

hornbeam::Executor chosen_executor() {
    const char* name = std::getenv("HORNBEAM_TEST_EXECUTOR");
    return test::executor_or_exit(name != nullptr ? name : "auto");
}

// Declared before CUDA starts, and so destroyed after it has shut down.
std::optional<test::SmallSystem> filled_in_main;

const hornbeam::Executor executor = chosen_executor();
const test::SmallSystem made_before_main(executor);

}  // namespace

int main() {
    filled_in_main.emplace(chosen_executor());
    // Starts the dense product's vendor library too.
    const hornbeam::Dense<double> square(filled_in_main->solver.executor(), {2, 2});
    square.apply(square, hornbeam::Dense<double>(square.executor(), {2, 2}));
    return made_before_main.solved && filled_in_main->solved ? EXIT_SUCCESS : EXIT_FAILURE;
}
