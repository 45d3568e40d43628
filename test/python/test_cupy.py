import unittest

import hornbeam
import numpy as np
from support import SolverTest, laplacian, optional, random_system

cupy = optional("cupy")
if cupy:
    import cupyx.scipy.sparse
    import cupyx.scipy.sparse.linalg


@unittest.skipUnless(cupy, "CuPy is not installed")
class Cupy(SolverTest):
    def test_formats_stay_on_the_device(self):
        A, x, b = random_system("complex128")
        for name in ("csr", "csc", "coo"):
            found, result = hornbeam.solve(cupyx.scipy.sparse.csr_matrix(A).asformat(name), cupy.asarray(b))
            self.assertIsInstance(found, cupy.ndarray)
            self.assert_finds((found, result), x)
            self.assertEqual(result.transferred_bytes, 0)

    def test_a_real_matrix_with_data_on_either_side(self):
        A = self.real_matrix("sherman5").tocsr()
        x = np.ones(A.shape[0])
        on_device = cupyx.scipy.sparse.csr_matrix(A)
        for matrix, b, executor in (
            (on_device, A @ x, None),
            (A, cupy.asarray(A @ x), "cuda"),
            (on_device, cupy.asarray(A @ x), "omp"),
        ):
            found, result = hornbeam.solve(matrix, b, executor=executor, tolerance=1e-12)
            self.assertIs(type(found), type(b))
            self.assert_finds((found, result), x, 1e-5)
            # The matrix has travelled at set-up.
            self.assertEqual(result.transferred_bytes == 0, executor == "cuda")

    def test_an_operator_on_a_stream_of_its_own(self):
        A, x, b = random_system()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            operator = cupyx.scipy.sparse.linalg.aslinearoperator(cupyx.scipy.sparse.csr_matrix(A))
            for executor in (None, hornbeam.Executor("cuda", stream=stream)):
                self.assert_finds(hornbeam.solve(operator, cupy.asarray(b), executor=executor), x)

    def test_an_executor_keeps_its_stream_alive(self):
        A, x, b = random_system()
        solver = hornbeam.Solver(A, executor=hornbeam.Executor("cuda", stream=cupy.cuda.Stream()))
        self.assert_finds(solver.solve(b), x)
        self.assertRaisesRegex(hornbeam.WrongType, "ExternalStream", hornbeam.Executor, "cuda", stream=1)

    def test_its_solvers_take_a_preconditioner(self):
        A = cupyx.scipy.sparse.csr_matrix(laplacian(80))
        steps = []
        _, info = cupyx.scipy.sparse.linalg.cg(A, cupy.ones(6400), M=hornbeam.Preconditioner(A), callback=steps.append)
        self.assertEqual(info, 0)
        self.assertLess(len(steps), 20)

    def test_arrays_on_two_devices_are_refused(self):
        A = cupyx.scipy.sparse.csr_matrix(laplacian(3))
        A.indices = A.indices.get()
        self.assertRaisesRegex(hornbeam.WrongMemory, "different devices", hornbeam.Solver, A)
