import numpy as np
from support import SolverTest


class RealMatrices(SolverTest):
    def test_the_default_solves_them(self):
        for name in ("bcsstk14", "sherman5", "young1c"):
            A = self.real_matrix(name)
            b = A @ np.ones(A.shape[1], A.dtype)
            x, result = self.solve(A, b)
            self.assertTrue(result.converged, name)
            self.assertLessEqual(np.linalg.norm(b - A @ x), 1.01e-8 * np.linalg.norm(b))
