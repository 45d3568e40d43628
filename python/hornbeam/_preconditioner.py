from typing import Any

import numpy as np

from . import _core
from ._arrays import VALUE_TYPES, dtype_name, library_of, zeros_beside
from ._conversions import apply_across_types
from ._errors import BoundToProcess
from ._executors import Executor
from ._matrices import Borrowed, borrow_matrix, places_for, ranks_of
from ._options import Method, Options, merged
from ._ranks import together


def _default_method(options: dict[str, Any]) -> str:
    if options.get("fields") is not None:
        return "field_split"
    return "amg" if options.get("discrete_gradient") is None else "ams"


class _Inverse(Borrowed):
    def __init__(self, executor: Executor, matrix: Borrowed, options: Options) -> None:
        super().__init__(matrix, "the preconditioner")
        self.dtype = matrix.dtype
        with ranks_of(matrix.source).collective("making a preconditioner"):
            self.handle = _core.make_preconditioner(executor._handle, matrix.handle, options.handle)
        self._options = options


class Preconditioner(BoundToProcess):
    """An approximate inverse on its own. SciPy's and CuPy's solvers take it as `M`, and a Solver as `preconditioner`.

    The arguments are a Solver's. The default method is "field_split" if `fields` is given, "ams" if
    `discrete_gradient` is, and otherwise "amg". Call refresh() after any change to the matrix.
    """

    def __init__(
        self, A: Any, method: Method | None = None, *, executor: Executor | str | None = None, **options: Any
    ) -> None:
        self._ranks = ranks_of(A)
        self._set_up(A, executor, _default_method(options) if method is None else method, options)

    @together
    def _set_up(self, A: Any, executor: Executor | str | None, method: Method, options: Any) -> None:
        tree = merged(method, options)
        # One pass over a vector is quicker than its way to a GPU and back.
        self._places = places_for(A, executor, may_repay_gpu=tree.get("method") not in ("none", "jacobi"))
        self._options = Options(self._places, {"method": "gmres", "preconditioner": tree})
        self._borrowed = _Inverse(self._places.executor, borrow_matrix(self._places, A, "A"), self._options)

    @property
    def shape(self) -> tuple[int, int]:
        return self._borrowed.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._borrowed.dtype)

    @together
    def refresh(self) -> None:
        """Updates it for the matrix's current values. New arrays or a new pattern cause a full set-up."""
        matrix = self._borrowed.source.follow()
        if matrix is self._borrowed.source:
            with self._ranks.collective("refreshing a preconditioner"):
                self._borrowed.handle.refresh()
        else:
            self._borrowed = _Inverse(self._places.executor, matrix, self._options)

    def matvec(self, x: Any) -> Any:
        """Applies it to a vector, or to each column. The result has the dtype that holds both x's and its own."""
        return self._apply(x, False)

    def rmatvec(self, x: Any) -> Any:
        """The same for its adjoint."""
        return self._apply(x, True)

    matmat = __matmul__ = matvec
    rmatmat = rmatvec

    @together
    def _apply(self, x: Any, adjoint: bool) -> Any:
        own = self._borrowed.dtype
        dtype = dtype_name(x.dtype) if isinstance(x, np.ndarray) or library_of(x) is not np else None
        if dtype == own or dtype not in VALUE_TYPES:
            return self._apply_in_own_type(x, adjoint)
        self._places.borrow_vectors(x, "x", self.shape[0], dtype)  # Refuses an x that no conversion could fix.
        return apply_across_types(lambda vectors: self._apply_in_own_type(vectors, adjoint), own, x, self._ranks)

    def _apply_in_own_type(self, x: Any, adjoint: bool) -> Any:
        inverse, places = self._borrowed, self._places
        given = places.borrow_vectors(x, "x", inverse.shape[0], inverse.dtype)
        y = zeros_beside(x, given.source_shape, inverse.dtype)
        taken = places.borrow(y, "y", writable=True)
        with self._ranks.collective("applying a preconditioner"):
            inverse.handle.apply(given, taken, adjoint)
        places.synchronize()
        return y
