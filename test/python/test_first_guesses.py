import pickle

import hornbeam
import numpy as np
import scipy.sparse
from support import SolverTest, laplacian, optional


class FirstGuesses(SolverTest):
    def setUp(self):
        self.A = laplacian(30)
        self.x = np.arange(900) % 7
        self.b = self.A @ self.x

    def test_a_preconditioner_with_no_method(self):
        for name in ("amg", "ilu", "jacobi"):
            solver = self.solver(self.A, preconditioner=name)
            self.assert_finds(solver.solve(self.b), self.x)
            self.assertIn(name, str(solver.decision()["solver"]["preconditioner"]))

    def test_the_names_of_scipy(self):
        solver = self.solver(self.A, "cg")
        for theirs, ours, value in (
            ("rtol", "tolerance", 1e-3),
            ("atol", "absolute_tolerance", 0.5),
            ("maxiter", "max_iterations", 3),
        ):
            expected = solver.solve(self.b, **{ours: value})[1].iterations
            self.assertLess(expected, solver.solve(self.b)[1].iterations)
            self.assertEqual(solver.solve(self.b, **{theirs: value})[1].iterations, expected)
            self.assertEqual(self.solve(self.A, self.b, method="cg", **{theirs: value})[1].iterations, expected)
            with self.assertRaisesRegex(hornbeam.InvalidInput, f"{ours} and {theirs}"):
                self.solve(self.A, self.b, **{theirs: value, ours: value})
        self.assertLess(self.solve(self.A, self.b, method="cg", M="amg")[1].iterations, 20)

    def test_a_narrower_b(self):
        for b in (self.b.astype(int), self.b.astype("float32"), self.b.astype("int8")):
            self.assert_finds(self.solve(self.A, b), self.x)
        self.assert_finds(self.solve(self.A, scipy.sparse.csc_array(self.b[:, None])), self.x[:, None])
        self.assert_finds(self.solve(1j * self.A, self.b, self.x), -1j * self.x)
        if torch := optional("torch"):
            self.assert_finds(self.solve(self.A, torch.tensor(self.b).int()), self.x)
        with self.assertRaisesRegex(hornbeam.WrongType, "x0 is int"):
            self.solver(self.A).solve(self.b, self.x, overwrite_x0=True)

    def test_pickling_says_what_to_do(self):
        for thing in (
            self.solver(self.A),
            hornbeam.Preconditioner(self.A),
            hornbeam.Executor("cpu"),
            hornbeam.Assembler([[0, 1]]),
        ):
            with self.assertRaisesRegex(TypeError, f"{type(thing).__name__}.*cannot be pickled.*make another"):
                pickle.dumps(thing)
        result = self.solve(self.A, self.b)[1]
        self.assertEqual(pickle.loads(pickle.dumps(result)), result)


class Assembly(SolverTest):
    def test_elements_sum_as_in_scipy(self):
        random = np.random.default_rng(0)
        cells = random.integers(0, 30, (80, 3))
        unknowns = (2 * cells[..., None] + np.arange(2)).reshape(80, 6)
        assembler = hornbeam.Assembler(cells, 30, block_size=2, executor=self.executor)
        A = assembler.matrix(np.ones((80, 6, 6), complex))
        held = A.data
        for values in (random.normal(size=(80, 6, 6)) * (1 + 2j), random.normal(size=(6, 6, 80)).T):
            expected = scipy.sparse.coo_array(
                (values.ravel(), (unknowns.repeat(6, 1).ravel(), np.tile(unknowns, 6).ravel())), (60, 60)
            )
            self.assertIs(assembler.matrix(values, out=A).data, held)
            np.testing.assert_allclose(A.toarray(), expected.toarray(), atol=1e-13)
        with self.assertRaisesRegex(hornbeam.InvalidInput, "80 elements"):
            assembler.matrix(values.T)
        loads = random.normal(size=(80, 6))
        np.testing.assert_allclose(
            assembler.vector(loads), np.bincount(unknowns.ravel(), loads.ravel(), 60), atol=1e-13
        )

    def test_triplets_and_constrained_unknowns(self):
        assembler = hornbeam.Assembler.from_triplets([1, 0, 1, -1], [2, 0, 2, 1], (2, 3), executor=self.executor)
        np.testing.assert_array_equal(assembler.matrix([1, 2, 3, 4]).toarray(), [[2, 0, 0], [0, 0, 4]])
        if torch := optional("torch"):
            self.assertEqual(assembler.matrix(torch.ones(4)).to_dense().tolist(), [[1, 0, 0], [0, 0, 2]])
        with self.assertRaises(hornbeam.InvalidInput):
            assembler.matrix([1, 2, 3])
        with self.assertRaisesRegex(hornbeam.InvalidInput, "this assembler has returned"):
            assembler.matrix([1, 2, 3, 4], out=laplacian(2))
