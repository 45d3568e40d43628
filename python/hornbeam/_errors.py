from typing import Any, NoReturn


class Error(RuntimeError):
    """The base of all that Hornbeam raises. A call that returns a result does not raise if it fails to converge."""


class InvalidInput(Error, ValueError):
    """A shape, an index or an option is wrong."""


class WrongType(InvalidInput, TypeError):
    """An argument is of the wrong kind, or has the wrong dtype."""


class WrongMemory(Error, ValueError):
    """Data lies on a device where it cannot be used."""


class OutOfMemory(Error, MemoryError):
    """The executor's memory, or its limit, is used up."""


class SetupFailed(Error):
    """The preconditioner cannot be built from the matrix's values."""


class Unsupported(Error):
    """This build, or this operator, lacks what was asked for."""


class DeviceError(Error):
    """The GPU is absent or has failed."""

    _may_be_alone = False  # Set if it ended a collective call, in which the other ranks may still be waiting.


class NotConverged(Error):
    """From hornbeam.torch, which has no other way to return the result."""

    def __init__(self, result: Any) -> None:
        super().__init__(result)
        self.result = result


class BoundToProcess:
    """The base of objects that hold the library's memory."""

    def __reduce__(self) -> NoReturn:
        raise WrongType(
            f"hornbeam.{type(self).__name__} holds memory of this process, and cannot be pickled or copied; "
            "send the arguments that made it, and make another from them"
        )


# The codes of hornbeam_status.
_BY_STATUS = {2: InvalidInput, 3: WrongMemory, 4: OutOfMemory, 5: SetupFailed, 6: Unsupported, 7: DeviceError}


def raise_for(status: int, cause: bytes) -> NoReturn:
    raise _BY_STATUS.get(status, Error)(cause.decode(errors="replace"))
