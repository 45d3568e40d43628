"""Executors. Solvers on the same GPU and stream share one.

Each CUDA executor has a memory pool, and a GPU has address space for only a few hundred of those.
"""

import os
import weakref
from collections.abc import Hashable

from . import _core
from ._errors import BoundToProcess, WrongType


class Executor(BoundToProcess):
    """Where work runs: "auto", "cpu", "reference", "omp", "cuda", "cuda:N", "opencl" or "opencl:N".

    On a GPU, equal arguments give the same executor, unless it has a `memory_limit`.

    Args:
        stream: A Stream of CuPy or PyTorch, on which all work goes. It is kept until the process ends.
        threads: Of the CPU. 0 takes the default.
        memory_limit: The most bytes that it may hold at once.
    """

    _handle: _core.Executor

    def __new__(
        cls, name: str = "auto", *, stream: object = None, threads: int = 0, memory_limit: int | None = None
    ) -> "Executor":
        address = _core.adopt_stream(stream)
        if address is not None and name.startswith("opencl"):
            raise WrongType("stream is a CUDA stream, which the opencl executor cannot use")
        name = "opencl:0" if name == "opencl" else name
        key = ("cuda:0" if name in ("auto", "cuda") else name, address, threads) if memory_limit is None else None
        executor = None if name == "cpu" or key is None else _shared.get(key) or _shared.get((name, address, threads))
        if executor is None:
            handle = _core.Executor(name, address, threads, memory_limit)
            # "auto" may have found an OpenCL GPU.
            executor = adopt(handle, (name, address, threads) if key and handle.device is None else key)
        if key is not None and address is None and not executor._handle.is_host:
            _kept.add(executor)
        return executor

    def __copy__(self) -> "Executor":
        # The default would call __new__, and overwrite a shared executor.
        return self

    def __deepcopy__(self, memo: object) -> "Executor":
        return self

    def __repr__(self) -> str:
        return f"<Executor {self.description}>"

    @property
    def description(self) -> str:
        return self._handle.description

    @property
    def device(self) -> int | None:
        """The GPU's number as CUDA counts them, or None for all other executors than cuda."""
        return self._handle.device

    @property
    def stream(self) -> int:
        """The address of its CUDA stream or OpenCL queue."""
        return self._handle.stream

    @property
    def memory_in_use(self) -> int:
        """The bytes that all solvers on it hold."""
        return self._handle.memory_in_use

    def synchronize(self) -> None:
        self._handle.synchronize()

    def release_memory(self) -> None:
        """Returns to the system the memory that was freed and is kept for reuse."""
        self._handle.release_memory()


_on_gpus: weakref.WeakSet[Executor] = weakref.WeakSet()
_shared: weakref.WeakValueDictionary[Hashable, Executor] = weakref.WeakValueDictionary()
_kept: set[Executor] = set()
"""Kept alive for later solvers. Executors on a caller's stream are not kept: the stream may never be used again."""


def adopt(handle: _core.Executor, key: Hashable) -> Executor:
    """Wraps the handle, or returns the GPU executor that already has this key. With None, nothing is shared."""
    executor = object.__new__(Executor)
    executor._handle = handle
    if handle.is_host:
        return executor
    _on_gpus.add(executor)
    return executor if key is None else _shared.setdefault(key, executor)


def release_memory() -> None:
    """Returns to the system the GPU memory that Hornbeam keeps for reuse. What live solvers hold stays theirs."""
    _kept.clear()
    for executor in list(_on_gpus):
        executor.release_memory()


def _forget_gpus() -> None:
    _shared.clear()
    _on_gpus.clear()
    _kept.clear()


os.register_at_fork(after_in_child=_forget_gpus)
