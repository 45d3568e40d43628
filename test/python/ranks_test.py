"""For mpiexec with three ranks. Each builds the whole matrix, and gives Hornbeam its own rows."""

import signal

import hornbeam
import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from hornbeam import mpi
from mpi4py import MPI
from support import SolverTest, edge_problem, laplacian, optional, random_system

comm = MPI.COMM_WORLD
cupy = optional("cupy")


def stretch(count):
    return np.array_split(np.arange(count), comm.size)[comm.rank]


def scattered(count):
    """The first rank gets none."""
    return np.array_split(np.random.default_rng(3).permutation(count), comm.size - 1)[comm.rank - 1][
        : comm.rank * count
    ]


class Ranks(SolverTest):
    def test_solves_in_every_type(self):
        for dtype in ("float32", "float64", "complex64", "complex128"):
            A, x, b = random_system(dtype)
            own = stretch(120)
            self.assert_finds(self.solve(mpi.Matrix(comm, A[own]), b[own]), x[own], 1e-4)

    def test_a_rank_may_own_any_rows_or_none(self):
        A, x, b = random_system()
        own = scattered(120)
        shared = mpi.Matrix(comm, A[own], rows=own)
        self.assertEqual((shared.shape, shared.global_shape), ((len(own), len(own)), (120, 120)))
        np.testing.assert_allclose(shared @ x[own], b[own], atol=1e-12)
        self.assert_finds(self.solve(shared, b[own], method="gmres", preconditioner="schwarz"), x[own])

    def test_a_real_matrix_reaches_scipys_answer(self):
        A = self.real_matrix("bar").tocsr()
        own, b = stretch(A.shape[0]), np.ones(A.shape[0])
        outcome = self.solve(mpi.Matrix(comm, A[own]), b[own], method="cg", preconditioner="amg", tolerance=1e-10)
        self.assert_finds(outcome, scipy.sparse.linalg.spsolve(A, b)[own])

    def test_follows_one_ranks_changes(self):
        A, own = laplacian(20), stretch(400)
        shared = mpi.Matrix(comm, A[own])
        solver = self.solver(shared, "cg", preconditioner="amg", tolerance=1e-11)
        shared.local.data *= 2
        solver.refresh()
        self.assert_finds(solver.solve((A @ np.ones(400))[own]), np.full(len(own), 0.5))
        if comm.rank == 1:
            shared.local.data = shared.local.data.copy()
        shared.local.data *= 2
        self.assert_finds(solver.solve((A @ np.ones(400))[own]), np.full(len(own), 0.25))

    def test_a_preconditioner_takes_wider_vectors(self):
        A, x, _ = random_system("float32")
        own = scattered(120)
        M = hornbeam.Preconditioner(mpi.Matrix(comm, A[own], rows=own), "direct", executor=self.executor)
        x = x * np.logspace(0, 1, 120) * (1 + 2j)
        np.testing.assert_allclose(1e60 * (M @ (1e-60 * (A @ x))[own]), x[own], atol=1e-3)

    def test_ranks_share_an_executor_on_a_gpu(self):
        first, second = mpi.executor(comm, self.executor), mpi.executor(comm, self.executor)
        self.assertIsInstance(first, hornbeam.Executor)
        self.assertEqual(first is second, self.executor == "cuda")

    def test_an_operator_with_a_preconditioner_on_its_own(self):
        A, own = laplacian(30), stretch(900)
        rows = A[own]
        local = scipy.sparse.linalg.LinearOperator(
            (len(own), len(own)), lambda x: rows @ np.concatenate(comm.allgather(x)), dtype="float64"
        )
        inverse = hornbeam.Preconditioner(mpi.Matrix(comm, rows), executor=mpi.executor(comm, self.executor))
        outcome = self.solve(mpi.Matrix(comm, local), rows @ np.ones(900), method="cg", preconditioner=inverse)
        self.assert_finds(outcome, np.ones(len(own)))
        self.assertLess(outcome[1].iterations, 25)
        self.assertGreater(comm.allreduce(inverse.matvec(np.ones(len(own))).sum()), 0)

    def test_least_squares(self):
        A, own, unknowns = random_system()[0][:, :50], stretch(120), stretch(50)
        b = np.arange(120.0)
        matrix, dense = mpi.Matrix(comm, A[own], columns=len(unknowns)), A.toarray()
        for options in ({}, {"method": "lsmr"}, {"method": "lsmr", "preconditioner": "jacobi"}):
            self.assert_finds(self.solve(matrix, b[own], **options), np.linalg.lstsq(dense, b, rcond=None)[0][unknowns])
        damped = np.linalg.solve(dense.T @ dense + 25 * np.eye(50), dense.T @ b)
        for preconditioner in ("none", "jacobi"):
            outcome = self.solve(matrix, b[own], method="lsmr", damping=5, preconditioner=preconditioner)
            self.assert_finds(outcome, damped[unknowns])

    def test_rigid_body_modes(self):
        points = np.random.default_rng(1).random((30, 3))
        own = mpi.rigid_body_modes(comm, points[stretch(30)])
        # The centre may differ, but not the span.
        whole, serial = np.concatenate(comm.allgather(own)), hornbeam.rigid_body_modes(points)
        np.testing.assert_allclose(whole @ np.linalg.lstsq(whole, serial, rcond=None)[0], serial, atol=1e-12)

    def test_hints_take_this_ranks_rows(self):
        A, gradient, points = edge_problem(12)
        x = np.random.default_rng(1).normal(size=A.shape[0])
        own, vertices = scattered(len(x)), stretch(len(points))
        shared, b = mpi.Matrix(comm, A[own], rows=own), (A @ x)[own]
        mesh = {
            "discrete_gradient": mpi.Matrix(comm, gradient[own].tocoo(), rows=own, columns=len(vertices)),
            "coordinates": points[vertices],
        }
        labels = {"fields": (own < len(x) // 2).tolist()}
        for name, hints in (("ams", mesh), ("field_split", labels)):
            for method in ({}, {"method": "gmres", "preconditioner": name}):
                self.assert_finds(self.solve(shared, b, tolerance=1e-11, **method, **hints), x[own])
        with self.assertRaisesRegex(hornbeam.WrongType, "^on rank 1: fields must hold integers"):
            self.solver(shared, fields=own * (0.5 if comm.rank == 1 else 1))

    def test_the_manual(self):
        self.run_blocks("python mpi")

    def test_cupy_rows(self):
        if not (cupy and self.executor == "cuda"):
            self.skipTest("it needs CuPy and a GPU")
        A, x, b = random_system()
        own = stretch(120)
        rows = optional("cupyx.scipy.sparse").csr_matrix(scipy.sparse.csr_matrix(A[own]))
        self.assert_finds(hornbeam.solve(mpi.Matrix(comm, rows), cupy.array(b[own])), x[own])

    def test_one_ranks_error_is_raised_on_all(self):
        A, x, b = random_system()
        own = stretch(120)
        shared = mpi.Matrix(comm, A[own])
        solver = self.solver(shared, "gmres")
        outside = A[own]
        outside.indices[0] = 500

        def pick(wrong, right):
            return wrong if comm.rank == 1 else right

        for kind, words, call in (
            (hornbeam.WrongType, "sparse matrix", lambda: mpi.Matrix(comm, pick(None, A[own]))),
            (hornbeam.InvalidInput, "all columns", lambda: mpi.Matrix(comm, pick(A[own][:, own], A[own]))),
            (hornbeam.WrongType, "CSR", lambda: self.solver(mpi.Matrix(comm, pick(A[own].tocoo(), A[own])))),
            (hornbeam.InvalidInput, "500", lambda: self.solver(mpi.Matrix(comm, pick(outside, A[own])))),
            (hornbeam.InvalidInput, "gmers", lambda: self.solver(shared, pick("gmers", "gmres"))),
            (hornbeam.WrongType, "complex128", lambda: solver.solve(b[own].astype(pick("complex128", "float64")))),
            (hornbeam.InvalidInput, "tolerance", lambda: solver.solve(b[own], tolerance=pick(-1, 1e-8))),
            (hornbeam.InvalidInput, "rows", lambda: shared @ pick(x, x[own])),
        ):
            with self.subTest(words), self.assertRaisesRegex(kind, f"^on rank 1: .*{words}"):
                call()
        with self.assertRaisesRegex(hornbeam.Error, "^on rank 1: ZeroDivisionError"):
            solver.solve(b[own], callback=pick(lambda step: 1 / 0, None))
        with self.assertRaises(KeyboardInterrupt):
            solver.solve(b[own], callback=pick(lambda step: signal.raise_signal(signal.SIGINT), None))

        def product(v):
            return shared @ (v * pick(None, 1))

        free = scipy.sparse.linalg.LinearOperator(shared.shape, product, dtype="float64")
        with self.assertRaisesRegex(hornbeam.Error, "^on rank 1: TypeError"):
            self.solve(mpi.Matrix(comm, free), b[own], method="gmres")
        for differs in (
            lambda: hornbeam.Solver(shared, executor=pick(solver.executor, self.executor)),
            lambda: self.solver(mpi.Matrix(comm, pick(free, A[own]))),
            lambda: self.solver(shared, preconditioner_matrix=pick(shared, None)),
        ):
            with self.assertRaisesRegex(hornbeam.InvalidInput, "^the ranks differ"):
                differs()
        with self.assertRaisesRegex(hornbeam.WrongType, "^b is complex128"):
            solver.solve(1j * b[own])
        self.assert_finds(solver.solve(b[own]), x[own])

    def test_a_lost_device_is_raised_without_waiting_for_other_ranks(self):
        ranks = mpi.Matrix(comm, laplacian(3)[stretch(9)])._ranks

        def lose_device():
            with ranks.collective("solving"):
                raise hornbeam.DeviceError(f"device {comm.rank} is lost")

        with self.assertRaisesRegex(hornbeam.DeviceError, f"^device {comm.rank} is lost"):
            ranks.together(lose_device)
