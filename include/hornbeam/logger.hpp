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

/// A part of a solver's work, summed over all its calls.
struct Section {
    /// Such as "solve/iterations/preconditioner". A section includes those below it. Later releases may
    /// divide the work otherwise.
    std::string path;
    Index calls = 0;
    double seconds = 0;
    /// The growth of the executor's memory over the section, and its peak during the section.
    Index kept_bytes = 0;
    Index peak_bytes = 0;
};

/// Callbacks for a solver's events; set the members that you need. Calls come on the thread that called the
/// solver, with plain host values. An exception from a callback reaches that caller.
struct Logger {
    /// A solve begins, for a block of right-hand sides of this size.
    std::function<void(Size)> on_start{};
    /// Every iteration of every column, in order. From a GPU they arrive in bursts.
    std::function<void(const Iteration&)> on_iteration{};
    std::function<void(const Transfer&)> on_transfer{};
    std::function<void(const SolveResult&)> on_finish{};
    /// After each set-up, refresh and solve, for each of its sections, parents first. A newly added logger
    /// first gets the sections of make_solver. To time a section, the solver waits for the executor at its
    /// start and at its end.
    std::function<void(const Section&)> on_section{};
    /// Each residual that is recomputed from x: of the guess, at each restart, and at the end.
    std::function<void(const Iteration&)> on_true_residual{};
};

/// Records the last solve. A handle: the copy that a solver keeps writes to the same record.
class Convergence {
public:
    Convergence();

    /// One column's absolute norms: the initial one, then one for each iteration. The last is the true
    /// residual. Empty before the first solve. Throws InvalidInput for a column that the solve did not have.
    [[nodiscard]] const std::vector<double>& residual_norms(Index column = 0) const;

    /// The copies between executors since the start of the last solve.
    [[nodiscard]] const std::vector<Transfer>& transfers() const;

    operator Logger() const;

private:
    struct Record;
    std::shared_ptr<Record> record_;
};

/// Sums the time and memory of each section, over all solvers that it is added to. A handle, like
/// Convergence.
class Profile {
public:
    Profile();

    /// Each section is followed by its subsections.
    [[nodiscard]] const std::vector<Section>& sections() const;

    operator Logger() const;

private:
    std::shared_ptr<std::vector<Section>> sections_;
};

/// Prints a table of the sections, without a final newline.
std::ostream& operator<<(std::ostream& out, const Profile& profile);

/// Prints every `every`-th iteration, the transfers and the result. `out` must outlive the solver's use of
/// it.
Logger stream_logger(std::ostream& out, Index every = 1);

}  // namespace hornbeam
