#pragma once

#include <any>
#include <concepts>
#include <optional>
#include <utility>

#include "hornbeam/basis.hpp"
#include "hornbeam/choices.hpp"
#include "hornbeam/csr.hpp"
#include "hornbeam/packed.hpp"
#include "hornbeam/real_matrix.hpp"
#include "hornbeam/stop.hpp"

namespace hornbeam {

struct Cg;
struct PipelinedCg;
struct Bicgstab;
struct Gmres;
struct Ir;
struct Minres;
struct Cocg;
struct Cocr;
struct Bicg;
struct Cgs;
struct BicgstabL;
struct Idr;
struct Gcr;
struct Chebyshev;
struct Lsmr;
struct Amg;
struct Direct;
struct Auto;
struct BlockJacobi;
struct GaussSeidel;
struct Ssor;
struct Ilu;
struct Ic;
struct Ilut;
struct Fsai;
struct Isai;
struct Schur;
struct Schwarz;
struct Ams;
struct FieldSplit;
struct Cpr;

/// No preconditioner.
struct None {};

/// Divides by the diagonal. Set-up throws SetupFailed, with the row, where that is zero or not finite.
struct Jacobi {};

namespace detail {

template <class... Types>
struct TypeList {
    template <class T>
    static constexpr bool contains = (std::same_as<T, Types> || ...);

    /// Calls `visit.template operator()<T>()` for each type, in order.
    template <class Visit>
    static void for_each(Visit&& visit) {
        (visit.template operator()<Types>(), ...);
    }
};

template <class... First, class... Second>
TypeList<First..., Second...> join(TypeList<First...>, TypeList<Second...>);

/// The one list from which each backend instantiates the iterative methods.
using Iterations = TypeList<Cg, Bicgstab, Gmres, Ir, Minres, Cocg, Cocr, Bicg, Cgs, BicgstabL, Idr, Gcr,
                            Chebyshev, Lsmr, PipelinedCg>;
/// Preconditioners that can also be solvers, through iterative refinement.
using Inverses = TypeList<Amg, Direct>;
using Methods = decltype(join(TypeList<Auto>{}, join(Iterations{}, Inverses{})));
using Preconditioners = TypeList<None, Jacobi, BlockJacobi, GaussSeidel, Ssor, Ilu, Ic, Ilut, Fsai, Isai,
                                 Schur, Schwarz, Ams, FieldSplit, Cpr>;

template <class T>
concept Method = Methods::contains<T>;

}  // namespace detail

class SolverOptions;

/// A value that holds a preconditioner's options, a method's options, or an operator.
class Preconditioner {
public:
    Preconditioner() = default;

    /// A method's options make a nested solver. Each application starts from zero and stops at the
    /// `tolerance` or `max_iterations` of its own `stop`, whose defaults depend on the method. Other ways to
    /// stop are refused. It shares the outer solver's matrix, and so its `values` and `packing`.
    template <class Options>
        requires detail::Preconditioners::contains<Options> || detail::Method<Options>
    Preconditioner(Options options) : held_(std::move(options)) {}
    Preconditioner(const SolverOptions& method);

    /// An approximate inverse, on any executor and in either precision. A real one also serves a complex
    /// system. The solver shares it but never refreshes it; that is up to the caller.
    template <Value V>
    Preconditioner(const LinOp<V>& inverse) : held_(inverse) {}

    /// What is held, if it is a `T` such as Jacobi, Cg or LinOp<double>, and otherwise null.
    template <class T>
    [[nodiscard]] const T* get_if() const {
        return std::any_cast<T>(&held_);
    }
    template <class T>
    [[nodiscard]] T* get_if() {
        return std::any_cast<T>(&held_);
    }

private:
    std::any held_ = None{};
};

/// Conjugate gradients, for a symmetric or Hermitian matrix that is definite, of either sign. Fields that
/// other methods share are described here.
struct Cg {
    Stop stop{};
    Preconditioner preconditioner{};
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    /// Independent vectors that both the matrix and its adjoint annihilate. They are projected out of b, and
    /// all residuals refer to the projected b. x keeps the guess's component in the nullspace. They are read
    /// by make_solver, rebuild() and set_matrix().
    Basis nullspace{};
    /// How many past solutions solve() stores, at most 64, at a cost of two vectors each. A solve first adds
    /// to the guess the linear combination of them that minimises the residual. rebuild() and set_matrix()
    /// forget them.
    Index guess_history = 0;
    /// Fills in the result's condition_estimate.
    bool estimate_condition = false;
    /// The method runs on a reordered copy of the matrix, and builds its preconditioner from a scaled one.
    /// Vectors, residuals and the row numbers in errors keep the caller's numbering and scale. A
    /// preconditioner whose options depend on the caller's numbering gets the original matrix.
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
    /// After the values have changed, solve() renews the preconditioner when that is expected to save time,
    /// as Auto does. The choice rests on counts, so it is repeatable.
    bool auto_refresh = false;
};

/// Cg for many ranks. Each iteration has one all-reduce, which overlaps with the preconditioner and the
/// product. That costs more passes over vectors, so Cg is faster unless all-reduces take most of its time. It
/// suits a preconditioner that does not vary by more than rounding.
struct PipelinedCg {
    Stop stop{};
    Preconditioner preconditioner{};
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
    bool auto_refresh = false;
};

/// Stabilised biconjugate gradients, for any square matrix. An iteration takes two products.
struct Bicgstab {
    Stop stop{};
    Preconditioner preconditioner{};
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
    bool auto_refresh = false;
};

/// Restarted GMRES, preconditioned from the right, for any square matrix.
struct Gmres {
    Stop stop{};
    Preconditioner preconditioner{};
    /// Iterations between restarts. Each keeps a vector; long bases are allocated as they are needed.
    Index restart = 30;
    /// Allows a preconditioner that varies, for twice the memory. A nested solver turns it on by itself.
    bool flexible = false;
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    bool estimate_condition = false;
    /// A basis in single precision takes half the memory and traffic. Products keep the matrix's precision,
    /// and GMRES restarts once a cycle has gained 7 digits.
    Precision basis_precision = Precision::working;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
    bool auto_refresh = false;
};

/// The minimal residual method, for a symmetric or Hermitian matrix that may be indefinite. The
/// preconditioner must be definite, so Jacobi divides by the diagonal's absolute values.
struct Minres {
    Stop stop{};
    Preconditioner preconditioner{};
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
    bool auto_refresh = false;
};

/// Conjugate orthogonal CG, for a complex matrix that equals its transpose. On real values it is Cg.
struct Cocg {
    Stop stop{};
    Preconditioner preconditioner{};
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
    bool auto_refresh = false;
};

/// Conjugate orthogonal conjugate residuals: as Cocg, with a smoother history for a little more work.
struct Cocr {
    Stop stop{};
    Preconditioner preconditioner{};
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
    bool auto_refresh = false;
};

/// Biconjugate gradients, for any square matrix. Set-up throws Unsupported unless the matrix and the
/// preconditioner have an adjoint. The adjoint of a stored matrix is kept as a second matrix.
struct Bicg {
    Stop stop{};
    Preconditioner preconditioner{};
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
    bool auto_refresh = false;
};

/// Conjugate gradients squared, for any square matrix. An iteration takes two products.
struct Cgs {
    Stop stop{};
    Preconditioner preconditioner{};
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
    bool auto_refresh = false;
};

/// BiCGSTAB(l), for matrices whose complex eigenvalues make Bicgstab stall.
struct BicgstabL {
    Stop stop{};
    Preconditioner preconditioner{};
    /// l, from 1 to 8. An iteration takes 2l products.
    Index degree = 2;
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
    bool auto_refresh = false;
};

/// IDR(s), for any square matrix: it needs about as many products as unrestarted GMRES, but a fixed amount of
/// memory.
struct Idr {
    Stop stop{};
    Preconditioner preconditioner{};
    /// s, from 1 to 16. An iteration takes s + 1 products.
    Index shadow_vectors = 4;
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
    bool auto_refresh = false;
};

/// Generalised conjugate residuals, for any square matrix and a preconditioner that may vary.
struct Gcr {
    Stop stop{};
    Preconditioner preconditioner{};
    /// Iterations between restarts, at most 1,000. Each keeps two vectors.
    Index restart = 30;
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
    bool auto_refresh = false;
};

/// Chebyshev iteration, for a matrix whose eigenvalues, once preconditioned, are real and of one sign.
struct Chebyshev {
    Stop stop{};
    Preconditioner preconditioner{};
    /// Positive bounds on those eigenvalues. An unset bound is estimated with CG, which needs a symmetric or
    /// Hermitian matrix. The estimate is made in the first solve after each change of values and each
    /// refresh().
    std::optional<double> min_eigenvalue{};
    std::optional<double> max_eigenvalue{};
    /// The most steps of that estimate, up to 10,000.
    Index estimation_steps = 30;
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
    bool auto_refresh = false;
};

/// LSMR, which minimises ‖b − Ax‖ for a matrix of any shape and rank, and among several solutions finds the
/// nearest to the guess. Every residual, in `stop` and in the result, is ‖Aᴴ(b − Ax)‖, and ‖Aᴴb‖ stands for
/// ‖b‖. Set-up throws Unsupported without an adjoint, as for Bicg, and for `stop.scale_rows`.
struct Lsmr {
    Stop stop{};
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    /// A definite, approximate inverse of AᴴA + damping² I. One that needs entries is built from that matrix.
    /// Among several solutions, the nearest is then measured in the preconditioner's norm.
    Preconditioner preconditioner{};
    /// Minimises ‖b − Ax‖² + damping² ‖x‖² instead.
    double damping = 0;
};

/// Chooses a method from the matrix, and moves to a stronger one when that stalls. Each method starts from
/// the caller's guess, and `stop` bounds all of them together. Solver::decision() says what was chosen and
/// why; later releases may choose better. As a preconditioner it keeps its first choice.
struct Auto {
    Stop stop{};
    /// These two are for Amg.
    Basis near_nullspace{};
    std::optional<Index> block_size{};
    /// The most bytes, as estimated, that a method may need beside the packed matrix. By default, what is
    /// left of the executor's memory or its limit.
    std::optional<Index> memory_budget{};
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;

    // Hints, which may lead to a faster method. They are read by make_solver, rebuild() and set_matrix().

    /// For coupled problems, a label for each row that says which field it belongs to, on any executor.
    std::optional<IndexArray> fields{};
    /// Positions, in 2 or 3 columns: of each row, of each node, or of each column of `discrete_gradient`.
    Basis coordinates{};
    /// For edge elements, as for Ams.
    RealMatrix discrete_gradient{};

    /// Unless this is None, only the method around it is chosen. It gets the hints that it lacks.
    Preconditioner preconditioner{};
};

/// Iterative refinement: x ← x + M(b − Ax), where M is `preconditioner`, usually a method with a loose
/// tolerance. M does all the solving, so it is updated for changed values without a refresh(), unless it is
/// an operator of your own.
struct Ir {
    Stop stop{};
    Preconditioner preconditioner = Auto{.stop = {.tolerance = 1e-3, .max_iterations = 300}};
    /// The precision in which M is built and applied. It does not affect None, Jacobi or a matrix-free
    /// operator.
    Precision precision = Precision::single;
    Values values = Values::checked;
    Packing packing = Packing::automatic;
    Basis nullspace{};
    Index guess_history = 0;
    Ordering ordering = Ordering::natural;
    Scaling scaling = Scaling::none;
};

/// A value that holds the options of any method, and by default Auto.
class SolverOptions {
public:
    SolverOptions() : SolverOptions(Auto{}) {}

    template <detail::Method Options>
    SolverOptions(Options options) : held_(std::move(options)) {}

    /// The options, if they are those of method `T`, and otherwise null.
    template <class T>
    [[nodiscard]] const T* get_if() const {
        return std::any_cast<T>(&held_);
    }
    template <class T>
    [[nodiscard]] T* get_if() {
        return std::any_cast<T>(&held_);
    }

    /// The fields that every method has. One that takes no preconditioner holds None, and set-up refuses any
    /// other.
    [[nodiscard]] const Stop& stop() const;
    [[nodiscard]] Stop& stop();
    [[nodiscard]] const Preconditioner& preconditioner() const;
    [[nodiscard]] Preconditioner& preconditioner();

private:
    friend Preconditioner;

    std::any held_;
    Preconditioner unused_;  ///< For a method that takes none.
};

inline Preconditioner::Preconditioner(const SolverOptions& method) : held_(method.held_) {}

}  // namespace hornbeam
