import itertools

import hornbeam
import numpy as np
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg
from support import SolverTest, laplacian

METHODS = ("auto", "lobpcg", "lanczos")


def pencil(side, dtype, seed=0):
    """A Laplacian, with phases if it is complex, and a mass matrix that is not diagonal."""
    random = np.random.default_rng(seed)
    K = laplacian(side)
    phases = scipy.sparse.diags(
        np.exp(1j * random.random(side**2)) if np.dtype(dtype).kind == "c" else np.ones(side**2)
    )
    M = abs(K) / 8 + scipy.sparse.diags(1 + random.random(side**2))
    return (scipy.sparse.csr_array((A + A.conj().T) / 2, dtype=dtype) for A in (phases @ K @ phases.conj(), M))


def free_truss(side):
    """Springs along the edges and diagonals of a square grid that nothing holds, and the nodes."""
    nodes = np.indices((side, side)).reshape(2, -1).T * 1.0
    number = np.arange(side**2).reshape(side, side)
    pairs = [
        (number[1:], number[:-1]),
        (number[:, 1:], number[:, :-1]),
        (number[1:, 1:], number[:-1, :-1]),
        (number[1:, :-1], number[:-1, 1:]),
    ]
    first, second = (np.concatenate([pair[k].ravel() for pair in pairs]) for k in range(2))
    along = nodes[first] - nodes[second]
    columns = np.c_[2 * first, 2 * first + 1, 2 * second, 2 * second + 1]
    stretch = scipy.sparse.csr_array((np.c_[along, -along].ravel(), columns.ravel(), 4 * np.arange(len(first) + 1)))
    return scipy.sparse.csr_array(stretch.T @ stretch), nodes


class Eigenpairs(SolverTest):
    def pairs(self, *arguments, **options):
        return hornbeam.eigenpairs(*arguments, executor=self.executor, **options)

    def assert_agrees(self, K, M, count, near=None, given=None, **options):
        values, vectors, result = self.pairs(*(given or (K, M)), count, near, **options)
        self.assertTrue(result.converged, result)
        wide = np.result_type(K.dtype, float)
        K, M = K.toarray().astype(wide), np.eye(K.shape[0]) if M is None else M.toarray().astype(wide)
        spectrum = scipy.linalg.eigvalsh(K, M)
        expected = spectrum[:count] if near is None else np.sort(spectrum[np.argsort(abs(spectrum - near))[:count]])
        tolerance = 1e-3 if np.finfo(vectors.dtype).bits == 32 else 1e-7
        scale = max(abs(expected).max(), abs(spectrum[abs(spectrum) > 1e-12 * abs(spectrum).max()]).min())
        np.testing.assert_allclose(values, expected, rtol=0, atol=tolerance * scale)
        np.testing.assert_allclose(vectors.conj().T @ M @ vectors, np.eye(count), atol=tolerance)
        residuals = np.linalg.norm(K @ vectors - M @ vectors * values, axis=0) / np.linalg.norm(M @ vectors, axis=0)
        self.assertLess(residuals.max(), tolerance * scale)
        self.assertEqual(result.is_confirmed, result.method == "lanczos")
        return result

    def test_the_lowest_in_each_type(self):
        for dtype, method in itertools.product(("float32", "float64", "complex64", "complex128"), METHODS):
            with self.subTest(dtype=dtype, method=method):
                self.assert_agrees(*pencil(18, dtype), 7, method=method)

    def test_those_near_a_shift(self):
        for dtype, near in itertools.product(("float64", "complex128"), (-3, 0.9, 2.2, 100)):
            with self.subTest(dtype=dtype, near=near):
                self.assert_agrees(*pencil(15, dtype), 5, near)

    def test_a_shift_that_is_an_eigenvalue(self):
        self.assert_agrees(laplacian(9), None, 9, 4.0)

    def test_repeated_eigenvalues_come_whole(self):
        copies = scipy.sparse.csr_array(scipy.sparse.block_diag([laplacian(6)] * 11))
        for method, count in itertools.product(METHODS, (4, 11, 33)):
            with self.subTest(method=method, count=count):
                self.assert_agrees(copies, None, count, method=method)
                self.assert_agrees(scipy.sparse.identity(200, format="csr"), None, count, method=method)

    def test_more_copies_than_a_block_holds(self):
        for dtype, nodes, copies, count in (("float64", 300, 9, 10), ("float64", 30, 20, 20), ("float32", 200, 12, 12)):
            with self.subTest(dtype=dtype, copies=copies):
                chain = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (nodes, nodes))
                values, _, result = self.pairs(
                    scipy.sparse.block_diag([chain] * copies, "csr", dtype), count=count, method="lanczos"
                )
                self.assertTrue(result.converged, result)
                expected = 2 - 2 * np.cos(np.pi * (1 + np.arange(count) // copies) / (nodes + 1))
                np.testing.assert_allclose(values, expected, rtol=1e-3)

    def test_what_the_precision_cannot_resolve_has_not_converged(self):
        chain = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (600, 600), format="csr", dtype="float32")
        for method, tolerance in itertools.product(METHODS, (None, 1e-5)):
            self.assertFalse(
                self.pairs(chain @ chain, count=3, method=method, tolerance=tolerance, max_iterations=60)[2].converged
            )

    def test_identity_rows_beside_stiff_ones(self):
        K, M = pencil(14, "float64")
        free = scipy.sparse.diags(1.0 * (np.arange(196) % 40 > 0))
        fixed = scipy.sparse.identity(196) - free
        for method in METHODS:
            values, _, result = self.pairs(1e10 * free @ K @ free + fixed, free @ M @ free + fixed, 8, method=method)
            self.assertTrue(result.converged, result)
            np.testing.assert_allclose(values[:5], 1, rtol=1e-8)

    def test_types_that_differ(self):
        K, M = pencil(8, "complex128")
        self.assert_agrees(K, M, 3, given=(K, M.real))
        self.assert_agrees(laplacian(8), None, 3, given=(laplacian(8, "int64"), None))

    def test_rigid_body_modes(self):
        K, nodes = free_truss(14)
        for method, count in itertools.product(METHODS, (3, 8)):
            with self.subTest(method=method, count=count):
                self.assert_agrees(K, None, count, method=method, coordinates=nodes)

    def test_indefinite_and_scaled_matrices(self):
        K, M = pencil(14, "float64")
        for method, (A, B) in itertools.product(
            METHODS, ((K - 2 * M, M), (-K, M), (2e11 * K, 1e-9 * M), (1e-12 * K, 1e6 * M))
        ):
            with self.subTest(method=method, largest=A.max()):
                self.assert_agrees(A, B, 4, method=method)

    def test_tiny_matrices_and_all_pairs(self):
        for method, (side, count) in itertools.product(METHODS, ((1, 1), (2, 4), (3, 5), (5, 25))):
            with self.subTest(method=method, side=side):
                self.assert_agrees(*pencil(side, "float64"), count, method=method)

    def test_callbacks_and_preconditioners(self):
        K, M = pencil(16, "float64")
        operators = [scipy.sparse.linalg.aslinearoperator(A) for A in (K, M)]
        plain = self.assert_agrees(K, M, 4, given=operators)
        for preconditioner in ("amg", "ic", hornbeam.Preconditioner(K, "direct", executor=self.executor)):
            self.assertLess(self.assert_agrees(K, M, 4, preconditioner=preconditioner).iterations, plain.iterations)
        with self.assertRaises(hornbeam.Unsupported):
            self.pairs(*operators, 4, 1.0)

    def test_a_limit_is_reported(self):
        values, _, result = self.pairs(laplacian(30), method="lobpcg", max_iterations=2)
        self.assertEqual((result.status, result.iterations, len(values)), ("max_iterations", 2, 6))
        self.assertFalse(any(result.pairs_converged))
        self.assertIn("max_iterations", result.message)
        for method in METHODS:
            self.assertFalse(self.pairs(laplacian(12), method=method, tolerance=1e-18)[2].converged)

    def test_bad_input_is_named(self):
        K, M = pencil(6, "float64")
        for words, arguments in (
            ("K is not symmetric", (scipy.sparse.triu(K, format="csr"),)),
            ("definite", (K, -M)),
            ("definite", (K, scipy.sparse.diags(np.r_[-1.0, np.ones(35)]))),
            ("not finite", (K * np.nan,)),
            ("count", (K, M, 37)),
            ("count", (K, M, 0)),
            ("M", (K, laplacian(5))),
        ):
            for method in METHODS:
                with self.subTest(words=words, method=method), self.assertRaisesRegex(hornbeam.InvalidInput, words):
                    self.pairs(*arguments, method=method)
