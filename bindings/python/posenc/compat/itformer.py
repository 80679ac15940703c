"""The positional classes of ITFormer."""

# TorchScript skips a branch only if `is_scripting` is its whole condition.
# ruff: noqa: SIM102
import torch
from torch import Tensor

from ..embeddings import Sinusoidal
from ..nn import _checkpoints, _plain, rotate
from ..nn._embeddings import initial_table, sinusoids
from ..nn._shards import assign
from ..rope import Rope
from ._tables import are_quick, continues, refined, try_export, try_joined, turn

__all__ = [
    "LearnablePositionalEmbedding",
    "ReRoPE",
    "RotaryPositionalEncoding",
    "SinusoidalPositionalEncoding",
]

torch.fx.wrap("_tables_at")
torch.fx.wrap("turn")


def _require_even(name: str, width: int) -> None:
    if width % 2:
        raise AssertionError(f"{name} is {width}; it must be even")  # as the original's `assert`


def _sines_then_cosines(d_model: int, max_len: int) -> Tensor:
    table = initial_table(d_model, max_len)
    return torch.cat((table[:, 0::2], table[:, 1::2]), 1)


class _Sinusoids(torch.nn.Module):
    pe: Tensor

    def reset_parameters(self) -> None:
        assign(self.pe, initial_table(self.pe.shape[3], self.pe.shape[2]))


class RotaryPositionalEncoding(torch.nn.Module):
    """RoPE on channels i and i + d/2, with the sine and the cosine exchanged.

    A pair turns by π/2 - a instead of a. That is still a rotation, and q·k depends only on the
    distance, but position 0 is not the identity. Unlike the original, it works past `max_len`.
    A new model should use `posenc.nn.RotaryPositionalEncoding(d_model, layout="half")`.
    """

    pe: Tensor

    def __init__(self, d_model: int, max_len: int = 5000) -> None:
        super().__init__()
        _require_even("d_model", d_model)
        self._rope = Rope(dim=d_model, layout="compat_swapped", cache_positions=-1)
        self.register_buffer("pe", _sines_then_cosines(d_model, max_len)[None, None])

    def reset_parameters(self) -> None:
        assign(self.pe, _sines_then_cosines(self.pe.shape[3], self.pe.shape[2]))

    def forward(self, x: Tensor, offset: int = 0) -> Tensor:
        """Turns [batch, seq, d_model], whose first token is at `offset`."""
        pe, end = self.pe, offset + x.shape[1]
        if not torch.jit.is_scripting():  # type: ignore[attr-defined]
            done = type(offset) is int and try_joined((x,), pe, "compat_swapped", offset)
            if done:
                return done[0]
            if end > pe.shape[2] and x.ndim == 3 and continues(self._rope, *pe[0, 0].chunk(2, 1)):
                dtype = torch.promote_types(x.dtype, pe.dtype)
                return rotate(self._rope, x, dims="bsd", dtype=dtype, offset=offset)
        # A slice past the end would be too short, and its one row could broadcast to all tokens.
        sin, cos = pe[0].narrow(1, offset, x.shape[1]).chunk(2, 2)
        return turn(x, torch.cat((sin, sin), 2), torch.cat((cos, cos), 2), "compat_swapped")


class ReRoPE:
    """Neither Su's ReRoPE nor a rotation: y[j] = x[j] cos a[j/2] + x[j - 1] sin a[j/2].

    Each channel is mixed with the one before it, and no sign changes. So lengths change, and q·k
    depends on more than the distance. A new model should use
    `posenc.nn.RotaryPositionalEncoding(dim, layout="interleaved")`, or `posenc.Rerope` for Su's.
    """

    def __init__(self, dim: int) -> None:
        _require_even("dim", dim)
        self.dim = dim
        self.theta = self._compute_base_theta(dim)
        self._exact_theta = _frequencies(dim)
        self._rounded_theta = self._exact_theta.float()

    @staticmethod
    def _compute_base_theta(dim: int) -> Tensor:
        return torch.tensor(_frequencies(dim).tolist())

    def forward(self, pos: Tensor) -> Tensor:
        """[..., 2 × dim] for positions of any shape: a sine for each channel, and then a cosine."""
        return _tables_at(pos, self.theta, self._exact_theta, self._rounded_theta)

    @staticmethod
    def apply_rotary_embedding(query: Tensor, key: Tensor, sincos: Tensor) -> tuple[Tensor, Tensor]:
        """Mixes both, by the tables that `forward` gave or any others."""
        if not torch.jit.is_scripting():  # type: ignore[attr-defined]
            done = try_joined((query, key), sincos, "compat_roll")
            if done:
                return done[0], done[1]
        sin, cos = sincos[..., : query.shape[-1]], sincos[..., query.shape[-1] :]
        return turn(query, sin, cos, "compat_roll"), turn(key, sin, cos, "compat_roll")


def _tables_at(pos: Tensor, theta: Tensor, exact_theta: Tensor, rounded_theta: Tensor) -> Tensor:
    dtype = torch.promote_types(pos.dtype, theta.dtype)
    if are_quick(pos, theta) and theta.dtype is torch.float32 and theta.equal(rounded_theta):
        both = try_export(theta.shape[0], 10000, pos, dtype, pos)
        if both is not None:
            return both
    where = _plain.widen(pos)[..., None]
    angles = where * refined(theta, exact_theta).to(where.device)
    return torch.cat((angles.sin(), angles.cos()), -1).to(dtype).to(pos.device)


def _frequencies(dim: int) -> Tensor:
    return _checkpoints.geometric(10000, dim // 2).repeat_interleave(2)


class LearnablePositionalEmbedding(_Sinusoids):
    """A trained table that starts as sinusoids. It returns the rows alone, for the caller to add.

    Past `max_len` it raises, where the original returns too few rows, of which one would broadcast.
    """

    def __init__(self, d_model: int, max_len: int = 5000) -> None:
        super().__init__()
        table = initial_table(d_model, max_len).to(torch.get_default_dtype())
        self.pe = torch.nn.Parameter(table[None, None])

    def forward(self, x: Tensor, offset: int = 0) -> Tensor:
        """[1, seq, d_model], a view of the table."""
        return self.pe[0].narrow(1, offset, x.shape[1])


class SinusoidalPositionalEncoding(_Sinusoids):
    """The original Transformer's sinusoids. It returns them alone, for the caller to add.

    A new model should use `posenc.nn.SinusoidalPositionalEncoding`, which saves no table.
    """

    def __init__(self, d_model: int, max_len: int = 5000) -> None:
        super().__init__()
        self.d_model = d_model
        self._sinusoidal = Sinusoidal(dim=d_model, cache_positions=-1)
        self.register_buffer(
            "pe", self._build_encoding(0, max_len, torch.device("cpu"))[None, None]
        )

    def _build_encoding(self, start: int, end: int, device: torch.device) -> Tensor:
        return sinusoids(self._sinusoidal, (1, end - start), torch.float32, device, offset=start)[0]

    def forward(self, x: Tensor, offset: int = 0) -> Tensor:
        """[1, seq, d_model] at any position, with the dtype and device of x."""
        end = offset + x.shape[1]
        if end > self.pe.shape[2]:
            return self._build_encoding(offset, end, x.device)[None].to(x)
        return self.pe[0][:, offset:end].to(x)
