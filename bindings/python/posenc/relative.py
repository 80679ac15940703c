"""Relative encodings, such as DeBERTa's, Conformer's and Swin's. posenc/relative.h defines them."""

from collections.abc import Mapping
from typing import Any, Unpack

from ._abi import RelativeOptions
from ._call import CallOptions, Tokens, place_scores
from ._handle import Handle
from ._library import Functions
from ._views import Array, ArrayT, output, view

_TERMS = "table", "by_query", "by_key", "gate"


class RelativeCall(CallOptions, total=False):
    """The fields of `posenc_relative_terms`, beside those of a call.

    `table` is [rows, heads]. The other terms have the `dims` of the scores, with rows in place of
    the keys. In `by_key`, "s" counts the keys, and `gate` has one row.
    """

    table: "Array | None"
    by_query: "Array | None"
    by_key: "Array | None"
    gate: "Array | None"
    scale: float
    first_row: int


def _view_terms(arrays: Any, dims: str, writes: bool = False) -> dict[str, Any]:
    """Takes the terms out of a dict, as views."""
    views = {}
    for name in _TERMS:
        if (array := arrays.pop(name, None)) is not None:
            views[name] = view(name, array, "sd" if name == "table" else dims, writes)
    return views


def _split(call: Any, dims: str, scores: Any) -> tuple[dict[str, Any], Mapping[str, Any]]:
    """The fields of the terms, and those of the call."""
    terms = _view_terms(call, dims)
    terms["scale"], terms["first_row"] = call.pop("scale", 0), call.pop("first_row", 0)
    return terms, place_scores(call, scores)


class Relative(Handle):
    """A map from distances to the rows of terms, which it adds to [batch, heads, queries, keys]."""

    _c = Functions("posenc_relative_")

    def __init__(self, **options: Unpack[RelativeOptions]) -> None:
        super().__init__("relative", RelativeOptions, options)

    @property
    def rows(self) -> int:
        """How many rows the whole map has, with those of class tokens."""
        return int(*self._c.rows(self._open_pointer(), ...))

    def reach(self, queries: int, keys: int, batch: int = 1, **call: Unpack[CallOptions]) -> range:
        """The rows that a tile of scores reaches. Its terms need only those, from `first_row`."""
        placement = place_scores(call, tile := Tokens(batch, queries, keys))
        first, count = self._c.reach(self._open_pointer(), *tile, placement, ..., ...)
        return range(first, first + count)

    def apply(
        self, x: Array, out: Any = None, *, dims: str = "bhsd", **call: Unpack[RelativeCall]
    ) -> Any:
        """Adds the terms to `x` in `out`, which may be `x` itself or None; returns it."""
        source = target = view("x", x, dims, out is x)
        if out is not x:
            out, target = output("out", out, source, dims)
        terms, placement = _split(call, dims, target)
        self._c.apply_ex(self._open_pointer(), terms, source, target, placement)
        return out

    def fill(self, out: ArrayT, *, dims: str = "bhsd", **call: Unpack[RelativeCall]) -> ArrayT:
        """Writes the terms alone into `out`, and returns it."""
        terms, placement = _split(call, dims, target := view("out", out, dims, True))
        self._c.apply_ex(self._open_pointer(), terms, None, target, placement)
        return out

    def accumulate_gradient(
        self,
        out_gradient: Array,
        gradients: "Mapping[str, Array | None]",
        *,
        dims: str = "bhsd",
        **call: Unpack[RelativeCall],
    ) -> None:
        """Adds the gradient of each term that `gradients` names to its float32 array.

        The keywords are those of the forward pass. Only the gate's gradient needs the other terms.
        """
        terms, placement = _split(call, dims, source := view("out_gradient", out_gradient, dims))
        targets = _view_terms(unknown := dict(gradients), dims, writes=True)
        if unknown:
            raise TypeError(f"gradients has {min(unknown)!r}; its keys must be among {_TERMS}")
        self._c.accumulate_gradient(self._open_pointer(), terms, source, targets, placement)
