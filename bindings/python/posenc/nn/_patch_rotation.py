"""What a patched model runs in place of its tables and of `apply_rotary_pos_emb`."""

from typing import Any

from torch import Tensor

from ..rope import Rope
from ._rotary import rotate_together


class Placed:
    """A handle and the tokens' positions. It is no tensor, so any other use of it fails loudly."""

    def __init__(self, rope: Rope, dims: str, ids: Tensor) -> None:
        self.rope, self.dims, self.ids = rope, dims, ids

    def apply(self, own: Any, inputs: Any, rest: Any, keywords: Any) -> Any:
        rotated = rotate_together(self.rope, inputs, self.dims, self.ids)
        return tuple(rotated) if len(rotated) > 1 else rotated[0]


class LayerRotation:
    """The rotation of one kind of layer, whose own rotary module returns so many `tables`."""

    def __init__(self, options: dict[str, Any], dims: str, tables: int) -> None:
        self.options, self.dims, self.tables = options, dims, tables
        self.scaling = options.get("scaling")
        self.short = self.long = Rope(**options)
        self.length = 0  # which `long` serves

    def follows_length(self) -> bool:
        return self.scaling in ("dynamic_ntk", "longrope")

    def rope_for(self, length: int) -> Rope:
        """Chooses as transformers does, whose dynamic NTK keeps the longest until it is reset."""
        original = self.options["original_length"]
        if length < original + int(self.scaling == "longrope"):
            if self.scaling == "dynamic_ntk":
                self.length = 0
            return self.short
        if length > self.length:
            # Dynamic NTK needs a new handle for each token, too many to precompute tables for.
            lasting = self.scaling == "longrope"
            self.length = 2**32 if lasting else length
            sizes: Any = {"sequence_length": self.length, "cache_positions": 0 if lasting else -1}
            self.long = Rope(**self.options | sizes)
        return self.long

    def placed(self, position_ids: Tensor) -> Placed:
        rope = self.rope_for(int(position_ids.max()) + 1) if self.follows_length() else self.short
        ids = position_ids.permute(1, 2, 0) if position_ids.ndim == 3 else position_ids
        return Placed(rope, self.dims, ids)

    def place(self, position_ids: Tensor) -> Any:
        """In the form of the rotary module's own result."""
        placed = self.placed(position_ids)
        return (placed,) * self.tables if self.tables else placed
