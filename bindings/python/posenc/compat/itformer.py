"""The positional classes of ITFormer."""

import operator
from typing import Any

import torch
from torch import Tensor

from ..embeddings import Sinusoidal
from ..nn import _checkpoints, _plain, rotate
from ..nn._embeddings import initial_table, sinusoids
from ..nn._operators import encode, has_kernels
from ..rope import Rope
from ._tables import DIMS, TabledRotation, sines_and_cosines

__all__ = [
    "LearnablePositionalEmbedding",
    "ReRoPE",
    "RotaryPositionalEncoding",
    "SinusoidalPositionalEncoding",
]


def _require_even(name: str, width: int) -> None:
    if width % 2:
        raise AssertionError(f"{name} is {width}; it must be even")  # as its namesake's `assert`


class RotaryPositionalEncoding(TabledRotation):
    """RoPE on channels i and i + d/2, with the sine and the cosine exchanged.

    A pair turns by π/2 - a instead of a. That is still a rotation, and q·k depends only on the
    distance, but position 0 is not the identity. Unlike its namesake, it works past `max_len`.
    A new model should use `posenc.nn.RotaryPositionalEncoding(d_model, layout="half")`.
    """

    _TABLES = ("pe",)
    pe: Tensor

    def __init__(self, d_model: int, max_len: int = 5000) -> None:
        super().__init__()
        _require_even("d_model", d_model)
        self._rope = Rope(dim=d_model, layout="compat_swapped", cache_positions=max_len)
        table = torch.cat(sines_and_cosines(initial_table(d_model, max_len)), 1)
        self.register_buffer("pe", table[None, None])

    def forward(self, x: Tensor, offset: int = 0) -> Tensor:
        """Turns [batch, seq, d_model], whose first token is at `offset`."""
        end, dtype = offset + x.shape[1], torch.promote_types(x.dtype, self.pe.dtype)
        usual = self._has_own_tables and x.ndim == 3 and x.is_floating_point() and offset >= 0
        if usual and (has_kernels(x) or end > self.pe.shape[2]):
            return rotate(self._rope, x, dims="bsd", dtype=dtype, offset=offset)
        sin, cos = (torch.cat((half, half), 2) for half in self.pe[0, :, offset:end].chunk(2, 2))
        return _plain.turn(x, sin, cos, "compat_swapped")

    def _load_from_state_dict(self, *arguments: Any, **keywords: Any) -> None:
        super()._load_from_state_dict(*arguments, **keywords)
        own = Sinusoidal(dim=self.pe.shape[3], order="sin_cos", cache_positions=-1)
        is_own = not self.pe.requires_grad and _checkpoints.holds_sinusoids(self.pe[0, 0], own)
        self._has_own_tables = is_own


class ReRoPE:
    """Neither Su's ReRoPE nor a rotation: y[j] = x[j] cos a[j/2] + x[j - 1] sin a[j/2].

    Each channel is mixed with the one before it, and no sign changes. So lengths change, and q·k
    depends on more than the distance. A new model should use
    `posenc.nn.RotaryPositionalEncoding(dim, layout="interleaved")`, or `posenc.Rerope` for Su's.
    """

    def __init__(self, dim: int) -> None:
        _require_even("dim", dim)
        self.dim = dim
        self._theta = self._compute_base_theta(dim)
        self._exact_theta: Tensor | None = _frequencies(dim)

    @property
    def theta(self) -> Tensor:
        """The frequency of each channel."""
        return self._theta

    @theta.setter
    def theta(self, theta: Tensor) -> None:
        self._theta, self._exact_theta = theta, None

    @staticmethod
    def _compute_base_theta(dim: int) -> Tensor:
        return torch.tensor(_frequencies(dim).tolist())

    def forward(self, pos: Tensor) -> Tensor:
        """[..., 2 × dim] for positions of any shape: a sine for each channel, and then a cosine."""
        exact = None if self._theta.requires_grad else self._exact_theta
        where = _plain.widen(pos)[..., None]
        angles = where * (_plain.widen(self._theta) if exact is None else exact).to(where.device)
        dtype = torch.promote_types(pos.dtype, self._theta.dtype)
        return torch.cat((angles.sin(), angles.cos()), -1).to(dtype).to(pos.device)

    @staticmethod
    def apply_rotary_embedding(query: Tensor, key: Tensor, sincos: Tensor) -> tuple[Tensor, Tensor]:
        """Mixes both, by the tables that `forward` gave or any others."""
        return _roll(query, sincos, query.shape[-1]), _roll(key, sincos, query.shape[-1])


def _frequencies(dim: int) -> Tensor:
    return _checkpoints.geometric(10000, dim // 2).repeat_interleave(2)


def _roll(x: Tensor, sincos: Tensor, dim: int) -> Tensor:
    tables = sincos[None] if sincos.ndim == 2 else sincos
    by_token = x.ndim in DIMS and tables.ndim == 3 and tables.shape[1:] == (x.shape[-2], 2 * dim)
    fits = by_token and (sincos.ndim == 2 or (x.ndim == 3 and len(tables) in (1, len(x))))
    fits = fits and x.shape[-1] == dim and dim % 2 == 0
    if fits and x.is_cpu and has_kernels(x) and has_kernels(sincos):  # CUDA's take no tables
        options = (
            f'{{"layout": "compat_roll", "dim": {operator.index(dim)}, "cache_positions": -1}}'
        )
        dtype = torch.promote_types(x.dtype, sincos.dtype)
        return encode("rope", options, x, DIMS[x.ndim], {}, weights=tables, dtype=dtype)
    return _plain.turn(x, sincos[..., :dim], sincos[..., dim:], "compat_roll")


class LearnablePositionalEmbedding(torch.nn.Module):
    """A trained table that starts as sinusoids. It returns the rows alone, for the caller to add.

    Past `max_len` it silently returns fewer rows than x has tokens. A new model should use
    `posenc.nn.LearnablePositionalEmbedding`, which refuses that.
    """

    def __init__(self, d_model: int, max_len: int = 5000) -> None:
        super().__init__()
        table = initial_table(d_model, max_len).to(torch.get_default_dtype())
        self.pe = torch.nn.Parameter(table[None, None])

    def forward(self, x: Tensor, offset: int = 0) -> Tensor:
        """[1, seq, d_model], a view of the table."""
        return self.pe[0][:, offset : offset + x.shape[1]]


class SinusoidalPositionalEncoding(torch.nn.Module):
    """The original Transformer's sinusoids. It returns them alone, for the caller to add.

    A new model should use `posenc.nn.SinusoidalPositionalEncoding`, which saves no table.
    """

    pe: Tensor

    def __init__(self, d_model: int, max_len: int = 5000) -> None:
        super().__init__()
        self.d_model = d_model
        self._sinusoidal = Sinusoidal(dim=d_model, cache_positions=-1)
        self.register_buffer(
            "pe", self._build_encoding(0, max_len, torch.device("cpu"))[None, None]
        )

    def _build_encoding(self, start: int, end: int, device: torch.device) -> Tensor:
        return sinusoids(self._sinusoidal, end - start, start, torch.float32, device)

    def forward(self, x: Tensor, offset: int = 0) -> Tensor:
        """[1, seq, d_model] at any position, with the dtype and device of x."""
        end = offset + x.shape[1]
        if end > self.pe.shape[2]:
            return self._build_encoding(offset, end, x.device)[None].to(x)
        return self.pe[0][:, offset:end].to(x)
