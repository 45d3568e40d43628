#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "hornbeam/options.hpp"
#include "hornbeam/result.hpp"

namespace hornbeam {

namespace detail {
template <class T>
class EigensolverState;
}

enum class EigenMethod {
    automatic,  ///< Lanczos if `near` is set or factors are cheap, and else LOBPCG.
    lobpcg,     ///< For the lowest eigenvalues. It takes callbacks and distributed matrices too.
    lanczos,    ///< Block Lanczos on Direct's factors of K − σM, for stored matrices on one process.
};

struct EigenOptions {
    /// How many eigenpairs, from 1 to the number of rows, and at most 2,000.
    Index count = 6;
    /// Asks for the eigenvalues nearest to this one, and not for the lowest.
    std::optional<double> near{};
    EigenMethod method = EigenMethod::automatic;
    /// For LOBPCG: an approximate inverse of K, which should be definite. Auto takes multigrid where it can,
    /// and passes on its hints.
    Preconditioner preconditioner = Auto{};
    /// On ‖Kx − λMx‖ / (|λ| ‖Mx‖). One that you give is strict. The default is 1e-8, or 1e-5 in single
    /// precision, and also accepts a residual that rounding keeps from falling further.
    std::optional<double> tolerance{};
    /// An iteration works on a whole block of vectors.
    Index max_iterations = 1000;
    /// Seconds for solve().
    std::optional<double> time_limit{};
};

struct Eigenvalue {
    double value = 0;
    /// ‖Kx − λMx‖ / (|λ| ‖Mx‖), recomputed from x. For an eigenvalue that is zero to rounding, as that of a
    /// rigid-body mode is, the least one that is not takes the place of |λ|.
    double relative_residual = 0;
    bool converged = false;
};

/// The outcome of an eigenvalue solve, in plain host values.
struct [[nodiscard]] EigenResult {
    /// `converged` if every pair has, and none is known to be missing.
    Status status = Status::converged;
    /// In ascending order, like the vectors.
    std::vector<Eigenvalue> eigenvalues{};
    /// Whether the inertia of factors has confirmed that no eigenvalue was missed. LOBPCG has no factors.
    bool is_confirmed = false;
    EigenMethod method = EigenMethod::automatic;  ///< The one that ran last.
    Index iterations = 0;
    /// The cause and what to try. Empty if the solve converged.
    std::string message{};
    double seconds = 0;

    [[nodiscard]] bool converged() const { return status == Status::converged; }
};

std::string_view to_string(EigenMethod method);

/// Prints a summary and a line for each eigenvalue, without a final newline.
std::ostream& operator<<(std::ostream& out, const EigenResult& result);

/// Finds eigenpairs of K x = λ M x, for a Hermitian K and a positive definite M. A handle: copies share one
/// solver, which allows one call at a time. Over MPI, its calls are collective.
template <Value V>
class Eigensolver {
public:
    /// Overwrites `vectors`, which has `count` columns and may be on any executor, with M-orthonormal
    /// eigenvectors for the matrices' present values. Failing to converge does not throw: read the result.
    /// Throws InvalidInput if a matrix is not Hermitian or not finite, or if M proves not to be definite.
    EigenResult solve(const Dense<V>& vectors) const;

private:
    friend detail::Access;
    using State = detail::EigensolverState<detail::Native<V>>;
    explicit Eigensolver(std::shared_ptr<State> state) : state_(std::move(state)) {}

    std::shared_ptr<State> state_;
};

/// Works on `exec`, and shares the two matrices, which may live anywhere. Without `mass`, M is the identity.
/// Throws InvalidInput for bad sizes or options, and Unsupported if Lanczos is needed and cannot serve.
template <Value V>
Eigensolver<V> make_eigensolver(const Executor& exec, const LinOp<V>& stiffness,
                                const std::type_identity_t<std::optional<LinOp<V>>>& mass = {},
                                const EigenOptions& options = {});

}  // namespace hornbeam
