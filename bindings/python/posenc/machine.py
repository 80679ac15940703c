"""The library that is loaded, and the instruction sets that it can use here."""

import ctypes
from typing import cast

from . import _library, _structs
from ._enums import Isa


def library_version() -> tuple[int, int, int]:
    """The major, minor and patch release."""
    number = _library.function("version")()
    return number // 10000, number // 100 % 100, number % 100


def isa_name(number: int) -> Isa:
    return cast(Isa, _library.function("isa_name")(number).decode())


def resolve_isa(requested: Isa = "auto") -> Isa:
    """The instruction set that a handle would run on. Raises `UnsupportedError` if it is absent."""
    resolved = ctypes.c_int32()
    _library.call("isa_resolve", _structs.enum_value("isa", requested), resolved)
    return isa_name(resolved.value)
