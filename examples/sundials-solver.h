// Hornbeam as a linear solver of SUNDIALS 6 or 7, through the C interface. It serves any CSR SUNMatrix and
// serial N_Vector.

#pragma once

#include <hornbeam/hornbeam.h>
#include <sundials/sundials_linearsolver.h>

// SUNDIALS 6 takes a pointer where 7 takes a communicator.
#if SUNDIALS_VERSION_MAJOR < 7
#define SUN_COMM_NULL NULL
#endif

/// The executor and the JSON options must outlive it. Free it with SUNLinSolFree. Null if memory runs out.
SUNLinearSolver sundials_solver(const hornbeam_executor* executor, const char* options, SUNContext context);
