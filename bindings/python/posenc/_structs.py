"""Converts between Python values and the fields of growing structs."""

import ctypes
import operator
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from ._enums import ENUMS
from .errors import InvalidError, RangeError

Struct = TypeVar("Struct", bound=ctypes.Structure)

# Each array that options point to, and the field that tells the library its length.
_LENGTH_FIELDS = {
    "short_factors": "pair_count",
    "long_factors": "pair_count",
    "frequencies": "pair_count",
    "pair_axes": "pair_count",
    "frequency_factors": "pair_count",
    "sections": "axis_count",
    "axis_dims": "axis_count",
    "slopes": "heads",
}
_FLAGS = (
    "float32_angles",
    "no_truncate",
    "zero_pad",
    "bidirectional",
    "has_padding",
    "align_corners",
    "antialias",
)


@cache
def _settable_fields(kind: type[ctypes.Structure]) -> dict[str, Any]:
    hidden = ("size", "reserved", "pair_count")
    return {field[0]: field[1] for field in kind._fields_ if field[0] not in hidden}


def integer(name: str, value: Any, kind: Any) -> int:
    """Checks that a value fits a C integer type, which ctypes would silently wrap it into."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; it must be an integer") from None
    if kind(number).value != number:
        raise RangeError(f"{name} is {number}; it must fit in {8 * ctypes.sizeof(kind)} bits")
    return number


def enum_value(name: str, spelling: object) -> int:
    if not isinstance(spelling, str) or spelling not in ENUMS[name]:
        raise InvalidError(f"{name} is {spelling!r}; it must be one of {', '.join(ENUMS[name])}")
    return ENUMS[name][spelling]


def _to_c(name: str, value: Any, kind: Any) -> Any:
    if name in ENUMS:
        return enum_value(name, value)
    if kind in (ctypes.c_int32, ctypes.c_int64):
        return integer(name, value, kind)
    if kind is ctypes.c_double and not hasattr(value, "__float__"):
        raise TypeError(f"{name} is {value!r}; it must be a number")
    return value


def build(kind: type[Struct], values: Mapping[str, Any]) -> Struct:
    """A struct with its `size` and these fields set, which keeps alive all that it points to."""
    struct = kind(ctypes.sizeof(kind))
    fields = _settable_fields(kind)
    arrays = {}
    for name, value in values.items():
        if name not in fields:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if value is None:
            continue
        if name in _LENGTH_FIELDS:
            item = fields[name]._type_
            arrays[name] = (item * len(value))(*(_to_c(name, entry, item) for entry in value))
        else:
            setattr(struct, name, _to_c(name, value, fields[name]))
    for name, array in arrays.items():
        length_field = _LENGTH_FIELDS[name]
        expected = getattr(struct, length_field) or len(array)
        if len(array) != expected or not expected:
            raise InvalidError(f"{name} has {len(array)} entries; it needs {expected or 'some'}")
        setattr(struct, length_field, expected)
        setattr(struct, name, array)
    return struct


def read(struct: ctypes.Structure) -> dict[str, Any]:
    """The inverse of `build`: copies of the fields that are set, other than weights."""
    values = {}
    for name in _settable_fields(type(struct)):
        value = getattr(struct, name)
        if not value or name == "weights":
            continue
        if name == "rope":
            value = read(value.contents)
        elif name in ENUMS:
            value = next(key for key, number in ENUMS[name].items() if number == value)
        elif name in _LENGTH_FIELDS:
            value = value[: getattr(struct, _LENGTH_FIELDS[name])]
        values[name] = bool(value) if name in _FLAGS else value
    return values
