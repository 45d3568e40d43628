"""Connects an mpi4py communicator to the library's protocol for failures on one rank."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from . import _errors, _mpi
from ._executors import Executor, adopt
from ._ranks import Ranks, T

_KINDS: dict[str, type[BaseException]] = {
    name: kind for name, kind in vars(_errors).items() if isinstance(kind, type) and issubclass(kind, _errors.Error)
} | {"KeyboardInterrupt": KeyboardInterrupt}


def _as_text(error: BaseException) -> str:
    """The library shares only text, so the text begins with the exception's class."""
    return f"{type(error).__name__}: {error}".encode(errors="replace").decode()


def _from_text(shared: _errors.Error) -> BaseException:
    """Gives another rank's exception its class back, if that is one of Hornbeam's or KeyboardInterrupt."""
    parts = re.fullmatch(r"(on rank \d+: )(\w+): (.*)", str(shared), re.DOTALL)
    return _KINDS[parts[2]](parts[1] + parts[3]) if parts and parts[2] in _KINDS else shared


class MpiRanks(Ranks):
    def __init__(self, comm: Any) -> None:
        if not hasattr(comm, "py2f") or not hasattr(comm, "allreduce"):
            raise _errors.WrongType(f"comm must be a communicator of mpi4py, but is {type(comm).__name__}")
        self.comm = comm
        # The library refuses a communicator that cannot be used.
        _mpi.consecutive(self.number, 0)

    @property
    def number(self) -> int:
        """The communicator's Fortran handle, which is the form that the library takes."""
        return int(self.comm.py2f())

    def executor(self, name: str) -> Executor:
        with self.collective("making an executor from a name"):
            return self.make_executor(name, None, 0, None)

    def make_executor(self, name: str, stream: int | None, threads: int, memory_limit: int | None) -> Executor:
        # All ranks must make the call, even a rank that then shares an existing executor.
        handle = _mpi.executor(name, self.number, stream, threads, memory_limit)
        return adopt(handle, (self.number, handle.description, stream, threads) if memory_limit is None else None)

    def together(self, work: Callable[[], T]) -> T:
        results: list[T] = []
        failure: BaseException | None = None

        def attempt() -> tuple[str, bool]:
            nonlocal failure
            try:
                results.append(work())
            except (Exception, KeyboardInterrupt) as error:
                failure = error
                if getattr(error, "_may_be_alone", False):
                    return _as_text(error), True
                # An error that names a rank has been shared already. Reporting it again would hide the report of
                # the rank at fault, which alone knows what its callback raised.
                if not str(error).startswith("on rank "):
                    return _as_text(error), False
            return "", False

        try:
            _mpi.together(self.number, attempt)
        except _errors.Error as shared:
            # The library returns this rank's own text, perhaps cut short, if all ranks have failed alike.
            if failure is None or not _as_text(failure).startswith(str(shared)):
                raise _from_text(shared) from failure
        if failure is not None:
            raise failure
        return results[0]

    @contextmanager
    def collective(self, step: str) -> Iterator[None]:
        _mpi.begin_step(self.number, step)
        try:
            yield
        except _errors.DeviceError as error:
            error._may_be_alone = True
            raise

    def any(self, condition: bool) -> bool:
        with self.collective("comparing their arguments"):
            return bool(self.comm.allreduce(int(condition)))

    def largest(self, values: list[float]) -> list[float]:
        with self.collective(f"converting {len(values)} vectors"):
            return [max(each) for each in zip(*self.comm.allgather(values))]
