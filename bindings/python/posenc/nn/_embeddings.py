"""Encodings that are added to embeddings."""

from typing import Any

import torch
from torch import Tensor

from .._call import Ids
from ..embeddings import Sinusoidal
from ..errors import InvalidError, RangeError
from . import _cpu
from ._arguments import as_ids, as_integers, key_of
from ._checkpoints import Computed
from ._modes import is_concrete
from ._operators import encode
from ._plain import checked
from ._shards import assign, replicated_like


def sinusoids(
    encoding: Sinusoidal, shape: tuple[int, int], dtype: torch.dtype, device: Any, **call: Any
) -> Tensor:
    """The encoding alone, for so many sequences of so many tokens."""
    zeros = torch.zeros(encoding._options["dim"], dtype=dtype, device=device).expand(*shape, -1)
    return encode("sinusoidal", key_of(encoding), zeros, "bsd", call)


def initial_table(d_model: int, max_len: int, base: float = 10000.0) -> Tensor:
    """float32 sinusoids, [max_len, d_model], on the default device."""
    encoding = Sinusoidal(dim=d_model, base=base, cache_positions=-1)
    return sinusoids(encoding, (1, max_len), torch.float32, None)[0]


class SinusoidalPositionalEncoding(Computed):
    """The original Transformer's encoding, at any position. A state dict's `pe` is checked."""

    _like: Tensor

    def __init__(self, d_model: int, max_len: int = 5000, *, base: float = 10000.0) -> None:
        super().__init__()
        self._use(Sinusoidal(dim=d_model, base=base, cache_positions=max_len))
        # An empty buffer follows `half()` and `to()`, as a stored table would.
        self.register_buffer("_like", torch.empty(0, dtype=torch.float32), persistent=False)

    def forward(self, x: Tensor, offset: int = 0, *, ids: "Ids | None" = None) -> Tensor:
        """The encoding alone, as [1, seq, dim], or [batch, seq, dim] for `ids` of a batch.

        It is on the device of x. It has the dtype of x too, as mixed precision needs, unless the
        module was converted from float32 or x holds integers.
        """
        dtype = self._buffers["_like"].dtype  # type: ignore[union-attr]
        if dtype is torch.float32 and x.is_floating_point():
            dtype = x.dtype
        if ids is not None:
            ids = as_ids("ids", ids, x, x.shape[0], x.shape[1])
        elif type(offset) is int and is_concrete(x) and x.is_cpu:
            done = _cpu.try_sinusoids(self._handle, x, dtype, offset)
            if done is not None:
                return done
        shape = 1 if ids is None else ids.shape[0], x.shape[1]
        encoding = sinusoids(self._handle, shape, dtype, x.device, offset=offset, ids=ids)
        return replicated_like(x, encoding)

    def _take_saved(self, state: dict[str, Any], prefix: str) -> None:
        if (key := f"{prefix}pe") in state:
            self._check_table(key, state.pop(key), self._handle)


class LearnablePositionalEmbedding(torch.nn.Module):
    """A trained table `pe`, [1, 1, max_len, d_model], which starts as sinusoids."""

    def __init__(self, d_model: int, max_len: int = 5000) -> None:
        super().__init__()
        self.pe = torch.nn.Parameter(initial_table(d_model, max_len)[None, None])

    def reset_parameters(self) -> None:
        assign(self.pe, initial_table(self.pe.shape[3], self.pe.shape[2]))

    def extra_repr(self) -> str:
        return f"{self.pe.shape[3]}, max_len={self.pe.shape[2]}"

    def forward(self, x: Tensor, offset: int = 0, *, ids: "Ids | None" = None) -> Tensor:
        """The rows alone, as [1, seq, dim], or [batch, seq, dim] for `ids` of a batch.

        A position outside the table raises `RangeError`.
        """
        table, length, rows = replicated_like(x, self.pe), x.shape[1], self.pe.shape[2]
        if ids is not None:
            ids = as_ids("ids", as_integers("ids", ids, x.device), x, x.shape[0], length)
            if ids.shape[2] != 1:
                raise InvalidError(f"ids has {ids.shape[2]} axes; the table has 1")
            where = ids[..., 0].long() + offset
            where = checked(where, (where >= 0) & (where < rows), f"the table has {rows} rows")
            return torch.nn.functional.embedding(replicated_like(table, where), table[0, 0])
        if length == 0:
            offset = 0
        elif offset < 0 or offset + length > rows:
            raise RangeError(f"offset is {offset}, with {length} tokens; the table has {rows} rows")
        return table[0].narrow(1, offset, length).clone()
