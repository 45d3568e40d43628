import dataclasses
import gc
import pickle
import weakref

import hornbeam
import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from support import SolverTest, laplacian, random_system


class Inputs(SolverTest):
    def test_every_format_and_dtype(self):
        for dtype in ("float32", "float64", "complex64", "complex128"):
            A, x, b = random_system(dtype)
            forms = [A.asformat(name) for name in ("csr", "csc", "coo", "lil", "dok")]
            for matrix in (*forms, A.tobsr((3, 3)), A.tobsr((2, 3)), scipy.sparse.csr_matrix(A)):
                with self.subTest(dtype=dtype, format=matrix.format):
                    found, result = self.solve(matrix, b, method="bicgstab")
                    self.assertEqual(found.dtype, dtype)
                    self.assert_finds((found, result), x, 1e-4)

    def test_wide_indices_and_read_only_arrays(self):
        A, x, b = random_system()
        A.indptr, A.indices = A.indptr.astype(np.int64), A.indices.astype(np.int64)
        for array in (A.indptr, A.indices, A.data, b):
            array.flags.writeable = False
        self.assert_finds(self.solve(A, b), x)

    def test_only_a_large_matrix_goes_to_a_gpu_by_default(self):
        small = random_system()[0]
        for matrix in (small, small.tocoo(), small.tolil(), scipy.sparse.linalg.aslinearoperator(small)):
            self.assertIsNone(hornbeam.Solver(matrix).executor.device)
        self.assertIs(hornbeam.Solver(small).executor, hornbeam.Solver(small.tocoo()).executor)
        middling = scipy.sparse.identity(1001, format="csr")
        self.assertEqual(hornbeam.Solver(middling).executor.description, hornbeam.Executor("cpu").description)
        large = scipy.sparse.identity(1_000_000, format="csr")
        self.assertEqual(hornbeam.Solver(large, "cg").executor.description, hornbeam.Executor("auto").description)

    def test_a_result_is_an_ordinary_dataclass(self):
        A, _, b = random_system()
        result = self.solve(A, np.c_[b, 0 * b])[1]
        self.assertEqual(dataclasses.replace(result), result)
        self.assertEqual(pickle.loads(pickle.dumps(result)), result)
        self.assertEqual([type(column) for column in result.columns], [hornbeam.ColumnResult] * 2)
        self.assertEqual((result.iterations, result.message), (result.columns[0].iterations, ""))

    def test_blocks_in_any_layout(self):
        A, x, b = random_system()
        solver = self.solver(A)
        block = np.outer(b, [1, 0, 2])
        for given in (block, np.asfortranarray(block), np.repeat(block, 2, axis=1)[:, ::2]):
            self.assert_finds(solver.solve(given), np.outer(x, [1, 0, 2]))
        self.assertEqual([column.iterations > 0 for column in solver.solve(block)[1].columns], [True, False, True])
        self.assert_finds(solver.solve(block[:, :1]), x[:, None])
        self.assert_finds(solver.solve(block[:, 0]), x)
        self.assert_finds(solver.solve(b.tolist()), x)

    def test_a_guess_is_overwritten_only_on_request(self):
        A, x, b = random_system()
        solver = self.solver(A)
        self.assertEqual(solver.solve(b, x)[1].iterations, 0)
        guess = np.ones_like(x)
        self.assert_finds(solver.solve(b, guess), x)
        self.assertTrue((guess == 1).all())
        self.assertIs(solver.solve(b, guess, overwrite_x0=True)[0], guess)
        np.testing.assert_allclose(guess, x, atol=1e-6)

    def test_least_squares_by_an_operator(self):
        A, _, b = random_system()
        tall = A[:, :70]
        expected = np.linalg.lstsq(tall.toarray(), b, rcond=None)[0]
        self.assert_finds(self.solve(scipy.sparse.linalg.aslinearoperator(tall), b, method="lsmr"), expected)

    def test_operators_and_preconditioners(self):
        A, x, b = random_system()
        kept = []
        operator = scipy.sparse.linalg.LinearOperator(A.shape, lambda v: kept.append((v, v.copy())) or A @ v)
        self.assert_finds(self.solve(operator, b), x)
        self.assertTrue(all((v == copy).all() for v, copy in kept))

        exact = scipy.sparse.linalg.LinearOperator(A.shape, scipy.sparse.linalg.splu(A.tocsc()).solve)
        own = hornbeam.Preconditioner(A, "direct", executor=self.executor)
        for options in (
            {"preconditioner": exact},
            {"preconditioner": own},
            {"preconditioner": "direct", "preconditioner_matrix": A},
        ):
            outcome = self.solve(operator, b, method="gmres", **options)
            self.assert_finds(outcome, x)
            self.assertEqual(outcome[1].iterations, 1)


class Results(SolverTest):
    def test_a_failure_is_a_result(self):
        T = scipy.sparse.diags([-1.0, 4.0, -1.0], [-1, 0, 1], (3, 3))
        heard = []
        x, result = self.solve(T, [2, 4, 10], method="cg", max_iterations=1, callback=heard.append)
        self.assertEqual((result.status, result.converged), ("max_iterations", False))
        np.testing.assert_allclose(x, [0.625, 1.25, 3.125])
        self.assertEqual([iteration.number for iteration in heard], [0, 1])
        self.assertAlmostEqual(heard[1].relative_residual, 0.2841, places=4)
        self.assertIn("0.284", str(result))
        self.assertRaises(TypeError, bool, result)
        self.assertEqual(result.transferred_bytes > 0, self.executor in ("cuda", "opencl"))

    def test_reports(self):
        A = laplacian(60)
        b = np.ones(3600)
        solver = self.solver(A, tolerance=1e-10)
        solver.start_profile()
        x, _ = solver.solve(b)
        self.assertLess(np.linalg.norm(b - A @ x), 1e-10 * 60)
        self.assertTrue((self.solve(A, b, method=solver.decision()["solver"])[0] == x).all())
        self.assertIn("iterations", solver.profile())
        self.assertIn("3600", self.solver(A, "amg").hierarchy().replace(",", ""))


class Gradients(SolverTest):
    def test_they_match_the_formula(self):
        A, x, b = random_system("complex128")
        A = A.tocoo()
        solver = self.solver(A, "bicgstab", preconditioner="amg")
        expected = np.linalg.solve(A.toarray().conj().T, b)
        outcome = solver.solve(b, adjoint=True)
        self.assert_finds(outcome, expected)
        np.testing.assert_allclose(solver.values_gradient(x, outcome[0]), -expected[A.row] * x[A.col].conj(), atol=1e-6)
        self.assertRaises(hornbeam.Unsupported, self.solver(A.tolil()).values_gradient, x, x)


class Changes(SolverTest):
    def test_no_answer_is_stale(self):
        def rebind(A):
            A.data = A.data * 3

        def insert(A):
            B = A.tolil()
            B[0, :] = np.r_[40, np.ones(119)]
            B = B.tocsr()
            A.data, A.indices, A.indptr = B.data, B.indices, B.indptr

        def reverse_rows(A):
            for begin, end in zip(A.indptr, A.indptr[1:]):
                A.indices[begin:end], A.data[begin:end] = A.indices[begin:end][::-1], A.data[begin:end][::-1]

        for refreshes in (False, True):
            A, x, _ = random_system()
            solver = self.solver(A, "gmres", preconditioner="ilu")
            for change in (lambda A: np.negative(A.data, out=A.data), rebind, insert, reverse_rows):
                change(A)
                if refreshes:
                    solver.refresh()
                self.assert_finds(solver.solve(A @ x), x)

    def test_a_sum_needs_set_matrix(self):
        A, x, _ = random_system()
        solver = self.solver(A)
        A += scipy.sparse.eye(120, k=1, format="csr")
        solver.set_matrix(A)
        self.assert_finds(solver.solve(A @ x), x)

    def test_a_converted_format_is_followed_too(self):
        A, x, _ = random_system()
        A = A.tolil()
        solver = self.solver(A)
        for place in ((0, 0), (0, 119)):
            A[place] += 5
            self.assert_finds(solver.solve(A @ x), x)

    def test_refresh_renews_the_preconditioner(self):
        A, x, _ = random_system()
        solver = self.solver(A, "gmres", preconditioner="direct")
        A.data *= np.linspace(1, 2, A.nnz)
        self.assertGreater(solver.solve(A @ x)[1].iterations, 1)
        solver.refresh()
        self.assertEqual(solver.solve(A @ x)[1].iterations, 1)
        other, y, b = random_system(seed=2)
        solver.set_matrix(other)
        self.assertRaises(hornbeam.InvalidInput, solver.set_matrix, laplacian(3))
        solver.rebuild()
        self.assert_finds(solver.solve(b), y)

    def test_a_solver_holds_what_it_needs_and_no_longer(self):
        A, x, b = random_system()
        executor = hornbeam.Executor(self.executor, memory_limit=2**40)  # With a limit, it is not shared.
        values = weakref.ref(A.data)
        solver = hornbeam.Solver(A, "gmres", executor=executor, preconditioner=scipy.sparse.eye(120, format="csr"))
        del A
        gc.collect()
        self.assert_finds(solver.solve(b), x)
        del solver
        self.assertEqual((values(), executor.memory_in_use), (None, 0))


class ForScipy(SolverTest):
    def test_its_solvers_take_a_preconditioner(self):
        A = laplacian(80)
        b = np.ones(6400)
        M = hornbeam.Preconditioner(A, executor=self.executor)
        for scale in (1, 4):
            A.data *= scale
            M.refresh()
            steps = []
            x, info = scipy.sparse.linalg.cg(A, b, M=M, callback=steps.append)
            self.assertEqual(info, 0)
            self.assertLess(len(steps), 20)
            self.assertLess(np.linalg.norm(x - M @ b), 0.9 * np.linalg.norm(x))

    def test_a_solver_follows_it_to_new_arrays(self):
        A, _, b = random_system()
        M = hornbeam.Preconditioner(A, "direct", executor=self.executor)
        solver = hornbeam.Solver(A, "gmres", executor=self.executor, preconditioner=M)
        A.data = A.data * np.linspace(1, 2, A.nnz)
        M.refresh()
        self.assertEqual(solver.solve(b)[1].iterations, 1)

    def test_the_adjoint(self):
        A, x, b = random_system("complex128")
        M = hornbeam.Preconditioner(A, "ilu", executor=self.executor, level=1)
        self.assertAlmostEqual(np.vdot(b, M.matvec(x)), np.vdot(M.rmatvec(b), x))
        self.assertEqual(scipy.sparse.linalg.bicg(A, b, M=M)[1], 0)
