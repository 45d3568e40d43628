import importlib
import math
from typing import Any

import numpy as np

from . import _core
from ._arrays import Places, current_beside, device_of, library_of, zeros_beside
from ._conversions import common_type, widened
from ._errors import BoundToProcess, InvalidInput, WrongType
from ._executors import Executor
from ._hints import borrow_indices
from ._matrices import arrays_of


def _flat(array: Any, name: str) -> Any:
    if isinstance(array, list | tuple):
        array = np.array(array)
    device_of(array, name)  # Refuses what is no array.
    with current_beside(array):
        return array.ravel()


def _csr_of(row_ptrs: Any, col_idxs: Any, values: Any, shape: tuple[int, int]) -> Any:
    library = library_of(values)
    if library.__name__ == "torch":
        return library.sparse_csr_tensor(row_ptrs.to(col_idxs.dtype), col_idxs, values, shape, check_invariants=False)
    with current_beside(values):
        if library is np:
            return importlib.import_module("scipy.sparse").csr_array((values, col_idxs, row_ptrs), shape)
        return importlib.import_module("cupyx.scipy.sparse").csr_matrix((values, col_idxs, row_ptrs), shape)


class Assembler(BoundToProcess):
    """Sums the matrices and vectors of elements. It finds the pattern once, and gives the same bits every time.

    A negative index stands for a constrained unknown, whose values are skipped.

    Args:
        connectivity: A row of node numbers for each element.
        nodes: By default one more than the largest of them.
        block_size: The unknowns of a node, which lie together.
        executor: By default where the connectivity lies.
    """

    shape: tuple[int, int]
    _elements: int | None = None

    def __init__(
        self,
        connectivity: Any,
        nodes: int | None = None,
        *,
        block_size: int = 1,
        executor: Executor | str | None = None,
    ) -> None:
        flat = _flat(connectivity, "connectivity")
        shape = np.shape(connectivity)
        if len(shape) != 2:
            raise InvalidInput(f"connectivity must have a row for each element, but has the shape {tuple(shape)}")
        if block_size < 1:
            raise InvalidInput(f"block_size must be at least 1, but is {block_size}")
        self._place(flat, executor)
        listed = borrow_indices(self._places, flat, "connectivity")
        if nodes is None:
            nodes = int(flat.max()) + 1 if math.prod(shape) else 0
        self._handle = _core.element_assembler(self._places.executor._handle, nodes, listed, shape[1], block_size)
        self._elements = shape[0]
        self.shape = nodes * block_size, nodes * block_size

    @classmethod
    def from_triplets(
        cls, rows: Any, columns: Any, shape: tuple[int, int], *, executor: Executor | str | None = None
    ) -> "Assembler":
        """For values that come in the order of these positions, which may repeat."""
        self = cls.__new__(cls)
        rows, columns = _flat(rows, "rows"), _flat(columns, "columns")
        self._place(rows, executor)
        listed = borrow_indices(self._places, rows, "rows"), borrow_indices(self._places, columns, "columns")
        self.shape = shape[0], shape[1]
        self._handle = _core.triplet_assembler(self._places.executor._handle, *self.shape, *listed)
        return self

    def matrix(self, values: Any, out: Any = None) -> Any:
        """A CSR matrix of the library of `values`, which holds each element's matrix, or each triplet's value.

        `out` is a matrix from an earlier call. It gets the new values in place, so that its Solver sees them.
        """
        dtype = common_type(values if out is None else out)
        flat = self._values_of(values, dtype)
        if dtype not in self._matrices:
            self._matrices[dtype] = self._handle.new_matrix(dtype)
        matrix, row_ptrs, col_idxs, sums = self._matrices[dtype]
        self._handle.assemble_matrix(self._places.borrow(flat, "values"), matrix)
        if out is None:
            outer, inner, copy = (self._places.copy_beside(flat, array) for array in (row_ptrs, col_idxs, sums))
            return _csr_of(outer, inner, copy, self.shape)
        arrays, are_own = arrays_of(out, "out")
        target = self._places.borrow(arrays.values, "out", writable=True)
        if not are_own or (arrays.format, tuple(out.shape), target.shape) != ("csr", self.shape, sums.shape):
            raise WrongType("out must be a matrix that this assembler has returned, with its pattern unchanged")
        sums.copy_to(target)
        return out

    def vector(self, values: Any) -> Any:
        """The sum of each element's vector, as a new array of the same library."""
        dtype = common_type(values)
        flat = self._values_of(values, dtype)
        vector = zeros_beside(flat, self.shape[:1], dtype)
        written = self._places.borrow(vector, "the vector", writable=True)
        self._handle.assemble_vector(self._places.borrow(flat, "values"), written)
        self._places.synchronize()
        return vector

    def _values_of(self, values: Any, dtype: str) -> Any:
        shape = tuple(np.shape(values))
        if self._elements is not None and len(shape) > 1 and shape[0] != self._elements:
            raise InvalidInput(
                f"the first axis of values must be that of the {self._elements} elements, but the shape is {shape}"
            )
        return widened(_flat(values, "values"), "values", dtype)

    def _place(self, indices: Any, executor: Executor | str | None) -> None:
        device = device_of(indices, "the indices")
        self._places = Places(executor or ("cpu" if device is None else None), device)
        self._matrices: dict[str, tuple[_core.Matrix, _core.Array, _core.Array, _core.Array]] = {}
