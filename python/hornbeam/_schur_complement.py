from typing import Any

from . import _core
from ._arrays import zeros_beside
from ._executors import Executor
from ._hints import borrow_indices
from ._matrices import array_like, borrow_matrix, places_for


def schur_complement(A: Any, rows: Any, *, executor: Executor | str | None = None) -> Any:
    """The dense matrix that is left in these rows and columns once all other unknowns are eliminated.

    It is an array of A's library. It raises SetupFailed if A is singular without those rows and columns.
    """
    places = places_for(A, executor)
    matrix = borrow_matrix(places, A, "A")
    chosen = borrow_indices(places, rows, "rows")
    complement = zeros_beside(array_like(A), (chosen.shape[0],) * 2, matrix.dtype)
    written = places.borrow(complement, "the complement", writable=True)
    _core.schur_complement(places.executor._handle, matrix.handle, chosen, written)
    places.synchronize()
    return complement
