"""The few places where values change their type. None may lose more than rounding does."""

import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import VALUE_TYPES, current_beside, dtype_name, library_of, zeros_beside
from ._errors import InvalidInput, WrongType
from ._ranks import Ranks


def from_list(values: list[Any] | tuple[Any, ...], name: str, dtype: str) -> Any:
    try:
        given = np.array(values)
    except ValueError as error:
        raise InvalidInput(f"{name} must be a list of numbers, or of rows of one length: {error}") from None
    if given.dtype == object and all(isinstance(value, numbers.Number) for value in given.flat):
        given = given.astype(complex)
    if given.dtype.kind not in "biufc":
        raise WrongType(f"{name} must hold only numbers")
    if given.dtype.kind == "c" and np.dtype(dtype).kind != "c":
        if given.imag.any():
            raise WrongType(f"{name} has imaginary parts, but the matrix is {dtype}; convert the matrix")
        given = given.real
    with np.errstate(over="ignore", under="ignore"):
        converted = given.astype(dtype)
    if (np.isfinite(given) & ~np.isfinite(converted)).any():
        raise InvalidInput(f"{name} overflows {dtype}, the type of the matrix; scale it")
    # Underflow is harmless if the column also holds a normal number, whose rounding error is larger.
    largest = np.abs(converted).max(axis=0, initial=0)
    if ((largest < np.finfo(dtype).tiny) & (converted != given).any(axis=0)).any():
        raise InvalidInput(f"{name} underflows {dtype}, the type of the matrix; scale it")
    return converted


def widened(array: Any, name: str, dtype: str) -> Any:
    """A dense array of `dtype`, from a list, a sparse matrix, integers or a narrower type. All else stays as it is."""
    if type(array) is np.ndarray and array.dtype == dtype:
        return array
    if isinstance(array, list | tuple):
        return from_list(array, name, dtype)
    library = library_of(array)
    is_tensor = library.__name__ == "torch"
    if hasattr(array, "toarray"):
        with current_beside(array.data):
            array = array.toarray()
    elif str(getattr(array, "layout", "")).startswith("torch.sparse"):
        array = array.to_dense()
    if not (is_tensor or isinstance(array, library.ndarray)):
        return array
    given = dtype_name(getattr(array, "dtype", None))
    is_narrower = given in (*VALUE_TYPES, "float16") and given != dtype and np.can_cast(given, dtype)
    if not (is_narrower or given.startswith(("int", "uint", "bool"))):
        return array
    with current_beside(array):
        return array.to(getattr(library, dtype)) if is_tensor else array.astype(dtype)


def common_type(*arrays: Any) -> str:
    """The value type that holds them all. Integers count as float64 only if there is nothing else."""
    names = [
        dtype_name((np.asarray(array) if isinstance(array, list | tuple) else array).dtype)
        for array in arrays
        if hasattr(array, "dtype") or isinstance(array, list | tuple)
    ]
    return str(np.result_type(*([name for name in names if name in VALUE_TYPES] or ["float64"])))


def value_type_of(operator: Any, name: str) -> str:
    """The type of the vectors that a linear operator is given."""
    declared = getattr(operator, "dtype", None)
    try:
        dtype = np.dtype(dtype_name(declared) if type(declared).__module__ == "torch" else declared)
    except (TypeError, ValueError):
        dtype = np.dtype(object)
    if dtype.kind not in "biufc":
        raise WrongType(f"the dtype of {name} must be a type of numbers, but is {declared!r}")
    # SciPy may guess an integer type for an operator that names none.
    return dtype.name if dtype.name in VALUE_TYPES else "complex128" if dtype.kind == "c" else "float64"


def apply_across_types(apply: Callable[[Any], Any], dtype: str, x: Any, ranks: Ranks) -> Any:
    """Applies a linear map of vectors in `dtype` to an x of another type. The result is of the type that holds both."""
    x_type = np.dtype(dtype_name(x.dtype))
    common = np.result_type(x_type, dtype).name
    y = zeros_beside(x, tuple(x.shape), common)
    x_columns, y_columns = (x, y) if x.ndim == 2 else (x[:, None], y[:, None])
    splits = x_type.kind == "c" and np.dtype(dtype).kind != "c"
    with current_beside(x):
        parts = ((1, x_columns.real), (1j, x_columns.imag)) if splits else ((1, x_columns),)
        terms = [(j, unit, part[:, j : j + 1]) for unit, part in parts for j in range(part.shape[1])]
        scales = [1.0] * len(terms)
        if np.finfo(common).bits > np.finfo(dtype).bits:
            # A residual may lie outside single precision's range. Scaling by a power of two fixes that exactly.
            sizes = ranks.largest([float(abs(column).max()) if x.shape[0] else 0.0 for _, _, column in terms])
            scales = [2.0 ** max(math.frexp(size)[1] - 1, -1000) for size in sizes]
        narrow, wide = (zeros_beside(x, (x.shape[0], len(terms)), kind) for kind in (dtype, common))
        for k, (_, _, column) in enumerate(terms):
            narrow[:, k : k + 1] = column / scales[k]
        wide[...] = apply(narrow)
        for k, (j, unit, _) in enumerate(terms):
            y_columns[:, j] += unit * scales[k] * wide[:, k]
    return y
