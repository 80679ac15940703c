"""Converts options and infos to and from the fields of C structs, by their annotations."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any, Literal, get_args, get_origin, get_type_hints, is_typeddict

from ._abi import ENUMS
from ._foreign import array_at
from .errors import InvalidError

# The field that tells an array's length, where that is not `pair_count`.
_LENGTHS = dict.fromkeys(("sections", "axis_dims", "axes"), "axis_count")
_LENGTHS |= {"slopes": "heads", "rows": "count"}


@cache
def _hints(kind: Any) -> dict[str, tuple[Any, Any]]:
    """Each field's generic type and its argument, or else None and its plain type."""
    hints = get_type_hints(kind, localns={"Numbers": list[float], "Integers": list[int]})
    return {name: (get_origin(hint), (*get_args(hint), hint)[0]) for name, hint in hints.items()}


def enum_value(kind: str, spelling: object, name: str = "") -> int:
    if not isinstance(spelling, str) or spelling not in ENUMS[kind]:
        choices = ", ".join(ENUMS[kind])
        raise InvalidError(f"{name or kind} is {spelling!r}; it must be one of {choices}")
    return ENUMS[kind][spelling]


def enum_name(kind: str, value: int) -> Any:
    return next(name for name, number in ENUMS[kind].items() if number == value)


def to_c(kind: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """The fields for the options of a `TypedDict`. The extension module checks the numbers."""
    if unknown := options.keys() - _hints(kind).keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    fields = dict(options)
    for name, (generic, item) in _hints(kind).items():
        value: Any = options.get(name)
        if generic is Literal and (value is not None or name in kind.__required_keys__):
            fields[name] = enum_value(name, value)
        elif generic is list and value is not None:
            entries = value.tolist() if hasattr(value, "tolist") else list(value)
            fields[name] = [to_c(item, e) for e in entries] if is_typeddict(item) else entries
            length = _LENGTHS.get(name, "pair_count")
            count, needed = len(entries), fields.get(length) or len(entries)
            if count != needed or not needed:
                raise InvalidError(f"{name} has {count} entries; it needs {needed or 'some'}")
            fields[length] = count
        elif generic is None and is_typeddict(item):
            fields[name] = to_c(item, value or {})
    return fields


def from_c(kind: Any, fields: Mapping[str, Any]) -> Any:
    """Plain copies of the fields, as a dataclass, or as the options that are not zero."""
    values, sparse = {}, is_typeddict(kind)
    for name, (generic, item) in _hints(kind).items():
        value: Any = fields.get(name)
        if sparse and not value:
            continue
        if generic is Literal:
            values[name] = enum_name(name, value)
        elif generic is frozenset:
            values[name] = frozenset(key for key, bit in ENUMS["encoding"].items() if value & bit)
        elif generic is None:
            values[name] = from_c(item, value) if is_typeddict(item) else item(value)
        else:
            if isinstance(value, int):
                shape = (fields[_LENGTHS.get(name, "pair_count")],)
                value = array_at((value, True), "f8" if item is float else "i4", shape).tolist()
            convert = partial(from_c, item) if is_typeddict(item) else item
            values[name] = generic(map(convert, value))
    return kind(**values)
