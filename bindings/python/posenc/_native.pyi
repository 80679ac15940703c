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

def bind(function: str, find: Callable[[str], int], /) -> Callable[..., Any]:
    """Asks `find` for the address only if the headers declare the function.

    So a tool that probes for attributes, as `inspect` does, loads no library that may be absent.
    """

def read_layouts(sources: list[tuple[Any, Any]], /) -> bytes:
    """An `array_layout` for each pair of an array and its exporter.

    The exporter is a DLPack capsule, or a function that gives one. A NumPy array has a bool in its
    place, which says whether C writes to it. If not, its write flag is left out.
    """

def make_view(name: str, x: Any, dims: str | None, dtype: int, writes: bool, /, *more: Any) -> View:
    """For a tensor, `more` is a capsule, its storage's bytes, and its offset there in elements."""
