"""A clamped block that sags, by scikit-fem. Multigrid gets the rigid-body modes.

python elasticity.py [EXECUTOR]
"""

import sys
from typing import Any

import hornbeam
import numpy as np
import scipy.sparse.linalg
import skfem
from meshes import unit_box
from skfem.models.elasticity import lame_parameters, linear_elasticity


def assemble(mesh: Any) -> tuple[Any, Any, Any]:
    """The matrix and the load of the free nodes, and their rigid-body modes."""
    basis = skfem.Basis(mesh, skfem.ElementVector(mesh.elem()), intorder=1)
    stiffness = linear_elasticity(*lame_parameters(1.0, 0.3)).assemble(basis)
    weight = skfem.LinearForm(lambda v, _: -v[-1]).assemble(basis)
    is_free = mesh.p[0] > 0
    A, b = skfem.condense(stiffness, weight, I=basis.nodal_dofs.T[is_free].ravel(), expand=False)
    return A, b, hornbeam.rigid_body_modes(mesh.p.T[is_free])


def main(executor: str = "auto") -> None:
    A, b, modes = assemble(unit_box(8, 3))
    u, result = hornbeam.solve(A, b, method="cg", preconditioner="amg", near_nullspace=modes, executor=executor)
    print(f"{len(b)} unknowns: {result}; it sags by {-u.min():.4f}")
    if not (result.converged and np.allclose(u, scipy.sparse.linalg.spsolve(A, b), atol=1e-6)):
        sys.exit("the solution is wrong")


if __name__ == "__main__":
    main(*sys.argv[1:])
