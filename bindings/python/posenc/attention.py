"""Encodings on the attention side. Scores are [batch, heads, queries, keys] by default."""

from typing import Any, Unpack

import numpy as np

from ._abi import AlibiOptions, Part, ReropeOptions, T5Options, TemperatureOptions
from ._call import CallOptions, place_scores, place_tokens
from ._handle import Additive, Elementwise, Handle, Trainable
from ._library import Functions
from ._structs import enum_value
from ._views import Array, output, view


class Alibi(Additive):
    """A bias on scores that falls linearly with distance. `slopes` can stand for `heads`."""

    _c, _dims, _place = Functions("posenc_alibi_"), "bhsd", staticmethod(place_scores)

    def __init__(self, **options: Unpack[AlibiOptions]) -> None:
        super().__init__("alibi", AlibiOptions, options)

    def slopes(self) -> tuple[float, ...]:
        """The slope of each head from `first_head` on, with `scale` applied."""
        slopes = np.empty(self._options["heads"] - self._options.get("first_head", 0))
        self._c.slopes(self._open_pointer(), view("slopes", slopes, "d"), len(slopes))
        return tuple(slopes.tolist())


class T5(Trainable):
    """T5's bias on scores, from borrowed [buckets, heads] `weights`."""

    _c, _dims, _place = Functions("posenc_t5_"), "bhsd", staticmethod(place_scores)

    def __init__(self, weights: Array, **options: Unpack[T5Options]) -> None:
        super().__init__("t5", T5Options, options, weights)


class Temperature(Elementwise):
    """Multiplies each query by a factor that grows with its position."""

    _c = Functions("posenc_temperature_")

    def __init__(self, **options: Unpack[TemperatureOptions]) -> None:
        super().__init__("temperature", TemperatureOptions, options)


class Rerope(Handle):
    """ReRoPE and Leaky ReRoPE: causal scores from unrotated queries and keys."""

    _c = Functions("posenc_rerope_")

    def __init__(self, **options: Unpack[ReropeOptions]) -> None:
        super().__init__("rerope", ReropeOptions, options)

    def apply(
        self,
        q: Array,
        k: Array,
        scores: "Array | None" = None,
        *,
        dims: str | None = None,
        **call: Unpack[CallOptions],
    ) -> Any:
        """Writes and returns [batch, heads, queries, keys] `scores`. `dims` is that of q and k."""
        queries, keys = view("q", q, dims), view("k", k, dims)
        shape = queries.batch, queries.heads, queries.seq, keys.seq
        scores, target = output("scores", scores, queries, "bhsd", shape)
        self._c.apply_ex(self._open_pointer(), queries, keys, target, place_scores(call, target))
        return scores

    def rotate(
        self,
        x: Array,
        out: "Array | None" = None,
        *,
        part: Part,
        dims: str | None = None,
        **call: Unpack[CallOptions],
    ) -> Any:
        """Writes and returns a near or far rotation of `x`, for the caller's own matrix product."""
        source = view("x", x, dims)
        out, target = output("out", out, source, dims)
        placement = place_tokens(call, source)
        self._c.rotate(self._open_pointer(), source, target, enum_value("part", part), placement)
        return out
