"""The library that is loaded, and the instruction sets that it can use here."""

from typing import cast

from ._abi import Isa
from ._library import CORE, VERSION
from ._structs import enum_name, enum_value


def library_version() -> tuple[int, int, int]:
    """The major, minor and patch release."""
    return VERSION // 10000, VERSION // 100 % 100, VERSION % 100


def resolve_isa(requested: Isa = "auto") -> Isa:
    """The instruction set that a handle would run on. Raises `UnsupportedError` if it is absent."""
    return cast(Isa, enum_name("isa", *CORE.isa_resolve(enum_value("isa", requested), ...)))
