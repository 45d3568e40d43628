"""Stokes flow through a channel, by scikit-fem's Taylor-Hood elements, with a block preconditioner.

python stokes.py [EXECUTOR]
"""

import sys

import hornbeam
import numpy as np
import skfem
from meshes import unit_box
from skfem.models.general import divergence
from skfem.models.poisson import mass, vector_laplace


def main(executor: str = "auto") -> None:
    mesh = unit_box(24, 2)
    velocity = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementTriP2()))
    pressure = velocity.with_element(skfem.ElementTriP1())
    B = -divergence.assemble(velocity, pressure)
    K = skfem.bmat([[vector_laplace.assemble(velocity), B.T], [B, None]], "csr")

    # The elements hold this flow exactly. It is prescribed on all sides but the outlet.
    exact = np.r_[np.zeros(velocity.N), 2 * (1 - mesh.p[0])]
    along = velocity.split_indices()[0]
    exact[along] = velocity.doflocs[1, along] * (1 - velocity.doflocs[1, along])
    walls = velocity.get_dofs(lambda x: (x[0] == 0) | (x[1] == 0) | (x[1] == 1))
    A, b, _, free = skfem.condense(K, x=exact, D=walls)

    # The pressure's mass matrix stands for the Schur complement.
    blocks = {
        "method": "schur",
        "split": len(b) - pressure.N,
        "first": {"method": "amg", "block_size": 2},
        "second": hornbeam.Preconditioner(mass.assemble(pressure), "ic", executor=executor),
    }
    x, result = hornbeam.solve(A, b, method="gmres", preconditioner=blocks, tolerance=1e-10, executor=executor)
    error = np.abs(x - exact[free]).max()
    print(f"{len(b)} unknowns: {result}; the largest error is {error:.1e}")
    if not (result.converged and result.iterations < 150 and error < 1e-5):
        sys.exit("the solution is wrong")


if __name__ == "__main__":
    main(*sys.argv[1:])
