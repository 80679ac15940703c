"""The work as PyTorch tensors."""

from typing import NamedTuple

import torch
from torch import Tensor
from work import BF16, E4M3, GATHER, HALF, INTERLEAVED, Q8_0, ROLL, SWAPPED, TILED, View, Work


class Operands(NamedTuple):
    x: Tensor
    out: Tensor | None  # None: in place
    slots: Tensor | None


def tensor(view: View) -> Tensor:
    array = torch.from_numpy(view.array())
    return array.view(
        {BF16: torch.bfloat16, E4M3: torch.float8_e4m3fn}.get(view.dtype, array.dtype)
    )


def cache_tensors(view: View) -> list[Tensor]:
    """A cache's rows, or the values and the scales of its Q8_0 blocks."""
    if view.dtype == Q8_0:
        return [torch.from_numpy(view.blocks()[field]) for field in ("values", "scale")]
    return [tensor(view)[0]]


def operands(work: Work) -> list[Operands]:
    found = []
    for v in range(work.view_count):
        x, out = work.inputs[v], work.outputs[v]
        found.append(
            Operands(
                tensor(x),
                None if out.data == x.data else tensor(out),
                torch.from_numpy(work.slot_array()) if work.slots and v > 0 else None,
            )
        )
    return found


def partners(layout: int, width: int) -> list[tuple[slice, slice]]:
    """Two runs of output channels, each with the input channels that its sines multiply."""
    low, high = slice(0, width // 2), slice(width // 2, width)
    even, odd = slice(0, width, 2), slice(1, width, 2)
    if layout == ROLL:
        return [(slice(0, 1), slice(width - 1, width)), (slice(1, width), slice(0, width - 1))]
    if layout == GATHER:
        return [(low, odd), (high, even)]
    return [(low, high), (high, low)] if layout in (HALF, SWAPPED) else [(even, odd), (odd, even)]


def channel_tables(work: Work) -> tuple[Tensor, Tensor]:
    """Float32 factors of each channel and of its partner, batch × seq × 1 × width."""
    cos, sin = (torch.from_numpy(table).unsqueeze(2) for table in work.tables())
    if work.layout in (INTERLEAVED, ROLL, GATHER):
        cos, sin = cos.repeat_interleave(2, -1), sin.repeat_interleave(2, -1)
    else:
        assert work.layout in (HALF, SWAPPED, TILED)
        cos, sin = torch.cat((cos, cos), -1), torch.cat((sin, sin), -1)
    if work.layout == SWAPPED:
        cos, sin = sin, cos
    if work.layout != ROLL:
        sin[..., partners(work.layout, work.rotary_dim)[0][0]] *= -1
    return cos, sin
