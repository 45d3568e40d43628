"""What a time loop asks of a solver: its own norm and scale, the residual, and values that change."""

import itertools

import hornbeam
import numpy as np
import scipy.sparse
from support import SolverTest, laplacian, random_system

ORDERS = {"two": 2, "one": 1, "maximum": np.inf}
METHODS = (
    {},
    {"method": "direct"},
    {"method": "gmres", "preconditioner": "jacobi"},
    {"method": "bicgstab", "ordering": "rcm"},
    {"method": "ir"},
)


class Hierarchies(SolverTest):
    def test_values_that_change_wholly_get_the_multigrid_that_is_cheapest_to_renew(self):
        random, pattern = (
            np.random.default_rng(0),
            scipy.sparse.kronsum(laplacian(30), scipy.sparse.diags([-1.0, 2, -1], [-1, 0, 1], (30, 30)), "csr"),
        )
        rows = pattern.tocoo().row
        for spread, coarsening in ((0.001, "automatic"), (1, "plain_aggregation")):
            A = pattern.copy()
            solver = self.solver(A, tolerance=0.05, max_iterations=500, memory_budget=70 * A.nnz)
            for _ in range(9):
                scales = np.exp(spread * random.normal(size=A.shape[0]))
                A.data[:] = pattern.data * (scales[rows] + scales[pattern.indices]) * (rows != pattern.indices)
                A.data[rows == pattern.indices] = 1e-3 - A.sum(axis=1)
                b = random.normal(size=A.shape[0])
                self.assertLessEqual(np.linalg.norm(b - A @ solver.solve(b)[0]), 0.05 * np.linalg.norm(b))
            self.assertEqual(solver.decision()["solver"]["preconditioner"]["coarsening"], coarsening)


class Norms(SolverTest):
    def test_the_result_is_in_the_norm_that_is_asked_for(self):
        for dtype, options, norm in itertools.product(("float64", "complex64"), METHODS, ORDERS):
            with self.subTest(dtype=dtype, norm=norm, **options):
                A, expected, b = random_system(dtype)
                x, result = self.solve(A, b, norm=norm, tolerance=1e-4, **options)
                self.assert_finds((x, result), expected, 1e-3)
                size, residual = (np.linalg.norm(v, ORDERS[norm]) for v in (b, b - A @ x))
                rounding = 20 * np.finfo(dtype).eps
                self.assertLessEqual(residual / size, 1e-4 + rounding)
                self.assertAlmostEqual(result.initial_residual / size, 1, 5)
                self.assertAlmostEqual(result.relative_residual, residual / size, delta=rounding)

    def test_a_scale_takes_the_place_of_b(self):
        A, b = laplacian(30), np.cos(np.arange(900.0))
        for norm, scale in itertools.product(ORDERS, (1e-3, 1e3)):
            x, result = self.solve(A, b, method="cg", norm=norm, scale=scale, tolerance=1e-6)
            relative = np.linalg.norm(b - A @ x, ORDERS[norm]) / scale
            self.assertTrue(result.converged)
            self.assertTrue(1e-7 < relative <= 1e-6, (norm, scale, relative))
            self.assertAlmostEqual(result.relative_residual / relative, 1, 3)

    def test_no_norm_calls_a_system_without_a_solution_converged(self):
        A = laplacian(40)
        A.setdiag(A.diagonal() - A.sum(axis=1))
        for norm, method in itertools.product(ORDERS, ("auto", "cg")):
            load = np.cos(np.arange(1600.0))
            self.assertFalse(self.solve(A, load + 1, method=method, norm=norm)[1].converged)
            self.assertTrue(self.solve(A, load - load.mean(), method=method, norm=norm)[1].converged)

    def test_what_cannot_take_them_says_so(self):
        A, _, b = random_system()
        for options, cause in (
            ({"scale": 0.0}, "scale"),
            ({"norm": "three"}, "maximum"),
            ({"method": "lsmr", "norm": "one"}, "norm"),
            ({"method": "gmres", "preconditioner": {"method": "gmres", "stop": {"norm": "one"}}}, "outer"),
        ):
            with self.assertRaisesRegex(hornbeam.Error, cause):
                self.solve(A, b, **options)


class Residual(SolverTest):
    def test_it_is_that_of_the_callers_matrix(self):
        random = np.random.default_rng(0)
        for options in (*METHODS, {"method": "gmres", "scaling": "equilibrate"}):
            A = random_system("complex128")[0]
            solver = self.solver(A, **options)
            for shape in ((120,), (120, 3)):
                A.data *= random.uniform(0.9, 1.1, A.nnz)
                b, x = random.normal(size=(2, *shape)) + 1j
                solver.solve(b)
                np.testing.assert_allclose(solver.residual(b, x), b - A @ x, atol=1e-12)

    def test_a_fit_has_one_too(self):
        A = random_system()[0][:, :50]
        b = np.cos(np.arange(120.0))
        for options in ({}, {"method": "lsmr", "damping": 2.0}):
            solver = self.solver(A, **options)
            x, _ = solver.solve(b)
            np.testing.assert_allclose(solver.residual(b, x), b - A @ x, atol=1e-12)
            with self.assertRaises(hornbeam.InvalidInput):
                solver.residual(x, b)


class ValuesChanged(SolverTest):
    def test_the_next_solve_takes_the_new_values(self):
        random = np.random.default_rng(0)
        for options in METHODS:
            A, x, _ = random_system()
            solver = self.solver(A, values="on_refresh", **options)
            for _ in range(3):
                self.assert_finds(solver.solve(A @ x), x)
                A.data *= random.uniform(0.8, 1.25, A.nnz)
                solver.values_changed()
