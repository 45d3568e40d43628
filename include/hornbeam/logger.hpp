#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "hornbeam/result.hpp"
#include "hornbeam/stop.hpp"

namespace hornbeam {

/// One copy between memories that the library made by itself.
struct Transfer {
    std::string what;  ///< "b", "x", "matrix values", ...
    std::string from;  ///< An executor's name.
    std::string to;
    Index bytes = 0;
    double seconds = 0;
};

/// What to call as a solver works; set the members you need. Calls come on the thread that called the solver,
/// with plain host values. What they throw reaches that caller.
struct Logger {
    /// A solve begins, for a block of right-hand sides of this size.
    std::function<void(Size)> on_start{};
    /// Every iteration of every column, in order. From a GPU they arrive in bursts.
    std::function<void(const Iteration&)> on_iteration{};
    std::function<void(const Transfer&)> on_transfer{};
    std::function<void(const SolveResult&)> on_finish{};
};

/// Records the last solve. A handle: the copy that a solver keeps writes to the same record.
class Convergence {
public:
    Convergence();

    /// One column's absolute norms: the initial one, then one for each iteration. The last is the true
    /// residual. Empty before the first solve. Throws InvalidInput for a column that the solve did not have.
    [[nodiscard]] const std::vector<double>& residual_norms(Index column = 0) const;

    /// What crossed between memories from the start of the last solve.
    [[nodiscard]] const std::vector<Transfer>& transfers() const;

    operator Logger() const;

private:
    struct Record;
    std::shared_ptr<Record> record_;
};

/// Prints every `every`-th iteration, the transfers and the result. `out` must outlive the solver's use of
/// it.
Logger stream_logger(std::ostream& out, Index every = 1);

}  // namespace hornbeam
