"""The rotary classes of Cerebros, and their helpers."""

import torch
from torch import Tensor

from ..embeddings import Sinusoidal
from ..nn import _plain, rotate
from ..nn._embeddings import sinusoids
from ..rope import Rope
from ._tables import sines_and_cosines

__all__ = [
    "InterleavedRoPE",
    "RotaryEmbedding",
    "apply_rotary_pos_emb",
    "rotate_half",
    "split_alternate",
]


class RotaryEmbedding(torch.nn.Module):
    """The tables of interleaved RoPE, whose base is `temperature`. `max_seq_len` is no limit.

    They are right, but `apply_rotary_pos_emb` pairs the wrong channels with them. A new model
    should use `posenc.nn.RotaryPositionalEncoding(dim, layout="interleaved")`, which needs none.
    """

    def __init__(self, dim: int, max_seq_len: int = 1024, temperature: float = 10000.0) -> None:
        super().__init__()
        if dim % 2:
            raise ValueError(f"dim is {dim}; it must be even")
        self.dim, self.max_seq_len = dim, max_seq_len
        self.temperature = temperature

    @property
    def temperature(self) -> float:
        return self._temperature

    @temperature.setter
    def temperature(self, base: float) -> None:
        self._temperature = float(base)
        self._sinusoidal = Sinusoidal(dim=self.dim, base=base, cache_positions=-1)
        self._rope = Rope(dim=self.dim, layout="compat_gather", base=base)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The sines and the cosines from position 0, each [batch, seq, dim] in the dtype of x."""
        batch, length, _ = x.shape
        wide = torch.float64 if x.dtype == torch.float64 else torch.float32
        sin, cos = (
            half.repeat_interleave(2, 1).to(x.dtype).expand(batch, -1, -1)
            for half in sines_and_cosines(sinusoids(self._sinusoidal, length, 0, wide, x.device))
        )
        return sin, cos


class InterleavedRoPE(torch.nn.Module):
    """Not a rotation: y = x cos + r sin with interleaved tables, but r = (-x1, -x3, …, x0, x2, …).

    A channel's partner comes from another pair. So lengths change, and q·k depends on more than
    the distance. It always starts at position 0, and returns at least float32. A new model should
    use `posenc.nn.RotaryPositionalEncoding(dim, layout="interleaved")`.
    """

    def __init__(self, dim: int, max_seq_len: int = 1024) -> None:
        super().__init__()
        self.dim, self.max_seq_len = dim, max_seq_len
        self.rotary_emb = RotaryEmbedding(dim, max_seq_len)

    def forward(self, x: Tensor) -> Tensor:
        """Mixes [batch, seq, dim]."""
        if type(self.rotary_emb) is not RotaryEmbedding or not x.is_floating_point():
            return apply_rotary_pos_emb(x, *self.rotary_emb(x))
        dtype = torch.promote_types(x.dtype, torch.float32)
        return rotate(self.rotary_emb._rope, x, dims="bsd", dtype=dtype)


def split_alternate(x: Tensor) -> Tensor:
    """The even channels, and then the odd ones."""
    return torch.cat((x[..., 0::2], x[..., 1::2]), -1)


def rotate_half(x: Tensor) -> Tensor:
    """The odd channels negated, and then the even ones."""
    return _plain.partners(x, "compat_gather")


def apply_rotary_pos_emb(x: Tensor, sin: Tensor, cos: Tensor) -> Tensor:
    """What `InterleavedRoPE` computes, from any tables, in plain torch operations."""
    return _plain.turn(x.float(), sin, cos, "compat_gather")
