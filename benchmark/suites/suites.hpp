#pragma once

// Each suite measures one problem and reports. It throws Skipped for a problem that it cannot take.

#include "benchmark/outcomes.hpp"
#include "benchmark/problem.hpp"
#include "benchmark/race.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::bench {

/// One product. `copy_bandwidth` is unused with Settings::products_only.
void run_spmv(const Bench& bench, const AnyProblem& problem, double copy_bandwidth);

/// One iteration of each Jacobi-preconditioned method that suits the matrix.
void run_step(const Bench& bench, const AnyProblem& problem);

/// From a matrix to a solution: by multigrid in the suite `solve`, and by IC(0) or ILU(0) in `incomplete`.
void run_solve(const Bench& bench, const AnyProblem& problem, const std::string& suite);

/// A direct solver's first x, its refresh, and further solves.
void run_direct(const Bench& bench, const AnyProblem& problem);

/// A simulation's time steps, from its own host arrays. `bus_bandwidth` is unused on a CPU.
void run_timestep(const Bench& bench, const AnyProblem& problem, double bus_bandwidth);

/// Sequences of systems, by Auto with no call of refresh(), and by the best of many fixed policies.
void run_sequence(const Bench& bench, const AnyProblem& problem);

/// Everyday calls from host arrays to their result, set-up included, beside those of Eigen, PETSc and SciPy.
void run_breadth(const Bench& bench, const AnyProblem& problem);

/// From element matrices to the values of a CSR matrix.
void run_assembly(const Bench& bench, const AnyProblem& problem);

/// A Jacobian by dual numbers and by hand, on as many hexahedra as the problem has cells.
void run_jacobian(const Bench& bench, const AnyProblem& problem, const Subject& subject);

/// A solve with its gradient, and alone.
void run_gradient(const Bench& bench, const AnyProblem& problem);

/// Reading the matrix from a Matrix Market file.
void run_read(const Bench& bench, const AnyProblem& problem);

/// Throws Skipped for a complex problem.
const Problem<double>& real_problem(const AnyProblem& problem);

/// Those on the command line, or else CG for a matrix that suits it, and BiCGSTAB and GMRES for the others.
std::vector<std::string> methods_for(const Settings& settings, const Csr<double>& matrix,
                                     const std::vector<int>& diagonal);

/// The method of that name.
SolverOptions make_method(const std::string& method, const Preconditioner& preconditioner, Values values,
                          Packing packing);

}  // namespace hornbeam::bench
