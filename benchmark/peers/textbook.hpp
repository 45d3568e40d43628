#pragma once

#include <span>

#include "benchmark/peers/peers.hpp"

namespace hornbeam::bench {

/// Orthonormal columns, `stride` elements apart.
struct Basis {
    const double* columns;
    Index stride;
};

/// The calls from which a user would write a Krylov method, on vectors of one task's size and executor.
/// Scalars and spans are on the host.
class VectorCalls {
public:
    virtual ~VectorCalls() = default;

    /// y ← Ax
    virtual void multiply(const double* x, double* y) = 0;
    /// y ← x over the diagonal of A
    virtual void precondition(const double* x, double* y) = 0;
    virtual double dot(const double* x, const double* y) = 0;
    /// y ← y + alpha · x
    virtual void axpy(double alpha, const double* x, double* y) = 0;
    /// y ← x + beta · y
    virtual void xpby(const double* x, double beta, double* y) = 0;
    virtual void scale(double alpha, double* x) = 0;
    virtual void copy(const double* x, double* y) = 0;
    virtual void zero(double* x) = 0;
    /// h ← Vᵀx, for as many columns of V as h has entries
    virtual void project(Basis basis, const double* x, std::span<double> h) = 0;
    /// y ← y + alpha · V h
    virtual void combine(double alpha, Basis basis, std::span<const double> h, double* y) = 0;
};

/// Runs the task's method as the textbooks give it, one call for each line, with a look at the residual norm
/// in every iteration. BiCGSTAB and GMRES are preconditioned from the right.
Runner textbook_solver(const SolveTask& task, std::shared_ptr<VectorCalls> calls);

}  // namespace hornbeam::bench
