"""Encodings that are added to embeddings."""

from typing import Any

import torch
from torch import Tensor

from ..embeddings import Sinusoidal
from ..errors import RangeError
from ._arguments import key_of
from ._checkpoints import Computed
from ._operators import encode


def sinusoids(
    encoding: Sinusoidal, length: int, offset: int, dtype: torch.dtype, device: torch.device | None
) -> Tensor:
    """The encoding alone, as [length, dim]."""
    zeros = torch.zeros(encoding._options["dim"], dtype=dtype, device=device).expand(length, -1)
    return encode("sinusoidal", key_of(encoding), zeros, "sd", {"offset": offset})


def initial_table(d_model: int, max_len: int, base: float = 10000.0) -> Tensor:
    """float32 sinusoids, [max_len, d_model], on the default device."""
    encoding = Sinusoidal(dim=d_model, base=base, cache_positions=-1)
    return sinusoids(encoding, max_len, 0, torch.float32, None)


class SinusoidalPositionalEncoding(Computed):
    """The original Transformer's encoding, at any position. A state dict's `pe` is checked."""

    _like: Tensor

    def __init__(self, d_model: int, max_len: int = 5000, *, base: float = 10000.0) -> None:
        super().__init__()
        self._use(Sinusoidal(dim=d_model, base=base, cache_positions=max_len))
        # An empty buffer follows `half()` and `to()`, as a stored table would.
        self.register_buffer("_like", torch.empty(0, dtype=torch.float32), persistent=False)

    def forward(self, x: Tensor, offset: int = 0) -> Tensor:
        """The encoding alone, as [1, seq, dim], in the module's dtype and on the device of x."""
        return sinusoids(self._handle, x.shape[1], offset, self._like.dtype, x.device)[None]

    def _take_saved(self, state: dict[str, Any], prefix: str) -> None:
        if (key := f"{prefix}pe") in state:
            self._check_table(key, state.pop(key), self._handle)


class LearnablePositionalEmbedding(torch.nn.Module):
    """A trained table `pe`, [1, 1, max_len, d_model], which starts as sinusoids."""

    def __init__(self, d_model: int, max_len: int = 5000) -> None:
        super().__init__()
        self.pe = torch.nn.Parameter(initial_table(d_model, max_len)[None, None])

    def extra_repr(self) -> str:
        return f"{self.pe.shape[3]}, max_len={self.pe.shape[2]}"

    def forward(self, x: Tensor, offset: int = 0) -> Tensor:
        """The rows alone, as [1, seq, dim]. A position past the table raises `RangeError`."""
        length, rows = x.shape[1], self.pe.shape[2]
        if length == 0:
            offset = 0
        elif offset < 0 or offset + length > rows:
            raise RangeError(f"offset is {offset}, with {length} tokens; the table has {rows} rows")
        return self.pe[0].narrow(1, offset, length).clone()
