"""Borrows dense arrays through DLPack or __cuda_array_interface__, on the host or a GPU."""

import functools
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any, cast

import numpy as np

from . import _core, _cuda_interface
from ._errors import InvalidInput, WrongMemory, WrongType
from ._executors import Executor
from ._ranks import ALONE, Ranks

VALUE_TYPES = ("float32", "float64", "complex64", "complex128")

# DLPack's kinds of memory: plain or pinned, and a GPU's own or managed.
_ON_HOST = (1, 3)
_ON_GPU = (2, 13)
_DEFAULT_STREAM = 1
_DLPACK_VERSION = (1, 0)  # The first that can say that an array is read-only.


def library_of(thing: object) -> Any:
    """The module that makes arrays to go with this array, matrix or operator."""
    kind: type = type(thing)
    return _library_of_type(kind)


@functools.lru_cache(256)
def _library_of_type(kind: type) -> Any:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if packages & {"cupy", "cupyx"}:
        return sys.modules["cupy"]
    return sys.modules["torch"] if "torch" in packages else np


@functools.lru_cache(64)
def dtype_name(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


def current_beside(array: Any) -> AbstractContextManager[Any]:
    """Makes the array's GPU the current one of its library."""
    library = library_of(array)
    if library.__name__ == "torch" and array.is_cuda:
        return cast(AbstractContextManager[Any], library.cuda.device(array.get_device()))
    return array.device if library.__name__ == "cupy" else nullcontext()


def device_of(array: Any, name: str) -> int | None:
    """The number of the array's GPU, or None for the host."""
    if type(array) is np.ndarray:
        return None
    if not hasattr(array, "__dlpack_device__"):
        if hasattr(array, "__cuda_array_interface__"):
            return _cuda_interface.device_of(array, name)
        raise WrongType(
            f"{name} must be a dense array with DLPack or __cuda_array_interface__, as those of NumPy, CuPy and "
            f"PyTorch are, but is {type(array).__name__}"
        )
    try:
        kind, number = array.__dlpack_device__()
    except (ValueError, BufferError):
        kind = number = None
    if kind not in _ON_HOST + _ON_GPU:
        raise WrongMemory(f"{name} must lie on the host or a CUDA GPU, but lies on {getattr(array, 'device', kind)}")
    return int(number) if kind in _ON_GPU else None


def zeros_beside(array: Any, shape: tuple[int, ...], dtype: str) -> Any:
    """New zeros, column by column: of the same library and device for CuPy and PyTorch, and else of NumPy."""
    library = np if type(array) is np.ndarray else library_of(array)
    if library is np:
        return np.zeros(shape, dtype, "F")
    if library.__name__ == "torch":
        return array.new_zeros(shape[::-1], dtype=getattr(library, dtype)).t()
    with current_beside(array):
        return library.zeros(shape, dtype, order="F")


def _exported(array: Any, name: str, stream: int | None) -> object:
    """Exports the array in the form that _core.borrow() takes."""
    if isinstance(array, np.ndarray):
        if np.ma.is_masked(array):
            raise WrongType(f"{name} has masked entries, whose mask would be ignored; call filled() on it")
        return array
    if not hasattr(array, "__dlpack_device__"):
        return _cuda_interface.described(array, name)
    if hasattr(array, "is_neg") and array.is_neg():
        raise WrongType(f"{name} is a negated view, whose sign DLPack would drop; call resolve_neg() on it")
    try:
        # PyTorch exports only from the current GPU, and CuPy would wait for that one's stream.
        with current_beside(array):
            try:
                return array.__dlpack__(stream=stream, max_version=_DLPACK_VERSION)
            except TypeError:  # The library predates max_version.
                return array.__dlpack__(stream=stream)
    except (BufferError, RuntimeError) as error:
        raise WrongType(f"{name} cannot be shared: {error}") from None


class Places:
    """A solver's executor, and one more for each other GPU that holds some of its data."""

    def __init__(self, executor: Executor | str | None, device: int | None, ranks: Ranks = ALONE) -> None:
        if executor is None:
            executor = "auto" if device is None else f"cuda:{device}"
        if not isinstance(executor, str | Executor):
            raise WrongType(f"executor must be a name or an Executor, but is {type(executor).__name__}")
        self.executor = ranks.executor(executor) if isinstance(executor, str) else executor
        self._by_device = {None: self.executor, self.executor.device: self.executor}

    def on(self, device: int | None) -> _core.Executor:
        if device not in self._by_device:
            self._by_device[device] = Executor(f"cuda:{device}")
        return self._by_device[device]._handle

    def synchronize(self) -> None:
        for device, executor in self._by_device.items():
            if device is not None:
                executor.synchronize()

    def borrow(self, array: Any, name: str, *, writable: bool = False) -> _core.Array:
        """On a GPU, the executor's next work waits for what the array's library has queued on its current stream."""
        handle = self.executor._handle
        if type(array) is np.ndarray and (plain := _core.borrow_if_plain(handle, array, writable, -1, "")):
            return plain
        device = device_of(array, name)
        executor = self.on(device)
        source = _exported(array, name, None if device is None else executor.stream or _DEFAULT_STREAM)
        borrowed = _core.borrow(executor, source, device is None, writable)
        if borrowed is None:
            dtype = getattr(source, "dtype", getattr(array, "dtype", "of a type"))
            raise WrongType(f"{name} is {dtype}, which Hornbeam does not take; convert it to float64 or complex128")
        if borrowed.dimensions not in (1, 2):
            raise InvalidInput(f"{name} must have one or two dimensions, but has the shape {borrowed.source_shape}")
        if writable and borrowed.read_only:
            raise InvalidInput(f"{name} is read-only")
        if borrowed.runs_backwards:
            raise InvalidInput(f"{name} runs backwards in memory; pass a copy")
        return borrowed

    def copy_beside(self, array: Any, borrowed: _core.Array) -> Any:
        """A copy of one borrowed column, of the library and on the device of `array`."""
        copy = zeros_beside(array, (borrowed.shape[0],), borrowed.dtype)
        borrowed.copy_to(self.borrow(copy, "the copy", writable=True))
        return copy

    def borrow_vectors(self, array: Any, name: str, rows: int, dtype: str, *, writable: bool = False) -> _core.Array:
        handle = self.executor._handle
        if type(array) is np.ndarray and (plain := _core.borrow_if_plain(handle, array, writable, rows, dtype)):
            return plain
        borrowed = self.borrow(array, name, writable=writable)
        if borrowed.dtype != dtype:
            raise WrongType(f"{name} is {borrowed.dtype}, but the matrix is {dtype}; convert one of them")
        if borrowed.shape[0] != rows:
            raise InvalidInput(f"{name} must have {rows} rows, but has the shape {borrowed.source_shape}")
        return borrowed
