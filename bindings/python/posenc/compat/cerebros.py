"""The rotary classes of Cerebros, and their helpers."""

# TorchScript skips a branch only if `is_scripting` is its whole condition.
# ruff: noqa: SIM102
from typing import Any

import torch
from torch import Tensor

from ..nn import _plain, rotate
from ..nn._modes import is_concrete, is_stock
from ..rope import Rope
from ._tables import sinusoids, try_export, turn

__all__ = [
    "InterleavedRoPE",
    "RotaryEmbedding",
    "apply_rotary_pos_emb",
    "rotate_half",
    "split_alternate",
]

torch.fx.wrap("_tables_like")
torch.fx.wrap("turn")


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
        self.temperature = float(temperature)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in ("dim", "temperature") and hasattr(self, "temperature"):
            self._rope = Rope(dim=self.dim, layout="compat_gather", base=self.temperature)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The sines and the cosines from position 0, each [batch, seq, dim] in the dtype of x."""
        batch, length, _ = x.shape
        sin, cos = _tables_like(x, length, self.dim, self.temperature)
        return sin.expand(batch, -1, -1), cos.expand(batch, -1, -1)


def _tables_like(x: Tensor, length: int, dim: int, base: float) -> tuple[Tensor, Tensor]:
    if not torch.jit.is_scripting():  # type: ignore[attr-defined]
        if is_concrete(x) and x.is_cpu:
            joined = try_export(dim, base, x, x.dtype, length)
            if joined is not None:
                return joined[:, :dim].contiguous(), joined[:, dim:].contiguous()
    pairs = torch.arange(dim // 2, dtype=torch.float64, device=_plain.exact_device(x.device))
    sin, cos = sinusoids(length, base ** (pairs * -2 / dim))
    both = _plain.narrow(torch.stack((sin, cos)), x).repeat_interleave(2, 2)
    return both[0], both[1]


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
        if not torch.jit.is_scripting():  # type: ignore[attr-defined]
            has_own_tables = is_stock(self.rotary_emb, RotaryEmbedding)
            if has_own_tables and isinstance(x, Tensor) and x.is_floating_point():
                dtype = torch.promote_types(x.dtype, torch.float32)
                return rotate(self.rotary_emb._rope, x, dims="bsd", dtype=dtype)
        sin, cos = self.rotary_emb(x)
        return apply_rotary_pos_emb(x, sin, cos)


def split_alternate(x: Tensor) -> Tensor:
    """The even channels, and then the odd ones."""
    return torch.cat((x[..., 0::2], x[..., 1::2]), -1)


def rotate_half(x: Tensor) -> Tensor:
    """The odd channels negated, and then the even ones."""
    return _plain.partners(x, "compat_gather")


def apply_rotary_pos_emb(x: Tensor, sin: Tensor, cos: Tensor) -> Tensor:
    """What `InterleavedRoPE` computes, from any tables."""
    return turn(x.float(), sin, cos, "compat_gather")
