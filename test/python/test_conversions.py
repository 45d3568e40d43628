import copy
import fractions
from types import SimpleNamespace

import hornbeam
import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from hornbeam import InvalidInput, WrongType
from support import SolverTest, laplacian, random_system


class Foreign:
    """An array of some other library, which has DLPack and nothing else."""

    def __init__(self, array):
        self._array = array

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()

    def __dlpack__(self, **arguments):
        return self._array.__dlpack__(**arguments)


class BeforeVersions(Foreign):
    def __dlpack__(self, stream=None):
        return self._array.__dlpack__(stream=stream)


class Losses(SolverTest):
    def test_a_list_keeps_its_values(self):
        A, x, b = random_system("complex128")
        self.assert_finds(self.solve(A, list(b), list(1j * x)), x)
        A, x, b = random_system("float32")
        for given in (list(b + 0j), [fractions.Fraction(float(value)) for value in b], tuple(b.astype(float))):
            self.assert_finds(self.solve(A, given), x, 1e-4)
        self.assert_finds(self.solve(scipy.sparse.eye(2, dtype="float32"), [1, 1e-60]), np.array([1, 0]))

    def test_each_is_refused(self):
        A, _, b = random_system("float32")
        solver, wide = self.solver(A), b.astype(float)
        turning = SimpleNamespace(shape=A.shape, dtype="float32", matvec=lambda v: 1j * v)
        for kind, words, call in (
            (WrongType, "b has imaginary parts", lambda: solver.solve(list(b + 1j))),
            (WrongType, "b has imaginary parts", lambda: solver.solve([[1, 1j]] * 120)),
            (WrongType, "x0 has imaginary parts", lambda: solver.solve(b, tuple(b + 1j))),
            (WrongType, "only numbers", lambda: solver.solve([None] * 120)),
            (WrongType, "only numbers", lambda: solver.solve(["1"] * 120)),
            (InvalidInput, "one length", lambda: solver.solve([[1], [1, 2]])),
            (InvalidInput, "b overflows float32", lambda: solver.solve(list(1e50 * wide))),
            (InvalidInput, "b underflows float32", lambda: solver.solve(list(1e-50 * wide))),
            (InvalidInput, "b underflows float32", lambda: solver.solve([[1, 1e-44]] * 120)),
            (WrongType, "masked", lambda: solver.solve(np.ma.masked_less(b, 0))),
            (WrongType, "tolerance must be real", lambda: solver.solve(b, tolerance=np.complex128(1e-3 + 1j))),
            (WrongType, "tolerance must be real", lambda: self.solver(A, tolerance=np.complex64(1j))),
            (WrongType, "A returned complex64", lambda: self.solve(turning, b)),
            (WrongType, "returned complex64", lambda: self.solve(A, b, method="gmres", preconditioner=turning)),
            (InvalidInput, "complex", lambda: self.solve(A, b, nullspace=b + 1j)),
            (InvalidInput, "complex", lambda: self.solve(A, b, method="amg", near_nullspace=b + 1j)),
            (InvalidInput, "complex", lambda: hornbeam.rigid_body_modes(np.ones((4, 3)) + 1j)),
        ):
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                call()


class Forms(SolverTest):
    def test_an_operator_names_its_dtype_in_any_way(self):
        for dtype, spellings in (
            ("complex128", (complex, "D", "c16", np.complex128, np.clongdouble)),
            ("complex64", (np.complex64, "F")),
            ("float32", (np.float32, "f", "single", ">f4")),
            ("float64", (float, "d", None, int, np.int8)),
        ):
            A, x, b = random_system(dtype)
            for spelling in spellings:
                with self.subTest(spelling):
                    self.assert_finds(
                        self.solve(SimpleNamespace(shape=A.shape, dtype=spelling, matvec=A.dot), b), x, 1e-4
                    )
        for spelling in ("nonsense", str):
            operator = SimpleNamespace(shape=A.shape, dtype=spelling, matvec=A.dot)
            self.assertRaisesRegex(WrongType, "dtype of A", self.solver, operator)

    def test_spare_capacity(self):
        A, x, b = random_system()
        for matrix in (A.copy(), A.tocsc(), A.tobsr((3, 3)), A.tobsr((2, 3))):
            for spare_indices, spare_values in ((2, 2), (0, 3), (1, 0)):
                with self.subTest(format=matrix.format, indices=spare_indices, values=spare_values):
                    roomy = matrix.copy()
                    roomy.indices = np.r_[matrix.indices, np.full(spare_indices, -7, matrix.indices.dtype)]
                    roomy.data = np.concatenate([matrix.data, np.nan * matrix.data[:spare_values]])
                    solver = self.solver(roomy)
                    self.assert_finds(solver.solve(b), x)
                    roomy.data *= 2
                    self.assert_finds(solver.solve(b), x / 2)
                    self.assertEqual(len(roomy.data), len(matrix.data) + spare_values)
        diagonals = scipy.sparse.dia_array((np.full((1, 9), 2.0), [0]), shape=(3, 3))
        self.assert_finds(self.solve(diagonals, [2, 4, 6]), np.array([1, 2, 3]))
        A.data = A.data[:-1]
        self.assertRaises(InvalidInput, self.solver, A)

    def test_dlpack_of_any_library(self):
        A, x, b = random_system()
        solver, guess = self.solver(A), np.zeros((120, 1))
        self.assert_finds(solver.solve(BeforeVersions(b)), x)
        solver.solve(Foreign(b[:, None]), Foreign(guess), overwrite_x0=True)
        np.testing.assert_allclose(guess[:, 0], x, atol=1e-6)
        self.assertRaisesRegex(InvalidInput, r"dimensions.*\(\)", solver.solve, Foreign(np.array(1.0)))

    def test_read_only_dlpack(self):
        if np.lib.NumpyVersion(np.__version__) < "2.1.0":
            self.skipTest("this NumPy cannot export a read-only array")
        A, x, b = random_system()
        b.flags.writeable = x.flags.writeable = False
        self.assert_finds(self.solve(A, Foreign(b), Foreign(x)), x)
        with self.assertRaisesRegex(InvalidInput, "x0 is read-only"):
            self.solver(A).solve(b, Foreign(x), overwrite_x0=True)

    def test_a_copy_of_an_executor_is_itself(self):
        executor = hornbeam.Executor(self.executor)
        self.assertIs(copy.copy(executor), executor)
        self.assertIs(copy.deepcopy({"executor": executor})["executor"], executor)


class WiderVectors(SolverTest):
    def test_a_preconditioner_serves_every_pair_of_types(self):
        types = ("float32", "float64", "complex64", "complex128")
        for own in types:
            A = random_system(own)[0]
            M, dense = hornbeam.Preconditioner(A, "direct", executor=self.executor), A.toarray().astype(complex)
            for given in types:
                x = random_system(given, seed=2)[1]
                x = np.c_[x, 0 * x, x[::-1]]
                with self.subTest(own=own, given=given):
                    self.assertEqual((M @ x).dtype, np.result_type(own, given))
                    np.testing.assert_allclose(M @ x, np.linalg.solve(dense, x), atol=1e-5)
                    np.testing.assert_allclose(M.rmatvec(x[:, 0]), np.linalg.solve(dense.conj().T, x[:, 0]), atol=1e-5)
        self.assertRaisesRegex(InvalidInput, "120 rows", M.matvec, np.ones(3, "float32"))

    def test_scipy_reaches_double_precision_at_any_scale(self):
        A = laplacian(40)
        M = hornbeam.Preconditioner(A.astype("float32"), executor=self.executor)
        for scale in (1, 1e-60, 1e60 * (1 + 2j)):
            x = scale * np.linspace(1, 2, 1600)
            found, info = scipy.sparse.linalg.cg(A, A @ x, M=M, rtol=1e-12, maxiter=40)
            self.assertEqual(info, 0)
            np.testing.assert_allclose(found, x, rtol=1e-9)
