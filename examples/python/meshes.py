"""Unstructured meshes for the examples."""

from typing import Any

import numpy as np
import scipy.spatial
import skfem


def unit_box(cells: int, dimensions: int) -> Any:
    """The Delaunay mesh of a square or a cube, on the shaken corners and centres of a grid."""
    corners = np.indices([cells + 1] * dimensions).reshape(dimensions, -1).T
    centres = np.indices([cells] * dimensions).reshape(dimensions, -1).T + 0.5
    points = np.concatenate([corners, centres]) / cells
    points = points[np.lexsort(points.T)]
    is_free = (points > 0) & (points < 1)
    points = points + is_free * np.random.default_rng(1).uniform(-0.15, 0.15, points.shape) / cells

    simplices = scipy.spatial.Delaunay(points).simplices
    # Points on one face make flat simplices.
    volumes = np.abs(np.linalg.det(points[simplices[:, 1:]] - points[simplices[:, :1]]))
    simplices = simplices[volumes > 1e-9 / cells**dimensions]
    return (skfem.MeshTri if dimensions == 2 else skfem.MeshTet)(points.T.copy(), simplices.T.copy())
