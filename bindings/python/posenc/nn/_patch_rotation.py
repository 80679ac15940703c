"""What a patched model runs in place of its tables and of `apply_rotary_pos_emb`."""

from typing import Any

import torch
from torch import Tensor

from ..rope import Rope
from ._lengths import RopeByLength
from ._rotary import rotate_together


class Placed:
    """A handle and the tokens' positions. It is no tensor, so any other use of it fails loudly.

    It does follow what models do to move their tables to a device, or to reorder their tokens.
    """

    def __init__(self, rope: Rope, dims: str, ids: Tensor) -> None:
        self.rope, self.dims, self.ids = rope, dims, ids

    def _at(self, ids: Tensor) -> "Placed":
        return Placed(self.rope, self.dims, ids)

    def to(self, target: Any) -> "Placed":
        return self if self.ids.device == target else self._at(self.ids.to(torch.device(target)))

    def reshape(self, *shape: int) -> "Placed":
        if shape[-1] != -1:
            raise TypeError("positions have no channels to reshape")
        return self._at(self.ids.reshape(shape))

    def __getitem__(self, index: tuple[Any, ...]) -> "Placed":
        if not isinstance(index, tuple) or index[1:] != (slice(None),) * (self.ids.ndim - 1):
            raise TypeError("positions have no channels to index")
        return self._at(self.ids[index])

    def apply(self, own: Any, inputs: Any, rest: Any, keywords: Any) -> Any:
        rotated = rotate_together(self.rope, inputs, self.dims, self.ids)
        rotated = [regrouped(own, x) for x in rotated]
        return tuple(rotated) if len(rotated) > 1 else rotated[0]


def regrouped(own: Any, x: Tensor) -> Tensor:
    """DeepSeek V3's function rotates adjacent pairs, but returns the even channels first."""
    if getattr(own, "__name__", "").endswith("_interleave"):
        return torch.cat((x[..., 0::2], x[..., 1::2]), -1)
    return x


class LayerRotation(RopeByLength):
    """The rotation of one kind of layer, whose own rotary module returns so many `tables`."""

    def __init__(self, options: dict[str, Any], dims: str, tables: int) -> None:
        super().__init__(Rope(**options))
        self.options, self.dims, self.tables = options, dims, tables

    def placed(self, position_ids: Tensor) -> Placed:
        rope = self.rope_for(int(position_ids.max()) + 1) if self.follows_length else self.short
        ids = position_ids.permute(1, 2, 0) if position_ids.ndim == 3 else position_ids
        return Placed(rope, self.dims, ids)

    def place(self, position_ids: Tensor) -> Any:
        """In the form of the rotary module's own result."""
        placed = self.placed(position_ids)
        return (placed,) * self.tables if self.tables else placed
