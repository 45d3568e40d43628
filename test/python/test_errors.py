import types

import hornbeam
import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from hornbeam import InvalidInput, WrongType
from support import SolverTest, laplacian, random_system


class Errors(SolverTest):
    def test_each_names_its_cause(self):
        A, _, b = random_system()
        frozen = np.zeros(120)
        frozen.flags.writeable = False
        broken = A.copy()
        broken.indices[5] = 999
        solver = self.solver(A)
        cases = (
            (WrongType, "sparse matrix.*ndarray", lambda: self.solve(A.toarray(), b)),
            (WrongType, "sparse matrix", lambda: self.solve("A", b)),
            (WrongType, "A is int64", lambda: self.solve(A.astype(np.int64), b)),
            (WrongType, "b is complex128, but the matrix is float64", lambda: solver.solve(1j * b)),
            (WrongType, "b is complex128", lambda: solver.solve(b * 1j)),
            (WrongType, "b is object", lambda: solver.solve(b.astype(object))),
            (WrongType, "b is object", lambda: solver.solve(b.astype(object))),
            (WrongType, "b is >f8", lambda: solver.solve(b.astype(">f8"))),
            (WrongType, "b must be a dense", lambda: solver.solve("ones")),
            (InvalidInput, r"120 rows.*\(119,\)", lambda: solver.solve(b[1:])),
            (InvalidInput, "dimensions", lambda: solver.solve(b[:, None, None])),
            (InvalidInput, "backwards", lambda: solver.solve(b[::-1])),
            (InvalidInput, "x0 has", lambda: solver.solve(b, np.zeros((120, 2)))),
            (InvalidInput, "x0 is read-only", lambda: solver.solve(b, frozen, overwrite_x0=True)),
            (InvalidInput, "overlap", lambda: solver.solve(b, b, overwrite_x0=True)),
            (InvalidInput, "needs an array", lambda: solver.solve(b, overwrite_x0=True)),
            (InvalidInput, "tolerance", lambda: solver.solve(b, tolerance=-1)),
            (InvalidInput, "120 x 70", lambda: self.solve(A[:, :70], b, method="cg")),
            (InvalidInput, "999", lambda: self.solve(broken, b)),
            (InvalidInput, "gmres", lambda: self.solve(A, b, method="gmers")),
            (InvalidInput, "restart", lambda: self.solve(A, b, method="gmres", restrat=3)),
            (InvalidInput, "near_nullspace", lambda: self.solve(A, b, method="cg", near_nullspace=b)),
            (InvalidInput, "gpu", lambda: hornbeam.solve(A, b, executor="gpu")),
            (hornbeam.SetupFailed, "row 0", lambda: self.solve(0 * A, b, method="cg", preconditioner="jacobi")),
            (hornbeam.Unsupported, "(?i)amg", lambda: self.solver(scipy.sparse.linalg.aslinearoperator(A), "amg")),
        )
        for kind, words, call in cases:
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                call()
        self.assertTrue(solver.solve(b)[1].converged)

    def test_absent_devices_and_memory(self):
        with self.assertRaises((hornbeam.DeviceError, hornbeam.Unsupported)):
            hornbeam.Executor("cuda:99")
        with self.assertRaises(MemoryError):
            hornbeam.Solver(laplacian(200), "amg", executor=hornbeam.Executor(self.executor, memory_limit=100_000))

    def test_what_a_callback_raises_reaches_the_caller(self):
        A, x, b = random_system()
        answers = [lambda v: A @ v]
        solver = self.solver(scipy.sparse.linalg.LinearOperator(A.shape, lambda v: answers[-1](v)), "gmres")
        self.assertRaises(ZeroDivisionError, solver.solve, b, callback=lambda _: 1 / 0)
        self.assertRaisesRegex(InvalidInput, "at work", solver.solve, b, callback=lambda _: solver.refresh())
        for kind, answer in ((KeyError, lambda v: {}[0]), (ValueError, lambda v: v[:1]), (TypeError, lambda v: 1j * v)):
            answers.append(answer)
            self.assertRaises(kind, solver.solve, b)
            answers.pop()
        for words, answer in (("masked", lambda v: np.ma.masked_less(v, np.inf)), ("shape", lambda v: v[1:])):
            product = types.SimpleNamespace(shape=A.shape, dtype=A.dtype, matvec=answer)
            with self.assertRaisesRegex(InvalidInput, words):
                self.solver(product, "gmres").solve(b)
        self.assert_finds(solver.solve(b), x)
