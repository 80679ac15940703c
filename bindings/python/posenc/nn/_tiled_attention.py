"""Attention with a relative encoding, a tile at a time, so that memory grows only with the length.

Each tile forms the rows of the products that it can reach, has the library turn them into a bias,
and hands that to `scaled_dot_product_attention`. Tensors here are [batch, heads, tokens, dim].
"""

from itertools import product
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from ..relative import Relative
from ._arguments import Call
from ._modes import needs_gradient
from ._relative_terms import Terms, add_terms

# The scores of a tile for each thread, which should stay in cache until attention reads them.
TILE_SCORES = 2**19
# PyTorch's attention is at its fastest from this many queries on.
TILE_QUERIES = 768
# It stays finite when autocast narrows it to bfloat16, so a query that sees no key gives no NaN.
_MASKED = torch.finfo(torch.bfloat16).min


class Positions(NamedTuple):
    """A layer's relative encoding, whose tensors hold the map's rows from `first_row` on."""

    handle: Relative
    table: Tensor | None = None  # [rows, heads]
    for_queries: Tensor | None = None  # [batch or 1, heads or 1, rows, dim]
    for_keys: Tensor | None = None  # likewise
    queries: Tensor | None = None  # what multiplies `for_queries`, if that is not Q itself
    scale: float = 1
    first_row: int = 0
    gate: Tensor | None = None  # [batch, heads, queries, 1]

    def terms(self, q: Tensor, k: Tensor) -> Terms:
        q = q if self.queries is None else self.queries
        by_query = None if self.for_queries is None else q @ self.for_queries.mT
        by_key = None if self.for_keys is None else k @ self.for_keys.mT
        return Terms(self.table, by_query, by_key, self.gate)

    def bias(
        self,
        terms: Terms,
        shape: Any,
        offset: int = 0,
        mask: Any = None,
        dtype: Any = torch.float32,
    ) -> Tensor:
        """The terms, with their gradients. An additive `mask` is for inference alone."""
        place: Any = {"offset": offset, "threads": torch.get_num_threads()}
        if needs_gradient(*terms):
            zeros = torch.zeros(shape[3], dtype=dtype, device="cpu").expand(shape)
            return add_terms(
                zeros, terms, self.scale, self.first_row, Call(self.handle._key, **place)
            )
        out = torch.empty(shape, dtype=dtype, device="cpu")
        place |= terms.keywords(self.scale, self.first_row)
        if mask is None:
            return self.handle.fill(out, **place)
        self.handle.apply(mask.expand(shape), out, **place)
        return out

    def narrowed(self, batch: slice, heads: slice, queries: slice, rows: slice) -> "Positions":
        return self._replace(
            table=None if self.table is None else self.table[rows, heads],
            for_queries=_sliced(self.for_queries, batch, heads, rows),
            for_keys=_sliced(self.for_keys, batch, heads, rows),
            queries=_sliced(self.queries, batch, heads, queries),
            gate=_sliced(self.gate, batch, heads, queries),
            first_row=self.first_row + rows.start,
        )


def _sliced(x: Tensor | None, *spans: slice) -> Tensor | None:
    """Slices the dimensions that do not broadcast."""
    if x is None:
        return None
    return x[tuple(span if x.shape[i] > 1 else slice(None) for i, span in enumerate(spans))]


def _spans(count: int, pieces: int) -> list[slice]:
    pieces = min(max(pieces, 1), count)
    return [slice(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]


def _additive(mask: Tensor | None) -> Tensor | None:
    if mask is None or mask.dtype != torch.bool:
        return mask
    # A padding mask often has one row, expanded to all the queries.
    return torch.where(mask[:, :, :1] if mask.stride(2) == 0 else mask, 0.0, _MASKED)


def _tile(
    q: Tensor, k: Tensor, v: Tensor, positions: Positions, mask: Any, scale: float, offset: int
) -> Tensor:
    """[batch, queries, heads, dim], for queries from `offset` on."""
    bias = positions.bias(positions.terms(q, k), (*q.shape[:3], k.shape[2]), offset, mask)
    return scaled_dot_product_attention(q, k, v, bias, scale=scale).transpose(1, 2)


def attend(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    positions: Positions,
    mask: Tensor | None,
    scale: float,
    dropout: float,
) -> Tensor:
    """[batch, tokens, heads × dim]. `mask` has four dimensions, and is boolean or is added."""
    if not (dropout or needs_gradient(q, k, v, mask, *positions)):
        return _attend_in_tiles(q, k, v, positions, _additive(mask), scale).flatten(2)
    # A backward pass keeps every score anyway, and one tile drops what the model's own code drops.
    whole = positions.bias(positions.terms(q, k), (*q.shape[:3], k.shape[2]))
    if mask is not None:
        whole = whole.masked_fill_(~mask, _MASKED) if mask.dtype == torch.bool else whole.add_(mask)
    # PyTorch's fused attention has no gradient for a bias, and its other one makes more passes.
    with torch.autocast("cpu", enabled=False):
        queries, keys, values = (x.flatten(0, 1).float() for x in (q, k, v))
        weights = torch.baddbmm(whole.flatten(0, 1), queries * scale, keys.mT).softmax(2)
        out = torch.bmm(torch.dropout(weights, dropout, True), values)
    return out.view(*q.shape[:3], -1).to(v.dtype).transpose(1, 2).flatten(2)


def _attend_in_tiles(
    q: Tensor, k: Tensor, v: Tensor, positions: Positions, mask: Tensor | None, scale: float
) -> Tensor:
    (batch, heads, queries, _), keys = q.shape, k.shape[2]
    threads, handle = torch.get_num_threads(), positions.handle
    if batch * heads * queries * keys <= threads * TILE_SCORES:
        return _tile(q, k, v, positions, mask, scale, 0)
    out = v.new_empty(batch, queries, heads, v.shape[3])
    # Where each distance has a row of its own, shorter tiles waste less of the products.
    rows = 0 if positions.for_queries is None else positions.for_queries.shape[2]
    is_wide = rows >= queries + keys - 1 and positions.for_keys is None
    spans = _spans(queries, queries * (3 if is_wide else 1) // TILE_QUERIES)
    if len(spans) > 1:  # they are read often enough to repay a copy that keeps each head together
        k, v = k.contiguous(), v.contiguous()
    for s in spans:
        reached = slice(0, None)
        if "height" not in handle._options:  # in a window, a tile reaches nearly every row
            reach = handle.reach(s.stop - s.start, keys, offset=s.start)
            reached = slice(reach.start - positions.first_row, reach.stop - positions.first_row)
        planes = max(threads * TILE_SCORES // ((s.stop - s.start) * keys), 1)
        batches = _spans(batch, -(-batch // max(planes // heads, 1)))
        for b, h in product(batches, _spans(heads, -(-heads // planes))):
            own, own_mask = positions.narrowed(b, h, s, reached), _sliced(mask, b, h, s)
            out[b, s, h] = _tile(q[b, h, s], k[b, h], v[b, h], own, own_mask, scale, s.start)
    return out
