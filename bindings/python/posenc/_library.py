"""Finds the shared libraries, and owns what they create."""

import ctypes
import sys
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from . import _native
from ._structs import from_c
from .errors import InvalidError

Answer = TypeVar("Answer")
_FILE_NAME = {"darwin": "lib{}.1.dylib", "win32": "lib{}.dll"}.get(sys.platform, "lib{}.so.1")
_NEEDS = {
    "config": ". Reading configs needs json-c: install its headers, then rebuild posenc",
    "cuda": ". CUDA needs posenc to be built with nvcc and -C cmake.define.POSENC_CUDA=ON",
}


class Functions:
    """The C functions with one prefix. Each is bound on first use, since its library may be absent.

    They take dicts for structs, views or lists for arrays, and `...` for each output to return.
    """

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, _native.bind(self._prefix + name, self._find))
        return getattr(self, name)

    def _find(self, function: str) -> int:
        family = self._prefix.split("_")[1]
        file = _FILE_NAME.format(f"posenc-{family}" if family in _NEEDS else "posenc")
        # A wheel's own copy comes first, and else the system's loader looks for one.
        bundled = Path(_native.__file__).with_name("lib") / file
        try:
            library = ctypes.CDLL(str(bundled) if bundled.exists() else file)
            return cast(int, ctypes.cast(library[function], ctypes.c_void_p).value)
        except (OSError, AttributeError) as error:  # The library is absent, or too old.
            raise OSError(f"{error}{_NEEDS.get(family, '')}") from None


CORE = Functions("posenc_")
# At import, since the library can only notice a fork that comes after it was loaded.
VERSION: int = CORE.version()


class Pointer(int):
    """The address of a C object, which is destroyed when the last call or array lets go of it."""

    destroy: Any = None
    borrowed: Any = None  # whatever must live as long as the object does

    def __del__(self, is_finalizing: Any = sys.is_finalizing) -> None:
        # At exit, a daemon thread may still be using it.
        if self.destroy and not is_finalizing():
            self.destroy(self)


def own(created: list[int], destroy: Any, borrowed: object = None) -> Pointer:
    """Takes over the object that a C function has just created."""
    pointer = Pointer(*created)
    pointer.destroy, pointer.borrowed = destroy, borrowed
    return pointer


class Resource:
    """Holds a C object until `close`, the end of a `with` block, or garbage collection."""

    _pointer: Pointer | None = None

    def close(self) -> None:
        """Frees the C object, as soon as any call on another thread has returned."""
        self._pointer = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_pointer(self) -> Pointer:
        if (pointer := self._pointer) is None:
            raise InvalidError(f"this {type(self).__name__} is closed")
        return pointer

    def _ask(self, kind: type[Answer], function: Any, *arguments: object) -> Answer:
        """Copies the struct that a function fills, while the object keeps its arrays alive."""
        pointer = self._open_pointer()
        return cast(Answer, from_c(kind, *function(pointer, *arguments, ...)))
