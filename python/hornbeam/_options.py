"""From nested dictionaries to the library's options."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _core
from ._arrays import Places
from ._errors import InvalidInput, WrongType
from ._hints import borrow_coordinates, borrow_indices, borrow_labels, copy_real_matrix
from ._matrices import Borrowed, borrow_matrix

Method = str | Mapping[str, Any]

_STOP_FIELDS = (
    "tolerance",
    "absolute_tolerance",
    "max_iterations",
    "time_limit",
    "relative_to",
    "scale_rows",
    "norm",
    "scale",
)
_SCIPY_NAMES = {
    "rtol": "tolerance",
    "tol": "tolerance",
    "atol": "absolute_tolerance",
    "maxiter": "max_iterations",
    "M": "preconditioner",
}
_ENCODER = json.JSONEncoder(allow_nan=False)
_HINTS = ("fields", "coordinates", "discrete_gradient")
_BORROWERS: dict[str, Callable[[Places, Any, str], _core.Array]] = {
    "fields": borrow_labels,
    "coordinates": borrow_coordinates,
    "permutation": borrow_indices,
    "pivot_signs": borrow_indices,
}


def one_of(**names: Any) -> Any:
    """The value of an option that has two names."""
    given = [value for value in names.values() if value is not None]
    if len(given) > 1:
        raise InvalidInput(f"{' and '.join(names)} mean the same; give one of them")
    return given[0] if given else None


def code_of(name: str, value: str, choices: tuple[str, ...]) -> int:
    """The place of a value among those of a C enumeration."""
    if value not in choices:
        raise InvalidInput(f"{name} must be one of {', '.join(choices)}, but is {value!r}")
    return choices.index(value)


def positive_or_zero(name: str, value: Any) -> Any:
    """For a C struct in which zero stands for the default."""
    if value is not None and not value > 0:
        raise InvalidInput(f"{name} must be above 0, but is {value}")
    return value or 0


def merged(method: Method, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Keyword arguments override the method's fields, and those of `stop` may stand on their own."""
    if not isinstance(method, str | Mapping):
        raise WrongType(f"method must be a name or a dictionary, but is {type(method).__name__}")
    tree: dict[str, Any] = {"method": method} if isinstance(method, str) else dict(method)
    for alias in sorted(_SCIPY_NAMES.keys() & fields.keys()):
        own = _SCIPY_NAMES[alias]
        fields = {**fields, own: one_of(**{own: fields.get(own), alias: fields[alias]}), alias: None}
    tree |= {key: value for key, value in fields.items() if value is not None}
    if stop := {key: tree.pop(key) for key in _STOP_FIELDS if key in tree}:
        tree["stop"] = {**tree.get("stop", {}), **stop}
    return tree


class Options:
    """JSON holds the plain values. Arrays, matrices and operators are attached, and kept alive here."""

    def __init__(self, places: Places, tree: Mapping[str, Any]) -> None:
        self._places, self._tree = places, tree
        self._objects: dict[str, Any] = {}
        self._operators: list[tuple[Any, Borrowed]] = []
        plain = self._plain(tree, "")
        try:
            text = _ENCODER.encode(plain)
        except ValueError as error:
            raise InvalidInput(f"an option is not finite: {error}") from None
        self.handle = _core.make_options(text)
        self._attached = [self._attach(path, value) for path, value in self._objects.items()]

    @property
    def time_limit(self) -> float | None:
        limit: float | None = self._tree.get("stop", {}).get("time_limit")
        return limit

    def follow(self, *, check_pattern: bool) -> "Options":
        """Returns self if the handle still matches each operator, and otherwise new options."""
        for source, borrowed in self._operators:
            if getattr(source, "_borrowed", borrowed).follow(check_pattern=check_pattern) is not borrowed:
                return Options(self._places, self._tree)
        return self

    def _attach(self, path: str, value: Any) -> Borrowed | _core.Array:
        key = path.rpartition(".")[2]
        if key == "discrete_gradient":
            matrix = copy_real_matrix(self._places, value, path)
            self.handle.set_matrix(path, matrix.handle)
            return matrix
        if key not in _HINTS and (hasattr(value, "matvec") or hasattr(value, "tocsr")):
            inverse = borrow_matrix(self._places, value, path)
            self._operators.append((value, inverse))
            self.handle.set_operator(path, inverse.handle)
            return inverse
        borrow = _BORROWERS.get(key, Places.borrow)
        array = borrow(self._places, value, path)
        self.handle.set_array(path, array)
        return array

    def _plain(self, tree: Mapping[str, Any], prefix: str) -> dict[str, Any]:
        plain: dict[str, Any] = {}
        for key, value in tree.items():
            if key in _HINTS:
                if value is not None:
                    self._objects[f"{prefix}{key}"] = value
            elif key == "solvers" and isinstance(value, list | tuple):
                places = [str(k) for k in range(len(value))]
                items = self._plain(dict(zip(places, value)), f"{prefix}{key}.")
                # "none" keeps the place of an operator, which is attached afterwards.
                plain[key] = [items.get(place, "none") for place in places]
            elif isinstance(value, Mapping):
                plain[key] = self._plain(merged(value, {}) if "method" in value else value, f"{prefix}{key}.")
            elif isinstance(value, complex | np.complexfloating):
                raise WrongType(f"{prefix}{key} must be real, but is {value}")
            elif isinstance(value, np.generic):
                plain[key] = value.item()
            elif value is None or isinstance(value, str | int | float):
                plain[key] = value
            else:
                self._objects[f"{prefix}{key}"] = value
        return plain
