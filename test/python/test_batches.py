import itertools
import unittest

import hornbeam
import numpy as np
import scipy.sparse
from support import SolverTest, laplacian, optional

torch = optional("torch")
cupy = optional("cupy")
DTYPES = ("float32", "float64", "complex64", "complex128")


def random_pattern(order, density, seed=0):
    random = np.random.default_rng(seed)
    return scipy.sparse.csr_array(((random.random((order, order)) < density) | np.eye(order, dtype=bool)) * 1.0)


def normal(random, shape, dtype):
    unit = 1j if np.dtype(dtype).kind == "c" else 0
    return (random.normal(size=shape) + unit * random.normal(size=shape)).astype(dtype)


def dominant_values(pattern, count, dtype="float64", seed=1):
    entries = pattern.tocoo()
    values = normal(np.random.default_rng(seed), (count, pattern.nnz), dtype)
    values[:, entries.row == entries.col] += 2 + 2 * np.diff(pattern.tocsr().indptr).max()
    return values


def dense_systems(pattern, values):
    entries = pattern.tocoo()
    dense = np.zeros((len(values), *pattern.shape), np.result_type(values, float))
    np.add.at(dense, (slice(None), entries.row, entries.col), values)
    return dense


class Batches(SolverTest):
    def batch(self, *arguments, **options):
        return hornbeam.solve_batch(*arguments, executor=self.executor, **options)

    def assert_solves(self, pattern, values, *method, tolerance=None, **options):
        b = normal(np.random.default_rng(2), (len(values), pattern.shape[0]), values.dtype)
        x, result = self.batch(pattern, values, b, *method, **options)
        self.assertTrue(result.converged, result)
        dense = dense_systems(pattern, values)
        expected = np.linalg.solve(dense, b[..., None])[..., 0]
        errors = np.linalg.norm(x - expected, axis=1) / np.linalg.norm(expected, axis=1)
        eps = np.finfo(values.dtype).eps
        self.assertLess(errors.max(), tolerance or (1e-3 if eps > 1e-10 else 1e-6))
        residuals = np.linalg.norm(b - (dense @ x[..., None])[..., 0], axis=1) / np.linalg.norm(b, axis=1)
        noise = 8 * eps * np.linalg.norm((abs(dense) @ abs(x)[..., None])[..., 0], axis=1) / np.linalg.norm(b, axis=1)
        self.assertTrue((abs(result.relative_residuals - residuals) <= 0.01 * residuals + noise).all())
        return result

    def test_factors_at_many_sizes_and_counts(self):
        for dtype, (order, count) in itertools.product(
            DTYPES, ((1, 3), (3, 1), (7, 65), (20, 130), (50, 37), (140, 9))
        ):
            with self.subTest(dtype=dtype, order=order):
                pattern = random_pattern(order, 0.25, order)
                result = self.assert_solves(pattern, dominant_values(pattern, count, dtype), "lu")
                self.assertEqual((result.is_direct, result.retried), (True, 0))

    def test_each_method_with_each_preconditioner(self):
        pattern = laplacian(13)
        for dtype, method, preconditioner in itertools.product(
            DTYPES, ("cg", "bicgstab", "gmres"), ("jacobi", "ilu", "none")
        ):
            with self.subTest(dtype=dtype, method=method, preconditioner=preconditioner):
                values = dominant_values(pattern, 11, dtype)
                if method == "cg":
                    dense, entries = dense_systems(pattern, values), pattern.tocoo()
                    values = (dense + dense.conj().transpose(0, 2, 1))[:, entries.row, entries.col].astype(dtype)
                result = self.assert_solves(
                    pattern,
                    values,
                    method,
                    preconditioner=preconditioner,
                    **({"restart": 5} if method == "gmres" else {}),
                )
                self.assertGreater(result.iterations.min(), 0)

    def test_ilu_saves_iterations_and_a_limit_holds(self):
        pattern = laplacian(24)
        values = np.tile(pattern.data, (3, 1))
        plain, better = (self.assert_solves(pattern, values, "cg", preconditioner=name) for name in ("jacobi", "ilu"))
        self.assertLess(better.iterations.max(), 0.6 * plain.iterations.min())
        _, result = self.batch(pattern, values, np.ones((3, 576)), "cg", max_iterations=4)
        self.assertEqual((set(result.statuses), set(result.iterations)), ({"max_iterations"}, {4}))

    def test_the_default_solves_large_indefinite_systems(self):
        pattern = laplacian(36)
        entries = pattern.tocoo()
        self.assert_solves(
            pattern, pattern.data - np.array([[-1], [0], [1.37], [3.3]]) * (entries.row == entries.col), tolerance=1e-5
        )

    def test_systems_that_need_other_pivots(self):
        for dtype, order in itertools.product(("float64", "complex128"), (2, 12, 200)):
            with self.subTest(dtype=dtype, order=order):
                ring = scipy.sparse.csr_array(np.roll(np.eye(order), 1, axis=1))
                pattern = scipy.sparse.csr_array(random_pattern(order, 2 / order) + ring)
                entries, values = pattern.tocoo(), dominant_values(pattern, 20, dtype)
                values[np.ix_([3, 17], entries.row == entries.col)] = [[0], [1e-18]]
                values[np.ix_([3, 17], (entries.row + 1) % order == entries.col)] = 20
                self.assertIn(self.assert_solves(pattern, values, "lu").retried, (1, 2))

    def test_a_bad_system_spoils_no_other(self):
        for method, order in (("auto", 9), ("lu", 200), ("bicgstab", 60)):
            with self.subTest(method):
                pattern = random_pattern(order, 3 / order)
                values, b = dominant_values(pattern, 40), np.ones((40, order))
                clean, _ = self.batch(pattern, values, b, method)
                values[5, 1], values[6], b[7, 0], b[8] = np.nan, 0, np.inf, 0
                values[9, : pattern.indptr[1]] = 0
                x, result = self.batch(pattern, values, b, method, max_iterations=200)
                self.assertEqual(result.statuses[[5, 7, 8]].tolist(), ["non_finite", "non_finite", "converged"])
                self.assertNotIn("converged", result.statuses[[6, 9]])
                self.assertEqual(result.failures, 4)
                self.assertIn("36 of 40", str(result))
                self.assertTrue(np.isfinite(x).all() and not x[8].any())
                np.testing.assert_array_equal(np.delete(x, range(5, 10), 0), np.delete(clean, range(5, 10), 0))

    def test_extreme_scales(self):
        pattern = random_pattern(10, 0.3)
        values, b = dominant_values(pattern, 1), np.ones((1, 10))
        expected = np.linalg.solve(dense_systems(pattern, values)[0], b[0])
        for method, (of_values, of_b) in itertools.product(
            ("lu", "bicgstab"), ((1e200, 1e200), (1e-200, 1e-200), (1, 1e-250), (1e-100, 1e100))
        ):
            with self.subTest(method=method, of_values=of_values, of_b=of_b):
                x, result = self.batch(pattern, of_values * values, of_b * b, method)
                self.assertTrue(result.converged, result)
                np.testing.assert_allclose(x[0] * (of_values / of_b), expected, rtol=1e-6)

    def test_a_fast_equilibrium_is_not_singular(self):
        for dtype, rate in (("float32", 1e7), ("float64", 1e13), ("float64", 1e17)):
            values, b = (
                np.array([[2, 1, rate, -rate], [2, 1, rate, -2 * rate]], dtype),
                np.array([[3, 0], [1, 0]], dtype),
            )
            x, result = self.batch(scipy.sparse.csr_array(np.ones((2, 2))), values, b)
            self.assertTrue(result.converged, result)
            np.testing.assert_allclose(x, [[1, 1], [0.4, 0.2]], rtol=1e-6)

    def test_other_pivots_with_columns_in_other_units(self):
        random, pattern = np.random.default_rng(5), random_pattern(30, 0.25)
        dense = dense_systems(pattern, dominant_values(pattern, 200))[:, random.permutation(30)]
        units, expected = 10 ** random.uniform(-6, 6, (200, 30)), random.normal(size=(200, 30))
        values, b = (dense * units[:, None])[:, dense[0] != 0], (dense @ expected[..., None])[..., 0]
        x, result = self.batch(scipy.sparse.csr_array(dense[0]), values.astype("float32"), b.astype("float32"))
        self.assertTrue(result.converged, result)
        np.testing.assert_allclose(x * units, expected, atol=1e-3)

    def test_patterns_in_other_forms(self):
        entries = random_pattern(15, 0.3).tocoo()
        order = np.random.default_rng(3).permutation(np.r_[: entries.nnz, :5])
        repeated = scipy.sparse.coo_array((entries.data[order], (entries.row[order], entries.col[order])))
        for pattern, method in itertools.product((entries.tocsc(), repeated), ("lu", "gmres")):
            self.assert_solves(pattern, dominant_values(pattern, 5), method, preconditioner="ilu")

    def test_kept_factors_and_any_strides(self):
        for method in ("lu", "bicgstab"):
            pattern = random_pattern(12, 0.3)
            values = np.asfortranarray(dominant_values(pattern, 70))
            dense = dense_systems(pattern, values)
            solver = hornbeam.BatchSolver(pattern, method, executor=self.executor)
            solver.factor(values)
            values[:] = np.nan
            for b in (
                np.ones((70, 24))[:, ::2],
                np.arange(840).reshape(12, 70).T,
                np.broadcast_to(np.arange(12.0), (70, 12)),
            ):
                x, result = solver.solve_factored(b)
                self.assertTrue(result.converged)
                np.testing.assert_allclose(x, np.linalg.solve(dense, b[..., None])[..., 0], atol=1e-7 * abs(x).max())

    def test_an_empty_batch(self):
        pattern = laplacian(2)
        x, result = self.batch(pattern, np.empty((0, 12)), np.empty((0, 4)))
        self.assertEqual((x.shape, result.converged, len(result.statuses)), ((0, 4), True, 0))

    def test_bad_input_is_named(self):
        pattern, values, b = laplacian(2), np.ones((3, 12)), np.ones((3, 4))
        for words, arguments, options in (
            ("row of 12", (pattern, values.T, b), {}),
            ("row of 4", (pattern, values, b[0]), {}),
            ("b must be 3 x 4", (pattern, values, b[:2]), {}),
            ("square", (pattern[:3], values, b), {}),
            ("one of auto", (pattern, values, b, "qr"), {}),
            ("tolerance", (pattern, values, b), {"tolerance": -1}),
        ):
            with self.subTest(words), self.assertRaisesRegex(hornbeam.InvalidInput, words):
                self.batch(*arguments, **options)
        with self.assertRaisesRegex(hornbeam.Unsupported, "16384|16,384"):
            self.batch(scipy.sparse.identity(20000, format="csr"), np.ones((1, 20000)), np.ones((1, 20000)))

    @unittest.skipUnless(torch, "PyTorch is not installed")
    def test_gradients(self):
        import hornbeam.torch

        pattern = random_pattern(5, 0.4)
        device = "cuda" if self.executor == "cuda" and torch.cuda.is_available() else "cpu"
        for dtype in ("float64", "complex128"):
            arrays = dominant_values(pattern, 3, dtype), normal(np.random.default_rng(4), (3, 5), dtype)
            inputs = [torch.tensor(array, device=device, requires_grad=True) for array in arrays]
            self.assertTrue(
                torch.autograd.gradcheck(
                    lambda *given: hornbeam.torch.solve_batch(pattern, *given, executor=self.executor), inputs
                )
            )
        with self.assertRaises(hornbeam.NotConverged):
            hornbeam.torch.solve_batch(pattern, 0 * inputs[0], inputs[1], executor=self.executor)

    def test_arrays_on_a_gpu_stay_there(self):
        if not cupy or self.executor != "cuda":
            self.skipTest("it needs CuPy and a GPU")
        pattern = random_pattern(20, 0.25)
        values, b = dominant_values(pattern, 1000), np.ones((1000, 20))
        x, result = hornbeam.solve_batch(pattern, cupy.asarray(values), cupy.asarray(b))
        self.assertEqual((result.converged, result.transferred_bytes), (True, 0))
        np.testing.assert_allclose(
            x.get(), np.linalg.solve(dense_systems(pattern, values), b[..., None])[..., 0], atol=1e-12
        )
