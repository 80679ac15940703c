"""The rotary class of tiled.py."""

import torch
from torch import Tensor

from ..nn import _checkpoints, _plain, rotate
from ..nn._embeddings import initial_table
from ..nn._operators import has_kernels
from ..rope import Rope
from ._tables import DIMS, TabledRotation, sines_and_cosines

__all__ = ["RotaryEmbedding"]


class RotaryEmbedding(TabledRotation):
    """Not a rotation: it pairs adjacent channels, but its tables are laid out for halves.

    A pair's two channels get different angles. So lengths change, and q·k depends on more than the
    distance. As in its namesake, a loaded `inv_freq` is kept but does not change the tables.

    A new model should use `posenc.nn.RotaryPositionalEncoding(dim, layout="interleaved")`.
    Beware that its `forward` takes an offset where this one takes `seq_len`.
    """

    _TABLES = "cos_cached", "sin_cached"
    inv_freq: Tensor
    cos_cached: Tensor
    sin_cached: Tensor

    def __init__(self, dim: int, max_seq_len: int = 2048, base: float = 10000) -> None:
        super().__init__()
        self.dim, self.max_seq_len, self.base = dim, max_seq_len, base
        frequencies = _checkpoints.geometric(base, dim // 2).tolist()
        self.register_buffer("inv_freq", torch.tensor(frequencies, dtype=torch.float32))
        self._init_cos_sin_cache(max_seq_len)

    def _init_cos_sin_cache(self, seq_len: int) -> None:
        """Rebuilds the tables from `inv_freq`, for so many positions."""
        self._rope = Rope(dim=self.dim, layout="compat_tiled", base=self.base)
        exact = _checkpoints.geometric(self.base, self.dim // 2)
        self._has_own_tables = _checkpoints.is_rounding_of(self.inv_freq, exact)
        if self._has_own_tables:
            tables = sines_and_cosines(initial_table(self.dim, seq_len, self.base))
        else:
            frequencies = _plain.widen(self.inv_freq)
            angles = torch.arange(seq_len).to(frequencies)[:, None] * frequencies
            tables = angles.sin(), angles.cos()
        for name, table in zip(("sin_cached", "cos_cached"), tables, strict=True):
            table = table.float().repeat(1, 2).to(self.inv_freq.device)
            self.register_buffer(name, table, persistent=False)

    def rotate_half(self, x: Tensor) -> Tensor:
        """(-x1, x0, -x3, x2, …)."""
        return _plain.partners(x, "compat_tiled")

    def forward(self, x: Tensor, seq_len: int) -> Tensor:
        """Mixes [..., seq_len, dim] from position 0. Unlike its namesake, it has no longest x."""
        usual = self._has_own_tables and x.ndim in DIMS and seq_len == x.shape[-2]
        if usual and (has_kernels(x) or seq_len > len(self.cos_cached)):
            dtype = torch.promote_types(x.dtype, self.cos_cached.dtype)
            return rotate(self._rope, x, dims=DIMS[x.ndim], dtype=dtype)
        return _plain.turn(x, self.sin_cached[:seq_len], self.cos_cached[:seq_len], "compat_tiled")
