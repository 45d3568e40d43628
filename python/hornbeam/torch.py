"""Solves that PyTorch can differentiate. Importing this module needs PyTorch; the rest of the package does not."""

from typing import Any

import torch

from ._batches import BatchResult, BatchSolver, positions_of
from ._errors import NotConverged, Unsupported, WrongType
from ._executors import Executor
from ._options import Method
from ._results import Result
from ._solver import Solver

__all__ = ["solve", "solve_batch", "sparse_csr"]


def _converged(outcome: tuple[Any, Result | BatchResult]) -> torch.Tensor:
    x, result = outcome
    if not result.converged:
        raise NotConverged(result)
    return x


def _plain(vectors: torch.Tensor) -> torch.Tensor:
    return vectors.detach().resolve_conj().resolve_neg()


def _with_values(pattern: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    indices = pattern.crow_indices(), pattern.col_indices()
    return torch.sparse_csr_tensor(*indices, values, pattern.shape, check_invariants=False)


def _refuse_second_derivatives() -> None:
    """PyTorch's once_differentiable would let a Hessian come out as zeros."""
    if torch.is_grad_enabled():
        raise Unsupported("a solve has no second derivatives; leave out create_graph")


class _Solve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, A: torch.Tensor, b: torch.Tensor, solver: Solver, matrix: torch.Tensor) -> torch.Tensor:
        """`solver` is set up for `matrix`, which stands for A."""
        x = _converged(solver.solve(_plain(b)))
        ctx.solver, ctx.matrix = solver, matrix
        ctx.save_for_backward(x)
        return x

    @staticmethod
    def backward(ctx: Any, of_x: torch.Tensor) -> tuple[torch.Tensor | None, torch.Tensor, None, None]:
        _refuse_second_derivatives()
        # The solver's absolute tolerance is in the units of b.
        of_b = _converged(ctx.solver.solve(_plain(of_x), adjoint=True, absolute_tolerance=0))
        if not ctx.needs_input_grad[0]:
            return None, of_b, None, None
        of_values = ctx.solver.values_gradient(ctx.saved_tensors[0].detach(), of_b)
        return _with_values(ctx.matrix, of_values.to(ctx.matrix.device)), of_b, None, None


class _SolveBatch(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, b: torch.Tensor, pattern: Any, options: dict[str, Any]) -> torch.Tensor:
        x = _converged(BatchSolver(pattern, **options).solve(_plain(values), _plain(b)))
        ctx.positions, ctx.options = (
            torch.stack([torch.from_numpy(each).long() for each in positions_of(pattern)]),
            options,
        )
        ctx.save_for_backward(values, x)
        return x

    @staticmethod
    def backward(ctx: Any, of_x: torch.Tensor) -> tuple[torch.Tensor | None, torch.Tensor, None, None]:
        _refuse_second_derivatives()
        values, x = ctx.saved_tensors
        zeros = torch.zeros(values.shape[1], device="cpu")
        transposed = torch.sparse_coo_tensor(ctx.positions.flip(0), zeros, (x.shape[1],) * 2, check_invariants=False)
        of_b = _converged(BatchSolver(transposed, **ctx.options).solve(_plain(values.conj()), _plain(of_x)))
        if not ctx.needs_input_grad[0]:
            return None, of_b, None, None
        rows, columns = ctx.positions.to(x.device)
        return (-of_b[:, rows] * x[:, columns].conj()).to(values.device), of_b, None, None


class _SparseCsr(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, pattern: torch.Tensor) -> torch.Tensor:
        ctx.pattern = pattern
        return _with_values(pattern, values)

    @staticmethod
    def backward(ctx: Any, of_matrix: torch.Tensor) -> tuple[torch.Tensor, None]:
        pattern = ctx.pattern
        is_aligned = (
            of_matrix.layout == torch.sparse_csr
            and torch.equal(of_matrix.crow_indices(), pattern.crow_indices())
            and torch.equal(of_matrix.col_indices(), pattern.col_indices())
        )
        if is_aligned:
            return of_matrix.values(), None
        rows = torch.repeat_interleave(pattern.crow_indices().diff())
        return of_matrix.to_dense()[rows, pattern.col_indices()], None


def sparse_csr(
    crow_indices: torch.Tensor, col_indices: torch.Tensor, values: torch.Tensor, shape: tuple[int, int]
) -> torch.Tensor:
    """As torch.sparse_csr_tensor, but a solve's gradient reaches `values` without passing through a dense matrix."""
    pattern = torch.sparse_csr_tensor(crow_indices, col_indices, values.detach(), shape, check_invariants=False)
    return _SparseCsr.apply(values, pattern)


def solve(
    A: torch.Tensor,
    b: torch.Tensor,
    method: Method = "auto",
    *,
    executor: Executor | str | None = None,
    **options: Any,
) -> torch.Tensor:
    """x with A x = b, for a sparse CSR tensor A and a vector or columns b, on the CPU or a GPU.

    The backward pass is one adjoint solve with the same set-up, and gives A a gradient of its own pattern. The options
    are a Solver's. The forward and the backward pass raise NotConverged if their solve does not converge.
    """
    if not isinstance(A, torch.Tensor) or A.layout != torch.sparse_csr or not isinstance(b, torch.Tensor):
        raise WrongType("A must be a sparse CSR tensor, as from to_sparse_csr(), and b a dense tensor")
    # The backward pass needs the matrix as it is now, and PyTorch misses some changes of a sparse tensor's arrays.
    matrix = A.detach().clone() if torch.is_grad_enabled() and (A.requires_grad or b.requires_grad) else A.detach()
    return _Solve.apply(A, b, Solver(matrix, method, executor=executor, **options), matrix)


def solve_batch(
    pattern: Any, values: torch.Tensor, b: torch.Tensor, method: str = "auto", **options: Any
) -> torch.Tensor:
    """As hornbeam.solve_batch(), with gradients for `values` and b. It returns only x, or raises NotConverged."""
    if not isinstance(values, torch.Tensor) or not isinstance(b, torch.Tensor):
        raise WrongType("values and b must be dense tensors")
    common = torch.promote_types(values.dtype, b.dtype)
    return _SolveBatch.apply(values.to(common), b.to(common), pattern, {"method": method, **options})
