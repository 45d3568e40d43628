"""What a solver needs to know of the processes that share its matrix."""

from contextlib import AbstractContextManager, nullcontext

from ._executors import Executor


class Ranks:
    """One process on its own. Of the several in an MpiRanks, none may wait for one that has raised."""

    def executor(self, name: str) -> Executor:
        return Executor(name)

    def together(self) -> AbstractContextManager[None]:
        """What is raised inside on any rank is raised on all."""
        return nullcontext()

    def collective(self, step: str) -> AbstractContextManager[None]:
        """For a call into the library that all ranks make, and that fails on all if it does on one."""
        return nullcontext()

    def any(self, condition: bool) -> bool:
        return condition

    def largest(self, values: list[float]) -> list[float]:
        """At each position, over all ranks."""
        return values


ALONE = Ranks()
