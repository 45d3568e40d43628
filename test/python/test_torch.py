import unittest
from types import SimpleNamespace

import hornbeam
import numpy as np
from support import SolverTest, optional, random_system

torch = optional("torch")


@unittest.skipUnless(torch, "PyTorch is not installed")
class Torch(SolverTest):
    def tensor(self, array):
        return torch.as_tensor(array, device="cuda" if self.executor == "cuda" else "cpu")

    def csr(self, A):
        return torch.sparse_csr_tensor(*map(self.tensor, (A.indptr, A.indices, A.data)), A.shape)

    def test_layouts_and_dtypes(self):
        for dtype in ("float32", "complex128"):
            A, x, b = random_system(dtype)
            dense = self.tensor(A.toarray())
            for matrix in (self.csr(A), dense.to_sparse_csc(), dense.to_sparse_coo()):
                found, result = self.solve(matrix, self.tensor(np.c_[b, 2 * b]))
                self.assert_finds((found, result), np.c_[x, 2 * x], 1e-4)
                self.assertEqual((found.device, found.dtype, result.transferred_bytes), (dense.device, dense.dtype, 0))

    def test_a_real_matrix(self):
        A = self.real_matrix("sherman5").tocsr()
        x = np.ones(A.shape[0])
        self.assert_finds(hornbeam.solve(self.csr(A), self.tensor(A @ x), tolerance=1e-12), x, 1e-5)

    def test_errors(self):
        A, x, b = random_system("complex128")
        solver = self.solver(self.csr(A))
        b = self.tensor(b)
        self.assertRaisesRegex(hornbeam.WrongType, "grad", solver.solve, b.clone().requires_grad_())
        self.assertRaisesRegex(hornbeam.WrongType, "conj", solver.solve, b.conj())
        self.assertRaisesRegex(hornbeam.WrongType, "bfloat16", solver.solve, b.real.bfloat16())
        self.assertRaisesRegex(hornbeam.WrongMemory, "meta", solver.solve, b.to("meta"))
        self.assertRaisesRegex(hornbeam.WrongType, "sparse", self.solver, self.tensor(A.toarray()))
        self.assertRaisesRegex(hornbeam.WrongType, "detach", self.solver, self.csr(A).requires_grad_())
        self.assert_finds(solver.solve(b.cpu()), x)

    def test_an_operator_and_a_preconditioner_of_other_types(self):
        A, x, b = random_system("float32")
        operator = SimpleNamespace(shape=A.shape, dtype=torch.float32, matvec=A.dot)
        self.assert_finds(self.solve(operator, self.tensor(b)), x, 1e-4)
        M = hornbeam.Preconditioner(self.csr(A), "direct", executor=self.executor)
        found = M @ self.tensor((1e-60 + 2e-60j) * b.astype(float))
        np.testing.assert_allclose(1e60 * found.cpu().numpy(), (1 + 2j) * x, atol=1e-4)

    def test_a_gpu_that_is_not_current(self):
        if self.executor != "cuda" or torch.cuda.device_count() < 2:
            self.skipTest("it needs two GPUs")
        A, x, b = random_system()
        self.assert_finds(hornbeam.solve(self.csr(A).to("cuda:1"), self.tensor(b).to("cuda:1")), x)
        self.assertEqual(torch.cuda.current_device(), 0)

    def test_it_waits_for_the_current_stream(self):
        if self.executor != "cuda":
            self.skipTest("a CPU has no streams")
        A, x, b = random_system()
        matrix, rhs = self.csr(A), self.tensor(b)
        solver = self.solver(matrix)
        solver.solve(rhs)
        with torch.cuda.stream(torch.cuda.Stream()):
            for array, factor, scale in ((rhs, 4, 4), (matrix.values(), 2, 2)):
                torch.cuda._sleep(200_000_000)
                array *= factor
                self.assert_finds(solver.solve(rhs), scale * x)
