import json
import math
import operator
import os
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._arrays import zeros_beside
from ._conversions import widened
from ._errors import BoundToProcess, InvalidInput, Unsupported, WrongType
from ._executors import Executor
from ._factors import Factors, factors_from
from ._matrices import Borrowed, borrow_matrix, places_for, ranks_of
from ._options import Method, Options, merged, one_of
from ._ranks import ALONE, together
from ._results import Iteration, Result

# The codes of hornbeam_topic.
_DECISION, _HIERARCHY, _PROFILE, _FACTORS = range(4)
_LISTS = (list, tuple)


def _limits(
    tolerance: float | None, absolute_tolerance: float | None, max_iterations: int | None, time_limit: float | None
) -> tuple[float, float, int, float] | None:
    if tolerance is absolute_tolerance is max_iterations is time_limit is None:
        return None

    def given(name: str, value: Any) -> Any:
        if isinstance(value, complex | np.complexfloating):
            raise WrongType(f"{name} must be real, but is {value}")
        if value is not None and not value >= 0:
            raise InvalidInput(f"{name} must be at least 0, but is {value}")
        return -1 if value is None else value

    return (
        float(given("tolerance", tolerance)),
        float(given("absolute_tolerance", absolute_tolerance)),
        min(operator.index(given("max_iterations", max_iterations)), 2**63 - 1),
        float(given("time_limit", time_limit)) or math.ulp(0),  # C reads 0 as a struct that was never filled in.
    )


class Solver(BoundToProcess):
    """A method that is set up for one matrix, which it borrows.

    A solve always uses the matrix's current values. After they change in place, the preconditioner is out of date
    until refresh(). New arrays or a new pattern cause a full set-up.

    Args:
        A: A sparse matrix of SciPy, CuPy or PyTorch, a linear operator, or an mpi.Matrix.
        method: A name such as "cg", or a dictionary of the JSON form.
        executor: By default the matrix's GPU. For a matrix on the host it is "cpu", or "auto" if a GPU would pay.
        preconditioner_matrix: The matrix from which to build the preconditioner, if not A.
        **options: Fields of the method or of its `stop`. They may hold arrays and operators. Among them are the
            hints `fields` (a label for each row), `coordinates` and `discrete_gradient` (a sparse matrix).
    """

    def __init__(
        self,
        A: Any,
        method: Method = "auto",
        *,
        executor: Executor | str | None = None,
        preconditioner_matrix: Any = None,
        **options: Any,
    ) -> None:
        self._busy = threading.Lock()
        self._ranks = ranks_of(A)
        self._set_up(A, preconditioner_matrix, executor, method, options)

    @together
    def _set_up(
        self, A: Any, preconditioner_matrix: Any, executor: Executor | str | None, method: Method, options: Any
    ) -> None:
        tree = merged(method, options)
        self._checks_every_solve = tree.get("values") != "on_refresh"
        self._places = places_for(A, executor)
        self._make(Options(self._places, tree), self._borrow(A, preconditioner_matrix))

    @property
    def executor(self) -> Executor:
        return self._places.executor

    @together
    def solve(
        self,
        b: Any,
        x0: Any = None,
        *,
        overwrite_x0: bool = False,
        adjoint: bool = False,
        tolerance: float | None = None,
        absolute_tolerance: float | None = None,
        max_iterations: int | None = None,
        time_limit: float | None = None,
        callback: Callable[[Iteration], object] | None = None,
        rtol: float | None = None,
        atol: float | None = None,
        maxiter: int | None = None,
    ) -> tuple[Any, Result]:
        """Solves for a vector b, or for each of its columns. Failing to converge raises nothing: read the result.

        x is a new array of b's kind, or with `overwrite_x0`, the guess itself. The limits hold for this call, and
        `rtol`, `atol` and `maxiter` are SciPy's names for three of them.
        `callback` is called for every iteration, on a GPU in bursts. An exception from it ends the solve.
        With `adjoint`, it solves with the conjugate transpose of A, using the same set-up.
        """
        tell = None if callback is None else lambda *figures: callback(Iteration(*figures))
        with self._alone():
            if not (rtol is atol is maxiter is None):
                tolerance = one_of(tolerance=tolerance, rtol=rtol)
                absolute_tolerance = one_of(absolute_tolerance=absolute_tolerance, atol=atol)
                max_iterations = one_of(max_iterations=max_iterations, maxiter=maxiter)
            limits = _limits(tolerance, absolute_tolerance, max_iterations, time_limit)
            self._follow(check_pattern=self._checks_every_solve, trusts_library=True)
            b, rhs, guess = self._vectors(b, x0)
            matrix = self._matrices[0]
            if overwrite_x0 and (x0 is None or isinstance(x0, _LISTS)):
                raise InvalidInput("overwrite_x0 needs an array x0")
            x = x0 if overwrite_x0 else zeros_beside(b, (matrix.shape[1], *rhs.source_shape[1:]), matrix.dtype)
            solution = self._places.borrow_vectors(x, "x0", matrix.shape[1], matrix.dtype, writable=True)
            if guess is not None and not overwrite_x0:
                guess.copy_to(solution)
            self._retrying("solving", _core.Solver.solve, rhs, solution, limits, tell, adjoint)
            return x, self._handle.result(rhs.columns)

    @together
    def values_gradient(self, x: Any, b_gradient: Any) -> Any:
        """A loss's gradient with respect to the stored values of A, in their order, as an array of x's kind.

        `b_gradient` is the solution of an adjoint solve for the loss's gradient with respect to x.
        """
        with self._alone():
            self._follow()
            matrix = self._matrices[0]
            if matrix.value_count is None:
                raise Unsupported("a gradient needs a whole matrix whose own values are borrowed, such as one in CSR")
            solution = self._places.borrow_vectors(x, "x", matrix.shape[1], matrix.dtype)
            adjoint = self._places.borrow_vectors(b_gradient, "b_gradient", matrix.shape[0], matrix.dtype)
            gradient = zeros_beside(x, (matrix.value_count,), matrix.dtype)
            matrix.handle.values_gradient(solution, adjoint, self._places.borrow(gradient, "gradient", writable=True))
        return gradient

    @together
    def residual(self, b: Any, x: Any) -> Any:
        """b - A x as a new array of b's kind, with the values of the last solve or refresh."""
        with self._alone():
            b, rhs, solution = self._vectors(b, x)
            if solution is None:
                raise InvalidInput("residual needs x")
            r = zeros_beside(b, rhs.source_shape, self._matrices[0].dtype)
            with self._ranks.collective("taking a residual"):
                self._handle.residual(rhs, solution, self._places.borrow(r, "r", writable=True))
        return r

    def values_changed(self) -> None:
        """For `values="on_refresh"`: the next solve takes the new values, and the preconditioner may lag."""
        with self._alone():
            self._handle.values_changed()

    @together
    def refresh(self) -> None:
        """Updates the preconditioner for the matrix's current values, and reuses all analysis of the pattern."""
        with self._alone():
            if not self._follow(trusts_library=True):
                self._retrying("refreshing a solver", _core.Solver.refresh)

    @together
    def rebuild(self) -> None:
        """Sets everything up again."""
        with self._alone():
            if not self._follow():
                with self._ranks.collective("rebuilding a solver"):
                    self._handle.rebuild()

    @together
    def set_matrix(self, A: Any, preconditioner_matrix: Any = None) -> None:
        """Sets up for other matrices of the same shape and dtype. If it raises, the solver keeps the old ones."""
        with self._alone():
            self._take(self._borrow(A, preconditioner_matrix))

    def decision(self) -> dict[str, Any]:
        """The options in use, under "solver", with the "reason" and the methods that were "abandoned"."""
        return dict(json.loads(self._describe(_DECISION)))

    def factors(self) -> Factors:
        """The size and the pivots of the factors, and with "direct" the matrix's determinant and inertia."""
        is_complex = np.dtype(self._matrices[0].dtype).kind == "c"
        return factors_from(json.loads(self._describe(_FACTORS)), is_complex=is_complex)

    def hierarchy(self) -> str:
        """A table of the multigrid levels."""
        return self._describe(_HIERARCHY)

    def start_profile(self) -> None:
        with self._alone():
            self._handle.start_profile()

    def profile(self) -> str:
        """A table of where time and memory went, in the first set-up and since start_profile()."""
        return self._describe(_PROFILE)

    @together
    def write_replay(
        self,
        folder: str | os.PathLike[str],
        b: Any,
        x0: Any = None,
        *,
        tolerance: float | None = None,
        absolute_tolerance: float | None = None,
        max_iterations: int | None = None,
        time_limit: float | None = None,
    ) -> None:
        """Writes this solve into files that `hornbeam solve FOLDER` replays."""
        limits = _limits(tolerance, absolute_tolerance, max_iterations, time_limit)
        with self._alone():
            self._follow()
            _, rhs, guess = self._vectors(b, x0)
            with self._ranks.collective("writing a replay"):
                self._handle.write_replay(os.fsencode(folder), rhs, guess, limits)

    def _alone(self) -> threading.Lock:
        if self._busy.locked():
            raise InvalidInput("this solver is already at work; give each thread its own")
        return self._busy

    def _describe(self, topic: int) -> str:
        with self._alone():
            return self._handle.describe(topic)

    def _borrow(self, A: Any, preconditioner_matrix: Any) -> list[Borrowed]:
        matrices = [borrow_matrix(self._places, A, "A")]
        if preconditioner_matrix is not None:
            matrices.append(borrow_matrix(self._places, preconditioner_matrix, "preconditioner_matrix"))
        return matrices

    def _make(self, options: Options, matrices: list[Borrowed]) -> None:
        with self._ranks.collective("making a solver"):
            self._handle = _core.make_solver(
                self.executor._handle, matrices[0].handle, matrices[-1].handle, options.handle
            )
        self._options, self._matrices = options, matrices

    def _take(self, matrices: list[Borrowed]) -> None:
        with self._ranks.collective("replacing a solver's matrix"):
            self._handle.set_matrix(matrices[0].handle, matrices[-1].handle)
        self._matrices = matrices

    def _retrying(self, step: str, method: Callable[..., None], *arguments: Any) -> None:
        """Calls a method of the handle, and once more if it has refused indices that were changed in place."""
        if self._ranks is not ALONE:
            with self._ranks.collective(step):
                return method(self._handle, *arguments)
        try:
            return method(self._handle, *arguments)
        except InvalidInput:
            if not self._follow():
                raise
        return method(self._handle, *arguments)

    def _follow(self, *, check_pattern: bool = True, trusts_library: bool = False) -> bool:
        """Sets up again if the matrices or the options' operators have new arrays, and returns whether it did.

        With `trusts_library`, it spares a pass over the indices of A that the library is about to check itself.
        """
        is_checked = trusts_library and self._ranks is ALONE and self._matrices[0].value_count is not None
        matrices = [self._matrices[0].follow(check_pattern=check_pattern and not is_checked)]
        if len(self._matrices) > 1:
            matrices.append(self._matrices[1].follow(check_pattern=check_pattern))
        options = self._options.follow(check_pattern=check_pattern)
        if self._ranks.any(options is not self._options):
            self._make(options, matrices)
            return True
        if changed := matrices != self._matrices:
            self._take(matrices)
        return changed

    def _vectors(self, b: Any, x0: Any) -> tuple[Any, _core.Array, _core.Array | None]:
        (rows, columns), dtype = self._matrices[0].shape, self._matrices[0].dtype
        b = widened(b, "b", dtype)
        rhs = self._places.borrow_vectors(b, "b", rows, dtype)
        guess = None if x0 is None else self._places.borrow_vectors(widened(x0, "x0", dtype), "x0", columns, dtype)
        if guess is not None and guess.columns != rhs.columns:
            raise InvalidInput(f"b has the shape {rhs.source_shape}, but x0 has {guess.source_shape}")
        return b, rhs, guess


def solve(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    method: Method = "auto",
    executor: Executor | str | None = None,
    callback: Callable[[Iteration], object] | None = None,
    **options: Any,
) -> tuple[Any, Result]:
    """Sets up a Solver with these options, and solves once. Failing to converge raises nothing: read the result."""
    start = time.monotonic()
    solver = Solver(A, method, executor=executor, **options)
    # One time limit holds for the set-up and the solve together.
    limit = solver._options.time_limit
    left = None if limit is None else max(limit - (time.monotonic() - start), 0)
    return solver.solve(b, x0, time_limit=left, callback=callback)
