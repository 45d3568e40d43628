import time
import unittest
from types import SimpleNamespace

import hornbeam
import numpy as np
from support import SolverTest, laplacian, optional, random_system

cupy = optional("cupy")
if cupy:
    import cupyx.scipy.sparse
    import cupyx.scipy.sparse.linalg


def bare(array):
    return SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__, owner=array)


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

    def test_a_preconditioner_of_a_narrower_type(self):
        A, x, b = random_system("float32")
        M = hornbeam.Preconditioner(cupyx.scipy.sparse.csr_matrix(A), "direct")
        found = M @ cupy.asarray((1e-60 + 2e-60j) * b.astype(float))
        np.testing.assert_allclose(1e60 * found.get(), (1 + 2j) * x, atol=1e-4)

    def test_the_cuda_array_interface_and_its_stream(self):
        A, x, b = random_system()
        solver, rhs = hornbeam.Solver(A, executor="cuda"), cupy.asarray(np.c_[b, b])
        self.assert_finds(solver.solve(bare(rhs[:, 1])), x)
        rhs *= 2  # This loads the kernel, which may wait for the whole device.
        cupy.cuda.get_current_stream().synchronize()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.launch_host_func(time.sleep, 0.3)
            rhs *= 2
            late = bare(rhs)
        self.assert_finds(solver.solve(late), 4 * np.c_[x, x])

    def test_solvers_share_an_executor_and_streams_leave_none(self):
        A, x, b = random_system()
        on_gpu = hornbeam.Solver(cupyx.scipy.sparse.csr_matrix(A))
        self.assertIs(hornbeam.Solver(A, executor="auto").executor, on_gpu.executor)
        for _ in range(500):
            executor = hornbeam.Executor("cuda", stream=cupy.cuda.Stream())
        hornbeam.release_memory()
        self.assert_finds(hornbeam.solve(A, b, executor=executor), x)

    def test_arrays_on_two_devices_are_refused(self):
        A = cupyx.scipy.sparse.csr_matrix(laplacian(3))
        A.indices = A.indices.get()
        self.assertRaisesRegex(hornbeam.WrongMemory, "different devices", hornbeam.Solver, A)
