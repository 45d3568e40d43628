#pragma once

// The numeric half of a multifrontal factorisation. The tree is fixed, so pivots are chosen only among the
// pivot rows of one front, and one that is still too small is replaced (static pivoting; Li and Demmel,
// 1998).

#include <limits>

#include "core/preconditioners/direct/assembly_tree.hpp"

namespace hornbeam::detail {

enum class FactorKind {
    cholesky,       ///< L Lᴴ
    hermitian_ldl,  ///< L D Lᴴ with 1 × 1 and 2 × 2 pivots. It is the one for real symmetric matrices.
    symmetric_ldl,  ///< L D Lᵀ likewise, only for complex values.
    lu,
};

/// The matrix in the tree's order, scaled so that its largest entries are near 1.
template <class T>
struct Arrowheads {
    /// Row j lists the i ≥ j for which A(i, j) or A(j, i) is stored, in ascending order from j itself.
    Graph pattern;
    const T* lower;  ///< A(i, j)
    const T* upper;  ///< A(j, i), for LU alone.
};

/// What factor() takes and gives for the pivots. The arrays have an element for each unknown.
template <class T>
struct Pivots {
    /// A pivot of smaller modulus is replaced by one of the modulus `replacement` and of its own sign or
    /// phase, and zero counts as positive. Cholesky fails instead.
    Real<T> least;
    Real<T> replacement;
    /// Their product is the determinant, the signs of row exchanges included. For Hermitian factors their
    /// signs are the inertia. A 2 × 2 pivot gives two numbers for which both hold.
    T* values;
    /// 1 at the unknown whose pivot was replaced, and 0 elsewhere.
    std::uint8_t* replaced;
};

/// Factors with their storage. Every pointer is into the backend's memory, and the same input gives the same
/// bits, for any number of threads.
template <class T>
class FrontalFactors : public Interface {
public:
    /// May be called again with new values on the same pattern, and moves nothing that solve() uses. Returns
    /// false if Cholesky meets a pivot that is not above `least`. It calls Deadline::checkpoint() often, and
    /// frees its update matrices before it returns.
    [[nodiscard]] virtual bool factor(const Arrowheads<T>& matrix, const Pivots<T>& pivots) = 0;

    /// A bound on the size of any l(i, k) d(k) u(k, j) in the last factors, which rounding errors are in
    /// proportion to. It is infinite if it was not measured.
    [[nodiscard]] virtual double growth() const { return std::numeric_limits<double>::infinity(); }

    /// Allocates what solve() needs for up to so many columns. Returns whether that has moved.
    virtual bool reserve(Index columns) = 0;
    /// x ← A⁻¹x, or A⁻ᵀx without conjugation, which only LU is asked for. It allocates nothing and never
    /// waits for the executor, so it can be part of a recorded loop.
    virtual void solve(MultiVectorView<T> x, bool transposed) = 0;
};

template <class T>
class FrontalKernels : public KernelSet<FrontalKernels<T>> {
public:
    /// The backend that makes the factors for `backend`: itself if it can, and else its master.
    [[nodiscard]] static Backend& home_for(Backend& backend) {
        return backend.kernels().find<FrontalKernels>() != nullptr ? backend : backend.master();
    }

    /// What suits this backend's dense kernels.
    [[nodiscard]] virtual Amalgamation amalgamation() const = 0;
    /// The most bytes of the backend's memory that make_factors() and factor() hold at once. It does not
    /// depend on the number of threads.
    [[nodiscard]] virtual Index peak_bytes(const AssemblyTree& tree, FactorKind kind) const = 0;
    [[nodiscard]] virtual std::unique_ptr<FrontalFactors<T>> make_factors(
        std::shared_ptr<const AssemblyTree> tree, FactorKind kind) const = 0;
};

}  // namespace hornbeam::detail
