"""Loads the shared libraries, calls into them, and owns what they create."""

import ctypes
import sys
import weakref
from functools import cache
from pathlib import Path
from typing import Any, Self

from . import _abi, _cuda_abi, errors
from ._wording import reword

_FILE_NAME = {"darwin": "lib{}.1.dylib", "win32": "lib{}.dll"}.get(sys.platform, "lib{}.so.1")
_PROTOTYPES = _abi.PROTOTYPES | _cuda_abi.PROTOTYPES
_NEEDS = {
    "posenc-config": "Reading configs needs json-c: install its headers, then rebuild posenc",
    "posenc-cuda": "CUDA needs posenc to be built with nvcc and -C cmake.define.POSENC_CUDA=ON",
}


@cache
def _load(name: str) -> ctypes.CDLL:
    """A wheel's own copy, or else the one that the system's loader finds."""
    file_name = _FILE_NAME.format(name)
    # An editable install spreads the package over two folders.
    bundled = [Path(folder, "lib", file_name) for folder in sys.modules["posenc"].__path__]
    try:
        return ctypes.CDLL(str(next(filter(Path.exists, bundled), file_name)))
    except OSError as error:
        if name not in _NEEDS:
            raise
        raise OSError(f"{error}. {_NEEDS[name]}") from None


@cache
def function(name: str) -> Any:
    """Binds on first use, so that a build without an optional library serves everything else."""
    family = name.partition("_")[0]
    library = _load(f"posenc-{family}" if family in ("config", "cuda") else "posenc")
    bound = library[f"posenc_{name}"]
    bound.restype, bound.argtypes = _PROTOTYPES[name]
    return bound


def call(name: str, *arguments: object) -> None:
    """Calls a function that returns a status, and raises unless it succeeds."""
    error = _abi.Error()
    if status := function(name)(*arguments, error):
        message = error.message.decode(errors="replace")
        failure = errors.BY_STATUS.get(status, errors.Error)(reword(name, message))
        if message.startswith("pair_count"):  # by which release 1.0's tests know this refusal
            failure.add_note(f"The C library said: {message}")
        raise failure


class Pointer:
    """A C object, destroyed when the last call or array that uses it lets go."""

    borrowed: _abi.Tensor | None = None  # the weights that it reads, which must live as long

    def __init__(self, create: str, destroy: str, *arguments: object) -> None:
        _, (pointer_type,) = _PROTOTYPES[destroy]
        self._as_parameter_ = pointer_type()
        call(create, *arguments, self._as_parameter_)
        # At exit, daemon threads and other exit hooks may still be using it.
        weakref.finalize(self, function(destroy), self._as_parameter_).atexit = False


class Part(Pointer):
    """A C object that lives as long as the one that `function` finds it in."""

    def __init__(self, function: str, whole: Pointer, *arguments: object) -> None:
        self._whole = whole
        self._as_parameter_ = type(whole._as_parameter_)()
        call(function, whole, *arguments, self._as_parameter_)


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
        pointer = self._pointer
        if pointer is None:
            raise errors.InvalidError(f"this {type(self).__name__} is closed")
        return pointer


# At import, since the library can only notice a fork that comes after it was loaded.
_load("posenc")
