"""Poisson's equation by scikit-fem, solved with Hornbeam's default.

python poisson.py [EXECUTOR]
"""

import sys
from typing import Any

import hornbeam
import numpy as np
import skfem
from meshes import unit_box
from skfem.models import laplace


def exact(x: Any) -> Any:
    return np.prod(np.sin(np.pi * x), axis=0)


def assemble(mesh: Any) -> tuple[Any, Any, Any]:
    """The matrix and the load of the inner nodes, and where those are."""
    basis = skfem.Basis(mesh, mesh.elem())
    load = skfem.LinearForm(lambda v, w: mesh.dim() * np.pi**2 * exact(w.x) * v)
    A, b, _, inner = skfem.condense(laplace.assemble(basis), load.assemble(basis), D=basis.get_dofs())
    return A, b, mesh.p[:, inner]


def main(executor: str = "auto") -> None:
    A, b, points = assemble(unit_box(100, 2))
    u, result = hornbeam.solve(A, b, executor=executor)
    error = np.abs(u - exact(points)).max()
    print(f"{len(b)} unknowns: {result}; the largest error is {error:.1e}")
    if not (result.converged and error < 3e-4):
        sys.exit("the solution is wrong")


if __name__ == "__main__":
    main(*sys.argv[1:])
