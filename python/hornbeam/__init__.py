"""Sparse linear solvers for CPUs and NVIDIA GPUs, on SciPy, NumPy, CuPy and PyTorch data."""

from ._assembler import Assembler
from ._batches import BatchResult, BatchSolver, solve_batch
from ._core import version as __version__
from ._eigenpairs import EigenResult, eigenpairs
from ._errors import (
    DeviceError,
    Error,
    InvalidInput,
    NotConverged,
    OutOfMemory,
    SetupFailed,
    Unsupported,
    WrongMemory,
    WrongType,
)
from ._executors import Executor, release_memory
from ._factors import Determinant, Factors, Inertia
from ._modes import rigid_body_modes
from ._preconditioner import Preconditioner
from ._results import ColumnResult, Iteration, Result
from ._schur_complement import schur_complement
from ._solver import Solver, solve

__all__ = [
    "Assembler",
    "BatchResult",
    "BatchSolver",
    "ColumnResult",
    "Determinant",
    "DeviceError",
    "EigenResult",
    "Error",
    "Executor",
    "Factors",
    "Inertia",
    "InvalidInput",
    "Iteration",
    "NotConverged",
    "OutOfMemory",
    "Preconditioner",
    "Result",
    "SetupFailed",
    "Solver",
    "Unsupported",
    "WrongMemory",
    "WrongType",
    "__version__",
    "eigenpairs",
    "release_memory",
    "rigid_body_modes",
    "schur_complement",
    "solve",
    "solve_batch",
]
