#pragma once

#include <string>
#include <vector>

#include "hornbeam/amg.hpp"
#include "hornbeam/logger.hpp"
#include "hornbeam/options.hpp"
#include "hornbeam/preconditioners.hpp"

namespace hornbeam {

/// What the last make_solver, refresh, rebuild or set_matrix cost.
struct SetupReport {
    double seconds = 0;
    Index transferred_bytes = 0;
    double transfer_seconds = 0;
};

/// A method that Auto tried and gave up.
struct Attempt {
    SolverOptions options{};
    /// Why it was given up, in words.
    std::string outcome{};
    Index iterations = 0;
};

/// Which method a solver runs, and why.
struct Decision {
    /// A new solver with these options reproduces the last solve's x bit for bit, from the same guess and
    /// Stop. That holds if the solve converged, the values have not changed since set-up, and `guess_history`
    /// did not change the guess.
    SolverOptions options{};
    /// Why the method was chosen, in words.
    std::string reason{};
    std::vector<Attempt> abandoned{};
};

enum class LoggerId : Index {};

/// A method set up for one matrix. A handle: copies share one solver. It allows one call at a time, and
/// throws InvalidInput if it is called while another call is running.
///
/// As a LinOp it is an approximate inverse: apply() starts from zero, and stops only at `tolerance` or
/// `max_iterations`. apply() does not recompute the true residual or report iterations to loggers, and it
/// needs a refresh() after the values change.
template <Value V>
class Solver : public LinOp<V> {
public:
    /// An empty handle, as for a class member whose matrix comes later. Its calls throw InvalidInput until it
    /// is assigned a solver.
    Solver() : LinOp<V>(nullptr) {}
    explicit operator bool() const { return !this->is_empty(); }

    /// Solves A x = b for each column, from the guess in x, and returns with x complete. b and x may be on
    /// any executor, and must not overlap. The set fields of `stop` hold for this call. Failing to converge
    /// does not throw: read the result. Where b is zero, x becomes zero at once, apart from its component in
    /// a declared nullspace. Throws InvalidInput if the matrix's indices have changed, or if it does not
    /// annihilate a declared nullspace.
    SolveResult solve(const Dense<V>& b, const Dense<V>& x, const Stop& stop = {}) const;
    /// The same for one vector in host memory, such as a std::vector.
    SolveResult solve(std::span<const V> b, std::span<V> x, const Stop& stop = {}) const {
        const Executor host = this->executor().master();
        return solve(dense_view(host, b), dense_view(host, x), stop);
    }

    /// The same for Aᴴ x = b. It reuses this set-up, which the first call transposes. Throws Unsupported for
    /// a matrix that is not square, and for a callback that lacks an adjoint and is not Hermitian.
    SolveResult solve_adjoint(const Dense<V>& b, const Dense<V>& x, const Stop& stop = {}) const;

    /// r ← b − A x, by the solver's own copy of the matrix, with the values of its last solve or refresh. All
    /// three may be on any executor. r may be b, and must not overlap x.
    void residual(const Dense<V>& b, const Dense<V>& x, const Dense<V>& r) const;

    /// For Values::on_refresh: the next solve takes the matrix's new values, and the preconditioner may lag.
    void values_changed() const;

    /// Updates the preconditioner for the matrix's current values, and reuses all analysis of the pattern.
    void refresh() const;

    /// Sets everything up again.
    void rebuild() const;

    /// Sets up for other matrices, of any pattern but the same size. If it throws, the solver keeps the old
    /// matrices. Given one matrix, it builds the preconditioner from that one too.
    void set_matrix(const LinOp<V>& matrix) const { set_matrix(matrix, matrix); }
    void set_matrix(const LinOp<V>& matrix, const LinOp<V>& preconditioner_matrix) const;

    /// The solver keeps a copy of the logger until remove_logger() is called with the returned id.
    LoggerId add_logger(Logger logger) const;
    void remove_logger(LoggerId id) const;

    /// The options in force, with the defaults of `stop` filled in.
    [[nodiscard]] const SolverOptions& options() const;

    /// What Auto has chosen so far. For any other method, its options.
    [[nodiscard]] Decision decision() const;

    /// The cost of the last set-up or refresh.
    [[nodiscard]] SetupReport setup_report() const;

    /// The size and the repaired pivots of the preconditioner's factors, if it has any.
    [[nodiscard]] Factors factors() const;

    /// Describes the Amg in this solver, if it has one, and runs a few cycles to time the levels.
    [[nodiscard]] Hierarchy hierarchy() const;

private:
    friend detail::Access;
    using LinOp<V>::LinOp;
};

/// Sets up a solver on `exec` for `matrix`, which it shares, and which may live anywhere. The matrix must be
/// square, except for Auto and Lsmr, whose solver has the transposed size. The preconditioner is built from
/// `preconditioner_matrix`. Throws InvalidInput for bad sizes or options, Unsupported if an operator lacks a
/// part that the options need, and SetupFailed if the preconditioner cannot be built from the values.
template <Value V>
Solver<V> make_solver(const Executor& exec, const LinOp<V>& matrix, const LinOp<V>& preconditioner_matrix,
                      const SolverOptions& options = {});

template <Value V>
Solver<V> make_solver(const Executor& exec, const LinOp<V>& matrix, const SolverOptions& options = {}) {
    return make_solver(exec, matrix, matrix, options);
}

/// Runs where `matrix` lives.
template <Value V>
Solver<V> make_solver(const LinOp<V>& matrix, const SolverOptions& options = {}) {
    return make_solver(matrix.executor(), matrix, matrix, options);
}

/// Sets up where `matrix` lives, and solves once, for vectors in host memory.
template <Value V>
SolveResult solve(const LinOp<V>& matrix, std::type_identity_t<std::span<const V>> b,
                  std::type_identity_t<std::span<V>> x, const SolverOptions& options = {}) {
    return make_solver(matrix, options).solve(b, x);
}

/// A preconditioner on its own. A handle: copies share one.
template <Value V>
class ApproximateInverse : public LinOp<V> {
public:
    /// Updates the preconditioner for the matrix's current values. Call it after they change, before the next
    /// apply(). Throws SetupFailed as set-up does.
    void refresh() const;

    /// As for a Solver.
    [[nodiscard]] Hierarchy hierarchy() const;
    [[nodiscard]] Factors factors() const;

private:
    friend detail::Access;
    using LinOp<V>::LinOp;

    std::function<void()> refresh_;
};

/// Sets up a preconditioner for `matrix`, which it shares. Throws as make_solver does.
template <Value V>
ApproximateInverse<V> make_preconditioner(const Executor& exec, const LinOp<V>& matrix,
                                          const Preconditioner& options);

}  // namespace hornbeam
