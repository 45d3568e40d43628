import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._arrays import zeros_beside
from ._conversions import common_type
from ._errors import InvalidInput
from ._executors import Executor
from ._matrices import array_like, borrow_matrix, places_for, ranks_of
from ._options import Options, code_of, merged, positive_or_zero
from ._results import Outcome

# In the order of hornbeam_eigen_method.
_METHODS = ("auto", "lobpcg", "lanczos")
_MOST_PAIRS = 2000


@dataclass(frozen=True)
class EigenResult(Outcome):
    """The outcome of eigenpairs(). The two tuples have an element for each pair."""

    method: str
    """The one that ran last."""
    status: str
    """It is "converged" if every pair has, and none is known to be missing."""
    is_confirmed: bool
    """Whether the inertia of factors shows that no eigenvalue was missed."""
    iterations: int
    message: str
    """The cause and what to try. Empty if the solve converged."""
    seconds: float
    relative_residuals: tuple[float, ...]
    pairs_converged: tuple[bool, ...]

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    def __str__(self) -> str:
        figures = f"{self.status} after {self.iterations} iterations of {self.method}"
        return ": ".join(filter(None, (figures, self.message)))


def _in_type(matrix: Any, dtype: str) -> Any:
    # SciPy's astype() sorts the matrix that it is called on.
    return matrix.copy().astype(dtype) if hasattr(matrix, "tocsr") and matrix.dtype != dtype else matrix


def eigenpairs(
    K: Any,
    M: Any = None,
    count: int = 6,
    near: float | None = None,
    *,
    method: str = "auto",
    executor: Executor | str | None = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    time_limit: float | None = None,
    **options: Any,
) -> tuple[Any, Any, EigenResult]:
    """The lowest eigenpairs of K x = λ M x, or those nearest to `near`, as (values, vectors, result).

    K is Hermitian, and M positive definite. Each is a sparse matrix, a linear operator or an mpi.Matrix. The values are
    a NumPy array in ascending order, and the vectors M-orthonormal columns of an array of K's library. Failing to
    converge raises nothing: read the result.

    Args:
        method: "auto", "lobpcg" or "lanczos".
        **options: For LOBPCG, a `preconditioner` and the hints of a Solver, such as `coordinates`.
    """

    def find() -> tuple[Any, Any]:
        if not 1 <= operator.index(count) <= _MOST_PAIRS:
            raise InvalidInput(f"count is {count}, but must be from 1 to {_MOST_PAIRS}")
        places = places_for(K, executor)
        dtype = common_type(K, M)
        stiffness = borrow_matrix(places, _in_type(K, dtype), "K")
        mass = None if M is None else borrow_matrix(places, _in_type(M, dtype), "M")
        tree = merged("auto", options)
        stop = {"tolerance": tolerance, "max_iterations": max_iterations, "time_limit": time_limit}
        stop |= tree.pop("stop", {})
        limits = [positive_or_zero(name, stop.pop(name)) for name in ("tolerance", "max_iterations", "time_limit")]
        if stop:
            raise InvalidInput(f"eigenpairs has no option {', '.join(stop)}")
        hints, code = Options(places, tree), code_of("method", method, _METHODS)
        vectors = zeros_beside(array_like(K), (stiffness.shape[0], count), stiffness.dtype)
        written = places.borrow(vectors, "the vectors", writable=True)
        with ranks.collective("finding eigenpairs"):
            return vectors, _core.eigenpairs(
                places.executor._handle,
                stiffness.handle,
                mass.handle if mass else None,
                written,
                code,
                near,
                limits[0],
                limits[1],
                limits[2],
                hints.handle,
            )

    ranks = ranks_of(K)
    vectors, (pairs, used, status, is_confirmed, iterations, message, seconds) = ranks.together(find)
    values, residuals, converged = zip(*pairs)
    result = EigenResult(_METHODS[used], status, is_confirmed, iterations, message, seconds, residuals, converged)
    return np.array(values), vectors, result
