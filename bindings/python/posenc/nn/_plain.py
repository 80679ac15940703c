"""The encodings in plain torch operations, which run on any device and differentiate any way.

Angles are float64 products of the handle's own frequencies, so they stay exact at any position.
Every tensor of values here is [batch, seq, heads, dim], where a score's keys count as its dim.
"""

import json
import math
from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch._C import _functorch

from ..errors import InvalidError, RangeError, UnsupportedError
from ..relative import Relative
from ..rope import Rope
from ._arguments import Call, find_handle, rearrange
from ._modes import is_concrete, is_exported, is_recorded

_LIMIT = 2**32


def exact_device(device: torch.device) -> torch.device:
    """Where to compute in float64, which some devices lack."""
    return device if device.type in ("cuda", "meta") else torch.device("cpu")


def widen(x: Tensor) -> Tensor:
    return x.to(exact_device(x.device)).double()


def narrow(table: Tensor, like: Tensor) -> Tensor:
    return table.to(like.dtype).to(like.device)


@lru_cache(maxsize=256)
def _kept(values: tuple[float, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        return torch.tensor(values, dtype=dtype, device=device)


def constant(values: tuple[float, ...], dtype: torch.dtype, beside: Tensor) -> Tensor:
    """Copied to a device only once, unless it belongs to a trace."""
    if is_concrete(beside):
        return _kept(values, dtype, beside.device)
    return torch.tensor(values, dtype=dtype, device=beside.device)


def of_all_samples(x: Tensor) -> Tensor:
    """The tensor that `torch.func` has wrapped, which holds all the samples of a `vmap`."""
    while not torch.compiler.is_compiling() and _functorch.is_functorch_wrapped_tensor(x):
        x = _functorch.get_unwrapped(x)
    return x


def require(holds: Tensor, message: str) -> None:
    """Checks values. A graph checks them when it runs, and a GPU when it gets there."""
    holds = of_all_samples(holds)
    if is_recorded(holds) or not holds.is_cpu:
        torch._assert_async(holds.all(), message)
    elif not holds.all():
        raise RangeError(message)


def checked(values: Tensor, holds: Tensor, message: str) -> Tensor:
    """`values`, after `require`. ONNX and TorchScript drop assertions, but keep a bad index."""
    require(holds, message)
    if not is_exported():
        return values
    index = (~holds).long().sum().clamp(max=1)[None]
    return values + values.new_zeros(1).index_select(0, index)


def positions(call: Call, x: Tensor, tokens: int, served: int = 0) -> Tensor:
    """[batch or 1, tokens, axes] in float64. `served` is 0, or the longest sequence."""
    index = torch.arange(tokens, device=exact_device(x.device))
    starts: Any = 0 if call.offsets is None else widen(call.offsets)[:, None]
    if call.cu_seqlens is not None:
        edges = call.cu_seqlens.to(index)
        in_order = (edges.diff() >= 0).all() & (edges[0] == 0) & (edges[-1] == tokens)
        edges = checked(edges, in_order, "cu_seqlens must run from 0 to the length, in order")
        sequence = (index[:, None] >= edges[1:-1]).sum(1)
        index = index - edges[sequence]
        starts = 0 if call.offsets is None else starts[sequence].T
    if call.operation == "shift":
        index, served = index * 0, 0
    own = index.double()[None, :, None] if call.ids is None else widen(call.ids)
    result = own + (starts[..., None] if isinstance(starts, Tensor) else 0) + call.offset
    rule = "positions must be finite and within +-2^32"
    if served:
        rule = f"positions must be below {served}, or the handle needs a larger sequence_length"
    if call.has_arrays() or is_recorded(x):
        return checked(result, (result.abs() <= _LIMIT) & (result < (served or math.inf)), rule)
    # Positions that need no array can be checked on the host.
    tokens = 1 if call.operation == "shift" else tokens
    if tokens and (call.offset < -_LIMIT or call.offset + tokens > (served or _LIMIT + 1)):
        raise RangeError(f"offset is {call.offset}, with {tokens} tokens; {rule}")
    return result


def _served_length(rope: Rope) -> int:
    """The first position that the library refuses, or 0 if it serves them all."""
    token = np.zeros((1, rope._options["dim"]), np.float32)

    def refuses(position: int) -> bool:
        try:
            rope.apply(token, offset=position)
        except RangeError:
            return True
        return False

    return bisect_left(range(_LIMIT), True, key=refuses) if refuses(_LIMIT) else 0


class Rotation:
    """What a `Rope` resolved its options to, and the tables that follow from them."""

    def __init__(self, options: str) -> None:
        fields, handle = json.loads(options), find_handle("rope", options)
        self.info, self.served = handle.describe(), _served_length(handle)
        self.layout, self.start = fields["layout"], fields.get("rotary_start", 0)
        self.width = 2 * len(self.info.frequencies)
        self.block = block = fields.get("block_dim", self.width)
        self.float32_angles = fields.get("float32_angles", False)
        in_halves = self.layout in ("half", "compat_swapped", "compat_tiled")
        # The pair of each rotated channel.
        self.columns = tuple(
            j // block * (block // 2) + j % (block // 2) if in_halves else j // 2
            for j in range(self.width)
        )

    def angles(self, where: Tensor, frequencies: Tensor | None = None) -> Tensor:
        """[batch or 1, seq, pairs], at the positions `where`."""
        info = self.info
        if where.shape[2] not in (1, info.axis_count):
            raise InvalidError(f"ids has {where.shape[2]} axes; the handle has {info.axis_count}")
        if where.shape[2] > 1:
            where = where.index_select(2, constant(info.pair_axes, torch.int64, where))
        if frequencies is None:
            frequencies = constant(info.frequencies, torch.float64, where)
        if self.float32_angles:
            return (where.float() * frequencies.float()).double()
        return where * frequencies

    def tables(self, where: Tensor, operation: str, frequencies: Tensor | None = None) -> Tensor:
        """[batch or 1, seq, a sine and a cosine, pairs], with the amplitude of an operation."""
        angles, amplitude = self.angles(where, frequencies), self.info.amplitude
        gain: float = {"inverse": 1 / amplitude, "shift": 1}.get(operation, amplitude)
        return torch.stack((angles.sin(), angles.cos()), 2) * gain

    def per_channel(self, pairs: Tensor) -> Tensor:
        return pairs.index_select(-1, constant(self.columns, torch.int64, pairs))


rotation = lru_cache(maxsize=64)(Rotation)


def partners(x: Tensor, layout: str, block: int = 0) -> Tensor:
    """The signed channels that the sines multiply: rope.h's r."""
    if layout == "compat_roll":
        return x.roll(1, -1)
    if layout in ("half", "compat_swapped"):
        width = block if block else x.shape[-1]  # TorchScript has no `or` of numbers
        u, v = torch.unflatten(x, -1, (-1, 2, width // 2)).unbind(-2)
        return torch.stack((-v, u), -2).flatten(-3)
    u, v = torch.unflatten(x, -1, (-1, 2)).unbind(-1)
    return torch.stack((-v, u), -2 if layout == "compat_gather" else -1).flatten(-2)


def turn(x: Tensor, sin: Tensor, cos: Tensor, layout: str, block: int = 0) -> Tensor:
    """Applies a layout's matrix, from tables with a column for each channel."""
    if layout == "compat_swapped":
        sin, cos = cos, sin
    return x * cos + partners(x, layout, block) * sin


def _turn_back(x: Tensor, sin: Tensor, cos: Tensor, layout: str, block: int) -> Tensor:
    """Applies its transpose."""
    if layout == "compat_swapped":
        sin, cos = cos, sin
    if layout == "compat_roll":
        return x * cos + (x * sin).roll(-1, -1)
    if layout == "compat_gather":
        first, second = (x * sin).chunk(2, -1)
        return x * cos + torch.stack((second, -first), -1).flatten(-2)
    return x * cos - partners(x * sin, layout, block)


def _rope(x: Tensor, weights: Tensor | None, call: Call) -> Tensor:
    rope = rotation(call.options)
    if rope.layout == "none":
        return x
    if weights is None:
        where = positions(call, x, x.shape[1], rope.served)
        tables = rope.per_channel(narrow(rope.tables(where, call.operation), x))
    else:
        tables = torch.unflatten(weights, -1, (2, -1)).to(x.dtype)
    sin, cos = tables.chunk(2, 2)  # which leaves a dimension for the heads
    apply = _turn_back if call.operation in ("backward", "inverse") else turn
    end = rope.start + rope.width
    y = apply(x[..., rope.start : end], sin, cos, rope.layout, rope.block)
    if rope.width == x.shape[3]:
        return y
    return torch.cat((x[..., : rope.start], y, x[..., end:]), 3)


def _sinusoidal(x: Tensor, weights: Tensor | None, call: Call) -> Tensor:
    fields = json.loads(call.options)
    if unknown := fields.keys() - {"dim", "base", "cache_positions"}:
        raise UnsupportedError(f"{min(unknown)} is set, which only the CPU's kernels follow")
    dim, where = fields["dim"], positions(call, x, x.shape[1])
    rates = tuple(fields.get("base", 1e4) ** (-channel / dim) for channel in range(0, dim, 2))
    turned = where * constant(rates, torch.float64, where)
    table = torch.stack((turned.sin(), turned.cos()), 3).flatten(2)[:, :, None, :dim]
    return x + narrow(table, x)


def _temperature(x: Tensor, weights: Tensor | None, call: Call) -> Tensor:
    fields = json.loads(call.options)
    formula, length = fields["formula"], fields.get("original_length", 1)
    where = positions(call, x, x.shape[1]).clamp(min=0)
    if formula == "log_n":
        factor = (where.log1p() / math.log(length)).clamp(min=1)
    else:
        steps = ((where + int(formula == "llama4")) / length).floor()
        factor = 1 + fields.get("beta", 0) * steps.log1p()
    return x * narrow(factor[..., None], x)


def query_and_key_positions(x: Tensor, call: Call, queries: int, keys: int) -> list[Tensor]:
    of_keys = Call(call.options, offset=call.key_offset, ids=call.key_ids)
    return [positions(call, x, queries), positions(of_keys, x, keys)]


def whole_numbers(where: Tensor) -> Tensor:
    return checked(where, where == where.floor(), "positions must be whole numbers")


def _distances(scores: Tensor, call: Call, are_whole: bool = False) -> Tensor:
    """[batch or 1, queries, keys]: each query's position less each key's."""
    queries, keys = query_and_key_positions(scores, call, scores.shape[1], scores.shape[3])
    if are_whole and (call.ids is not None or call.key_ids is not None):
        queries, keys = whole_numbers(queries), whole_numbers(keys)
    return queries - keys.transpose(1, 2)


def _alibi(scores: Tensor, weights: Tensor | None, call: Call) -> Tensor:
    slopes = find_handle("alibi", call.options).slopes()[: scores.shape[2]]
    distances = narrow(_distances(scores, call).abs(), scores)
    return scores - distances[:, :, None] * constant(slopes, scores.dtype, scores)[:, None]


@lru_cache(maxsize=16)
def _steps(**options: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The distances at which the library's map changes its bucket, and the buckets around them."""
    handle = Relative(**options)

    def bucket(distance: int) -> int:
        return handle.reach(1, 1, offset=distance).start

    def edges(low: int, high: int) -> tuple[int, ...]:
        if bucket(low) == bucket(high):  # on each side of 0, no bucket comes twice
            return ()
        middle = (low + high) // 2
        return (high,) if middle == low else edges(low, middle) + edges(middle, high)

    starts = edges(-_LIMIT, 0) + edges(0, _LIMIT)
    return starts, tuple(map(bucket, (-_LIMIT, *starts)))


def bucket_of(distance: Tensor, kind: str, count: int, farthest: int, both_ways: bool) -> Tensor:
    """The bucket of each whole distance, in T5's map or DeBERTa's."""
    starts, buckets = _steps(
        map=kind, buckets=count, max_distance=farthest, bidirectional=both_ways
    )
    edges = constant(starts, distance.dtype, distance)
    step = torch.bucketize(distance.contiguous(), edges, right=True)
    return constant(buckets, torch.int64, distance)[step]


def _t5(scores: Tensor, weights: Tensor | None, call: Call) -> Tensor:
    assert weights is not None
    fields, count = json.loads(call.options), int(weights.shape[0])
    farthest, both_ways = fields.get("max_distance", 0), fields.get("bidirectional", False)
    buckets = bucket_of(_distances(scores, call, are_whole=True), "t5", count, farthest, both_ways)
    bias = torch.nn.functional.embedding(buckets.to(weights.device), weights.to(scores.dtype))
    return scores + bias.transpose(2, 3)


FORMULAS: dict[str, Callable[[Tensor, Tensor | None, Call], Tensor]] = {
    "rope": _rope,
    "temperature": _temperature,
    "sinusoidal": _sinusoidal,
    "alibi": _alibi,
    "t5": _t5,
}
ADDITIVE = "sinusoidal", "alibi", "t5"


def encode(
    kind: str, x: Tensor, weights: Tensor | None, dims: str, dtype: torch.dtype, call: Call
) -> Tensor:
    """What the operator `kind` computes, in new and dense memory."""
    y = rearrange(x, dims, "bshd")
    y = y.double() if torch.float64 in (x.dtype, dtype) else y.float()
    if call.operation != "backward" or kind not in ADDITIVE:
        y = FORMULAS[kind](y, weights, call)
    return rearrange(y, "bshd", dims).to(dtype, memory_format=torch.contiguous_format, copy=True)
