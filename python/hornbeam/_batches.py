import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _core
from ._arrays import Places, current_beside, device_of, library_of
from ._conversions import common_type, widened
from ._errors import BoundToProcess, InvalidInput, WrongType
from ._executors import Executor
from ._matrices import arrays_of, device_of_matrix
from ._options import code_of, positive_or_zero
from ._results import Outcome

# In the order of hornbeam_batch_method and hornbeam_batch_preconditioner.
_METHODS = ("auto", "lu", "cg", "bicgstab", "gmres")
_PRECONDITIONERS = ("jacobi", "ilu", "none")


@dataclass(frozen=True, eq=False)
class BatchResult(Outcome):
    """The outcome of a batch. Its arrays are NumPy's, with an element for each system."""

    _codes: Any = field(repr=False)
    relative_residuals: Any
    iterations: Any
    failures: int
    """How many systems have not converged."""
    retried: int
    """How many the first method has left to another, which takes longer."""
    is_direct: bool
    """Whether that first method was LU."""
    seconds: float
    transferred_bytes: int

    @property
    def converged(self) -> bool:
        """Whether all systems have."""
        return self.failures == 0

    @functools.cached_property
    def statuses(self) -> Any:
        """As a Result's status. "breakdown" stands for a singular matrix, and "non_finite" for a NaN in the input."""
        return np.array([_core.status_name(code) for code in range(self._codes.max(initial=0) + 1)])[self._codes]

    def __str__(self) -> str:
        text = f"{len(self._codes) - self.failures} of {len(self._codes)} systems converged"
        if self.converged:
            return text
        first = np.flatnonzero(self._codes)[0]
        return f"{text}; the first that did not is {first}, with {self.statuses[first]}"


def positions_of(pattern: Any) -> tuple[Any, Any]:
    """The row and the column of each stored entry, on the host."""
    arrays, _ = arrays_of(pattern, "the pattern")
    if len(pattern.shape) != 2 or pattern.shape[0] != pattern.shape[1]:
        raise InvalidInput(f"the pattern must be square, but has the shape {tuple(pattern.shape)}")
    if getattr(pattern, "format", "csr") not in ("csr", "csc", "coo"):
        raise WrongType(f"the pattern must be in CSR, CSC or COO, which order its entries, but is {pattern.format}")
    device = device_of_matrix(pattern)
    places = Places("reference" if device is None else None, device)
    outer, inner = (places.copy_beside(None, places.borrow(array, "the pattern")) for array in arrays[1:3])
    if arrays.format != "coo":
        outer = np.repeat(np.arange(len(outer) - 1), np.diff(outer))
    return (inner, outer) if arrays.format == "csc" else (outer, inner)


class BatchSolver(BoundToProcess):
    """Solves many small systems that share one pattern, which it analyses once.

    `values` and `b` have a row for each system, and a row of `values` is in the order of the pattern's stored entries.
    Failing to converge raises nothing: read the result.

    Args:
        pattern: A sparse matrix, whose own values do not count. One in CSR spares a copy of `values`.
        method: "auto", "lu", "cg", "bicgstab" or "gmres".
        preconditioner: "jacobi", "ilu" or "none".
        executor: By default where the values lie.
    """

    def __init__(
        self,
        pattern: Any,
        method: str = "auto",
        *,
        preconditioner: str = "jacobi",
        executor: Executor | str | None = None,
        tolerance: float | None = None,
        max_iterations: int | None = None,
        restart: int | None = None,
    ) -> None:
        rows, columns = positions_of(pattern)
        order = np.argsort(rows, kind="stable")
        self._order = None if (np.diff(rows) >= 0).all() else order
        self._row_ptrs = np.searchsorted(rows[order], np.arange(pattern.shape[0] + 1))
        self._col_idxs = columns[order]
        self._executor = executor
        self._options = (
            code_of("method", method, _METHODS),
            code_of("preconditioner", preconditioner, _PRECONDITIONERS),
            positive_or_zero("tolerance", tolerance),
            positive_or_zero("max_iterations", max_iterations),
            positive_or_zero("restart", restart),
        )
        self._made: dict[tuple[str, int | None], tuple[Places, _core.BatchSolver]] = {}
        self._factored: tuple[str, int | None] | None = None

    def solve(self, values: Any, b: Any) -> tuple[Any, BatchResult]:
        """Returns x, a new array of b's kind, and the result."""
        kind, borrowed = self._take(values, common_type(values, b))
        return self._solve(kind, borrowed, b)

    def factor(self, values: Any) -> None:
        """Keeps a copy of the values, with their factors, for solve_factored()."""
        self._factored = None
        kind, borrowed = self._take(values, common_type(values))
        self._made[kind][1].factor(borrowed)
        self._factored = kind

    def solve_factored(self, b: Any) -> tuple[Any, BatchResult]:
        if self._factored is None:
            raise InvalidInput("there are no values; call factor() first")
        return self._solve(self._factored, None, b)

    def _take(self, values: Any, dtype: str) -> tuple[tuple[str, int | None], _core.Array]:
        """Borrows the values, and makes the library's solver for their type and place if there is none yet."""
        values = widened(values, "values", dtype)
        device = device_of(values, "values")
        if (dtype, device) not in self._made:
            places = Places(self._executor or ("cpu" if device is None else None), device)
            row_ptrs, col_idxs = (places.borrow(array, "the pattern") for array in (self._row_ptrs, self._col_idxs))
            handle = _core.make_batch_solver(places.executor._handle, dtype, row_ptrs, col_idxs, *self._options)
            self._made[dtype, device] = places, handle
        places = self._made[dtype, device][0]
        borrowed = _borrow_rows(places, values, "values", len(self._col_idxs), dtype)
        if self._order is not None:
            with current_beside(values):
                borrowed = places.borrow(values[:, self._order], "values")
        return (dtype, device), borrowed

    def _solve(self, kind: tuple[str, int | None], values: _core.Array | None, b: Any) -> tuple[Any, BatchResult]:
        (places, handle), dtype = self._made[kind], kind[0]
        b = widened(b, "b", dtype)
        rhs = _borrow_rows(places, b, "b", len(self._row_ptrs) - 1, dtype)
        library = library_of(b)
        with current_beside(b):
            x = np.empty(rhs.shape, dtype) if library is np and type(b) is not np.ndarray else library.empty_like(b)
        codes, residuals, iterations, *figures = handle.solve(values, rhs, places.borrow(x, "x", writable=True))
        zeros = np.broadcast_to(np.int32(0), rhs.shape[:1])
        statuses, counts = (np.frombuffer(each, np.int32) if each else zeros for each in (codes, iterations))
        fields: list[Any] = [statuses, np.frombuffer(residuals, np.float32), counts, *figures]
        return x, BatchResult(*fields)


def _borrow_rows(places: Places, array: Any, name: str, columns: int, dtype: str) -> _core.Array:
    borrowed = places.borrow(array, name)
    if borrowed.dtype != dtype:
        raise WrongType(f"{name} is {borrowed.dtype}, but the systems are {dtype}; convert one of them")
    if borrowed.source_shape[1:] != (columns,):
        raise InvalidInput(
            f"{name} must have a row of {columns} for each system, but has the shape {borrowed.source_shape}"
        )
    return borrowed


def solve_batch(pattern: Any, values: Any, b: Any, method: str = "auto", **options: Any) -> tuple[Any, BatchResult]:
    """Makes a BatchSolver with these options, and solves once."""
    return BatchSolver(pattern, method, **options).solve(values, b)
