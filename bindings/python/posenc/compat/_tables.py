"""What the drop-ins share."""

from typing import Any

import torch
from torch import Tensor

# For any number of dimensions in which the last two are the tokens and their channels.
DIMS = {2: "sd", 3: "bsd", 4: "bhsd"}


class TabledRotation(torch.nn.Module):
    """Keeps its namesake's buffers, and runs the library's kernels where those give the same.

    The buffers serve all else: other devices, shapes that merely broadcast, and the user's tables.
    """

    _TABLES: tuple[str, ...]
    _has_own_tables = True

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in self._TABLES:
            self._has_own_tables = False


def sines_and_cosines(table: Tensor) -> tuple[Tensor, Tensor]:
    """Splits interleaved sinusoids."""
    return table[..., 0::2], table[..., 1::2]
