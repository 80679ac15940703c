"""The extension module, whose source is in ../native."""

from collections.abc import Callable
from typing import Any

class View:
    """A `posenc_tensor`, which keeps its array alive."""

    array: Any
    dtype: int
    batch: int
    seq: int
    heads: int
    dim: int
    run: int
    run_stride: int
    takes_runs: bool

def bind(library: bytes, function: str, /) -> Callable[..., Any]: ...
def view_buffer(name: str, array: Any, dims: str | None, dtype: int, writes: bool, /) -> View: ...
def view_dlpack(name: str, array: Any, dims: str | None, dtype: int, /, *where: Any) -> View:
    """`where` is a capsule, the bytes of the array's storage, and its offset there in elements."""

def read_dlpack(capsule: object, /) -> tuple[Any, ...]:
    """Gives (address, read-only), the device, (code, bits, lanes), the shape and any strides."""
