from dataclasses import dataclass, field
from typing import NamedTuple


class Iteration(NamedTuple):
    """The progress of one right-hand side. Iteration 0 is the guess."""

    column: int
    number: int
    residual_norm: float
    relative_residual: float
    seconds: float


class Outcome:
    def __bool__(self) -> bool:
        # SciPy's solvers return 0 for success, so either answer would mislead someone.
        raise TypeError("a result is neither true nor false; read result.converged")


@dataclass(frozen=True)
class ColumnResult(Outcome):
    """The outcome for one right-hand side. Residuals are norms of b - Ax, recomputed from x."""

    status: str
    """converged, max_iterations, time_limit, stagnated, breakdown, diverged or non_finite."""
    iterations: int
    initial_residual: float
    final_residual: float
    relative_residual: float
    message: str
    """The cause and what to try. Empty if the solve converged."""
    warning: str
    """A reason to doubt a solve that converged. Usually empty."""
    condition_estimate: float | None
    nullspace_share: float
    """The share of b's norm that lay in the declared nullspace, and was removed."""

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    def __str__(self) -> str:
        figures = f"{self.status} after {self.iterations} iterations, relative residual {self.relative_residual:.3g}"
        return ": ".join(filter(None, (figures, self.message, self.warning)))


@dataclass(frozen=True)
class Result(ColumnResult):
    """The outcome of a solve. Each inherited field is the worst among the columns."""

    seconds: float
    setup_seconds: float
    """The time of the last set-up or refresh."""
    transferred_bytes: int
    """The bytes copied between host and GPU, or between GPUs, during the solve."""
    transfer_seconds: float
    value_check_seconds: float
    columns: tuple[ColumnResult, ...] = field(repr=False)
