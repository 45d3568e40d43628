"""Very sparse factors: reducible matrices, a caller's pivots, and Schur complements."""

import hornbeam
import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg
from support import SolverTest, laplacian, random_system


def cascade(seed, dtype="float64", rows=1500):
    """Stages of mixed sizes, each driven by earlier ones, with the rows and the columns shuffled."""
    random = np.random.default_rng(seed)
    stages = []
    while sum(stage.shape[0] for stage in stages) < rows:
        size = random.choice([1, 2, 7, 150], p=[0.9, 0.05, 0.04, 0.01])
        stages.append(random_system(dtype, size, random.integers(1000), min(1, 4 / size))[0])
    A = sp.block_diag(stages)
    ends = np.cumsum([stage.shape[0] for stage in stages])
    driven = random.integers(ends[0], ends[-1], 2 * rows)
    drivers = random.integers(0, ends[np.searchsorted(ends, driven, "right") - 1])
    A = sp.csr_array(A + sp.coo_array((random.normal(size=len(driven)), (driven, drivers)), A.shape), dtype=dtype)
    return A[random.permutation(ends[-1])][:, random.permutation(ends[-1])]


def interior_point_step(regularisation, seed=0, places=12):
    random = np.random.default_rng(seed)
    step = sp.diags([-1.0, 1.0], [0, 1], (places, places + 1))
    flows = sp.hstack([sp.kron(step, sp.identity(places)), sp.kron(sp.identity(places), step)])
    barrier = sp.diags(10 ** random.uniform(-2, 2, flows.shape[1]))
    A = sp.csr_array(sp.bmat([[barrier, flows.T], [flows, -regularisation * sp.identity(places**2)]]))
    return A, np.repeat([1, -1], flows.shape[::-1])


class NetworkTest(SolverTest):
    def assert_inverts(self, A, tolerance=1e-9, **options):
        """In one application, so that no outer refinement hides an error."""
        x = np.random.default_rng(0).normal(size=A.shape[0]).astype(A.dtype)
        inverse = hornbeam.Preconditioner(A, "direct", executor=self.executor, **options)
        np.testing.assert_allclose(inverse @ (A @ x), x, atol=tolerance)


class Reducible(NetworkTest):
    def test_entries_between_blocks_cause_no_fill(self):
        for seed, dtype in enumerate(("float64", "complex128", "float32", "complex64")):
            A = cascade(seed, dtype)
            self.assert_inverts(A, 1e3 * np.finfo(dtype).eps)
            whole = self.solver(A, "direct", permutation=np.arange(A.shape[0])).factors()
            self.assertLess(self.solver(A, "direct").factors().nonzeros, whole.nonzeros / 4)

    def test_the_determinant_is_that_of_the_whole(self):
        for seed, dtype in enumerate(("float64", "float64", "float64", "complex128")):
            A = cascade(seed, dtype, 1000)
            found = self.solver(A, "direct", precision="working").factors().determinant
            np.testing.assert_allclose(found, np.linalg.slogdet(A.toarray()), rtol=1e-9)

    def test_a_shuffled_triangle_is_its_own_factor(self):
        random = np.random.default_rng(0)
        A = sp.csr_array(sp.tril(sp.random(3000, 3000, 2e-3, random_state=1), -1) + 5 * sp.identity(3000))
        A = A[random.permutation(3000)][:, random.permutation(3000)]
        self.assert_inverts(A)
        self.assertEqual(self.solver(A, "direct").factors().nonzeros, A.nnz)

    def test_it_follows_new_values_with_many_columns_and_the_adjoint(self):
        A = cascade(5, "complex128")
        solver = self.solver(A, "direct")
        random = np.random.default_rng(1)
        for columns in (1, 11, 3):
            A.data *= random.uniform(0.8, 1.25, A.nnz)
            x = random.normal(size=(A.shape[0], columns)) + 1j
            self.assert_finds(solver.solve(A @ x), x, 1e-10)
            self.assert_finds(solver.solve(A.conj().T @ x, adjoint=True), x, 1e-10)

    def test_a_singular_block_is_named_by_its_row_in_the_matrix(self):
        A = cascade(2)
        for lengths in ((1,), (5, 6, 7)):
            row = np.flatnonzero(np.isin(np.diff(A.indptr), lengths))[0]
            values = A.data.copy()
            solver = self.solver(A, "direct")
            A.data[A.indptr[row] : A.indptr[row + 1]] = 0
            with self.assertRaisesRegex(hornbeam.SetupFailed, rf"row {row}\b"):
                solver.refresh()
            A.data[:] = values
            self.assert_finds(solver.solve(A @ np.ones(A.shape[0])), np.ones(A.shape[0]))


class Singular(SolverTest):
    def systems(self):
        """In each, rows 30 and 70 are the same."""
        for A in (cascade(3), cascade(4, rows=100), random_system("complex128")[0], interior_point_step(0)[0]):
            picks = np.arange(A.shape[0])
            picks[70] = 30
            yield A[picks]
            if abs(A - A.T).max() == 0:
                yield A[picks][:, picks]

    def test_auto_stops_and_names_a_dependent_row(self):
        for A in self.systems():
            x, result = self.solve(A, np.arange(A.shape[0], dtype=A.dtype))
            self.assertFalse(result.converged)
            self.assertTrue(np.isfinite(x).all())
            self.assertRegex(result.message, r"singular.*row [37]0 .* depends")
            self.assertLess(result.iterations, 100)

    def test_a_consistent_system_is_solved(self):
        for A in self.systems():
            for options in ({}, {"method": "direct", "accepts_singular": True}):
                solver = self.solver(A, **options)
                for _ in range(2):
                    b = A @ np.cos(np.arange(A.shape[0]))
                    x, result = solver.solve(b)
                    self.assertTrue(result.converged, result)
                    self.assertLess(np.linalg.norm(b - A @ x), 1e-8 * np.linalg.norm(b))
                    A.data *= 2
                self.assertEqual(solver.factors().null_pivots, 1)


class CallersPivots(NetworkTest):
    def test_the_order_decides_the_fill(self):
        arrow = sp.lil_array(sp.identity(300) * 400)
        arrow[0, 1:] = arrow[1:, 0] = 1
        A = sp.csr_array(arrow)
        for order, least, most in ((np.arange(300), 300**2, 300**2), (np.arange(300)[::-1], A.nnz, 10 * A.nnz)):
            self.assert_inverts(A, permutation=order)
            self.assertTrue(least <= self.solver(A, "direct", permutation=order).factors().nonzeros <= most)

    def test_any_order_gives_an_inverse(self):
        random = np.random.default_rng(0)
        for A in (laplacian(9), interior_point_step(0)[0], cascade(0, rows=200), random_system("complex128")[0]):
            for _ in range(3):
                self.assert_inverts(A, permutation=random.permutation(A.shape[0]).tolist())

    def test_signs_and_regularisation_leave_the_solution_exact(self):
        for regularisation in (1e-4, 1e-8, 1e-14, 0):
            A, signs = interior_point_step(regularisation)
            for options in ({"pivot_signs": signs}, {"regularisation": 1e-7}, {"pivot_signs": -signs}):
                with self.subTest(regularisation=regularisation, options=list(options)):
                    self.assert_inverts(A, **options)
                    inertia = self.solver(A, "direct", **options).factors().inertia
                    self.assertEqual(inertia, (sum(signs > 0), sum(signs < 0), 0))

    def test_signs_serve_a_sequence_of_steps(self):
        A, signs = interior_point_step(1e-8)
        solver = self.solver(A, "direct", pivot_signs=signs)
        x = np.random.default_rng(0).normal(size=A.shape[0])
        for seed in range(1, 6):
            A.data[:] = interior_point_step(1e-8, seed)[0].data
            self.assert_finds(solver.solve(A @ x), x)

    def test_bad_lists_are_refused(self):
        A = laplacian(2)
        for options, cause in (
            ({"permutation": [0, 1, 2]}, "3 entries"),
            ({"permutation": [1, 2, 3, 4]}, "counted from 0"),
            ({"permutation": [0, 1, 1, 2]}, "1 twice"),
            ({"pivot_signs": [1, 0, 1, 1]}, "1 or -1"),
            ({"regularisation": -1.0}, "regularisation"),
        ):
            with self.assertRaisesRegex(hornbeam.InvalidInput, cause):
                self.solver(A, "direct", **options)
        with self.assertRaisesRegex(hornbeam.SetupFailed, "symmetric"):
            self.solver(random_system(rows=4, density=1)[0], "direct", pivot_signs=[1, 1, 1, 1])


class SchurComplement(SolverTest):
    def test_it_is_what_dense_elimination_leaves(self):
        random = np.random.default_rng(0)
        for dtype in ("float64", "complex128", "float32"):
            A = random_system(dtype, 150)[0]
            for count in (0, 1, 70, 150):
                order = random.permutation(150)
                dense = A.toarray()[np.ix_(order, order)]
                inner = np.linalg.solve(dense[count:, count:], dense[count:, :count])
                found = hornbeam.schur_complement(A, order[:count], executor=self.executor)
                self.assertEqual(found.dtype, dtype)
                expected = dense[:count, :count] - dense[:count, count:] @ inner
                np.testing.assert_allclose(found, expected, atol=1e3 * np.finfo(dtype).eps)

    def test_resistors_in_series_reduce_to_one(self):
        links = sp.diags([-1.0, 1.0], [0, 1], (1000, 1001))
        found = hornbeam.schur_complement(links.T @ links, [0, 1000], executor=self.executor)
        np.testing.assert_allclose(found, np.array([[1, -1], [-1, 1]]) / 1000, rtol=1e-9)

    def test_what_has_none_is_refused(self):
        links = sp.diags([-1.0, 1.0], [0, 1], (5, 6))
        islands = sp.block_diag([links.T @ links] * 2)
        for A, rows, error, cause in (
            (islands, [0], hornbeam.SetupFailed, "singular"),
            (islands, [0, 12], hornbeam.InvalidInput, "out of range"),
            (islands, [0, 6, 0], hornbeam.InvalidInput, "0 twice"),
            (links, [0], hornbeam.Error, "5 x 6"),
            (scipy.sparse.linalg.aslinearoperator(islands), [0], hornbeam.Unsupported, "Schur complement"),
        ):
            with self.assertRaisesRegex(error, cause):
                hornbeam.schur_complement(A, rows, executor=self.executor)


class LateInteriorPointSteps(SolverTest):
    def test_a_barrier_of_any_range_is_solved(self):
        for seed in range(4):
            A, signs = interior_point_step(1e-10, seed, 30)
            barrier = 10 ** np.random.default_rng(seed).uniform(-10, 10, len(signs))
            A.setdiag(np.where(signs > 0, barrier, A.diagonal()))
            b = np.cos(np.arange(len(signs)))
            expected = scipy.sparse.linalg.splu(A.tocsc()).solve(b)
            self.assert_finds(self.solve(A, b, method="direct"), expected, 1e-4)

    def test_iterations_find_the_multipliers_of_unknowns_at_their_bounds(self):
        step, one = sp.diags([-1.0, 1.0], [0, -1], (23, 22)), sp.identity(22)
        axes = ((step, one, one), (one, step, one), (one, one, step))
        balance = sp.vstack([sp.kron(a, sp.kron(b, c, "csr"), "csr") for a, b, c in axes]).T
        nodes, links = balance.shape
        for seed in range(3):
            random = np.random.default_rng(seed)
            stiffness = np.where(random.random(links) < 0.3, 10 ** random.uniform(5, 8, links), 1)
            A = sp.bmat([[sp.diags(stiffness), balance.T], [balance, -1e-9 * sp.identity(nodes)]], format="csr")
            expected = random.standard_normal(links + nodes)
            solver = self.solver(A, memory_budget=110 * A.nnz)
            x, result = solver.solve(A @ expected)
            self.assertEqual(solver.decision()["solver"]["preconditioner"]["method"], "field_split")
            self.assert_finds((x[links:], result), expected[links:], 1e-6)
            x, result = self.solve(A, A @ expected, method="gmres", preconditioner="field_split", restart=100)
            self.assert_finds((x[links:], result), expected[links:], 1e-6)


class OddShapes(SolverTest):
    def test_shuffled_equations_waste_no_attempt(self):
        random = np.random.default_rng(0)
        A = sp.diags([-1.0, 2.5, -1.2], [-1, 0, 1], (40_000, 40_000), format="csr")[random.permutation(40_000)]
        expected = random.standard_normal(40_000)
        x, result = self.solve(A, A @ expected)
        self.assert_finds((x, result), expected)
        self.assertLessEqual(result.iterations, 3)

    def test_fill_from_a_dense_first_row_is_refused_unless_it_is_ordered_last(self):
        rows = 5000
        spokes = sp.coo_array((np.ones(rows), (np.zeros(rows, int), np.arange(rows))), (rows, rows))
        A = sp.csr_array(spokes + spokes.T + sp.diags(np.r_[rows, np.full(rows - 1, 4.0)]))
        expected = np.cos(np.arange(rows))
        for method in ("ilu", "ic"):
            with self.assertRaisesRegex(hornbeam.SetupFailed, "dense row"):
                self.solver(A, "gmres", preconditioner={"method": method, "level": 1})
            ordered = {"method": method, "level": 1, "ordering": "amd"}
            self.assert_finds(self.solve(A, A @ expected, method="gmres", preconditioner=ordered), expected)
