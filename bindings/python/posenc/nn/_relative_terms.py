"""Adds a relative encoding's terms to scores, with gradients.

Eager CPU tensors go to the library. For all others, plain operations find each score's row and
gather the terms. `torch.compile` sees the first of those steps as `torch.ops.posenc.relative_rows`.
Scores here are [batch, heads, queries, keys].
"""

import json
from typing import Any, NamedTuple

import torch
from torch import Tensor

from . import _cpu
from ._arguments import SCHEMA, Call, find_handle
from ._modes import is_concrete, is_exported, is_sharded
from ._operators import below_autograd, define, sample
from ._plain_rows import axis_count, is_separate, rows_of
from ._shards import Shards


class Terms(NamedTuple):
    """A table is [rows, heads]. The others are [batch, heads, queries or keys, rows or 1]."""

    table: Tensor | None = None
    by_query: Tensor | None = None
    by_key: Tensor | None = None
    gate: Tensor | None = None

    def given(self) -> dict[str, Tensor]:
        """The terms that there are, as the library takes them."""
        named = zip(self._fields, self, strict=True)
        return {name: _cpu.lendable(term) for name, term in named if term is not None}


def _empty_rows(batch: int, queries: int, keys: int, options: str, *rest: Any) -> Tensor:
    fields = json.loads(options)
    shape = axis_count(fields) if is_separate(fields) else 1, batch, queries, keys
    return torch.empty(shape, dtype=torch.int64, device="cpu")


def _rows(batch: int, queries: int, keys: int, *rest: Any) -> Tensor:
    scores = torch.empty((), device="cpu").expand(batch, 1, queries, keys)
    rows = rows_of(scores, Call(*rest).converted(Tensor.cpu))
    return rows.expand(-1, batch, -1, -1).contiguous()


def _rows_of_samples(operator: Any, info: Any, in_dims: Any, *arguments: Any) -> Any:
    indices = range(info.batch_size)
    return torch.stack([operator(*sample(arguments, in_dims, index)) for index in indices]), 0


_ROWS = define(
    "relative_rows",
    f"(SymInt batch, SymInt queries, SymInt keys, {SCHEMA}) -> Tensor",
    run=_rows,
    fake=_empty_rows,
    autograd=below_autograd,
    vmap=_rows_of_samples,
)


def _add_plainly(scores: Tensor, terms: Terms, scale: float, first_row: int, call: Call) -> Tensor:
    wide = torch.promote_types(scores.dtype, torch.float32)
    table, by_query, by_key, gate = (None if term is None else term.to(wide) for term in terms)
    batch, _, queries, keys = scores.shape
    is_shared = not call.has_arrays() and call.key_ids is None
    result = scores.to(wide)
    if is_exported():
        axes = rows_of(scores, call)
    else:
        axes = _ROWS(1 if is_shared else batch, queries, keys, *call)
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


def _keywords(terms: Terms, scale: float, first_row: int, call: Call) -> dict[str, Any]:
    return {**terms.given(), "scale": scale, "first_row": first_row, **call.keywords()}


class _Addition(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scale: float, first_row: int, call: Call, *tensors: Any) -> Any:
        scores, terms = tensors[0], Terms(*tensors[1:])
        # The caller may advance its positions in place before the backward pass.
        ctx.placement = scale, first_row, call.converted(Tensor.clone)
        ctx.save_for_backward(*terms)
        handle, out = find_handle("relative", call.options), scores.new_empty(scores.shape)
        handle.apply(_cpu.lendable(scores), out, **_keywords(terms, *ctx.placement))
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        saved = ctx.saved_tensors
        terms, found = Terms(*saved), {}
        named = zip(Terms._fields, saved, ctx.needs_input_grad[4:], strict=True)
        wanted = {name: term for name, term, is_needed in named if is_needed}
        if wanted and (torch.is_grad_enabled() or not is_concrete(gradient)):
            # Only plain operations can be differentiated again, or batched.
            def add(chosen: dict[str, Tensor]) -> Tensor:
                zeros = torch.zeros_like(gradient)
                return _add_plainly(zeros, terms._replace(**chosen), *ctx.placement)

            (found,) = torch.func.vjp(add, wanted)[1](gradient)
        elif wanted:
            for name, term in wanted.items():
                found[name] = term.new_zeros(term.shape, dtype=torch.float32)
            handle = find_handle("relative", ctx.placement[2].options)
            keywords = _keywords(terms, *ctx.placement)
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
