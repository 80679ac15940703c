"""Encodings on the attention side."""

from typing import Any, Unpack

import numpy as np
import torch
from torch import Tensor

from .._abi import TemperatureOptions
from .._call import CallOptions, places_queries
from ..attention import T5, Alibi, Temperature
from ..errors import InvalidError
from ..relative import Relative
from . import _cpu
from ._arguments import as_ids, check_values, checked_dims, key_of, make_call, rearrange, size
from ._checkpoints import Resettable
from ._modes import is_quick
from ._operators import encode
from ._relative_terms import Terms, add_terms


def _with_queries_placed(scores: Tensor, dims: str, call: CallOptions) -> CallOptions:
    """Queries that have no positions of their own get those of the last keys, as in decoding."""
    if places_queries(call):
        return call
    queries, keys = size(scores, dims, "s"), size(scores, dims, "d")
    if queries > keys:
        raise InvalidError(
            f"{queries} queries cannot be the last of {keys} keys; give their offset or ids"
        )
    start, key_ids = call.get("key_offset") or 0, call.get("key_ids")
    if key_ids is None:
        return {**call, "offset": start + keys - queries}
    ids = as_ids("key_ids", key_ids, scores, size(scores, dims, "b"), keys)
    return {**call, "offset": start, "ids": ids[:, keys - queries :]}


class _Bias(Resettable):
    """A bias on scores. All but ALiBi may have a learned table `weight`, [rows, heads]."""

    weight: Any

    @property
    def heads(self) -> int:
        return 0 if self.weight is None else int(self.weight.shape[1])

    def _add(self, scores: Tensor, dims: str, call: CallOptions) -> Tensor:
        raise NotImplementedError

    def _add_directly(self, scores: Tensor, heads: int, offset: int) -> Tensor | None:
        """One call of the library, or None where the scores need the operator."""
        raise NotImplementedError

    def forward(self, scores: Tensor, *, dims: str = "bhsd", **call: Unpack[CallOptions]) -> Tensor:
        """[batch, heads, queries, keys] `scores` plus the bias.

        The first query is at `offset`. Where no position is given, queries are the last keys.
        """
        if dims == "bhsd" and len(call) == ("offset" in call) and is_quick(scores):
            _, heads, queries, keys = scores.shape if scores.ndim == 4 else (0, 0, 1, 0)
            offset = call.get("offset", keys - queries)
            is_plain = type(offset) is int and offset >= 0
            if is_plain and (done := self._add_directly(scores, heads, offset)) is not None:
                return done
        dims = checked_dims("scores", scores, dims)
        return self._add(scores, dims, _with_queries_placed(scores, dims, call))

    def bias(self, queries: int, keys: int, batch: int = 1, **call: Unpack[CallOptions]) -> Tensor:
        """The bias alone, in the module's dtype: an `attn_mask` that masks nothing."""
        if not self.heads:
            raise InvalidError("the module has no table of its own; give it heads")
        like: Any = self.weight if hasattr(self, "weight") else self._like
        return self.forward(like.new_zeros(keys).expand(batch, self.heads, queries, keys), **call)


class AlibiBias(_Bias):
    """ALiBi, from the keywords of `posenc.Alibi`. Scores of a shard of heads need `first_head`."""

    def __init__(self, heads: int = 0, **options: Any) -> None:
        super().__init__()
        self.alibi = Alibi(heads=heads, **options)
        self._is_shard = options.get("first_head") is not None
        # An empty buffer follows `to()`, as weights would.
        self.register_buffer("_like", torch.empty(0), persistent=False)

    @property
    def heads(self) -> int:
        """The model's heads from `first_head` on."""
        return int(self.alibi._options["heads"] - self.alibi._options.get("first_head", 0))

    def extra_repr(self) -> str:
        return repr(self.alibi)

    def _add_directly(self, scores: Tensor, heads: int, offset: int) -> Tensor | None:
        alibi = self.alibi  # which refuses too many heads itself
        is_whole = self._is_shard or heads == alibi._options["heads"]
        return _cpu.try_bias(alibi, scores, None, offset) if is_whole else None

    def _add(self, scores: Tensor, dims: str, call: CallOptions) -> Tensor:
        if (heads := size(scores, dims, "h")) > self.heads:
            raise InvalidError(f"scores has {heads} heads; it must have at most {self.heads}")
        if heads < self.heads and not self._is_shard:
            raise InvalidError(
                f"scores has {heads} of the {self.heads} heads; say which with first_head, "
                "even if it is 0"
            )
        return encode("alibi", key_of(self.alibi), scores, dims, call)


class T5Bias(_Bias):
    """T5's bias. `weight`, [buckets, heads], is transformers' `relative_attention_bias.weight`."""

    def __init__(
        self, heads: int, buckets: int = 32, *, bidirectional: bool = False, max_distance: int = 128
    ) -> None:
        super().__init__()
        # Each call borrows the weights afresh, to follow `to()`. This handle checks the options.
        weights = np.zeros((buckets, heads), np.float32)
        handle = T5(weights, bidirectional=bidirectional, max_distance=max_distance)
        self._key, self._options = handle._key, handle._options
        self._map = Relative(map="t5", buckets=buckets, **handle._options)
        self.weight = torch.nn.Parameter(torch.randn(buckets, heads))

    def reset_parameters(self) -> None:
        torch.nn.init.normal_(self.weight)

    def _add_directly(self, scores: Tensor, heads: int, offset: int) -> Tensor | None:
        weight = self.weight
        fits = is_quick(weight) and weight.shape == (self._map._options["buckets"], heads)
        return _cpu.try_bias(self._map, scores, weight, offset) if fits else None

    def extra_repr(self) -> str:
        return f"{self.heads}, {len(self.weight)}, {self._options}"

    def _add(self, scores: Tensor, dims: str, call: CallOptions) -> Tensor:
        if (heads := size(scores, dims, "h")) != self.heads:
            raise InvalidError(f"scores has {heads} heads; it must have {self.heads}")
        return encode("t5", self._key, scores, dims, call, weights=self.weight)


class RelativeBias(_Bias):
    """Any relative encoding, from the keywords of `posenc.Relative`, whose map has `rows` rows.

    Given `heads`, it has a learned table `weight`, [rows, heads], as Swin has. Without, it only
    adds the terms that `forward` is given, as DeBERTa does.
    """

    def __init__(self, heads: int = 0, **options: Any) -> None:
        super().__init__()
        self.relative = Relative(**options)
        self.rows: int = self.relative.rows
        weight = torch.nn.Parameter(0.02 * torch.randn(self.rows, heads)) if heads else None
        self.register_parameter("weight", weight)

    def reset_parameters(self) -> None:
        if self.weight is not None:
            torch.nn.init.normal_(self.weight, std=0.02)

    def extra_repr(self) -> str:
        return f"{self.heads}, {self.relative!r:.200}"

    def forward(
        self,
        scores: Tensor,
        *,
        table: Tensor | None = None,
        by_query: Tensor | None = None,
        by_key: Tensor | None = None,
        gate: Tensor | None = None,
        scale: float | Tensor = 1,
        dims: str = "bhsd",
        **call: Unpack[CallOptions],
    ) -> Tensor:
        """`scores` + scale × gate × (table + by_query + by_key), each at the score's row.

        `table` takes the place of `weight`. The other terms have the `dims` of the scores, with the
        map's rows, or 1 for the gate, in place of the keys. `by_key` has keys in place of queries.
        A size of 1 is shared. Where no position is given, queries are the last keys.
        A `scale` that is a tensor has one element, and can train.
        """
        dims = checked_dims("scores", scores, dims)
        check_values("scores", scores)
        call = _with_queries_placed(scores, dims, call)
        placed = make_call(key_of(self.relative), scores, dims, call)
        if placed.operation != "forward":
            raise InvalidError(f"operation is {placed.operation!r}; it must be forward")
        scores, table = rearrange(scores, dims, "bhsd"), self.weight if table is None else table
        (batch, heads, queries, keys), rows = scores.shape, self.rows
        if table is None and by_query is None and by_key is None:
            raise InvalidError(
                "there is no term; give table, by_query or by_key, or the module heads"
            )
        if table is not None and table.shape != (rows, heads):
            raise InvalidError(
                f"table has shape {tuple(table.shape)}; it must be ({rows}, {heads})"
            )
        if isinstance(scale, Tensor):  # which gets its gradient as a factor of the gate
            factor, scale = scale.reshape([1] * len(dims)).to(scores.device), 1
            gate = factor if gate is None else factor * gate
        terms = Terms(
            table,
            _spread("by_query", by_query, dims, (batch, heads, queries, rows)),
            _spread("by_key", by_key, dims, (batch, heads, keys, rows)),
            _spread("gate", gate, dims, (batch, heads, queries, 1)),
        )
        # To the library, a scale of 0 means 1.
        added = add_terms(scores, terms, scale, 0, placed) if scale else scores.clone()
        return rearrange(added, "bhsd", dims)


def _spread(name: str, term: Tensor | None, dims: str, shape: tuple[int, ...]) -> Tensor | None:
    """A term as a view of this [batch, heads, tokens, rows] shape."""
    if term is None:
        return None
    term = rearrange(term, checked_dims(name, term, dims), "bhsd")
    if term.shape[3] != shape[3] or any(term.shape[i] not in (1, shape[i]) for i in range(3)):
        raise InvalidError(
            f"{name} has the batch, heads, tokens and rows {tuple(term.shape)}; it needs {shape}"
        )
    return term.expand(shape)


class QueryTemperature(Resettable):
    """Scales each query by its position, from the keywords of `posenc.Temperature`."""

    def __init__(self, **options: Unpack[TemperatureOptions]) -> None:
        super().__init__()
        self.temperature = Temperature(**options)

    def extra_repr(self) -> str:
        return repr(self.temperature)

    def forward(self, q: Tensor, *, dims: str | None = None, **call: Unpack[CallOptions]) -> Tensor:
        """The scaled queries. `dims` spells their dimensions, such as "bhsd"."""
        return encode("temperature", key_of(self.temperature), q, dims, call)
