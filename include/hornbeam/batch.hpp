#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <vector>

#include "hornbeam/csr.hpp"
#include "hornbeam/result.hpp"

namespace hornbeam {

namespace detail {
template <class T>
class BatchState;
}

enum class BatchMethod {
    /// LU where its factors are cheap. Else CG or BiCGSTAB, as suits each system, and LU for those that fail.
    automatic,
    /// Sparse factors in one order for all systems. A system for which that order is unstable is solved again
    /// with pivots of its own.
    lu,
    cg,
    bicgstab,
    gmres,
};

enum class BatchPreconditioner { jacobi, ilu, none };

struct BatchOptions {
    BatchMethod method = BatchMethod::automatic;
    BatchPreconditioner preconditioner = BatchPreconditioner::jacobi;
    /// The relative residual that each system must reach. One that you give is strict. The default is 1e-8,
    /// or 1e-5 in single precision, and also accepts a residual that rounding keeps from falling further.
    std::optional<double> tolerance{};
    Index max_iterations = 10'000;
    /// GMRES's iterations between restarts, at most 200.
    Index restart = 30;
};

/// The outcome of a batch, in plain host values. The vectors have an element for each system.
struct [[nodiscard]] BatchResult {
    /// `breakdown` stands for a singular matrix, and `non_finite` for a NaN or an infinity in the input. In
    /// both cases x is zero.
    std::vector<Status> statuses{};
    /// ‖b − Ax‖ / ‖b‖, recomputed from x.
    std::vector<float> relative_residuals{};
    /// 0 after LU.
    std::vector<std::int32_t> iterations{};
    /// How many systems have not converged.
    Index failures = 0;
    /// How many the first method has left to another, which takes longer.
    Index retried = 0;
    /// Whether that first method was LU.
    bool is_direct = false;
    double seconds = 0;
    /// The bytes of the arguments that were copied between executors.
    Index transferred_bytes = 0;

    [[nodiscard]] bool converged() const { return failures == 0; }
};

/// Prints a summary, without a final newline.
std::ostream& operator<<(std::ostream& out, const BatchResult& result);

/// Solves many small systems that share one pattern. No system's result depends on the others. A handle:
/// copies share one solver, which allows one call at a time.
///
/// Each argument has a row for each system, and may have any strides and lie on any executor. A row of
/// `values` is in the order of the pattern's entries. A wrong shape, or an x that overlaps an input, throws
/// InvalidInput. Failing to converge does not throw: read the result.
template <Value V>
class BatchSolver {
public:
    /// Overwrites x, and returns with it complete.
    BatchResult solve(const Dense<V>& values, const Dense<V>& b, const Dense<V>& x) const;

    /// Keeps a copy of the values, and with LU their factors, for the solve() below.
    void factor(const Dense<V>& values) const;
    /// For the values of the last factor(). Throws InvalidInput if there was none.
    BatchResult solve(const Dense<V>& b, const Dense<V>& x) const;

private:
    friend detail::Access;
    using State = detail::BatchState<detail::Native<V>>;
    explicit BatchSolver(std::shared_ptr<State> state) : state_(std::move(state)) {}

    std::shared_ptr<State> state_;
};

/// Analyses a square pattern in compressed rows, which may live anywhere and is not needed afterwards. Rows
/// may be unsorted, and duplicates count as their sum. Throws InvalidInput for bad options or arrays, and
/// Unsupported past 16,384 rows, or if `lu` would take over 20 million multiply-adds for a system.
template <Value V>
BatchSolver<V> make_batch_solver(const Executor& exec, const IndexArray& row_ptrs, const IndexArray& col_idxs,
                                 const BatchOptions& options = {}, CsrOptions indices = {});

}  // namespace hornbeam
