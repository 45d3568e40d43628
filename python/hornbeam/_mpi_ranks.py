"""Keeps the ranks of an mpi4py communicator in step."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from . import _errors, _mpi
from ._executors import Executor, adopt
from ._ranks import Ranks

_FAILED = "failing"


class MpiRanks(Ranks):
    """Each step that needs all ranks first asks whether any has failed, and one that has answers from together()."""

    _told: ClassVar[BaseException | None] = None
    """The last error that all ranks have heard of."""

    def __init__(self, comm: Any) -> None:
        if not hasattr(comm, "py2f") or not hasattr(comm, "allreduce"):
            raise _errors.WrongType(f"comm must be a communicator of mpi4py, but is {type(comm).__name__}")
        self.comm = comm
        # The library refuses a communicator that cannot be used.
        self.number = int(comm.py2f())
        _mpi.consecutive(self.number, 0)

    def executor(self, name: str) -> Executor:
        with self.collective("making an executor from a name"):
            return self.make_executor(name, None, 0, None)

    def make_executor(self, name: str, stream: int | None, threads: int, memory_limit: int | None) -> Executor:
        # All ranks must make the call, also one that then finds an executor to share.
        handle = _mpi.executor(name, self.number, stream, threads, memory_limit)
        return adopt(handle, (self.number, handle.device, stream, threads) if memory_limit is None else None)

    @contextmanager
    def together(self) -> Iterator[None]:
        try:
            yield
        except (Exception, KeyboardInterrupt) as error:
            if error is not MpiRanks._told:
                self._ask(_FAILED, error)
            raise
        self._ask("ending a call")

    @contextmanager
    def collective(self, step: str) -> Iterator[None]:
        self._ask(step)
        try:
            yield
        except _errors.DeviceError as error:  # It may have reached this rank alone.
            MpiRanks._told = error
            raise
        except (Exception, KeyboardInterrupt) as error:
            # Of a callback's exception, the library tells the other ranks only that there was one.
            self._ask(_FAILED, error)
            raise

    def any(self, condition: bool) -> bool:
        return self._ask("comparing their arguments", condition=condition)

    def largest(self, values: list[float]) -> list[float]:
        self._ask(f"converting {len(values)} vectors")
        return [max(each) for each in zip(*self.comm.allgather(values))]

    def _ask(self, step: str, failure: BaseException | None = None, *, condition: bool = False) -> bool:
        """Raises the error of the lowest rank that has failed, unless all have failed alike."""
        # mpi4py reduces objects on a duplicate of the communicator.
        answers: set[tuple[str, bool]] = self.comm.allreduce({(step, condition)}, op=operator.or_)
        steps = sorted({step for step, _ in answers})
        if _FAILED in steps:
            self._share(failure)
        elif len(steps) > 1:
            MpiRanks._told = _errors.InvalidInput(
                f"the ranks differ in their calls or arguments: some are {', and some are '.join(steps)}"
            )
            raise MpiRanks._told
        return (step, True) in answers

    def _share(self, failure: BaseException | None) -> None:
        own = None if failure is None else (type(failure).__name__, str(failure))
        reports = self.comm.allgather(own)
        MpiRanks._told = failure
        if all(report == own for report in reports):
            return
        failed = [(rank, report) for rank, report in enumerate(reports) if report]
        rank, (kind, text) = min(failed, key=lambda entry: entry[1][1].startswith("on rank "))
        known = KeyboardInterrupt if kind == "KeyboardInterrupt" else getattr(_errors, kind, None)
        text = f"on rank {rank}: {text}" if known else f"on rank {rank}: {kind}: {text}"
        shared = MpiRanks._told = (known or _errors.Error)(text)
        raise shared from failure
