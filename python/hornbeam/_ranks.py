"""What a solver needs to know of the processes that share its matrix."""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar, cast

from ._executors import Executor

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])
_NOTHING = nullcontext()


class Ranks:
    """A single process. MpiRanks overrides these methods for the ranks of a communicator."""

    def executor(self, name: str) -> Executor:
        return Executor(name)

    def together(self, work: Callable[[], T]) -> T:
        """Calls `work`. If it raises on any rank, this raises on all, so that no rank is left waiting."""
        return work()

    def collective(self, step: str) -> AbstractContextManager[None]:
        """Surrounds a collective call into the library, and first checks that all ranks have reached this step."""
        return _NOTHING

    def any(self, condition: bool) -> bool:
        return condition

    def largest(self, values: list[float]) -> list[float]:
        """The elementwise maximum over all ranks."""
        return values


ALONE = Ranks()


def together(method: Method) -> Method:
    """Runs a method inside its object's `_ranks.together()`."""

    @functools.wraps(method)
    def on_all_ranks(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if self._ranks is ALONE:
            return method(self, *arguments, **keywords)
        return self._ranks.together(lambda: method(self, *arguments, **keywords))

    return cast(Method, on_all_ranks)
