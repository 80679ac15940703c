"""The rotary class of tiled.py."""

import torch
from torch import Tensor

from ..nn import _checkpoints, _plain, rotate
from ..nn._shards import assign
from ..rope import Rope
from ._tables import DIMS, continues, refined, sinusoids, turn

__all__ = ["RotaryEmbedding"]


class RotaryEmbedding(torch.nn.Module):
    """Not a rotation: it pairs adjacent channels, but its tables are laid out for halves.

    A pair's two channels get different angles. So lengths change, and q·k depends on more than the
    distance. As in the original, a loaded `inv_freq` is kept but does not change the tables.

    A new model should use `posenc.nn.RotaryPositionalEncoding(dim, layout="interleaved")`.
    Beware that its `forward` takes an offset where this one takes `seq_len`.
    """

    inv_freq: Tensor
    cos_cached: Tensor
    sin_cached: Tensor

    def __init__(self, dim: int, max_seq_len: int = 2048, base: float = 10000) -> None:
        super().__init__()
        self.dim, self.max_seq_len, self.base = dim, max_seq_len, base
        self._rope = Rope(dim=dim, layout="compat_tiled", base=base, cache_positions=-1)
        self.register_buffer("inv_freq", torch.empty(dim // 2, dtype=torch.float32))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        assign(self.inv_freq, _checkpoints.geometric(self.base, self.dim // 2).float())
        self._init_cos_sin_cache(self.max_seq_len)

    def _init_cos_sin_cache(self, seq_len: int) -> None:
        """Rebuilds the tables from `inv_freq`, for so many positions."""
        exact = _checkpoints.geometric(self.base, self.dim // 2)
        sin, cos = sinusoids(seq_len, refined(self.inv_freq, exact))
        for name, table in ("cos_cached", cos), ("sin_cached", sin):
            table = table.float().repeat(1, 2).to(self.inv_freq.device)
            self.register_buffer(name, table, persistent=False)

    def rotate_half(self, x: Tensor) -> Tensor:
        """(-x1, x0, -x3, x2, …)."""
        return _plain.partners(x, "compat_tiled")

    def forward(self, x: Tensor, seq_len: int) -> Tensor:
        """Mixes [..., seq_len, dim] from position 0. Unlike the original, it has no longest x."""
        sin, cos = self.sin_cached[:seq_len], self.cos_cached[:seq_len]
        if not torch.jit.is_scripting():  # type: ignore[attr-defined]
            own = type(self).rotate_half is RotaryEmbedding.rotate_half
            if own and "rotate_half" not in self.__dict__:
                past_the_end = x.ndim in DIMS and x.shape[-2] == seq_len > cos.shape[0]
                if past_the_end and continues(self._rope, sin, cos):
                    dtype = torch.promote_types(x.dtype, cos.dtype)
                    return rotate(self._rope, x, dims=DIMS[x.ndim], dtype=dtype)
                return turn(x, sin, cos, "compat_tiled")
        return x * cos + self.rotate_half(x) * sin
