import unittest

import hornbeam
import numpy as np
from support import SolverTest, laplacian, optional, random_system

torch = optional("torch")
if torch:
    import hornbeam.torch


@unittest.skipUnless(torch, "PyTorch is not installed")
class Autograd(SolverTest):
    def tensors(self, *arrays):
        return [torch.as_tensor(array, device="cuda" if self.executor == "cuda" else "cpu") for array in arrays]

    def differentiable_solve(self, A, b, **options):
        return hornbeam.torch.solve(A, b, executor=self.executor, **options)

    def test_gradcheck(self):
        for dtype, make, columns, options in (
            ("float64", torch.sparse_csr_tensor, (), {}),
            ("complex128", hornbeam.torch.sparse_csr, (2,), {"method": "gmres", "preconditioner": "ilu"}),
        ):
            A, _, b = random_system(dtype, rows=9, density=0.2)
            starts, indices, values, b = self.tensors(A.indptr, A.indices, A.data, np.resize(b, (9, *columns)))

            def x_of(values, b, make=make, pattern=(starts, indices), options=options):
                return self.differentiable_solve(make(*pattern, values, (9, 9)), b, tolerance=1e-14, **options)

            self.assertTrue(torch.autograd.gradcheck(x_of, (values.requires_grad_(), b.requires_grad_())))

    def test_a_leaf_gets_what_a_dense_solve_gives_on_its_pattern(self):
        A, _, b = random_system("complex128")
        dense, b = self.tensors(A.toarray(), b)
        sparse = dense.to_sparse_csr().requires_grad_()
        self.differentiable_solve(sparse, b.conj(), tolerance=1e-12).abs().sum().backward()
        torch.linalg.solve(dense.requires_grad_(), b.conj()).abs().sum().backward()
        self.assertEqual(sparse.grad.layout, torch.sparse_csr)
        torch.testing.assert_close(sparse.grad.to_dense(), dense.grad * (dense != 0))

    def test_a_large_matrix_that_is_used_twice(self):
        # As a dense matrix, it would take 200 GB.
        A = laplacian(400)
        starts, indices, values, b, scale = self.tensors(A.indptr, A.indices, A.data, np.ones(160_000), np.array(2.0))
        matrix = hornbeam.torch.sparse_csr(starts, indices, scale.requires_grad_() * values, A.shape)
        loss = self.differentiable_solve(matrix, b).sum() + self.differentiable_solve(matrix, 2 * b).sum()
        loss.backward()
        self.assertAlmostEqual(scale.grad.item() / loss.item(), -0.5, places=6)

    def test_an_unrolled_loop_keeps_hundreds_of_solvers(self):
        starts, indices, values, x = self.tensors([0, 1, 2], [0, 1], np.full(2, 1.001), np.ones(2))
        matrix = hornbeam.torch.sparse_csr(starts, indices, values.requires_grad_(), (2, 2))
        for _ in range(600):
            x = self.differentiable_solve(matrix, x, method="cg", tolerance=1e-12)
        x.sum().backward()
        np.testing.assert_allclose(values.grad.cpu(), -600 * 1.001**-601, rtol=1e-8)
        del x
        hornbeam.release_memory()

    def test_nothing_fails_silently(self):
        A, _, b = random_system()
        dense, b = self.tensors(A.toarray(), b)
        sparse = dense.to_sparse_csr()
        with self.assertRaises(hornbeam.NotConverged) as caught:
            self.differentiable_solve(sparse, b, method="gmres", max_iterations=1)
        self.assertEqual(caught.exception.result.status, "max_iterations")
        x = self.differentiable_solve(sparse, torch.zeros_like(b).requires_grad_(), method="gmres", max_iterations=1)
        self.assertRaises(hornbeam.NotConverged, x.sum().backward)
        self.assertRaisesRegex(hornbeam.WrongType, "CSR", self.differentiable_solve, dense, b)

        with self.assertRaisesRegex(hornbeam.Unsupported, "second"):
            torch.autograd.functional.hessian(lambda b: self.differentiable_solve(sparse, b).square().sum(), b)
        self.assertRaisesRegex(hornbeam.WrongType, "resolve_neg", hornbeam.solve, sparse, (1j * b).conj().imag)

    def test_a_small_loss_of_strided_values_that_change_before_the_backward_pass(self):
        A, _, b = random_system()
        starts, indices, pairs, b = self.tensors(A.indptr, A.indices, np.stack([A.data, A.data], axis=1), b)
        matrix = hornbeam.torch.sparse_csr(starts, indices, pairs.requires_grad_()[:, 0], A.shape)
        x = self.differentiable_solve(matrix, b.requires_grad_(), absolute_tolerance=1e-9)
        with torch.no_grad():
            pairs.mul_(2)
        (1e-12 * x.sum()).backward()
        of_b = np.linalg.solve(A.toarray().T, np.ones(A.shape[0]))
        np.testing.assert_allclose(1e12 * b.grad.cpu(), of_b, atol=1e-6)
        of_values = -of_b[A.tocoo().row] * x.detach().cpu().numpy()[A.indices]
        np.testing.assert_allclose(1e12 * pairs.grad[:, 0].cpu(), of_values, atol=1e-6)
