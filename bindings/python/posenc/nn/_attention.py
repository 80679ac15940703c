"""Encodings on the attention side."""

from abc import abstractmethod
from typing import Any, Unpack

import numpy as np
import torch
from torch import Tensor

from .._abi import TemperatureOptions
from .._call import CallOptions
from ..attention import T5, Alibi, Temperature
from ..errors import InvalidError
from ._arguments import as_ids, checked_dims, key_of, size
from ._operators import encode


def with_queries_placed(scores: Tensor, dims: str, call: CallOptions) -> CallOptions:
    """Queries that have no positions of their own get those of the last keys, as in decoding."""
    if any(call.get(name) is not None for name in ("offset", "offsets", "cu_seqlens", "ids")):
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


class _Bias(torch.nn.Module):
    @property
    @abstractmethod
    def heads(self) -> int: ...

    @abstractmethod
    def _add(self, scores: Tensor, dims: str, call: CallOptions) -> Tensor: ...

    @abstractmethod
    def _model_tensor(self) -> Tensor:
        """A tensor that has followed the module's `to()`."""

    def forward(self, scores: Tensor, *, dims: str = "bhsd", **call: Unpack[CallOptions]) -> Tensor:
        """[batch, heads, queries, keys] `scores` plus the bias.

        The first query is at `offset`. Where no position is given, queries are the last keys.
        """
        dims = checked_dims("scores", scores, dims)
        return self._add(scores, dims, with_queries_placed(scores, dims, call))

    def bias(self, queries: int, keys: int, batch: int = 1, **call: Unpack[CallOptions]) -> Tensor:
        """The bias alone, in the module's dtype: an `attn_mask` that masks nothing."""
        zeros = self._model_tensor().new_zeros(keys).expand(batch, self.heads, queries, keys)
        return self.forward(zeros, **call)


class AlibiBias(_Bias):
    """ALiBi, from the keywords of `posenc.Alibi`. Scores of a shard of heads need `first_head`."""

    _like: Tensor

    def __init__(self, heads: int = 0, **options: Any) -> None:
        super().__init__()
        self.alibi = Alibi(heads=heads, **options)
        self._is_shard = options.get("first_head") is not None
        self.register_buffer("_like", torch.empty(0), persistent=False)

    @property
    def heads(self) -> int:
        """The model's heads from `first_head` on."""
        return int(self.alibi._options["heads"] - self.alibi._options.get("first_head", 0))

    def extra_repr(self) -> str:
        return repr(self.alibi)

    def _model_tensor(self) -> Tensor:
        return self._like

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
        self.weight = torch.nn.Parameter(torch.randn(buckets, heads))

    @property
    def heads(self) -> int:
        return self.weight.shape[1]

    def extra_repr(self) -> str:
        return f"{self.heads}, {len(self.weight)}, {self._options}"

    def _model_tensor(self) -> Tensor:
        return self.weight

    def _add(self, scores: Tensor, dims: str, call: CallOptions) -> Tensor:
        if (heads := size(scores, dims, "h")) != self.heads:
            raise InvalidError(f"scores has {heads} heads; it must have {self.heads}")
        return encode("t5", self._key, scores, dims, call, weights=self.weight)


class QueryTemperature(torch.nn.Module):
    """Scales each query by its position, from the keywords of `posenc.Temperature`."""

    def __init__(self, **options: Unpack[TemperatureOptions]) -> None:
        super().__init__()
        self.temperature = Temperature(**options)

    def extra_repr(self) -> str:
        return repr(self.temperature)

    def forward(self, q: Tensor, *, dims: str | None = None, **call: Unpack[CallOptions]) -> Tensor:
        """The scaled queries. `dims` spells their dimensions, such as "bhsd"."""
        return encode("temperature", key_of(self.temperature), q, dims, call)
