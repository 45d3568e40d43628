"""Borrows sparse matrices and linear operators, and notices when their arrays are no longer the ones borrowed."""

import functools
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import VALUE_TYPES, Places, device_of, dtype_name, library_of
from ._conversions import value_type_of
from ._errors import InvalidInput, WrongMemory, WrongType
from ._executors import Executor
from ._ranks import ALONE, Ranks

# In the order of hornbeam_format.
_FORMATS = ("csr", "csc", "coo", "bsr")
_MOST_SERIAL_ROWS, _MOST_SERIAL_ENTRIES = 1000, 10_000


class Arrays(NamedTuple):
    format: str
    outer: Any
    inner: Any
    values: Any
    block_size: int = 1


def _torch_arrays(matrix: Any) -> Arrays | None:
    layout = str(matrix.layout).removeprefix("torch.sparse_")
    if layout == "csr":
        return Arrays(layout, matrix.crow_indices(), matrix.col_indices(), matrix.values())
    if layout == "csc":
        return Arrays(layout, matrix.ccol_indices(), matrix.row_indices(), matrix.values())
    if layout == "coo":
        rows, columns = matrix._indices()
        return Arrays(layout, rows, columns, matrix._values())
    return None


def _in_use(matrix: Any) -> tuple[Any, Any]:
    """The indices and values, without the room that SciPy allows them past the last pointer."""
    if not isinstance(matrix.indptr, np.ndarray) or matrix.indptr.size == 0 or matrix.indptr[-1] < 0:
        return matrix.indices, matrix.data
    return matrix.indices[: matrix.indptr[-1]], matrix.data[: matrix.indptr[-1]]


def _scipy_arrays(matrix: Any) -> Arrays | None:
    """Also for CuPy's matrices."""
    if matrix.format in ("csr", "csc"):
        return Arrays(matrix.format, matrix.indptr, *_in_use(matrix))
    if matrix.format == "coo":
        return Arrays("coo", matrix.row, matrix.col, matrix.data)
    if matrix.format == "bsr" and matrix.blocksize[0] == matrix.blocksize[1] and matrix.data.flags.c_contiguous:
        indices, blocks = _in_use(matrix)
        return Arrays("bsr", matrix.indptr, indices, blocks.reshape(-1), matrix.blocksize[0])
    return None


def arrays_of(matrix: Any, name: str) -> tuple[Arrays, bool]:
    """Also says whether they are the matrix's own, and not a copy."""
    if hasattr(matrix, "tocsr"):
        arrays = _scipy_arrays(matrix)
        if arrays and all(array.flags.c_contiguous for array in arrays[1:4]):
            return arrays, True
        copy = matrix.tocsr().copy()
        return Arrays("csr", copy.indptr, copy.indices, copy.data), False
    if library_of(matrix).__name__ == "torch" and (arrays := _torch_arrays(matrix)):
        if matrix.requires_grad:
            raise WrongType(f"{name} requires a gradient, which would be lost; detach() it, or use hornbeam.torch")
        if all(array.is_contiguous() for array in arrays[1:4]):
            return arrays, True
        return Arrays(arrays.format, *(array.contiguous().clone() for array in arrays[1:4])), False
    raise WrongType(
        f"{name} must be a sparse matrix of SciPy, CuPy or PyTorch (CSR, CSC or COO), or have a matvec method, "
        f"but is {type(matrix).__name__}"
    )


class SharedMatrix(ABC):
    """The base of hornbeam.mpi.Matrix, whose rows lie on several ranks."""

    local: Any
    _ranks: Ranks

    @abstractmethod
    def _borrow(self, places: Places, name: str) -> "Borrowed": ...


def ranks_of(matrix: object) -> Ranks:
    return matrix._ranks if isinstance(matrix, SharedMatrix) else ALONE


def device_of_matrix(matrix: Any) -> int | None:
    if isinstance(matrix, SharedMatrix):
        return device_of_matrix(matrix.local)

    library = library_of(matrix)
    if library.__name__ == "torch":
        return int(matrix.get_device()) if matrix.is_cuda else None
    if library is np:
        return None
    return int(library.cuda.Device().id) if hasattr(matrix, "matvec") else device_of(matrix.data, "the matrix")


def array_like(matrix: Any) -> Any:
    """An array of the matrix's library and device, for zeros_beside()."""
    if isinstance(matrix, SharedMatrix):
        return array_like(matrix.local)
    library = library_of(matrix)
    if library.__name__ == "torch":
        return library.empty(0, device=matrix.device)
    return library.empty(0) if library is np or hasattr(matrix, "matvec") else matrix.data


def places_for(matrix: Any, executor: Executor | str | None, may_repay_gpu: bool = True) -> Places:
    """Unless an executor is named, a whole matrix on the host goes to a GPU only if that repays the transfers."""
    device, ranks = device_of_matrix(matrix), ranks_of(matrix)
    if executor is None and device is None and ranks is ALONE:
        rows, entries = _size_of(matrix)
        cpu = _one_thread() if rows <= _MOST_SERIAL_ROWS and entries <= _MOST_SERIAL_ENTRIES else Executor("cpu")
        executor = "auto" if may_repay_gpu and entries > 0 and cpu._handle.repays_gpu(rows, entries) else cpu
    return Places(executor, device, ranks)


@functools.cache
def _one_thread() -> Executor:
    """Small matrices share it. Threads would not help them, and a new executor would add a third to their time."""
    return Executor("cpu", threads=1)


def _size_of(matrix: Any) -> tuple[int, int]:
    """The rows and stored values. An operator has none, since its products stay on the host in any case."""
    if hasattr(matrix, "tocsr"):
        return matrix.shape[0], matrix.data.size if matrix.format in _FORMATS else matrix.nnz
    arrays = _torch_arrays(matrix) if library_of(matrix).__name__ == "torch" else None
    shape = list(getattr(matrix, "shape", ()))
    return int(shape[0]) if len(shape) == 2 else 0, arrays.values.numel() if arrays else 0


class Borrowed:
    """The library's handle of a matrix, with all that must outlive it."""

    handle: _core.Matrix
    dtype: str
    value_count: int | None = None
    """Set if the handle borrows the source's own values, in their stored order."""

    def __init__(self, source: Any, name: str) -> None:
        self.source = source
        self.name = name
        if len(getattr(source, "shape", ())) != 2:
            raise WrongType(f"{name} must be a sparse matrix or a linear operator, with a shape of two numbers")
        self.shape = int(source.shape[0]), int(source.shape[1])

    def follow(self, *, check_pattern: bool = True) -> "Borrowed":
        """Returns self if the handle still matches the source, and otherwise borrows the source again."""
        return self


class SparseArrays:
    """The three arrays of a sparse matrix, as they were when they were borrowed."""

    def __init__(self, places: Places, source: Any, name: str) -> None:
        self._places, self._name, self._shape = places, name, tuple(source.shape)
        arrays, self.are_own = arrays_of(source, name)
        self.format, self.block_size = arrays.format, arrays.block_size
        self.dtype = dtype_name(arrays.values.dtype)
        if self.dtype not in VALUE_TYPES:
            raise WrongType(f"{name} is {self.dtype}, but must be one of {', '.join(VALUE_TYPES)}")
        if len({device_of(array, name) for array in arrays[1:4]}) > 1:
            raise WrongMemory(f"the arrays of {name} lie on different devices")
        if arrays.values.ndim != 1:
            raise InvalidInput(f"each entry of {name} must be one number")
        self.borrowed = self._borrow(arrays, writable=not self.are_own)
        self._pattern = [indices.fingerprint() for indices in self.borrowed[:2]]
        self._held = None
        if self.are_own and self.format == "csr" and type(getattr(source, "data", None)) is np.ndarray:
            held = source.indptr, source.indices, source.data
            self._held = (*held, (self._shape, *(array.size for array in held)))

    def _holds_same_objects(self, source: Any) -> bool:
        """A quick test for the most common matrix, SciPy's CSR."""
        if self._held is None:
            return False
        outer, inner, values, sizes = self._held
        return (
            source.indptr is outer
            and source.indices is inner
            and source.data is values
            and (source.shape, outer.size, inner.size, values.size) == sizes
        )

    def _borrow(self, arrays: Arrays, *, writable: bool = False) -> tuple[_core.Array, _core.Array, _core.Array]:
        outer, inner, values = (self._places.borrow(array, self._name, writable=writable) for array in arrays[1:4])
        return outer, inner, values

    def follow(self, source: Any, *, check_pattern: bool) -> bool:
        """Returns whether the arrays still match the source. If they are a copy, its values are updated."""
        if not check_pattern and self._holds_same_objects(source):
            return True
        # SciPy replaces a matrix's arrays freely, and even A.max() may sort them in place.
        arrays, are_own = arrays_of(source, self._name)
        now = self._borrow(arrays)
        same = (
            (tuple(source.shape), are_own) == (self._shape, self.are_own)
            and all((a.shape, a.dtype) == (b.shape, b.dtype) for a, b in zip(now, self.borrowed))
            and (not are_own or all(a.address == b.address for a, b in zip(now, self.borrowed)))
            and (not check_pattern or [indices.fingerprint() for indices in now[:2]] == self._pattern)
        )
        if same and not are_own:
            now[2].copy_to(self.borrowed[2])
        return same


class _Sparse(Borrowed):
    def __init__(self, places: Places, source: Any, name: str) -> None:
        super().__init__(source, name)
        self._places = places
        arrays = self._arrays = SparseArrays(places, source, name)
        self.dtype = arrays.dtype
        self.value_count = arrays.borrowed[2].shape[0] if arrays.are_own else None
        self.handle = _core.view(_FORMATS.index(arrays.format), *self.shape, *arrays.borrowed, arrays.block_size)

    def follow(self, *, check_pattern: bool = True) -> Borrowed:
        if self._arrays.follow(self.source, check_pattern=check_pattern):
            return self
        return _Sparse(self._places, self.source, self.name)


def _as_vector(returned: Any, library: Any, dtype: str, rows: int, name: str) -> Any:
    """What an operator returned, as a contiguous vector of the library."""
    if isinstance(returned, np.ma.MaskedArray) and np.ma.is_masked(returned):
        raise InvalidInput(f"{name} returned an array with masked entries; call filled() on it")
    answer = library.asarray(returned)
    if answer.size != rows or rows not in answer.shape:
        raise InvalidInput(f"{name} returned the shape {answer.shape} for a vector of {rows}")
    if answer.dtype != dtype or not (answer.flags.c_contiguous and getattr(answer.flags, "aligned", True)):
        if not np.can_cast(answer.dtype, dtype, "same_kind"):
            raise WrongType(f"{name} returned {answer.dtype} for a vector of {dtype}; set its dtype")
        answer = answer.astype(dtype, order="C")
    return answer.reshape(rows)


class BorrowedOperator(Borrowed):
    def __init__(self, places: Places, source: Any, name: str, ranks: Ranks = ALONE) -> None:
        super().__init__(source, name)
        dtype = self.dtype = value_type_of(source, name)
        library, own_type = library_of(source), np.dtype(dtype)

        # The operator gets vectors of its own, which it may keep.
        def multiply(x: _core.Array, y: _core.Array, adjoint: bool) -> None:
            given = library.empty(x.rows, own_type)
            x.copy_to(places.borrow(given, "x", writable=True))
            answer = (source.rmatvec if adjoint else source.matvec)(given)
            is_plain = type(answer) is type(given) is np.ndarray and answer.dtype is own_type and answer.flags.carray
            if not (is_plain and answer.shape == (y.rows,)):
                answer = _as_vector(answer, library, dtype, y.rows, name)
            places.borrow(answer, "y").copy_to(y)

        def product(x: _core.Array, y: _core.Array, adjoint: bool) -> None:
            ranks.together(lambda: multiply(x, y, adjoint))

        self._product = multiply if ranks is ALONE else product
        device = device_of_matrix(source)
        has_adjoint = hasattr(source, "rmatvec")
        self.handle = _core.from_callback(
            places.on(device), device is None, dtype, *self.shape, self._product, has_adjoint
        )


def borrow_matrix(places: Places, matrix: Any, name: str) -> Borrowed:
    if isinstance(own := getattr(matrix, "_borrowed", None), Borrowed):
        return own
    if isinstance(matrix, SharedMatrix):
        return matrix._borrow(places, name)
    return (BorrowedOperator if hasattr(matrix, "matvec") else _Sparse)(places, matrix, name)
