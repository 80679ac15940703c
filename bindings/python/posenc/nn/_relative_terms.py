"""Adds a relative encoding's terms to scores, with gradients.

Eager CPU tensors go to the library. For all others, plain operations find each score's row and
gather the terms. Scores here are [batch, heads, queries, keys].
"""

from itertools import compress
from typing import Any, NamedTuple

import torch
from torch import Tensor

from . import _cpu
from ._arguments import SCHEMA, Call, find_handle
from ._gradients import needs_plain_backward, plain_backward
from ._modes import is_sharded
from ._operators import LIBRARY
from ._plain_rows import rows_of
from ._shards import Shards


class Terms(NamedTuple):
    """A table is [rows, heads]. The others are [batch, heads, queries or keys, rows or 1]."""

    table: Tensor | None = None
    by_query: Tensor | None = None
    by_key: Tensor | None = None
    gate: Tensor | None = None

    def keywords(self, scale: float, first_row: int) -> dict[str, Any]:
        """The terms that there are, as `posenc.Relative` takes them."""
        named = zip(self._fields, self, strict=True)
        given = {name: _cpu.lendable(term) for name, term in named if term is not None}
        return {**given, "scale": scale, "first_row": first_row}


# Dynamo cannot follow the set-up of `rows_of`. It sees this operator, which later stages expand.
LIBRARY.define(f"relative_rows(Tensor x, {SCHEMA}) -> Tensor", tags=torch.Tag.pt2_compliant_tag)
LIBRARY.impl("relative_rows", lambda x, *call: rows_of(x, Call(*call)), "CompositeImplicitAutograd")


def _add_plainly(scores: Tensor, terms: Terms, scale: float, first_row: int, call: Call) -> Tensor:
    wide = torch.promote_types(scores.dtype, torch.float32)
    table, by_query, by_key, gate = (None if term is None else term.to(wide) for term in terms)
    result = scores.to(wide)
    if torch.compiler.is_dynamo_compiling():
        axes = torch.ops.posenc.relative_rows(scores, *call)
    else:
        axes = rows_of(scores, call)
    for rows in axes[:, :, None].to(scores.device).unbind():
        index, total = (rows - first_row).clamp(min=0), result.new_zeros(())
        spread = index.expand(scores.shape)
        if table is not None:
            total = total + torch.nn.functional.embedding(index[:, 0], table).permute(0, 3, 1, 2)
        if by_query is not None:
            total = total + by_query.gather(3, spread)
        if by_key is not None:
            total = total + by_key.gather(3, spread.mT).mT
        result = result + (total * (scale if gate is None else scale * gate)).where(rows >= 0, 0)
    return result.to(scores.dtype, memory_format=torch.contiguous_format)


class _Addition(torch.autograd.Function):
    """`add_terms` with both passes in the library."""

    @staticmethod
    def forward(ctx: Any, scale: float, first_row: int, call: Call, *tensors: Any) -> Any:
        scores, terms = tensors[0], Terms(*tensors[1:])
        ctx.placement = scale, first_row, call.copied()
        ctx.save_for_backward(*terms)
        handle, out = find_handle("relative", call.options), scores.new_empty(scores.shape)
        handle.apply(
            _cpu.lendable(scores), out, **terms.keywords(scale, first_row), **call.keywords()
        )
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        saved, (scale, first_row, call) = ctx.saved_tensors, ctx.placement
        terms = Terms(*saved)

        def add(*given: Any) -> Tensor:
            return _add_plainly(torch.zeros_like(gradient), Terms(*given), *ctx.placement)

        if needs_plain_backward(gradient):
            return None, None, None, gradient, *plain_backward(add, terms, gradient)
        wanted = compress(zip(Terms._fields, saved, strict=True), ctx.needs_input_grad[4:])
        found = {name: term.new_zeros(term.shape, dtype=torch.float32) for name, term in wanted}
        if found:
            handle = find_handle("relative", call.options)
            keywords = terms.keywords(scale, first_row) | call.keywords()
            handle.accumulate_gradient(_cpu.lendable(gradient), found, **keywords)
        return None, None, None, gradient, *map(found.get, terms._fields)


def add_terms(scores: Tensor, terms: Terms, scale: float, first_row: int, call: Call) -> Tensor:
    """`scores` plus the terms, whose rows start at `first_row`, in new memory."""
    if is_sharded(scores):
        shards = Shards(scores, "bhsd")
        terms = Terms(*map(shards.local, terms, ("rh", "bhsr", "bhdr", "bhsr")))
        local = shards.local(scores, "bhsd")
        return shards.joined(add_terms(local, terms, scale, first_row, shards.call(call)))
    if all(_cpu.suits_library(x) for x in (scores, *terms) if x is not None):
        result: Tensor = _Addition.apply(scale, first_row, call, scores, *terms)
        return result
    return _add_plainly(scores, terms, scale, first_row, call)
