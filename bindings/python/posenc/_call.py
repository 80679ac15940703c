"""Turns the keywords of a call into the fields of `posenc_call`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypedDict

from ._abi import POSENC_ALONG_SEQ, Operation
from ._library import CORE
from ._memory import HOST, Memory
from ._native import View
from ._structs import enum_value
from ._views import Array, Integers
from .errors import InvalidError

Ids: TypeAlias = "Array | Sequence[Any]"
_NUMBERS = frozenset(("offset", "key_offset", "threads", "worker", "workers"))


class CallOptions(TypedDict, total=False):
    """The keywords that say where a call's tokens are, and what to do with them.

    A position is `offset`, plus the sequence's entry of `offsets`, plus the token's id or else its
    index in its sequence. `ids` is [seq], [batch, seq], [batch, seq, axes] or, where it cannot be
    [batch, seq], [seq, axes]. `cu_seqlens` packs sequences into one batch entry. The keys of scores
    use `key_offset` and `key_ids` alone, and queries that are given no position are the last of
    the keys. With `workers`, the call runs only portion number `worker`.
    """

    offset: int
    offsets: "Integers | None"
    cu_seqlens: "Integers | None"
    ids: "Ids | None"
    key_offset: int
    key_ids: "Ids | None"
    operation: Operation
    threads: int
    worker: int
    workers: int


def ids_dims(name: str, shape: Sequence[int], batch: int, seq: int) -> str:
    """The `dims` of ids with this shape, whose axes count as heads."""
    if len(shape) in (2, 3) and shape[1] == seq and (shape[0] == 1 or shape[0] == batch):
        return "bsh"[: len(shape)]
    if len(shape) in (1, 2) and shape[0] == seq:
        return "sh"[: len(shape)]
    advice = "; permute(1, 2, 0) moves the axes last" if len(shape) == 3 and shape[2] == seq else ""
    raise InvalidError(
        f"{name} has shape {tuple(shape)}; it must be ({seq},) or ({batch}, {seq}), "
        f"or with several axes ({seq}, axes) or ({batch}, {seq}, axes){advice}"
    )


class Tokens(NamedTuple):
    """The sizes that a call places, where no view has them."""

    batch: int
    seq: int
    dim: int = 0


def place_tokens(
    call: Mapping[str, Any], tokens: View | Tokens, memory: Memory = HOST
) -> Mapping[str, Any]:
    """The call that places the tokens of a view. In scores, its channels are the keys."""
    if _NUMBERS.issuperset(call):
        return call
    fields, count = dict(call), tokens.batch
    for name, value in call.items():
        if name not in CallOptions.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if name == "operation" and value is not None:
            fields[name] = enum_value(name, value)
        elif name in ("ids", "key_ids") and value is not None:
            ids, seq = memory.as_array(name, value), tokens.seq if name == "ids" else tokens.dim
            fields[name] = memory.view(name, ids, ids_dims(name, ids.shape, tokens.batch, seq))
    if (starts := call.get("cu_seqlens")) is not None:
        count = max(sum(memory.as_array("cu_seqlens", starts).shape[:1]) - 1, 0)
        fields["cu_seqlens"] = memory.integers("cu_seqlens", starts, "int32", (count + 1,))
        fields["sequence_count"] = count
    if (offsets := call.get("offsets")) is not None:
        fields["offsets"] = memory.integers("offsets", offsets, "int64", (count,))
        fields["sequence_count"] = count
    return fields


def places_queries(call: Mapping[str, Any]) -> bool:
    """Whether a call on scores says where its queries are."""
    return any(call.get(name) is not None for name in ("offset", "offsets", "cu_seqlens", "ids"))


def place_scores(call: Mapping[str, Any], scores: View | Tokens) -> Mapping[str, Any]:
    """As `place_tokens`. Queries that are given no position are the last keys, as in decoding."""
    fields, queries, keys = place_tokens(call, scores), scores.seq, scores.dim
    start, has_key_ids = call.get("key_offset") or 0, call.get("key_ids") is not None
    if (queries >= keys and not start and not has_key_ids) or places_queries(call):
        return fields
    if (earlier := keys - queries) < 0:
        raise InvalidError(
            f"{queries} queries cannot be the last of {keys} keys; give their offset or ids"
        )
    if not has_key_ids:
        return {**fields, "offset": start + earlier}
    (ids,) = CORE.tensor_narrow(fields["key_ids"], POSENC_ALONG_SEQ, earlier, queries, ...)
    return {**fields, "offset": start, "ids": ids}
