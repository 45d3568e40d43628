"""A DOLFINx program that knows nothing of Hornbeam. Its elements are exact, so it prints the solver's error."""

import numpy as np
import ufl
from dolfinx import fem, mesh
from dolfinx.fem.petsc import LinearProblem
from mpi4py import MPI

cube = mesh.create_unit_cube(MPI.COMM_WORLD, 8, 8, 8)
space = fem.FunctionSpace(cube, ("Lagrange", 2))
exact = fem.Function(space)
exact.interpolate(lambda x: 1 + x[0] ** 2 + 2 * x[1] ** 2)
cube.topology.create_connectivity(2, 3)
walls = fem.locate_dofs_topological(space, 2, mesh.exterior_facet_indices(cube.topology))
u, v = ufl.TrialFunction(space), ufl.TestFunction(space)
problem = LinearProblem(ufl.inner(ufl.grad(u), ufl.grad(v)) * ufl.dx, -6 * v * ufl.dx, [fem.dirichletbc(exact, walls)])
problem.solver.setOptionsPrefix("")
problem.solver.setFromOptions()
print("Norm of error", np.abs(problem.solve().x.array - exact.x.array).max())
