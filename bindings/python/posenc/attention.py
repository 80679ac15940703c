"""Encodings on the attention side. Scores are [batch, heads, queries, keys] by default."""

import ctypes
from typing import Any, Required, Unpack

from . import _abi, _call, _structs
from ._call import CallOptions
from ._enums import Formula, Part
from ._handle import Additive, Elementwise, Handle, HandleOptions, Trainable
from ._views import Array, heads_view, mark_written, new_like, view
from .rope import Numbers, RopeOptions

_SCORES = "bhsd"


class AlibiOptions(HandleOptions, total=False):
    """The fields of `posenc_alibi_options`. `heads` may be left out beside `slopes`."""

    heads: int
    first_head: int
    max_bias: float
    scale: float
    slopes: Numbers


class Alibi(Additive):
    """A bias on scores that falls linearly with distance."""

    _variant = "alibi"
    _options_struct = _abi.AlibiOptions
    _default_dims = _SCORES

    def __init__(self, **options: Unpack[AlibiOptions]) -> None:
        super().__init__(options)

    def slopes(self) -> tuple[float, ...]:
        """The slope of each head from `first_head` on, with `scale` applied."""
        count = self._options["heads"] - self._options.get("first_head", 0)
        slopes = (ctypes.c_double * count)()
        self._invoke("slopes", slopes, count)
        return tuple(slopes)


class T5Options(HandleOptions, total=False):
    """The fields of `posenc_t5_options`."""

    bidirectional: bool
    heads: int
    buckets: int
    max_distance: int


class T5(Trainable):
    """T5's bias on scores, from borrowed [buckets, heads] `weights`."""

    _variant = "t5"
    _options_struct = _abi.T5Options
    _default_dims = _SCORES

    def __init__(self, weights: Array, **options: Unpack[T5Options]) -> None:
        super().__init__(weights, options)


class TemperatureOptions(HandleOptions, total=False):
    """The fields of `posenc_temperature_options`."""

    formula: Required[Formula]
    original_length: int
    beta: float


class Temperature(Elementwise):
    """Multiplies each query by a factor that grows with its position."""

    _variant = "temperature"
    _options_struct = _abi.TemperatureOptions
    _has_heads = True

    def __init__(self, **options: Unpack[TemperatureOptions]) -> None:
        super().__init__(options)


class ReropeOptions(HandleOptions, total=False):
    """The fields of `posenc_rerope_options`."""

    rope: Required[RopeOptions]
    window: Required[int]
    leak: float
    scale: float


class Rerope(Handle):
    """ReRoPE and Leaky ReRoPE: causal scores from unrotated queries and keys."""

    _variant = "rerope"
    _options_struct = _abi.ReropeOptions

    def __init__(self, **options: Unpack[ReropeOptions]) -> None:
        rope = _structs.build(_abi.RopeOptions, options.get("rope", {}))
        super().__init__({**options, "rope": ctypes.pointer(rope)})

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
        queries, keys = heads_view("q", q, dims), heads_view("k", k, dims)
        if scores is None:
            scores = new_like(q, (queries.batch, queries.heads, queries.seq, keys.seq))
        self._apply([queries, keys], view("scores", scores, _SCORES, "write"), call)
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
        source = heads_view("x", x, dims)
        out = new_like(x, x.shape) if out is None else out
        target = view("out", out, dims, "write")
        placement = _call.build(call, source, [target])
        self._invoke("rotate", source, target, _structs.enum_value("part", part), placement)
        mark_written(out)
        return out
